#include "engine/checkpointer.h"

#include <utility>

#include "base/hash.h"

namespace weir {

uint64_t lineage(uint64_t folder, const std::string& query, const std::string& name) {
  return mix(folder ^ stable_hash(query + "." + name));
}

Checkpointer::Checkpointer(Scheduler& scheduler, RunControl& control, Resumption& resumption)
    : Runnable(scheduler, 0), control_(control), resumption_(resumption) {
  control_.set_keeper(*this);
}

uint64_t Checkpointer::lineage_of(const std::string& name) const {
  return lineage(resumption_.request.folder->id(), resumption_.request.query, name);
}

void Checkpointer::add_committer(std::string name, std::unique_ptr<Committer> committer) {
  const auto saved = resumption_.state.find(name);
  outputs_.push_back({std::move(name), std::move(committer)});
  if (saved != resumption_.state.end()) outputs_.back().saved = saved->second;
}

void Checkpointer::step() {
  if (phase_ == Phase::Finished || (chore_ && !chore_->ready())) return;
  try {
    if (chore_) std::exchange(chore_, std::nullopt)->take();
  } catch (...) {
    control_.fail(std::current_exception());
    // Nothing that is on its way could be committed.
    control_.abort();
  }
  advance();
}

void Checkpointer::advance() {
  if (phase_ == Phase::New) return start_chore(Phase::Recovering, [this] { recover(); });
  if (phase_ == Phase::Recovering) control_.release();
  if (phase_ != Phase::Aligning) phase_ = Phase::Resting;

  // Read first, so that a task cannot end between a failed try and the choice to give up.
  const bool has_ended = control_.tasks_finished();
  if (!has_taken_last_ && (phase_ == Phase::Aligning || has_ended)) {
    if (std::optional<RunControl::Frozen> frozen = control_.take_frozen()) {
      return start_writing(std::move(*frozen));
    }
  }
  if (has_ended) {
    phase_ = Phase::Finished;
    control_.keeper_finished();
  } else if (phase_ == Phase::Resting && !control_.is_aborted() && !control_.failure()) {
    rest();
  }
}

void Checkpointer::rest() {
  const int64_t now_ns = scheduler().clock().steady_ns();
  const int64_t due_ns =
      started_ns_ ? *started_ns_ + resumption_.request.interval_ms * kNanosPerMilli : now_ns;
  if (!control_.take_hurry() && now_ns < due_ns) return wake_at(due_ns);
  started_ns_ = now_ns;
  phase_ = Phase::Aligning;
  control_.request_barrier();
}

void Checkpointer::start_writing(RunControl::Frozen frozen) {
  using enum Manifest::Moment;
  if (phase_ != Phase::Aligning) started_ns_ = scheduler().clock().steady_ns();
  has_taken_last_ = frozen.is_final;
  const Manifest::Moment ending = control_.stopping() ? Stopped : Finished;
  start_chore(Phase::Writing,
              [this, moment = frozen.is_final ? ending : Running,
               states = std::make_shared<RunControl::TaskState>(std::move(frozen.states))] {
                write_and_commit(std::move(*states), moment);
              });
}

template <typename Work>
void Checkpointer::start_chore(Phase phase, Work work) {
  phase_ = phase;
  chore_ = Pending<bool>::blocking(*this, [this, work = std::move(work)] {
    const MeteredIo cost(meter_.work);
    work();
    return true;
  });
}

void Checkpointer::recover() {
  const CheckpointId& from = resumption_.from;
  for (Output& output : outputs_) {
    const std::optional<StateImage> image = std::exchange(output.saved, std::nullopt);
    if (!image) {
      output.committer->recover(nullptr);
      continue;
    }
    const Committer::Saved saved{lineage(from.folder, resumption_.request.query, output.name),
                                 from.number, *image};
    output.committer->recover(&saved);
  }
}

void Checkpointer::write_and_commit(RunControl::TaskState states, Manifest::Moment moment) {
  // A checkpoint knows every sink, whether or not that has prepared anything.
  for (const Output& output : outputs_) states.push_back({output.name, [](StateWriter&) {}, true});
  CheckpointStore& store = *resumption_.store;
  const Clock& clock = scheduler().clock();
  const CheckpointStore::Written written = store.write(std::move(states), moment, clock.now());
  meter_.last_number.raise_to(written.number);
  std::vector<std::string> committed;
  for (const Output& output : outputs_) {
    output.committer->commit(written.number, store.read_back(output.name));
    committed.push_back(output.name);
  }
  meter_.count.add(1);
  meter_.bytes.add(static_cast<int64_t>(written.new_bytes));
  meter_.longest_duration_ns.raise_to(clock.steady_ns() - *started_ns_);
  for (const std::function<void()>& action : written.after_commit) action();
  // However long the job then rests, the next run need not ask a sink what was committed.
  if (moment != Manifest::Moment::Running && !committed.empty()) store.empty_states(committed);
  store.prune();
}

}  // namespace weir
