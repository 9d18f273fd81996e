#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/kafka/client.h"
#include "connectors/kafka/source_options.h"
#include "connectors/kafka/topic_partition.h"

// Questions about offsets. Each blocks, throws as KafkaClient::check() does, and answers in the
// order of the partitions.
namespace weir {

using Partitions = std::span<const TopicPartition>;

PartitionList make_partition_list(Partitions partitions);

std::vector<int64_t> first_offsets(KafkaClient& client, Partitions partitions);
// Where a reader has caught up. Under read_committed that is before any open transaction.
std::vector<int64_t> end_offsets(KafkaClient& client, Partitions partitions);

// Applies a table's rules of where to start and stop. `firsts` and `ends` are from the above.
struct OffsetResolver {
  KafkaClient& client;
  const KafkaSourceOptions& options;
  size_t table_partitions;  // With those of other readers.
  Partitions partitions;
  std::span<const int64_t> firsts;
  std::span<const int64_t> ends;
  std::vector<std::string> warnings;

  std::vector<int64_t> starts();
  // Requires: the table is bounded.
  std::vector<int64_t> stops();

 private:
  std::vector<int64_t> at_time(Timestamp time);
  std::vector<int64_t> from_group();
  std::vector<int64_t> specific(const OffsetRule& rule, std::vector<int64_t> others) const;
};

}  // namespace weir
