#include "connectors/kafka/fetcher.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "base/unavailable.h"
#include "connectors/kafka/client_records.h"
#include "connectors/kafka/direct_settings.h"
#include "connectors/kafka/offsets.h"

namespace weir {
namespace {

// A partition is stopped once it holds its share of the first. It keeps the rest of what was
// fetched for it, unless all together hold the second.
constexpr size_t kSharedBytes = 64 << 20;
constexpr size_t kMostBytes = 256 << 20;
constexpr size_t kLeastShareBytes = 64 << 10;
constexpr size_t kMostShareBytes = 16 << 20;
constexpr size_t kRunBytes = 256 << 10;

// The client's own bounds, which it reaches only if this thread is kept from running.
constexpr int kQueuedMessages = 200'000;
constexpr size_t kQueuedBytes = 64 << 20;

// The client's messages take five times their bytes, and cost less while they fit in the cache.
constexpr size_t kResponseBytes = 2 << 20;

constexpr int kPollMs = 100;
constexpr int64_t kBetweenWarningsNs = kMillisPerMinute * kNanosPerMilli;
constexpr uint64_t kRing = 1;

// A topic may be made again unnoticed while a partition is stopped. Comparing costs a fetch, which
// is spared after the short stops of a reader that is only a little slower than its broker.
constexpr int64_t kUnwatchedNs = 1'000 * kNanosPerMilli;

// Each detour in a row is twice as long.
constexpr int64_t kFirstDetourMs = 2'000;
constexpr int kMostDoublings = 7;

DirectFetch::Key key_of(const PartitionFeed& feed) {
  return {feed.partition().topic.name, feed.partition().number};
}

Descriptor make_bell() {
  Descriptor bell(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!bell) throw RunError("cannot read from Kafka: too many files are open", "raise ulimit -n");
  return bell;
}

bool becomes_readable(const Descriptor& descriptor, int most_wait_ms) {
  pollfd wanted{.fd = descriptor.number(), .events = POLLIN};
  return poll(&wanted, 1, most_wait_ms) > 0;
}

size_t share_of(size_t partitions) {
  return std::clamp(kSharedBytes / std::max<size_t>(partitions, 1), kLeastShareBytes,
                    kMostShareBytes);
}

KafkaClient::Setup setup_for(const KafkaReading& reading, size_t partitions) {
  const size_t fetch_bytes = std::min<size_t>(share_of(partitions) / 2, 1 << 20);
  return {.defaults = {{"max.partition.fetch.bytes", std::to_string(fetch_bytes)},
                       {"fetch.max.bytes", std::to_string(kResponseBytes)},
                       {"fetch.wait.max.ms", "10"},
                       {"fetch.error.backoff.ms", "100"},
                       {"fetch.queue.backoff.ms", "5"}},
          .fixed = {{"group.id", ""},
                    {"enable.auto.commit", "false"},
                    {"enable.auto.offset.store", "false"},
                    {"auto.offset.reset", "error"},
                    {"enable.partition.eof", "true"},
                    {"queued.min.messages", std::to_string(kQueuedMessages)},
                    {"queued.max.messages.kbytes", std::to_string(kQueuedBytes / 1000)}},
          .warn = reading.context.warn,
          .meter = &reading.context.meter};
}

std::string describe_loss(const TopicPartition& partition, int64_t offset, int64_t first,
                          int64_t end, bool is_replaced) {
  if (is_replaced) {
    return fmt::format(
        "{} has other records than those that were read up to offset {}: the topic "
        "was made again, or lost its newest records",
        partition.shown(), offset);
  }
  if (offset > end) {
    return fmt::format(
        "{} ends at offset {}, before offset {} where reading should go on: the "
        "topic may have been made again",
        partition.shown(), end, offset);
  }
  const std::string gone = offset + 1 == first ? fmt::format("offset {}", offset)
                                               : fmt::format("offsets {} to {}", offset, first - 1);
  return fmt::format("{} of {} {} gone, removed before {} read", gone, partition.shown(),
                     offset + 1 == first ? "is" : "are",
                     offset + 1 == first ? "it was" : "they were");
}

}  // namespace

Fetcher::Fetcher(KafkaReading& reading, size_t partitions)
    : reading_(reading),
      needs_(reading.decoder.needs()),
      bell_(make_bell()),
      client_(reading.table, setup_for(reading, partitions)),
      queue_(rd_kafka_queue_new(client_.handle())),
      direct_(make_direct_fetch(client_, needs_, *this)),
      leaders_(client_, [this] { wake(); }) {
  rd_kafka_queue_io_event_enable(queue_.get(), bell_.number(), &kRing, sizeof kRing);
  thread_ = std::thread([this] { run(); });
}

Fetcher::~Fetcher() {
  is_ending_ = true;
  wake();
  thread_.join();
}

void Fetcher::wake() const { eventfd_write(bell_.number(), kRing); }

void Fetcher::open(std::shared_ptr<PartitionFeed> feed, LogPosition position, bool is_restored) {
  const Lane lane{.feed = feed,
                  .position = position,
                  .may_skip_ahead = !is_restored && feed->bounds().starts_at_first,
                  .must_verify = true};
  post({std::move(feed), lane});
}

void Fetcher::revisit(std::shared_ptr<PartitionFeed> feed) { post({std::move(feed)}); }

void Fetcher::post(Request request) {
  std::unique_lock lock(mutex_);
  requests_.push_back(std::move(request));
  lock.unlock();
  wake();
}

void Fetcher::run() {
  pthread_setname_np(pthread_self(), "weir-kafka");
  try {
    while (!is_ending_) {
      const MeteredIo io(reading_.context.meter);
      serve_requests();
      const bool has_rung =
          direct_ ? direct_->exchange(bell_.number(), kPollMs) : becomes_readable(bell_, kPollMs);
      const bool is_time = reading_.clock.steady_ns() >= tend_client_ns_;
      if (has_rung || is_time) drain();
      flush();
      lane_ = nullptr;
      if (is_time) tend_client();
    }
  } catch (...) {
    reading_.inbox.fail(std::current_exception());
  }
  for (auto& [key, lane] : lanes_) stop(lane);
}

void Fetcher::serve_requests() {
  std::unique_lock lock(mutex_);
  std::vector<Request> requests = std::exchange(requests_, {});
  lock.unlock();
  for (Request& request : requests) {
    const LaneKey key = key_of(*request.feed);
    if (request.opened) {
      Lane& lane = lanes_[key];
      stop(lane);
      lane = std::move(*request.opened);
      lane.topic = client_.topic(key.first);
    }
    unsettled_.push_back(key);
  }
  for (const LaneKey& key : std::exchange(unsettled_, {})) {
    const auto lane = lanes_.find(key);
    if (lane == lanes_.end()) continue;
    settle(lane->second);
    if (!lane->second.is_fetching && lane->second.feed->is_closed()) lanes_.erase(lane);
  }
}

void Fetcher::drain() {
  const auto on_message = [](rd_kafka_message_t* message, void* opaque) {
    auto& self = *static_cast<Fetcher*>(opaque);
    try {
      self.accept(*message);
    } catch (...) {
      self.failure_ = std::current_exception();
      if (self.lane_) self.lane_->drops_messages = true;
    }
  };
  eventfd_t rings = 0;
  eventfd_read(bell_.number(), &rings);
  drained_bytes_ = 0;
  const int count = rd_kafka_consume_callback_queue(queue_.get(), 0, on_message, this);
  if (failure_) std::rethrow_exception(failure_);
  // A client whose queue was full may sleep for a second, unless a partition is started.
  if (count < kQueuedMessages && drained_bytes_ < kQueuedBytes * 9 / 10) return;
  for (auto& [key, lane] : lanes_) {
    if (lane.is_fetching && !lane.leader) interrupt(lane);
  }
}

// Also ends the detours that are over, and begins those that no error calls for.
void Fetcher::tend_client() {
  client_.poll();
  const int64_t now_ns = reading_.clock.steady_ns();
  tend_client_ns_ = now_ns + kPollMs * kNanosPerMilli;
  if (!direct_) return;
  for (auto& [key, lane] : lanes_) {
    const bool is_over =
        lane.is_fetching && !lane.leader && lane.client_reads && now_ns >= lane.direct_again_ns;
    if (is_over && leaders_.are_known(lane.feed->partition().topic)) interrupt(lane);
    if (has_former_leader(lane)) {
      stop(lane);
      hand_to_client(lane);
    }
  }
}

// A broker that is cut off from its cluster does not learn that it was replaced, and goes on saying
// that there is nothing new. The watch then knows of more than it does.
bool Fetcher::has_former_leader(const Lane& lane) {
  const bool is_in_doubt = lane.is_fetching && lane.leader &&
                           lane.position.offset >= lane.direct_end &&
                           lane.feed->unread_offsets() > 0;
  if (!is_in_doubt || !leaders_.are_known(lane.feed->partition().topic)) return false;
  const std::optional<BrokerAddress> leader = leaders_.of(lane.feed->partition());
  return leader && leader != lane.leader;
}

// Null if the lane is gone, or drops what comes.
Fetcher::Lane* Fetcher::turn_to(const LaneKey& key) {
  const auto found = lanes_.find(key);
  Lane* lane = found == lanes_.end() ? nullptr : &found->second;
  if (lane != lane_) flush();
  lane_ = lane;
  return lane && !lane->drops_messages ? lane : nullptr;
}

void Fetcher::accept(const rd_kafka_message_t& message) {
  if (!message.rkt) return;
  if (!lane_ || lane_->topic != message.rkt || lane_->feed->partition().number != message.partition)
    turn_to({rd_kafka_topic_name(message.rkt), message.partition});
  drained_bytes_ += message.len;
  if (!lane_ || lane_->drops_messages || lane_->leader) return;
  lane_->client_reads = !message.err || message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
  if (message.err) return accept_event(*lane_, message);
  const RecordView record = view_of(message, needs_.headers ? &headers_ : nullptr);
  take(*lane_, {&record, 1});
}

void Fetcher::on_records(const LaneKey& key, std::span<const RecordView> records, int64_t end) {
  if (Lane* lane = turn_to(key)) {
    lane->direct_end = end;
    take(*lane, records);
  }
}

void Fetcher::on_fetched(const LaneKey& key, int64_t offset, int64_t end) {
  Lane* lane = turn_to(key);
  if (!lane) return;
  lane->detours = 0;
  const bool is_same_end = std::exchange(lane->direct_end, end) == end;
  if (is_same_end && offset == lane->position.offset) return flush();
  if (offset == end) return reach_end(*lane, end);
  const int64_t stop = lane->feed->bounds().stop.value_or(INT64_MAX);
  lane->position.offset = std::max(lane->position.offset, std::min(offset, stop));
  flush(end);
}

void Fetcher::on_trouble(const LaneKey& key) {
  turn_to(key);
  flush();
  Lane& lane = lanes_.at(key);
  lane.is_fetching = false;
  hand_to_client(lane);
}

void Fetcher::take(Lane& lane, std::span<const RecordView> records) {
  if (lane.must_verify) [[unlikely]] {
    lane.must_verify = false;
    const Fingerprint expected = *lane.position.last_read;
    if (records[0].offset == expected.offset && Fingerprint::of(records[0]) != expected) {
      lane.trouble = Lane::Trouble::Replaced;
      return interrupt(lane);
    }
  }
  while (!records.empty() && records[0].offset < lane.position.offset) records = records.subspan(1);
  if (records.empty()) return;
  const int64_t stop = lane.feed->bounds().stop.value_or(INT64_MAX);
  lane.position.offset = std::min(records.back().offset + 1, stop);
  while (!records.empty() && records.back().offset >= stop)
    records = records.first(records.size() - 1);
  if (run_.size() == 0)
    run_.reserve(last_run_records_ * 9 / 8, std::min(last_run_bytes_, kRunBytes) * 9 / 8);
  run_.add(records, needs_);
  if (lane.position.offset == stop) return flush(stop);
  if (run_.bytes() >= kRunBytes) flush();
}

void Fetcher::reach_end(Lane& lane, int64_t end) {
  // The offsets since the last record hold markers, aborted records or nothing.
  end = std::min(end, lane.feed->bounds().stop.value_or(INT64_MAX));
  if (end >= lane.position.offset) {
    lane.position.offset = end;
    return flush(end);
  }
  // It ends between the record to compare and the next offset, which it must then refuse.
  lane.must_verify = false;
  interrupt(lane);
}

void Fetcher::accept_event(Lane& lane, const rd_kafka_message_t& event) {
  if (event.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) return reach_end(lane, event.offset);
  flush();
  if (event.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
    lane.trouble = Lane::Trouble::OutOfRange;
    return interrupt(lane);
  }
  // The client tries again by itself, but what comes back under this name may be another topic.
  if (is_passing(event.err)) {
    if (lane.position.last_read && !std::exchange(lane.must_verify, true)) interrupt(lane);
    return;
  }
  const std::string fault = fmt::format(
      "cannot read {} at offset {}: {}", lane.feed->partition().shown(), lane.position.offset,
      reading_.table->properties.scrub(rd_kafka_message_errstr(&event)));
  // A broker gives this for any exception of its own. Nothing else would show that it lasts.
  if (event.err == RD_KAFKA_RESP_ERR_UNKNOWN) {
    const int64_t now_ns = reading_.clock.steady_ns();
    if (now_ns < warns_again_ns_) return;
    warns_again_ns_ = now_ns + kBetweenWarningsNs;
    return reading_.context.warn(printable(fault) + "; trying again\n  hint: see the broker's log");
  }
  lane.feed->close(std::make_exception_ptr(RunError(fault, {}, {}, reading_.table->span)));
  interrupt(lane);
}

// Hands over the run of the present lane. `end` says that it has caught up there.
void Fetcher::flush(std::optional<int64_t> end) {
  if (run_.size() == 0 && !end) return;
  Lane& lane = *lane_;
  PartitionFeed& feed = *lane.feed;
  if (run_.size() > 0) {
    lane.position.last_read = run_.fingerprint(run_.size() - 1);
    lane.may_skip_ahead = false;
    last_run_records_ = run_.size();
    last_run_bytes_ = run_.values.text().size();
  }
  if (!end && lane.leader) end = lane.direct_end;
  if (!end) {
    // As of the last response. Waiting for the event at the end would take another fetch.
    int64_t first = 0;
    rd_kafka_get_watermark_offsets(client_.handle(), feed.partition().topic.name.c_str(),
                                   feed.partition().number, &first, &end.emplace());
  }
  run_.next = lane.position;
  const size_t all_held = reading_.held_bytes += run_.bytes();
  const size_t held = feed.add(std::exchange(run_, {}), *end);
  if (lane.position.offset == feed.bounds().stop) {
    feed.close();
    interrupt(lane);
  } else if (held >= share_bytes()) {
    lane.drops_messages |= all_held >= kMostBytes;
    unsettled_.push_back(key_of(feed));
  }
}

void Fetcher::interrupt(Lane& lane) {
  lane.drops_messages = true;
  unsettled_.push_back(key_of(*lane.feed));
}

size_t Fetcher::share_bytes() const { return share_of(lanes_.size()); }

// Starts or stops a lane, as its feed and its troubles require.
void Fetcher::settle(Lane& lane) {
  PartitionFeed& feed = *lane.feed;
  if (lane.drops_messages) stop(lane);
  if (lane.trouble != Lane::Trouble::None) mend(lane);
  if (lane.position.offset >= feed.bounds().stop.value_or(INT64_MAX)) feed.close();
  const int64_t now_ns = reading_.clock.steady_ns();
  if (feed.is_closed() || feed.wait_for_room(share_bytes() / 2)) {
    if (!lane.stopped_ns) lane.stopped_ns = now_ns;
    return stop(lane);
  }
  lane.must_verify |=
      now_ns - std::exchange(lane.stopped_ns, std::nullopt).value_or(now_ns) > kUnwatchedNs;
  if (!lane.is_fetching) start(lane);
}

void Fetcher::start(Lane& lane) {
  const TopicPartition& partition = lane.feed->partition();
  lane.must_verify &= lane.position.last_read.has_value();
  const int64_t offset = lane.must_verify ? lane.position.last_read->offset : lane.position.offset;
  if (direct_ && !lane.leader && reading_.clock.steady_ns() >= lane.direct_again_ns) {
    if (!leaders_.are_known(partition.topic)) return unsettled_.push_back(key_of(*lane.feed));
    lane.leader = leaders_.of(partition);
    if (!lane.leader) begin_detour(lane);
  }
  if (lane.leader) {
    direct_->start(key_of(*lane.feed), *lane.leader, offset);
  } else if (rd_kafka_consume_start_queue(lane.topic, partition.number, offset, queue_.get()) !=
             0) {
    client_.check(rd_kafka_last_error(), "read " + partition.shown());
  }
  lane.is_fetching = true;
  lane.drops_messages = false;
}

// What comes back under this name may be another topic, or lack the newest records.
void Fetcher::hand_to_client(Lane& lane) {
  lane.must_verify = true;
  begin_detour(lane);
  interrupt(lane);
}

void Fetcher::begin_detour(Lane& lane) {
  const int64_t length_ms = kFirstDetourMs << std::min(lane.detours++, kMostDoublings);
  lane.direct_again_ns = reading_.clock.steady_ns() + length_ms * kNanosPerMilli;
  lane.leader.reset();
  lane.client_reads = false;
}

void Fetcher::stop(Lane& lane) {
  if (!std::exchange(lane.is_fetching, false)) return;
  if (lane.leader) return direct_->stop(key_of(*lane.feed), *lane.leader);
  rd_kafka_consume_stop(lane.topic, lane.feed->partition().number);
}

void Fetcher::mend(Lane& lane) {
  const bool is_replaced = lane.trouble == Lane::Trouble::Replaced;
  lane.trouble = Lane::Trouble::None;
  // It may be only the record to compare that is gone.
  if (std::exchange(lane.must_verify, false)) return;
  const TopicPartition& partition = lane.feed->partition();
  int64_t first = 0;
  int64_t end = 0;
  try {
    first = first_offsets(client_, {&partition, 1})[0];
    end = end_offsets(client_, {&partition, 1})[0];
  } catch (const Unavailable&) {
    lane.must_verify = is_replaced;  // The trouble will come again.
    return;
  }
  const int64_t offset = lane.position.offset;
  if (!is_replaced && offset >= first && offset <= end) return;

  const std::map<int32_t, int64_t>& given = reading_.options.start.offsets;
  const bool is_given =
      !is_replaced && given.contains(partition.number) && given.at(partition.number) == offset;
  const std::string loss =
      is_given ? fmt::format(
                     "'scan.startup.specific-offsets' gives offset {} for {}, which starts "
                     "at offset {} and ends at offset {}",
                     offset, partition.shown(), first, end)
               : describe_loss(partition, offset, first, end, is_replaced);
  if (!reading_.options.resumes_after_loss && !lane.may_skip_ahead) {
    const std::string hint =
        is_given ? "give an offset in that range; with --state, also use a new folder"
                 : fmt::format("to go on at offset {}, set 'scan.on-data-loss' = 'resume'", first);
    return lane.feed->close(
        std::make_exception_ptr(RunError(loss, hint, {}, reading_.table->span)));
  }
  reading_.context.warn(fmt::format("{}; going on at offset {}", printable(loss), first));
  lane.position = {first};
  lane.feed->add({.next = lane.position}, end);
}

}  // namespace weir
