#include "runtime/task.h"

#include <algorithm>
#include <utility>

#include "runtime/hub.h"

namespace weir {
namespace {

// Elements moved per step. It counts work and not time, so that a simulation repeats exactly.
constexpr int kBudget = 32;

// Neighbours with one name make one layer.
void add_state(RunControl::TaskState& states, const std::string& name, FrozenState state) {
  if (name.empty() || states.empty() || states.back().name != name) {
    states.push_back({name, std::move(state)});
    return;
  }
  FrozenState& both = states.back().state;
  both = [first = std::move(both), second = std::move(state)](StateWriter& out) {
    first(out);
    second(out);
  };
}

}  // namespace

Task::Task(Scheduler& scheduler, size_t worker, RunControl& control)
    : Runnable(scheduler, worker), control_(control), number_(control.add_task(*this)) {}

void Task::set_input(std::shared_ptr<Input> input, std::string state_name) {
  input_ = std::move(input);
  state_names_[0] = std::move(state_name);
}

void Task::add_stage(std::unique_ptr<Stage> stage, std::string state_name) {
  stages_.push_back(std::move(stage));
  state_names_.push_back(std::move(state_name));
}

void Task::set_sink(std::unique_ptr<Sink> sink, Meter& meter, std::string state_name) {
  sink_state_name_ = std::move(state_name);
  sink_ = std::move(sink);
  sink_meter_ = &meter;
}

void Task::set_hub(Hub& hub) {
  hub_ = &hub;
  hub.set_feeder(this);
}

void Task::step() {
  if (control_.is_held()) return;
  bool more = true;
  try {
    if (phase_ == Phase::Running && control_.is_aborted()) abandon();
    if (phase_ == Phase::Running && is_unwanted()) {
      cut_off(stages_.size() + 1);
      quit();
    }
    switch (phase_) {
      case Phase::Running:
        more = run();
        if (!more && !input_ended_) input_->tend();
        break;
      case Phase::Discarding: more = discard(); break;
      case Phase::Closing: more = close(); break;
      case Phase::Finished: more = false; break;
    }
  } catch (const OutputClosed&) {
    control_.stop();
    abandon();
  } catch (...) {
    control_.fail(std::current_exception());
    abandon();
  }
  if (more) wake();
}

bool Task::run() {
  size_t level = stages_.size();
  const Clock& clock = scheduler().clock();
  const int64_t end_ns = most_step_ns_ > 0 ? clock.steady_ns() + most_step_ns_ : 0;
  for (int moved = 0; moved < kBudget;) {
    if (end_ns != 0 && moved > 0 && clock.steady_ns() > end_ns) break;
    if (level == stages_.size() && !has_room()) return false;
    std::optional<Element> element = pull(level);
    if (!element) {
      if (level > 0 && stages_[level - 1]->is_sated()) {
        cut_off(level);
        stages_[level - 1]->accept(Element::end());
        continue;
      }
      if (level == lowest_level_ || !stages_[level - 1]->has_room()) return false;
      --level;
      continue;
    }
    ++moved;
    born_ns_ = element->born_ns = element->born_ns != 0 ? element->born_ns : born_ns_;
    if (element->is(Element::Kind::Rows) && element->batch.rows == 0) continue;
    if (level < stages_.size()) {
      stages_[level++]->accept(std::move(*element));
      continue;
    }
    emit(*element);
    if (phase_ != Phase::Running) break;
  }
  return true;
}

std::optional<Element> Task::pull(size_t level) {
  if (level == 0 && input_ended_) return std::nullopt;
  std::optional<Element> element = level == 0 ? input_->poll() : stages_[level - 1]->pull();
  if (!element) return element;
  const bool is_end = element->is(Element::Kind::End);
  input_ended_ |= is_end && level == 0;
  if (is_end || element->is(Element::Kind::Barrier)) {
    const int64_t start_ns = scheduler().clock().steady_ns();
    if (FrozenState state = level == 0 ? input_->freeze() : stages_[level - 1]->freeze()) {
      add_state(is_end ? at_end_ : at_barrier_, state_names_[level], std::move(state));
    }
    control_.note_freeze(scheduler().clock().steady_ns() - start_ns);
  }
  return element;
}

bool Task::has_room() {
  const bool has_room = find_room();
  const int64_t blocked = blocked_.load(std::memory_order_relaxed);
  if (has_room == ((blocked & 1) != 0)) {
    const int64_t step = 2 * scheduler().clock().steady_ns() - 1;
    blocked_.store(has_room ? blocked + step : blocked - step, std::memory_order_relaxed);
  }
  return has_room;
}

int64_t Task::blocked_ns(int64_t now_ns) const {
  const int64_t blocked = blocked_.load(std::memory_order_relaxed);
  return (blocked >> 1) + (blocked & 1) * now_ns;
}

bool Task::find_room() {
  if (is_at_barrier_ && !pass_barrier()) return !note_hold_up(true);
  if (is_halting_) return false;
  if (sink_) return !note_hold_up(!sink_->has_room());
  const Hub::Room room = hub_ ? hub_->room_for(*this) : Hub::Room::Enough;
  note_hold_up(room == Hub::Room::HeldUp);
  return room == Hub::Room::Enough && std::ranges::all_of(exchanges_, &Exchange::has_credit);
}

bool Task::note_hold_up(bool is_held_up) {
  if (std::exchange(is_held_up_, is_held_up) != is_held_up) control_.note_hold_up(is_held_up);
  return is_held_up;
}

bool Task::pass_barrier() {
  is_at_barrier_ =
      !input_->settle() || (sink_ && !(is_halting_ ? sink_->finish(true) : sink_->prepare()));
  if (is_at_barrier_) return false;
  freeze_sink(at_barrier_);
  control_.task_passed_barrier(number_, std::exchange(at_barrier_, {}));
  return true;
}

void Task::freeze_sink(RunControl::TaskState& states) {
  if (FrozenState prepared = sink_ ? sink_->freeze() : nullptr) {
    states.push_back({sink_state_name_, std::move(prepared), true});
  }
}

void Task::emit(const Element& element) {
  for (Exchange& exchange : exchanges_) exchange.send(element);
  if (hub_) hub_->send(*this, element);
  if (element.is(Element::Kind::Rows) && sink_) {
    if (latencies_ && element.born_ns != 0) {
      latencies_->add(scheduler().clock().steady_ns() - element.born_ns,
                      static_cast<int64_t>(element.batch.rows));
    }
    const MeteredWork work(*sink_meter_);
    if (onlooker_) onlooker_(element.batch);
    sink_meter_->rows_in.add(element.batch.rows);
    sink_->write(element.batch);
    sink_meter_->rows_out.add(element.batch.rows);
  } else if (element.is(Element::Kind::Barrier)) {
    is_halting_ = control_.halts_at(element.value);
    pass_barrier();
  } else if (element.is(Element::Kind::End)) {
    phase_ = input_ended_ ? Phase::Closing : Phase::Discarding;
  }
}

bool Task::is_unwanted() const {
  if (hub_) return !hub_->is_fed_by(*this);
  return !sink_ && std::ranges::all_of(exchanges_, &Exchange::is_closed);
}

// The state below `level` will never matter again, even after a restore, so it is stored as empty.
void Task::cut_off(size_t level) {
  for (; lowest_level_ < level; ++lowest_level_) {
    const std::string& name = state_names_[lowest_level_];
    if (!name.empty()) add_state(at_end_, name, [](StateWriter&) {});
  }
  input_->close();
}

void Task::quit() {
  for (Exchange& exchange : exchanges_) exchange.send(Element::end());
  input_->close();
  phase_ = Phase::Discarding;
}

void Task::abandon() {
  // A sink that fails again while it withdraws its output has done what it can.
  if (phase_ == Phase::Closing && abandoned_) sink_.reset();
  if (phase_ == Phase::Running) {
    quit();
  } else {
    phase_ = Phase::Closing;
  }
  abandoned_ = true;
}

bool Task::discard() {
  for (int moved = 0; moved < kBudget && !input_ended_; ++moved) {
    const std::optional<Element> element = input_->poll();
    if (!element) return false;
    input_ended_ = element->is(Element::Kind::End);
  }
  if (input_ended_) phase_ = Phase::Closing;
  return true;
}

bool Task::close() {
  const bool succeeded = !abandoned_ && !control_.failure();
  if (succeeded && !input_->settle()) return false;
  if (sink_ && !sink_->finish(succeeded)) return false;
  if (succeeded) freeze_sink(at_end_);
  phase_ = Phase::Finished;
  blocked_ = 2 * blocked_ns(scheduler().clock().steady_ns());
  control_.task_finished(number_, abandoned_ ? std::nullopt : std::optional(std::move(at_end_)));
  return false;
}

}  // namespace weir
