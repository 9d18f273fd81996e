#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/kafka/sink_options.h"
#include "connectors/kafka/sink_transactions.h"
#include "connectors/outage.h"
#include "runtime/committer.h"

namespace weir {

// Gives each checkpoint's output to Kafka exactly once.
//
// The checkpoint holds the records, since a transaction cannot outlive its process. They are sent
// in one transaction with a new marker. So after any doubt there is one question: is the marker
// the old one or the new?
class KafkaCommitter final : public Committer {
 public:
  struct Settings {
    std::string table;
    uint64_t lineage = 0;
    uint64_t run = 0;
    // Absent if the sink is not exactly-once. It may have been, and have output to settle.
    std::optional<MarkerPlace> place;
    OnMissingMarker on_missing_marker = OnMissingMarker::Fail;
  };

  KafkaCommitter(Settings settings, OpenTransactions open, std::shared_ptr<Outage> outage,
                 const Clock& clock);

  // For an instance's FrozenState. `committer` is null in a cluster.
  static void stage(const Committer* committer, std::span<const std::string> packs,
                    StateWriter& out);

  void recover(const Saved* saved) override;
  void commit(int64_t checkpoint, const StateImage& prepared) override;
  void introduce(StateWriter& out) const override;

 private:
  // The output of one checkpoint.
  struct Epoch {
    MarkerPlace place;
    Marker before;
    Marker after;  // The same, if there are no records.
    std::vector<std::string_view> packs;
  };
  // Who may have committed an epoch, or gone beyond it, before it is taken up.
  enum class History : uint8_t { New, Resumed, Borrowed };

  static std::optional<Epoch> read_epoch(const StateImage& prepared, int64_t checkpoint);
  void take_over(std::optional<int64_t> resumed_checkpoint);
  void deliver(Transactions& kafka, const Epoch& epoch, History history, bool& is_fenced);
  bool is_committed(const Transactions& kafka, const Epoch& epoch, History history,
                    const std::optional<Marker>& found, bool is_in_doubt) const;
  [[noreturn]] void refuse_marker(const Transactions& kafka, const Marker& found,
                                  int64_t checkpoint) const;

  Settings settings_;
  OpenTransactions open_;
  std::shared_ptr<Outage> outage_;
  const Clock& clock_;

  std::unique_ptr<Transactions> kafka_;
  bool is_fenced_ = false;  // Nobody else is known to have used the id since this did.
  Marker marker_;
  int64_t refresh_at_ns_ = INT64_MIN;
};

}  // namespace weir
