#include "connectors/kafka/fetch_messages.h"

#include <algorithm>

#include "connectors/kafka/wire.h"

namespace weir {
namespace {

constexpr int16_t kFetchApi = 1;
constexpr int16_t kFetchVersion = 10;

void put_string(std::string& out, std::string_view text) {
  put_big_endian(out, static_cast<int16_t>(text.size()));
  out += text;
}

// Each run of one topic's partitions is an entry.
void put_topics(std::string& out, const FetchSettings& settings,
                std::span<const FetchPlace> places) {
  std::vector<std::span<const FetchPlace>> runs;
  for (auto first = places.begin(); first != places.end(); first += std::ssize(runs.back())) {
    runs.emplace_back(first, std::find_if(first, places.end(), [&](const FetchPlace& place) {
                        return place.topic != first->topic;
                      }));
  }
  put_big_endian(out, static_cast<int32_t>(runs.size()));
  for (const auto run : runs) {
    put_string(out, run[0].topic);
    put_big_endian(out, static_cast<int32_t>(run.size()));
    for (const FetchPlace& place : run) {
      put_big_endian(out, place.partition);
      put_big_endian<int32_t>(out, -1);  // Any leader's epoch.
      put_big_endian(out, place.offset);
      put_big_endian<int64_t>(out, -1);  // Only a replica tells where its log starts.
      put_big_endian(out, settings.most_partition_bytes);
    }
  }
}

FetchedPartition read_partition(WireReader& in, std::string_view topic, bool reads_committed) {
  FetchedPartition fetched{topic, in.number<int32_t>(), in.number<int16_t>()};
  const auto high_watermark = in.number<int64_t>();
  const auto last_stable = in.number<int64_t>();
  fetched.end = reads_committed && last_stable >= 0 ? last_stable : high_watermark;
  in.number<int64_t>();  // Where the log starts.
  for (auto count = in.number<int32_t>(); count > 0; --count)
    fetched.aborted.push_back({in.number<int64_t>(), in.number<int64_t>()});
  fetched.batches = in.nullable(in.number<int32_t>()).value_or("");
  return fetched;
}

}  // namespace

std::string fetch_request(const FetchSettings& settings, int32_t number,
                          std::span<const FetchPlace> places) {
  std::string body;
  put_big_endian(body, kFetchApi);
  put_big_endian(body, kFetchVersion);
  put_big_endian(body, number);
  put_string(body, settings.client_id);
  put_big_endian<int32_t>(body, -1);  // Not from a replica.
  put_big_endian(body, settings.most_wait_ms);
  put_big_endian(body, settings.least_bytes);
  put_big_endian(body, settings.most_bytes);
  put_big_endian(body, static_cast<int8_t>(settings.reads_committed));
  put_big_endian<int32_t>(body, 0);   // No session,
  put_big_endian<int32_t>(body, -1);  // and none is wanted.
  put_topics(body, settings, places);
  put_big_endian<int32_t>(body, 0);  // No topics to forget.
  std::string request;
  put_big_endian(request, static_cast<int32_t>(body.size()));
  return request + body;
}

FetchResponse read_fetch_response(const FetchSettings& settings, int32_t number,
                                  std::string_view bytes) {
  WireReader in(bytes);
  if (in.number<int32_t>() != number) WireReader::malformed();
  FetchResponse response{in.number<int32_t>()};
  if (in.number<int16_t>() != 0) throw FetchTrouble("the fetch was refused");
  in.number<int32_t>();  // The session.
  for (auto topics = in.number<int32_t>(); topics > 0; --topics) {
    const std::string_view topic = in.raw(in.number<int16_t>());
    for (auto partitions = in.number<int32_t>(); partitions > 0; --partitions)
      response.partitions.push_back(read_partition(in, topic, settings.reads_committed));
  }
  if (!in.done()) WireReader::malformed();
  return response;
}

}  // namespace weir
