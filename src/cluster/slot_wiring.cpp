#include "cluster/slot_wiring.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace weir {
namespace {

constexpr size_t kTapRepaymentBytes = 256 << 10;

// Apart from those of the borrower's own channels.
int64_t tap_channel(size_t borrowing, size_t instance) {
  return -1 - static_cast<int64_t>(borrowing * kKeyGroups + instance);
}

// Of the lender's barriers it passes on only those that are marks.
class TapReader final : public Input {
 public:
  TapReader(std::shared_ptr<Input> lane, std::string lender)
      : lane_(std::move(lane)), lender_(std::move(lender)) {}

  std::optional<Element> poll() override {
    while (!is_closed_) {
      std::optional<Element> element = lane_->poll();
      if (element && element->is(Element::Kind::End))
        throw LostStream(quote(lender_) + " no longer gives it the rows that they shared");
      if (!element || !element->is(Element::Kind::Barrier) || element->value > 0) return element;
      is_closed_ = element->value < 0;
    }
    return Element::end();
  }

  void close() override { is_closed_ = true; }

 private:
  std::shared_ptr<Input> lane_;
  std::string lender_;
  bool is_closed_ = false;
};

}  // namespace

// It never waits for a borrower. One that is too far behind gets End.
class SlotWiring::Tee final : public Stage {
 public:
  Tee(const SlotWiring& wiring, std::string stream, size_t instance, LaneEnd end)
      : wiring_(wiring), stream_(std::move(stream)), instance_(instance), end_(std::move(end)) {
    for (const Grant& grant : wiring_.grants()) {
      if (grant.stream == stream_) add(grant, wiring_.since_);
    }
  }

  void accept(Element element) override {
    element.is(Element::Kind::Barrier) ? pass_barrier(element.value) : give(element);
    held_ = std::move(element);
  }

  std::optional<Element> pull() override { return std::exchange(held_, std::nullopt); }

 private:
  using Key = std::pair<RunKey, size_t>;

  void give(const Element& element) {
    if (element.is(Element::Kind::Watermark)) watermark_ = element.value;
    if (!element.is(Element::Kind::Rows)) is_idle_ = element.is(Element::Kind::Idle);
    std::erase_if(writers_, [&](const auto& entry) {
      LaneWriter& writer = *entry.second;
      const bool keeps_up = writer.has_credit();
      writer.send(keeps_up ? element : Element::end());
      return !keeps_up;
    });
  }

  void pass_barrier(int64_t number) {
    auto before = std::exchange(writers_, {});
    const bool goes_on = !end_.control.halts_at(number);
    for (const Grant& grant : wiring_.grants()) {
      if (grant.stream != stream_) continue;
      if (grant.since == number && goes_on) add(grant, number);
      auto known = before.extract({grant.borrower, grant.borrowing});
      if (!known) continue;
      known.mapped()->redirect(number, wiring_.way_to(grant.reader));
      known.mapped()->send_barrier(number, grant.marked == number ? grant.mark : 0);
      if (goes_on && grant.mark >= 0) writers_.insert(std::move(known));
    }
  }

  void add(const Grant& grant, int64_t leg) {
    auto writer = std::make_unique<LaneWriter>(
        wiring_.site_.switchboard, end_,
        LaneName{grant.borrower, tap_channel(grant.borrowing, instance_), leg},
        wiring_.way_to(grant.reader), std::max(wiring_.site_.quota_bytes, kTapRepaymentBytes));
    if (watermark_ != kNoWatermark) writer->send(Element::watermark(watermark_));
    if (is_idle_) writer->send(Element::idle());
    writers_[{grant.borrower, grant.borrowing}] = std::move(writer);
  }

  const SlotWiring& wiring_;
  std::string stream_;
  size_t instance_;
  LaneEnd end_;
  std::map<Key, std::unique_ptr<LaneWriter>> writers_;
  std::optional<Element> held_;
  Timestamp watermark_ = kNoWatermark;
  bool is_idle_ = false;
};

SlotWiring::SlotWiring(const Site& site, const Draft& draft, const Orders& orders, size_t slot)
    : site_(site),
      draft_(draft),
      run_(orders.run),
      since_(orders.layout.seats.at(slot).since),
      seats_(orders.layout.seats),
      borrowings_(orders.layout.borrowings),
      tap_legs_(orders.tap_legs),
      grants_(orders.layout.grants) {}

LaneWriter::Way SlotWiring::way_to(NodeId node) const {
  return {node, node == site_.self, site_.mesh.connection_to(node)};
}

std::vector<Grant> SlotWiring::grants() const {
  const std::lock_guard lock(mutex_);
  return grants_;
}

std::shared_ptr<Outbound> SlotWiring::outbound(int64_t channel, size_t to_slot, Task& sender,
                                               const RunControl& control, size_t limit_bytes) {
  // A slot that is missing shows in the fingerprint.
  const NodeId node = seats_.contains(to_slot) ? seats_.at(to_slot).node : 0;
  return writers_
      .emplace_back(to_slot, std::make_shared<LaneWriter>(
                                 site_.switchboard, LaneEnd{life_, sender, control},
                                 LaneName{run_, channel, since_}, way_to(node), limit_bytes))
      .second;
}

std::shared_ptr<Input> SlotWiring::inbound(int64_t channel, Task& receiver,
                                           const RunControl& control, size_t limit_bytes) {
  return site_.switchboard.make_reader({life_, receiver, control}, {run_, channel, since_},
                                       limit_bytes);
}

std::shared_ptr<Loop> SlotWiring::add_loop(RunControl& control, size_t members) {
  return loops_.emplace_back(std::make_shared<SpreadLoop>(control, members));
}

std::unique_ptr<Stage> SlotWiring::tee(const PlanNode& step, size_t instance, Task& task,
                                       const RunControl& control) {
  return std::make_unique<Tee>(*this, draft_.streams.at(&step), instance,
                               LaneEnd{life_, task, control});
}

std::shared_ptr<Input> SlotWiring::tap(const PlanNode& step, size_t instance, Task& task,
                                       const RunControl& control) {
  const auto found = std::ranges::find(borrowings_, draft_.streams.at(&step), &Borrowing::stream);
  const size_t index = found - borrowings_.begin();
  return std::make_shared<TapReader>(
      site_.switchboard.make_reader({life_, task, control},
                                    {run_, tap_channel(index, instance), tap_legs_.at(index)},
                                    kTapRepaymentBytes),
      found->lender_name);
}

void SlotWiring::announce(int64_t barrier, const RunLayout& layout) {
  for (const auto& [slot, writer] : writers_) {
    const SlotSeat& seat = layout.seats.at(slot);
    if (seat.since == barrier) writer->redirect(barrier, way_to(seat.node));
  }
  const std::lock_guard lock(mutex_);
  grants_ = layout.grants;
}

void SlotWiring::confirm_ways() {
  for (const auto& [slot, writer] : writers_) writer->confirm_way();
}

}  // namespace weir
