#include "connectors/kafka/kafka_source.h"

#include <utility>

#include "connectors/kafka/partition_split.h"
#include "connectors/kafka/topic_watch.h"
#include "data/bytes.h"

namespace weir {
namespace {

constexpr uint8_t kStateVersion = 1;

// Saved stop offsets hold only for as long as the table has the rule that they came from.
std::string signature_of(const std::optional<OffsetRule>& rule) {
  std::string signature;
  if (!rule) return signature;
  put_number(signature, static_cast<int64_t>(rule->kind));
  put_number(signature, rule->time);
  for (const auto& [partition, offset] : rule->offsets) {
    put_number(signature, partition);
    put_number(signature, offset);
  }
  return signature;
}

class KafkaSource final : public Source {
 public:
  KafkaSource(std::shared_ptr<const KafkaTable> table, const KafkaSourceOptions& options,
              const ReadRequest& request)
      : reading_(std::move(table), options, request),
        waiting_(reading_),
        watch_(std::make_unique<TopicWatch>(
            reading_, request.is_checkpointed ? std::nullopt : options.commit_interval_ms)) {}

  bool is_partitioned() const override { return true; }
  std::string name() const override { return reading_.table->topic_option.value; }

  Discovery discover() override {
    if (!std::exchange(is_watching_, true)) watch_->start(decisions_);
    SourceInbox::News news = reading_.inbox.take();
    if (news.failure) std::rethrow_exception(news.failure);
    Discovery found{.quiet_ns = watch_->unmatched_ns(), .changed = std::move(news.changed)};
    if (news.found) add(*news.found, found);
    found.is_searching = !has_found_;
    found.is_left_out = watch_->is_left_out();
    found.complete = has_found_ && !reading_.options.discovery_interval_ms;
    return found;
  }

  // Or a crash could move 'latest-offset' past rows that came after the job's start.
  bool can_save() const override { return decisions_.has_started; }

  std::string save() const override {
    std::string out(1, kStateVersion);
    put_number(out, decisions_.has_started);
    put_text(out, decisions_.stops ? signature_of(reading_.options.stop) : "");
    if (!decisions_.stops) return out;
    for (const auto& [key, stop] : *decisions_.stops) {
      put_text(out, key);
      put_number(out, stop);
    }
    return out;
  }

  // What only some have decided is decided again.
  std::string merge(std::span<const std::string_view> saved) const override {
    bool has_started = true;
    std::optional<std::string_view> signature;
    std::string stops;
    for (const std::string_view one : saved) {
      ByteReader in(one);
      in.expect_version(kStateVersion);
      has_started &= in.number() != 0;
      const std::string_view own = in.text();
      signature = own == signature.value_or(own) ? own : "";
      stops += in.raw(in.remaining());
    }
    std::string all(1, kStateVersion);
    put_number(all, has_started);
    put_text(all, *signature);
    return all + stops;
  }

  void restore(std::string_view saved, ProgressByKey& splits, bool) override {
    const auto is_its = [&](std::string_view key) {
      return reading_.context.share.has(TopicPartition::ordinal_of(key));
    };
    std::erase_if(splits, [&](const auto& split) { return !is_its(split.first); });
    ByteReader in(saved);
    in.expect_version(kStateVersion);
    decisions_.has_started = in.number() != 0;
    const std::string_view signature = in.text();
    if (signature.empty() || signature != signature_of(reading_.options.stop)) return;
    auto& stops = decisions_.stops.emplace();
    while (!in.done()) {
      const std::string key(in.text());
      if (const int64_t stop = in.number(); is_its(key)) stops[key] = stop;
    }
  }

  std::function<void()> on_commit(const ProgressByKey& splits) const override {
    if (!reading_.options.commits_at_checkpoints) return {};
    GroupOffsets offsets;
    for (const auto& [key, progress] : splits) {
      const auto partition = partitions_.find(key);
      if (partition == partitions_.end()) continue;
      offsets.partitions.push_back(partition->second);
      offsets.offsets.push_back(static_cast<int64_t>(progress.position.offset));
    }
    return [&watch = *watch_, offsets = std::move(offsets)] { watch.commit(offsets); };
  }

 private:
  void add(const std::vector<std::shared_ptr<PartitionFeed>>& feeds, Discovery& found) {
    has_found_ = decisions_.has_started = true;
    if (reading_.options.stop) decisions_.stops.emplace();
    for (const auto& feed : feeds) {
      const std::string key = feed->partition().key();
      partitions_[key] = feed->partition();
      if (decisions_.stops) (*decisions_.stops)[key] = *feed->bounds().stop;
      found.added.push_back(make_partition_split(feed, reading_, watch_->fetcher(), waiting_));
    }
  }

  KafkaReading reading_;
  WaitingDecodes waiting_;
  std::unique_ptr<TopicWatch> watch_;
  SourceDecisions decisions_;
  std::map<std::string, TopicPartition> partitions_;  // By key.
  bool is_watching_ = false;
  bool has_found_ = false;
};

}  // namespace

std::unique_ptr<Source> make_kafka_source(std::shared_ptr<const KafkaTable> table,
                                          KafkaSourceOptions options, const ReadRequest& request) {
  options.check_readable(*table);
  if (request.is_rehearsal) {
    options.commits_at_checkpoints = false;
    options.commit_interval_ms.reset();
  }
  if (request.context.sample && !options.stop) options.start = {OffsetRule::Kind::Earliest};
  return std::make_unique<KafkaSource>(std::move(table), options, request);
}

}  // namespace weir
