// The part of Leader that takes checkpoints, and speaks for slots that must decide together.

#include <algorithm>

#include "cluster/leader.h"

namespace weir {
namespace {

constexpr int64_t kPlanningNs = 100 * kNanosPerMilli;
constexpr int64_t kWaveNs = 50 * kNanosPerMilli;

}  // namespace

void Leader::rest(const RunRecord& record) {
  const auto has_ended = [&](NodeId host) { return progress_[host].has_ended; };
  const bool is_due = std::ranges::all_of(orders_.hosts, has_ended) || is_hurried_ ||
                      review_grants() || context_.has_passed(due_ns_, 0);
  if (record.wish != RunRecord::Wish::None) ending_ = Ending::Wish;
  if (ending_ == Ending::None && record.next) ending_ = Ending::Renewal;
  std::vector<SlotMove> moves;
  // A generation has its first checkpoint before anything moves.
  if (ending_ == Ending::None && (inherits_ || orders_.committed > orders_.layout.start) &&
      (is_due || context_.now_ns >= planned_ns_ + kPlanningNs)) {
    planned_ns_ = context_.now_ns;
    moves = plan_moves(record);
    if (moves.empty() && ending_ == Ending::None && hand_over()) return;
  }
  if (is_due || !moves.empty() || ending_ != Ending::None) return begin_epoch(moves);
  if (planned_ns_ != context_.now_ns) context_.has_passed(planned_ns_, kPlanningNs);
}

void Leader::begin_epoch(const std::vector<SlotMove>& moves) {
  const int64_t epoch = ++orders_.epoch;
  epoch_ns_ = context_.now_ns;
  is_hurried_ = false;
  // On the same beat for all, so that a lender's checkpoint serves many borrowers.
  const int64_t interval_ms = ledger_->draft().query->checkpoint_interval_ms.value_or(
      context_.site.settings.checkpoint_interval_ms);
  const Timestamp now = context_.site.scheduler.clock().now();
  due_ns_ = context_.now_ns + (interval_ms - floor_mod(now, interval_ms)) * kNanosPerMilli;
  collected_ = {epoch, std::max(now, orders_.not_before)};
  is_final_ = true;
  for (const auto& [slot, to] : moves) {
    orders_.layout.seats[slot] = {to, epoch};
    if (orders_.hosts.insert(to).second) progress_[to] = {};
  }
  make_grants();
  orders_.phase = Orders::Phase::Announced;
  orders_.is_last = ending_ != Ending::None;
  give_orders();
  phase_ = Phase::Announcing;
}

void Leader::trigger() {
  const bool has_moves = std::ranges::any_of(
      orders_.layout.seats, [&](const auto& seat) { return seat.second.since == orders_.epoch; });
  orders_.phase = has_moves ? Orders::Phase::Triggered : Orders::Phase::Writing;
  give_orders();
  asked_ns_ = 0;
  phase_ = has_moves ? Phase::Moving : Phase::Collecting;
}

void Leader::hear(NodeId, SlotStored stored) {
  if (stored.run != orders_.run || stored.epoch != collected_.number) return;
  collected_.slots[stored.slot] = std::move(stored.states);
  collected_.time = std::max(collected_.time, stored.time);
  is_final_ &= stored.is_final;
}

// Tells the new hosts of slots what to go on from. Returns whether all that may go now have gone.
bool Leader::dispatch_arrivals(bool is_committed) {
  await_loans();
  bool is_done = true;
  const size_t before = orders_.arrivals.size();
  for (const auto& [slot, seat] : orders_.layout.seats) {
    if (seat.since != orders_.epoch || (!is_committed && survey_.cautious_slots.contains(slot)))
      continue;
    const auto stored = collected_.slots.find(slot);
    is_done &= stored != collected_.slots.end();
    if (stored != collected_.slots.end()) orders_.arrivals.insert(*stored);
  }
  orders_.not_before = collected_.time + 1;
  if (orders_.arrivals.size() > before && !is_committed) give_orders();
  return is_done;
}

void Leader::write_checkpoint() {
  if (!await_loans() || collected_.slots.size() < orders_.layout.seats.size()) return;
  if (is_final_ && ending_ == Ending::None) ending_ = Ending::Finish;
  using enum Manifest::Moment;
  collected_.moment = ending_ == Ending::None     ? Running
                      : ending_ == Ending::Finish ? Finished
                                                  : Stopped;
  start([this, ledger = ledger_, collected = collected_,
         borrowings = orders_.layout.borrowings]() -> Sequel {
    return [this, written = ledger->write(collected, borrowings)] {
      CheckpointRef place = written;
      place.duration_ns = context_.now_ns - epoch_ns_;
      record(
          [place, layout = orders_.layout](RunRecord& record) {
            record.checkpoint = place;
            record.layout = layout;
          },
          [this](const RunRecord&) { publish(); });
    };
  });
}

void Leader::publish() {
  start([this, ledger = ledger_, grants = orders_.layout.grants, epoch = orders_.epoch,
         is_last = ending_ != Ending::None]() -> Sequel {
    std::vector<Loan> loans;
    for (const Grant& grant : grants) {
      if (grant.marked == epoch)
        loans.push_back({grant.borrower, grant.borrowing, grant.mark, epoch, ledger->lend(grant)});
    }
    ledger->publish(is_last);
    ledger->prune(grants);
    return [this, loans] {
      for (const Loan& loan : loans)
        context_.send(borrowers_[{loan.borrower, loan.borrowing}], loan);
      standing_ = {.unfit = std::move(standing_.unfit)};
      orders_.committed = orders_.epoch;
      dispatch_arrivals(true);
      give_orders();
      phase_ = Phase::Settling;
    };
  });
}

void Leader::settle() {
  if (ending_ == Ending::Finish) return rest_as(QueryState::Finished, "");
  if (ending_ == Ending::Wish) return grant_wish(true);
  if (ending_ == Ending::Parting) return part();
  if (ending_ == Ending::Renewal) {
    phase_ = Phase::Leaving;
    return record(
        [has_outgrown = outgrown_ns_.has_value()](RunRecord& record) {
          record.checkpoint->is_published = true;
          record.charter.is_small &= !has_outgrown;
        },
        [this](const RunRecord&) { phase_ = Phase::Over; });
  }
  phase_ = Phase::Resting;
  planned_ns_ = 0;
  std::set<NodeId> hosts = orders_.layout.nodes();
  hosts.insert(context_.self);
  if (orders_.arrivals.empty() && hosts == orders_.hosts) return;
  orders_.arrivals.clear();
  orders_.hosts = std::move(hosts);
  give_orders();
}

void Leader::conduct() {
  if (phase_ < Phase::Resting || phase_ > Phase::Settling || orders_.is_last) return;
  std::vector<Timestamp> backlogs;
  std::vector<LoopTally> totals(conductors_.size());
  bool is_heard = true;
  for (const NodeId host : orders_.hosts) {
    const Progress& progress = progress_[host];
    backlogs.resize(std::max(backlogs.size(), progress.backlogs.size()), kEndOfTime);
    for (size_t i = 0; i < progress.backlogs.size(); ++i)
      backlogs[i] = std::min(backlogs[i], progress.backlogs[i]);
    is_heard &= progress.wave == pulse_.wave;
    for (size_t i = 0; i < progress.tallies.size(); ++i) totals.at(i).add(progress.tallies[i]);
  }
  bool has_wave = false;
  if (is_heard && !std::ranges::all_of(conductors_, &LoopConductor::is_ready_to_end)) {
    for (size_t i = 0; !wave_ns_ && pulse_.wave > 0 && i < totals.size(); ++i)
      has_wave |= conductors_[i].hear(totals[i]);
    if (!wave_ns_) wave_ns_ = context_.now_ns;
    has_wave |= context_.has_passed(*wave_ns_, kWaveNs);
  }
  if (phase_ == Phase::Resting) {
    for (LoopConductor& conductor : conductors_) has_wave |= conductor.end_if_ready();
  }
  if (has_wave) {
    ++pulse_.wave;
    wave_ns_.reset();
    pulse_.cues.clear();
    for (const LoopConductor& conductor : conductors_) pulse_.cues.push_back(conductor.cue());
  }
  if (std::exchange(pulse_.backlogs, backlogs) == backlogs && !has_wave) return;
  for (const NodeId host : orders_.hosts) context_.send(host, pulse_);
}

}  // namespace weir
