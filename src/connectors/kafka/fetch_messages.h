#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Version 10 of Kafka's Fetch, which brokers speak from 2.1 on, with no session. It is the last
// that only a leader serves: with a later one, nothing would show that the broker is now a
// follower.
namespace weir {

struct FetchSettings {
  std::string client_id;
  int32_t most_wait_ms = 0;
  int32_t least_bytes = 1;
  int32_t most_bytes = 0;
  int32_t most_partition_bytes = 0;
  bool reads_committed = true;
};

struct FetchPlace {
  std::string_view topic;
  int32_t partition = 0;
  int64_t offset = 0;
};

struct AbortedTransaction {
  int64_t producer;
  int64_t first_offset;
};

// It points into the response.
struct FetchedPartition {
  std::string_view topic;
  int32_t partition = 0;
  int16_t error = 0;
  int64_t end = 0;  // Of what may be read.
  std::vector<AbortedTransaction> aborted;
  std::string_view batches;
};

struct FetchResponse {
  int32_t throttle_ms = 0;
  std::vector<FetchedPartition> partitions;
};

// With its length in front. A broker fills its response in the order of `places`.
std::string fetch_request(const FetchSettings& settings, int32_t number,
                          std::span<const FetchPlace> places);

// `bytes` follow the length. Throws FetchTrouble unless they answer the request with that number.
FetchResponse read_fetch_response(const FetchSettings& settings, int32_t number,
                                  std::string_view bytes);

}  // namespace weir
