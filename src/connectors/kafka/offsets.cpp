#include "connectors/kafka/offsets.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/unavailable.h"

namespace weir {
namespace {

using Kind = OffsetRule::Kind;

// A search by time may read tiered storage, for which brokers allow themselves this long.
constexpr int kSearchMs = 30'000;

std::vector<int64_t> answers(KafkaClient& client, Partitions partitions, const PartitionList& list,
                             std::string_view what) {
  std::map<std::pair<std::string_view, int32_t>, const rd_kafka_topic_partition_t*> by_name;
  for (const auto& answer : std::span(list->elems, list->cnt)) {
    by_name[{answer.topic, answer.partition}] = &answer;
  }
  std::vector<int64_t> offsets;
  for (const TopicPartition& partition : partitions) {
    const rd_kafka_topic_partition_t& answer =
        *by_name.at({partition.topic.name, partition.number});
    if (answer.err) client.check(answer.err, fmt::format("get {} of {}", what, partition.shown()));
    offsets.push_back(answer.offset);
  }
  return offsets;
}

// Negative where no record is that late.
std::vector<int64_t> offsets_at(KafkaClient& client, Partitions partitions, int64_t time) {
  if (partitions.empty()) return {};
  const PartitionList list = make_partition_list(partitions);
  for (auto& question : std::span(list->elems, list->cnt)) question.offset = time;
  const int timeout_ms = client.timeout_ms() + (time >= 0 ? kSearchMs : 0);
  client.check(rd_kafka_offsets_for_times(client.handle(), list.get(), timeout_ms),
               "get the partitions' offsets");
  return answers(client, partitions, list, "the offsets");
}

std::vector<int64_t> bounds_at(KafkaClient& client, Partitions partitions, int64_t side) {
  std::vector<int64_t> offsets = offsets_at(client, partitions, side);
  for (size_t i = 0; i < offsets.size(); ++i) {
    if (offsets[i] < 0) throw Unavailable(partitions[i].shown() + " has no leader");
  }
  return offsets;
}

// Negative where the group has none.
std::vector<int64_t> committed_offsets(KafkaClient& client, Partitions partitions) {
  if (partitions.empty()) return {};
  const PartitionList list = make_partition_list(partitions);
  client.check(client.read_group_offsets(list), "get the consumer group's offsets");
  return answers(client, partitions, list, "the consumer group's offset");
}

}  // namespace

PartitionList make_partition_list(Partitions partitions) {
  PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(partitions.size())));
  for (const TopicPartition& partition : partitions) {
    rd_kafka_topic_partition_list_add(list.get(), partition.topic.name.c_str(), partition.number);
  }
  return list;
}

std::vector<int64_t> first_offsets(KafkaClient& client, Partitions partitions) {
  return bounds_at(client, partitions, RD_KAFKA_OFFSET_BEGINNING);
}

std::vector<int64_t> end_offsets(KafkaClient& client, Partitions partitions) {
  return bounds_at(client, partitions, RD_KAFKA_OFFSET_END);
}

std::vector<int64_t> OffsetResolver::starts() {
  const OffsetRule& rule = options.start;
  switch (rule.kind) {
    case Kind::Earliest: return {firsts.begin(), firsts.end()};
    case Kind::Latest: return {ends.begin(), ends.end()};
    case Kind::Time: return at_time(rule.time);
    case Kind::Group: return from_group();
    case Kind::Specific: break;
  }
  std::vector<int64_t> others(partitions.size(), -1);
  if (options.has_group && rule.offsets.size() < table_partitions) {
    others = committed_offsets(client, partitions);
  }
  for (size_t i = 0; i < others.size(); ++i) others[i] = others[i] < 0 ? firsts[i] : others[i];
  return specific(rule, std::move(others));
}

std::vector<int64_t> OffsetResolver::stops() {
  const OffsetRule& rule = *options.stop;
  if (rule.kind == Kind::Latest) return {ends.begin(), ends.end()};
  if (rule.kind == Kind::Time) return at_time(rule.time);
  if (rule.kind == Kind::Specific)
    return specific(rule, std::vector<int64_t>(partitions.size(), 0));
  std::vector<int64_t> offsets = committed_offsets(client, partitions);
  for (size_t i = 0; i < offsets.size(); ++i) {
    if (offsets[i] >= 0 || firsts[i] == ends[i]) continue;
    throw RunError("the consumer group has no offset to stop at in " + partitions[i].shown(),
                   "use another 'scan.bounded.mode', such as 'latest-offset'", {}, rule.span);
  }
  return offsets;
}

std::vector<int64_t> OffsetResolver::at_time(Timestamp time) {
  std::vector<int64_t> offsets = offsets_at(client, partitions, time);
  for (size_t i = 0; i < offsets.size(); ++i) offsets[i] = offsets[i] < 0 ? ends[i] : offsets[i];
  return offsets;
}

std::vector<int64_t> OffsetResolver::from_group() {
  std::vector<int64_t> offsets(partitions.size(), -1);
  if (options.has_group) offsets = committed_offsets(client, partitions);
  for (size_t i = 0; i < offsets.size(); ++i) {
    if (offsets[i] < 0 && !options.reset) {
      throw RunError("the consumer group has no offset to start at in " + partitions[i].shown(),
                     "add 'properties.auto.offset.reset' = 'earliest' or 'latest', or choose "
                     "another 'scan.startup.mode'",
                     {}, options.start.span);
    }
    if (offsets[i] >= firsts[i] || !options.reset) continue;
    const int64_t instead = options.reset == Kind::Earliest ? firsts[i] : ends[i];
    if (offsets[i] >= 0) {
      warnings.push_back(fmt::format("the consumer group's offset {} in {} is gone; starting at {}",
                                     offsets[i], partitions[i].shown(), instead));
    }
    offsets[i] = instead;
  }
  return offsets;
}

std::vector<int64_t> OffsetResolver::specific(const OffsetRule& rule,
                                              std::vector<int64_t> others) const {
  for (const auto& [number, offset] : rule.offsets) {
    if (std::cmp_greater_equal(number, table_partitions)) {
      throw RunError(fmt::format("an offset is given for partition {}, but the topic has only {}",
                                 number, table_partitions),
                     "partitions are counted from 0", {}, rule.span);
    }
    const auto own = std::ranges::find(partitions, number, &TopicPartition::number);
    if (own != partitions.end()) others[own - partitions.begin()] = offset;
  }
  return others;
}

}  // namespace weir
