#include "connectors/kafka/leaders.h"

#include <set>

#include "base/clock.h"

namespace weir {
namespace {

constexpr int64_t kFreshNs = 1'000 * kNanosPerMilli;

std::map<int32_t, BrokerAddress> find_leaders(KafkaClient& client, const TopicName& topic) {
  std::map<int32_t, BrokerAddress> leaders = client.leaders(topic);
  std::set<BrokerAddress> brokers;
  for (auto& [partition, leader] : leaders) {
    if (!brokers.contains(leader)) leader.resolve();
    leader = *brokers.insert(leader).first;
  }
  std::erase_if(leaders, [](const auto& entry) { return !entry.second.resolved; });
  return leaders;
}

}  // namespace

bool Leaders::are_known(const TopicName& topic) {
  const int64_t now_ns = SystemClock().steady_ns();
  if (asked_.valid() && asked_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    take_answer(now_ns);
  Answer& answer = by_topic_[topic.name];
  if (now_ns < answer.stale_at_ns) return true;
  answer.leaders.clear();
  if (now_ns < asks_again_ns_) return true;
  if (asked_.valid()) return false;
  std::packaged_task<ByPartition()> question(
      [&client = client_, topic] { return find_leaders(client, topic); });
  asked_topic_ = topic.name;
  asked_ = question.get_future();
  thread_ = std::jthread([this, question = std::move(question)]() mutable {
    question();
    on_answer_();
  });
  return false;
}

void Leaders::take_answer(int64_t now_ns) {
  try {
    by_topic_[asked_topic_] = {asked_.get(), now_ns + kFreshNs};
  } catch (const RunError&) {
    asks_again_ns_ = now_ns + kFreshNs;
  }
}

std::optional<BrokerAddress> Leaders::of(const TopicPartition& partition) const {
  const ByPartition& leaders = by_topic_.at(partition.topic.name).leaders;
  const auto leader = leaders.find(partition.number);
  if (leader == leaders.end()) return std::nullopt;
  return leader->second;
}

}  // namespace weir
