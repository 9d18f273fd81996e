#include "connectors/kafka/sink_committer.h"

#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "data/bytes.h"

// A heading comes before the packs, each as a common block. A pack's first byte is
// its version; a heading's is kHeading, and its second is its version.
namespace weir {
namespace {

constexpr char kHeading = 0;
constexpr uint8_t kVersion = 1;
// Brokers forget a group's offsets, by default 7 days after its last commit.
constexpr int64_t kRefreshNs = 5 * kMillisPerMinute * kNanosPerMilli;

RunError with_ways_out(const RefusedRecords& refusal, int64_t checkpoint) {
  const std::string restart =
      checkpoint == 1
          ? "run it with a new state folder"
          : fmt::format(
                "go back one checkpoint, which loses nothing: run `weir state DIR --checkpoint {} "
                "--savepoint NEW`, and then the script with --from-savepoint NEW and a new --state",
                checkpoint - 1);
  return RunError(
      refusal.message,
      fmt::format("{}. Checkpoint {} holds the refused record, and each start from it sends that "
                  "again as it is. So change the topic's setting and run again, or correct the "
                  "script and {}",
                  refusal.hint, checkpoint, restart),
      refusal.place, refusal.span);
}

}  // namespace

KafkaCommitter::KafkaCommitter(Settings settings, OpenTransactions open,
                               std::shared_ptr<Outage> outage, const Clock& clock)
    : settings_(std::move(settings)),
      open_(std::move(open)),
      outage_(std::move(outage)),
      clock_(clock) {}

void KafkaCommitter::stage(const Committer* committer, std::span<const std::string> packs,
                           StateWriter& out) {
  if (committer && !packs.empty()) committer->introduce(out);
  for (const std::string& pack : packs) out.add_common(pack);
}

void KafkaCommitter::introduce(StateWriter& out) const {
  if (!settings_.place) return;
  std::string heading{kHeading, static_cast<char>(kVersion)};
  put_text(heading, settings_.place->prefix_option);
  put_text(heading, settings_.place->topic_option);
  put_number(heading, static_cast<int64_t>(settings_.place->lineage));
  put_number(heading, marker_.checkpoint);
  put_number(heading, static_cast<int64_t>(marker_.run));
  put_number(heading, static_cast<int64_t>(settings_.run));
  out.add_common(heading);
}

std::optional<KafkaCommitter::Epoch> KafkaCommitter::read_epoch(const StateImage& prepared,
                                                                int64_t checkpoint) {
  if (prepared.common.empty()) return std::nullopt;
  ByteReader in(prepared.common.front());
  if (in.byte() != kHeading) ByteReader::damaged();
  in.expect_version(kVersion);
  const auto bits = [&] { return static_cast<uint64_t>(in.number()); };
  Epoch epoch{.place = {std::string(in.text()), std::string(in.text()), bits()},
              .before = {in.number(), bits()},
              .after = {checkpoint, bits()},
              .packs = {}};
  for (const std::string& block : prepared.common) {
    if (!block.starts_with(kHeading)) epoch.packs.emplace_back(block);
  }
  return epoch;
}

void KafkaCommitter::recover(const Saved* saved) {
  const bool is_own = saved && saved->lineage == settings_.lineage;
  if (settings_.place) kafka_ = open_(*settings_.place);
  if (const auto epoch = saved ? read_epoch(saved->prepared, saved->checkpoint) : std::nullopt) {
    if (epoch->place == settings_.place) {
      deliver(*kafka_, *epoch, History::Resumed, is_fenced_);
      marker_ = epoch->after;
      return;
    }
    bool is_fenced = false;
    deliver(*open_(epoch->place), *epoch, is_own ? History::Resumed : History::Borrowed, is_fenced);
  }
  if (kafka_) take_over(is_own ? std::optional(saved->checkpoint) : std::nullopt);
}

// Learns the marker, or writes the first, before any checkpoint counts on it.
void KafkaCommitter::take_over(std::optional<int64_t> resumed_checkpoint) {
  const auto checked = [&](const std::optional<Marker>& found) {
    if (found && found->checkpoint > resumed_checkpoint.value_or(INT64_MAX)) {
      refuse_marker(*kafka_, *found, *resumed_checkpoint);
    }
    return found.value_or(Marker{resumed_checkpoint.value_or(0), settings_.run});
  };
  outage_->retry([&] {
    if (resumed_checkpoint) checked(kafka_->peek());
    marker_ = checked(kafka_->fence());
    kafka_->commit({}, marker_);
  });
  is_fenced_ = true;
  refresh_at_ns_ = clock_.steady_ns() + kRefreshNs;
}

void KafkaCommitter::commit(int64_t checkpoint, const StateImage& prepared) {
  if (!kafka_) return;
  std::optional<Epoch> epoch = read_epoch(prepared, checkpoint);
  if (!epoch) {
    if (clock_.steady_ns() < refresh_at_ns_) return;
    epoch = Epoch{.place = {}, .before = marker_, .after = marker_, .packs = {}};
  }
  deliver(*kafka_, *epoch, History::New, is_fenced_);
  marker_ = epoch->after;
  refresh_at_ns_ = clock_.steady_ns() + kRefreshNs;
}

void KafkaCommitter::deliver(Transactions& kafka, const Epoch& epoch, History history,
                             bool& is_fenced) {
  bool is_in_doubt = history != History::New;
  const auto shows_it = [&](const std::optional<Marker>& found) {
    return is_committed(kafka, epoch, history, found, is_in_doubt);
  };
  outage_->retry([&] {
    if (!std::exchange(is_fenced, false)) {
      // Whoever has got this far may still run, and must not be fenced for nothing.
      const std::optional<Marker> seen = kafka.peek();
      if (seen && seen->checkpoint >= epoch.after.checkpoint && shows_it(seen)) return;
      is_fenced = shows_it(kafka.fence());
      if (is_fenced) return;
    }
    is_in_doubt = true;
    try {
      kafka.commit(epoch.packs, epoch.after);
    } catch (const RefusedRecords& refusal) {
      throw with_ways_out(refusal, epoch.after.checkpoint);
    }
    is_fenced = true;
  });
}

bool KafkaCommitter::is_committed(const Transactions& kafka, const Epoch& epoch, History history,
                                  const std::optional<Marker>& found, bool is_in_doubt) const {
  if (found == epoch.before) return false;
  if (found == epoch.after) return true;
  if (found) {
    if (history == History::Borrowed && found->checkpoint > epoch.after.checkpoint) return true;
    refuse_marker(kafka, *found, epoch.after.checkpoint);
  }
  if (!is_in_doubt || epoch.packs.empty()) return false;
  if (settings_.on_missing_marker != OnMissingMarker::Fail) {
    return settings_.on_missing_marker == OnMissingMarker::Skip;
  }
  throw RunError(
      fmt::format("cannot tell whether Kafka has what checkpoint {} wrote to table {}: the offset "
                  "of group {}, which marks that, has expired or was deleted",
                  epoch.after.checkpoint, quote(settings_.table), quote(kafka.name())),
      "for one run, set 'sink.on-missing-marker' to 'resend', which may repeat those rows, or to "
      "'skip', which may lose them");
}

void KafkaCommitter::refuse_marker(const Transactions& kafka, const Marker& found,
                                   int64_t checkpoint) const {
  if (found.checkpoint < checkpoint) {
    throw RunError(
        fmt::format("the output of table {} in Kafka is not what checkpoint {} follows: group {} "
                    "marks checkpoint {}",
                    quote(settings_.table), checkpoint, quote(kafka.name()), found.checkpoint),
        "a copy of this state folder has run, or the group's offset was reset, or Kafka has lost "
        "data; delete the group, and choose with 'sink.on-missing-marker'");
  }
  throw RunError(
      fmt::format("Kafka already has output of table {} from another run's checkpoint {}, and this "
                  "state is at checkpoint {}",
                  quote(settings_.table), found.checkpoint, checkpoint),
      "this state folder is an old copy, or a copy of it has run; to go on from it all the same, "
      "and repeat rows, give it to --from-savepoint and a new folder to --state");
}

}  // namespace weir
