#include "connectors/kafka/direct_fetch.h"

#include <algorithm>

#include "base/clock.h"
#include "base/hash.h"

namespace weir {
namespace {

// Beyond the time that a broker may hold a request for.
constexpr int64_t kMostSilentMs = 3'000;

// A reader that has caught up with a busy topic would otherwise fetch a few records at a time, as
// fast as the broker can answer.
int64_t least_ns_between_requests(const FetchSettings& settings) {
  return std::min(5 * kNanosPerMilli, settings.most_wait_ms * kNanosPerMilli / 2);
}

}  // namespace

DirectFetch::DirectFetch(FetchSettings settings, size_t most_response_bytes, bool reads_headers,
                         Listener& listener)
    : settings_(std::move(settings)),
      most_response_bytes_(most_response_bytes),
      listener_(listener),
      reader_(reads_headers) {}

void DirectFetch::start(const Key& key, const BrokerAddress& leader, int64_t offset) {
  brokers_[leader].places[key] = {offset};
}

void DirectFetch::stop(const Key& key, const BrokerAddress& leader) {
  brokers_[leader].places.erase(key);
}

bool DirectFetch::exchange(int other, int most_wait_ms) {
  // So that a broker that comes back is reached at the address that it has then.
  std::erase_if(brokers_, [](const auto& entry) {
    return entry.second.places.empty() && !entry.second.link;
  });
  std::vector<pollfd> wanted = {{.fd = other, .events = POLLIN}};
  std::vector<Broker*> asked;
  int64_t now_ns = SystemClock().steady_ns();
  int64_t wait_ns = most_wait_ms * kNanosPerMilli;
  for (auto& [address, broker] : brokers_) {
    const bool is_free = !broker.deadline_ns && !broker.places.empty();
    try {
      if (is_free && now_ns >= broker.next_request_ns) ask(address, broker);
    } catch (const FetchTrouble&) {
      give_up(broker);
    }
    if (is_free && !broker.deadline_ns)
      wait_ns = std::clamp<int64_t>(broker.next_request_ns - now_ns, 0, wait_ns);
    if (!broker.deadline_ns) continue;
    wanted.push_back(broker.link->wanted());
    asked.push_back(&broker);
  }
  const timespec wait{wait_ns / 1'000'000'000, wait_ns % 1'000'000'000};
  if (ppoll(wanted.data(), wanted.size(), &wait, nullptr) < 0) return false;
  now_ns = SystemClock().steady_ns();
  for (size_t i = 0; i < asked.size(); ++i) {
    try {
      if (wanted[i + 1].revents != 0) {
        go_on(*asked[i]);
      } else if (now_ns > *asked[i]->deadline_ns) {
        give_up(*asked[i]);
      }
    } catch (const FetchTrouble&) {
      give_up(*asked[i]);
    }
  }
  return wanted[0].revents != 0;
}

int64_t DirectFetch::deadline_ns(const Broker& broker) const {
  return SystemClock().steady_ns() +
         (settings_.most_wait_ms + broker.throttle_ms + kMostSilentMs) * kNanosPerMilli;
}

void DirectFetch::ask(const BrokerAddress& address, Broker& broker) {
  if (!broker.link) broker.link.emplace(address, most_response_bytes_);
  std::vector<FetchPlace> places;
  places.reserve(broker.places.size());
  for (auto& [key, place] : broker.places) {
    place.is_asked = true;
    places.push_back({key.first, key.second, place.offset});
  }
  // A response may have room for only the first few, so none keeps its place.
  broker.requests = broker.requests % INT32_MAX + 1;
  std::ranges::rotate(
      places, places.begin() + static_cast<ptrdiff_t>(mix(broker.requests) % places.size()));
  broker.link->send(fetch_request(settings_, broker.requests, places));
  broker.deadline_ns = deadline_ns(broker);
  broker.next_request_ns = SystemClock().steady_ns() + least_ns_between_requests(settings_);
}

void DirectFetch::go_on(Broker& broker) {
  const std::optional<std::string_view> bytes = broker.link->go_on();
  broker.deadline_ns = bytes ? std::nullopt : std::optional(deadline_ns(broker));
  if (!bytes) return;
  const FetchResponse response = read_fetch_response(settings_, broker.requests, *bytes);
  broker.throttle_ms = response.throttle_ms;
  for (const FetchedPartition& fetched : response.partitions) deliver(broker, fetched);
}

void DirectFetch::deliver(Broker& broker, const FetchedPartition& fetched) {
  const auto found = broker.places.find({std::string(fetched.topic), fetched.partition});
  if (found == broker.places.end() || !std::exchange(found->second.is_asked, false)) return;
  auto& [key, place] = *found;
  try {
    if (fetched.error != 0) throw FetchTrouble("the broker has an error for it");
    reader_.open(fetched, place.offset);
    for (std::span<const RecordView> records; !(records = reader_.next()).empty();)
      listener_.on_records(key, records, fetched.end);
    place.offset = reader_.offset();
    if (place.offset < fetched.end) broker.next_request_ns = 0;
    listener_.on_fetched(key, place.offset, fetched.end);
  } catch (const FetchTrouble&) {
    listener_.on_trouble(broker.places.extract(found).key());
  }
}

void DirectFetch::give_up(Broker& broker) {
  for (const auto& [key, place] : std::exchange(broker, {}).places) listener_.on_trouble(key);
}

}  // namespace weir
