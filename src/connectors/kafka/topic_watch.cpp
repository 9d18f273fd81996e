#include "connectors/kafka/topic_watch.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.h"
#include "connectors/kafka/offsets.h"

namespace weir {
namespace {

constexpr int64_t kShortestProbeMs = 10;
constexpr int64_t kLongestProbeMs = 1'000;
// A topic that was just made, or whose broker has just started, may be missing for a moment.
constexpr int64_t kMissingNs = 2'000 * kNanosPerMilli;
constexpr int64_t kMissingRetryMs = 100;

int64_t probe_interval_for(const SourceContext& context) {
  return std::clamp(context.idle_timeout_ms.value_or(INT64_MAX) / 8, kShortestProbeMs,
                    kLongestProbeMs);
}

}  // namespace

TopicWatch::TopicWatch(KafkaReading& reading, std::optional<int64_t> commit_interval_ms)
    : reading_(reading),
      client_(reading.table, {.fixed = {{"enable.auto.commit", "false"}},
                              .warn = reading.context.warn,
                              .meter = &reading.context.meter}),
      outage_(reading.table->server(), reading.environment, reading.control, reading.clock),
      commits_(client_, reading),
      commit_interval_ms_(commit_interval_ms),
      probe_interval_ms_(probe_interval_for(reading.context)),
      committed_ns_(reading.clock.steady_ns()) {
  for (const TopicName& topic : reading.table->topics) topics_[topic.name] = {topic};
}

TopicWatch::~TopicWatch() {
  std::unique_lock lock(mutex_);
  is_ending_ = true;
  lock.unlock();
  signal_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void TopicWatch::start(SourceDecisions decisions) {
  decisions_ = std::move(decisions);
  thread_ = std::thread([this] { run(); });
}

void TopicWatch::commit(GroupOffsets offsets) {
  commits_.offer(std::move(offsets));
  const std::lock_guard lock(mutex_);
  has_offsets_ = true;
  signal_.notify_one();
}

// Returns false when it is time to end.
bool TopicWatch::sleep(int64_t millis) {
  std::unique_lock lock(mutex_);
  signal_.wait_for(lock, std::chrono::milliseconds(millis),
                   [&] { return is_ending_ || has_offsets_; });
  has_offsets_ = false;
  return !is_ending_;
}

void TopicWatch::run() {
  pthread_setname_np(pthread_self(), "weir-kafka-meta");
  try {
    for (int64_t pause_ms = 0; sleep(pause_ms);) {
      const MeteredIo io(reading_.context.meter);
      commits_.tend();
      try {
        pause_ms = look();
        outage_.note_success();
      } catch (const Unavailable& cause) {
        listed_ns_.reset();
        probed_ns_.reset();
        pause_ms = std::min(outage_.note_failure(cause), kLongestProbeMs);
      }
    }
    const RunControl& control = reading_.control;
    if (commit_interval_ms_ && !control.failure() && !control.is_aborted()) commit_delivered();
    commits_.finish();
  } catch (...) {
    reading_.inbox.fail(std::current_exception());
  }
}

// Does what is due, and returns how long to wait until more may be.
int64_t TopicWatch::look() {
  client_.poll();
  int64_t wait_ms = probe_interval_ms_;
  const int64_t now_ns = reading_.clock.steady_ns();
  const auto is_due = [&](std::optional<int64_t> last_ns, std::optional<int64_t> interval_ms) {
    if (!interval_ms) return !last_ns;
    const int64_t left_ms = last_ns ? *interval_ms - (now_ns - *last_ns) / kNanosPerMilli : 0;
    wait_ms = std::min(wait_ms, left_ms > 0 ? left_ms : *interval_ms);
    return left_ms <= 0;
  };
  if (is_due(listed_ns_, reading_.options.discovery_interval_ms)) {
    listed_ns_.reset();
    std::vector<TopicPartition> fresh;
    if (!list_topics(fresh)) return kMissingRetryMs;
    if (!is_placed_ || (reading_.options.discovery_interval_ms && !fresh.empty())) place(fresh);
    listed_ns_ = now_ns;
  }
  if (is_due(probed_ns_, probe_interval_ms_)) probe();
  if (is_due(committed_ns_, commit_interval_ms_)) {
    committed_ns_ = now_ns;
    commit_delivered();
    commits_.tend();
  }
  return std::max(wait_ms, kShortestProbeMs);
}

// Adds the partitions that have no feed to `fresh`. Returns false while a topic is in doubt.
bool TopicWatch::list_topics(std::vector<TopicPartition>& fresh) {
  const std::optional<std::string>& pattern = reading_.table->topic_pattern;
  std::map<std::string, int32_t> counts;
  if (pattern) {
    counts = client_.partition_counts();
    const RE2 matcher(*pattern);
    for (const auto& [name, count] : counts) {
      const bool is_internal = name == "__consumer_offsets" || name == "__transaction_state";
      if (!is_internal && RE2::FullMatch(name, matcher))
        topics_.try_emplace(name, Topic{{name, name}});
    }
  }
  bool is_sure = true;
  for (auto& [name, topic] : topics_) {
    const auto listed = counts.find(name);
    std::optional<int32_t> count;
    if (listed != counts.end()) count = listed->second;
    if (!pattern) count = client_.partition_count(topic.name);
    if (count) {
      topic.missing_since_ns.reset();
      for (int32_t i = topic.partitions; i < *count; ++i) fresh.push_back({topic.name, i});
    } else if (topic.partitions > 0 || (!is_placed_ && !pattern)) {
      note_missing(topic);
      is_sure = false;
    }
  }
  return is_sure;
}

void TopicWatch::note_missing(Topic& topic) {
  const KafkaTable& table = *reading_.table;
  const int64_t now_ns = reading_.clock.steady_ns();
  if (!topic.missing_since_ns) topic.missing_since_ns = now_ns;
  if (now_ns - *topic.missing_since_ns < kMissingNs) return;
  if (topic.partitions == 0) {
    std::vector<std::string> names;
    for (const auto& [name, count] : client_.partition_counts()) names.push_back(name);
    const std::string near =
        topic.name.name == topic.name.shown ? did_you_mean(topic.name.name, names) : "";
    throw RunError(fmt::format("Kafka at {} has no topic {}", table.properties.servers(),
                               quote(topic.name.shown)),
                   near.empty() ? "create it first, or use 'topic-pattern' to wait for it" : near,
                   {}, table.topic_option.value_span);
  }

  const auto is_its = [&](const auto& feed) {
    return feed->partition().topic.name == topic.name.name;
  };
  int64_t unread = 0;
  for (const auto& feed : feeds_) unread += is_its(feed) ? feed->unread_offsets() : 0;
  const std::string news =
      fmt::format("topic {} of table {} was deleted{}", quote(topic.name.shown), quote(table.name),
                  unread > 0 ? fmt::format(", with {} unread", counted(unread, "offset")) : "");
  if (!reading_.options.resumes_after_loss && (!table.topic_pattern || unread > 0)) {
    throw RunError(news, "to go on without it, set 'scan.on-data-loss' = 'resume'", {},
                   table.topic_option.value_span);
  }
  reading_.context.warn(printable(news));
  for (const auto& feed : feeds_) {
    if (!is_its(feed)) continue;
    feed->close();
    fetcher_->revisit(feed);
  }
  std::erase_if(feeds_, is_its);
  topic = {topic.name};
}

void TopicWatch::place(const std::vector<TopicPartition>& fresh) {
  std::vector<TopicPartition> partitions = fresh;
  std::erase_if(partitions, [&](const TopicPartition& partition) {
    return !reading_.context.share.has(TopicPartition::ordinal_of(partition.key()));
  });
  const KafkaSourceOptions& options = reading_.options;
  const std::vector<int64_t> firsts = first_offsets(client_, partitions);
  const std::vector<int64_t> ends = end_offsets(client_, partitions);
  OffsetResolver resolver{client_, options, fresh.size(), partitions, firsts, ends};
  const std::vector<int64_t> starts = decisions_.has_started ? firsts : resolver.starts();
  std::vector<int64_t> stops;
  if (options.stop && !decisions_.stops) stops = resolver.stops();

  if (!fetcher_ && !partitions.empty()) {
    fetcher_ = std::make_unique<Fetcher>(reading_, partitions.size());
  }
  std::vector<std::shared_ptr<PartitionFeed>> feeds;
  for (size_t i = 0; i < partitions.size(); ++i) {
    const TopicPartition& partition = partitions[i];
    if (i == 0 || partition.topic.name != partitions[i - 1].topic.name) {
      fetcher_->look_up(partition.topic);
    }
    const bool starts_at_first =
        decisions_.has_started || options.start.kind == OffsetRule::Kind::Earliest;
    PartitionBounds bounds{partition, starts[i], starts_at_first, ends[i]};
    // A partition that came after the stops were decided has 0 for its own.
    if (options.stop)
      bounds.stop = decisions_.stops ? (*decisions_.stops)[partition.key()] : stops[i];
    feeds.push_back(std::make_shared<PartitionFeed>(std::move(bounds), reading_.inbox));
  }

  for (const TopicPartition& partition : fresh) ++topics_.at(partition.topic.name).partitions;
  feeds_.insert(feeds_.end(), feeds.begin(), feeds.end());
  decisions_.has_started = is_placed_ = true;
  is_left_out_ = feeds_.empty() && !fresh.empty();
  for (const std::string& warning : resolver.warnings) reading_.context.warn(printable(warning));
  if (fresh.empty() && reading_.context.share.index == 0) {
    reading_.context.warn(printable(
        fmt::format("no topic matches {} of table {}{}", quote(reading_.table->topic_option.value),
                    quote(reading_.table->name), options.discovery_interval_ms ? " yet" : "")));
  }
  reading_.inbox.add_found(feeds);
}

void TopicWatch::probe() {
  std::vector<PartitionFeed*> open;
  std::vector<TopicPartition> partitions;
  for (const auto& feed : feeds_) {
    if (feed->is_closed()) continue;
    open.push_back(feed.get());
    partitions.push_back(feed->partition());
  }
  const int64_t asked_ns = reading_.clock.steady_ns();
  const std::vector<int64_t> ends = end_offsets(client_, partitions);
  // A longer gap is time in which this process or the broker stood still.
  const int64_t since_ns =
      std::min(asked_ns - probed_ns_.value_or(asked_ns), 2 * probe_interval_ms_ * kNanosPerMilli);
  probed_ns_ = asked_ns;
  for (size_t i = 0; i < open.size(); ++i) open[i]->note_end(ends[i], since_ns);
  unmatched_ns_ = feeds_.empty() ? unmatched_ns_ + since_ns : 0;
  if (feeds_.empty()) reading_.context.task.wake();
}

void TopicWatch::commit_delivered() {
  GroupOffsets delivered;
  for (const auto& feed : feeds_) {
    const std::optional<int64_t> offset = feed->delivered();
    if (!offset) continue;
    delivered.partitions.push_back(feed->partition());
    delivered.offsets.push_back(*offset);
  }
  commits_.offer(std::move(delivered));
}

}  // namespace weir
