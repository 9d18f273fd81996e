#include "connectors/kafka/group_commits.h"

#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "connectors/kafka/offsets.h"

namespace weir {
namespace {

// Offsets that have not moved are still committed now and then, or the broker would forget them.
constexpr int64_t kRefreshNs = 60'000 * kNanosPerMilli;
constexpr int64_t kFinishNs = 3'000 * kNanosPerMilli;
constexpr int kAnswerMs = 50;

}  // namespace

GroupCommits::GroupCommits(KafkaClient& client, const KafkaReading& reading)
    : client_(client), reading_(reading), answers_(rd_kafka_queue_new(client.handle())) {}

void GroupCommits::offer(GroupOffsets offsets) {
  const std::lock_guard lock(mutex_);
  if (!offsets.partitions.empty()) offered_ = std::move(offsets);
}

void GroupCommits::tend() {
  if (in_flight_) await_answer(0);
  if (!in_flight_) send();
}

void GroupCommits::finish() {
  const int64_t deadline_ns = reading_.clock.steady_ns() + kFinishNs;
  for (tend(); in_flight_; tend()) {
    if (reading_.clock.steady_ns() >= deadline_ns) return warn("the broker does not answer");
    await_answer(kAnswerMs);
  }
}

void GroupCommits::send() {
  std::unique_lock lock(mutex_);
  std::optional<GroupOffsets> offered = std::exchange(offered_, std::nullopt);
  lock.unlock();
  const bool is_fresh = reading_.clock.steady_ns() - committed_ns_ < kRefreshNs;
  if (!offered || (is_fresh && offered->offsets == committed_)) return;
  const PartitionList list = make_partition_list(offered->partitions);
  for (size_t i = 0; i < offered->offsets.size(); ++i) list->elems[i].offset = offered->offsets[i];
  const auto code =
      rd_kafka_commit_queue(client_.handle(), list.get(), answers_.get(), nullptr, nullptr);
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return warn(describe(code));
  in_flight_ = std::move(offered);
}

void GroupCommits::await_answer(int timeout_ms) {
  const Owned<rd_kafka_event_t, rd_kafka_event_destroy> answer(
      rd_kafka_queue_poll(answers_.get(), timeout_ms));
  if (!answer) {
    if (client_.take_group_refusal())
      warn("group authorization failed", "have the cluster's ACLs let this user Read the group");
    return;
  }
  GroupOffsets sent = *std::exchange(in_flight_, std::nullopt);
  const rd_kafka_resp_err_t code = rd_kafka_event_error(answer.get());
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
    committed_ = std::move(sent.offsets);
    committed_ns_ = reading_.clock.steady_ns();
    has_warned_ = false;
  } else if (is_passing(code)) {
    const std::lock_guard lock(mutex_);
    if (!offered_) offered_ = std::move(sent);
  } else if (code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID) {
    warn("other consumers are members of the group", "give the table a group of its own");
  } else {
    warn(describe(code));
  }
}

void GroupCommits::warn(std::string_view cause, std::string_view hint) {
  if (std::exchange(has_warned_, true)) return;
  reading_.context.warn(fmt::format(
      "cannot commit the offsets of table {} to its consumer group: {}{}{}",
      printable(quote(reading_.table->name)), cause, hint.empty() ? "" : "\n  hint: ", hint));
}

}  // namespace weir
