#include "runtime/scheduler.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "runtime/crew.h"
#include "runtime/poller.h"

namespace weir {
namespace {

thread_local size_t stepping_worker = 0;
thread_local bool runs_chore = false;
thread_local const Scheduler* stepping_scheduler = nullptr;

template <typename T>
T remove_at(std::deque<T>& queue, size_t index) {
  T item = std::move(queue[index]);
  queue.erase(queue.begin() + static_cast<ptrdiff_t>(index));
  return item;
}

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

}  // namespace

Runnable::Runnable(Scheduler& scheduler, size_t worker)
    : scheduler_(scheduler), worker_(worker), crew_(Crew::current()) {
  if (!crew_) return;
  crew_->runnables_.push_back(this);
  ++crew_->members_;
}

void Runnable::wake() {
  if (!queued_.exchange(true)) scheduler_.enqueue(*this);
}

void Runnable::wake_at(int64_t steady_ns) {
  if (!alarm_ns_ || steady_ns < *alarm_ns_) scheduler_.set_alarm(*this, steady_ns);
}

Doorbell::~Doorbell() {
  if (is_watched_) std::erase(scheduler_.workers_[worker_].watched, this);
}

void Doorbell::wait_for(const std::atomic<bool>& flag, bool is_in_use) {
  constexpr size_t kMostWatched = 4;
  flag_ = &flag;
  if (!is_in_use || is_watched_) return;
  std::vector<Doorbell*>& watched = scheduler_.workers_[worker_].watched;
  if (watched.size() == kMostWatched) return;
  watched.push_back(this);
  is_watched_ = true;
}

Scheduler::Scheduler(size_t workers, const Clock& clock) : clock_(clock), workers_(workers) {}

size_t Scheduler::current_worker() { return stepping_worker; }

bool Scheduler::is_in_chore() { return runs_chore; }

void Scheduler::enqueue(Runnable& runnable) {
  Worker& worker = workers_[runnable.worker_];
  runnable.woken_before_ = nullptr;
  while (!worker.inbox.compare_exchange_weak(runnable.woken_before_, &runnable)) {
  }
  rouse(worker);
}

// A worker says that it is asleep before its last look for news, so one of the two sees the other.
bool Scheduler::rouse(Worker& worker) {
  if (!worker.asleep) return false;
  std::unique_lock lock(worker.mutex);
  const bool was_asleep = worker.asleep.exchange(false);
  lock.unlock();
  if (was_asleep) worker.poller ? worker.poller->interrupt() : worker.signal.notify_one();
  return was_asleep;
}

Chore Scheduler::in_crew(Chore chore, bool is_on_worker) const {
  Crew* crew = Crew::current();
  if (!crew || !is_on_worker) return Crew::enlist(std::move(chore));
  return Crew::enlist([&clock = clock_, crew, chore = std::move(chore)]() mutable {
    const int64_t start_ns = clock.steady_ns();
    std::exchange(chore, nullptr)();
    crew->chore_ns.add(clock.steady_ns() - start_ns);
  });
}

void Scheduler::rouse_any() {
  for (Worker& worker : workers_) {
    if (rouse(worker)) break;
  }
}

void Scheduler::note_chores() {
  first_chore_due_ns_.store(chores_.empty() ? INT64_MAX : chores_.front().due_ns,
                            std::memory_order_relaxed);
  chore_count_ = chores_.size();
}

// Twice the slack leaves a crew's own tasks first. A worker keeps a lone chore for itself until it
// finds other work, since waking another costs more than most chores do.
void Scheduler::submit(Chore chore) {
  const Crew* crew = Crew::current();
  DueChore added{crew ? clock_.steady_ns() + 2 * crew->slack_ns : INT64_MAX,
                 in_crew(std::move(chore), true)};
  std::unique_lock lock(mutex_);
  const auto place = std::ranges::upper_bound(chores_, added.due_ns, {}, &DueChore::due_ns);
  chores_.insert(place, std::move(added));
  note_chores();
  const bool is_kept = chores_.size() == 1 && stepping_scheduler == this;
  lock.unlock();
  if (!is_kept) rouse_any();
}

void Scheduler::submit_blocking(Chore chore) {
  chore = in_crew(std::move(chore), false);
  std::unique_lock lock(mutex_);
  blocking_chores_.push_back(std::move(chore));
  if (blocking_chores_.size() > blocking_waiters_ && on_shortage_ && !shut_down_) on_shortage_();
  lock.unlock();
  blocking_signal_.notify_one();
}

void Scheduler::cancel_alarm(Runnable& runnable) {
  if (!runnable.alarm_ns_) return;
  auto& alarms = workers_[runnable.worker_].alarms;
  auto old = alarms.lower_bound(*runnable.alarm_ns_);
  while (old->second != &runnable) ++old;
  alarms.erase(old);
}

void Scheduler::set_alarm(Runnable& runnable, int64_t steady_ns) {
  cancel_alarm(runnable);
  runnable.alarm_ns_ = steady_ns;
  workers_[runnable.worker_].alarms.emplace(steady_ns, &runnable);
}

// Those without a crew are due at once, and so take turns.
void Scheduler::make_ready(Worker& worker, Runnable& runnable) {
  runnable.due_ns_ = runnable.crew_ ? clock_.steady_ns() + runnable.crew_->slack_ns : 0;
  if (worker.ready.empty() || worker.ready.back()->due_ns_ <= runnable.due_ns_)
    return worker.ready.push_back(&runnable);
  worker.ready.insert(
      std::ranges::upper_bound(worker.ready, runnable.due_ns_, {}, &Runnable::due_ns_), &runnable);
}

// Makes ready those that were woken, in that order, and then those with a flag or an alarm.
void Scheduler::gather(Worker& worker) {
  if (worker.inbox.load(std::memory_order_relaxed)) {
    Runnable* first = nullptr;
    for (Runnable* woken = worker.inbox.exchange(nullptr); woken;) {
      first = std::exchange(woken, std::exchange(woken->woken_before_, first));
    }
    while (first) make_ready(worker, *std::exchange(first, first->woken_before_));
  }
  for (Doorbell* bell : worker.watched) {
    if (!bell->has_rung()) continue;
    bell->flag_ = nullptr;
    if (!bell->owner_.queued_.exchange(true)) make_ready(worker, bell->owner_);
  }
  if (worker.alarms.empty()) return;
  const int64_t now = clock_.steady_ns();
  while (!worker.alarms.empty() && worker.alarms.begin()->first <= now) {
    Runnable* runnable = worker.alarms.extract(worker.alarms.begin()).mapped();
    runnable->alarm_ns_.reset();
    if (!runnable->queued_.exchange(true)) make_ready(worker, *runnable);
  }
}

std::optional<int64_t> Scheduler::next_alarm_ns() const {
  std::optional<int64_t> next;
  for (const Worker& worker : workers_) {
    if (worker.alarms.empty()) continue;
    next = std::min(worker.alarms.begin()->first, next.value_or(INT64_MAX));
  }
  return next;
}

std::optional<int64_t> Scheduler::next_alarm_ns(size_t worker) const {
  const auto& alarms = workers_[worker].alarms;
  return alarms.empty() ? std::nullopt : std::optional(alarms.begin()->first);
}

bool Scheduler::step(size_t worker_index, uint64_t choice) {
  Worker& worker = workers_[worker_index];
  gather(worker);
  const size_t chores = chore_count_;
  const size_t candidates = worker.ready.size() + chores;
  if (candidates == 0 || shut_down_) return false;
  stepping_worker = worker_index;
  stepping_scheduler = this;
  if (choice > 0) choice %= candidates;
  if (choice >= worker.ready.size()) return run_chore(choice - worker.ready.size());
  if (chores > 0) {
    if (choice == 0 && first_chore_due_ns_ < worker.ready[0]->due_ns_ && run_chore(0)) return true;
    rouse_any();
  }
  Runnable* runnable = remove_at(worker.ready, choice);
  runnable->queued_.exchange(false);
  runnable->crew_ ? step_in_crew(worker, *runnable) : runnable->step();
  return true;
}

void Scheduler::step_in_crew(Worker& worker, Runnable& runnable) {
  Crew& crew = *runnable.crew_;
  if (crew.is_disbanded_) return dismiss(worker, runnable);
  const Crew::Scope scope(&crew);
  const int64_t start_ns = clock_.steady_ns();
  runnable.step();
  crew.step_ns.add(clock_.steady_ns() - start_ns);
  crew.steps.add(1);
}

// It counts as queued for good, so that waking it does nothing.
void Scheduler::dismiss(Worker& worker, Runnable& runnable) {
  if (runnable.queued_.exchange(true)) return;
  cancel_alarm(runnable);
  std::erase_if(worker.watched, [&](Doorbell* bell) {
    return &bell->owner_ == &runnable && bell->is_watched_.exchange(false);
  });
  runnable.crew_->leave();
}

// Another worker may have been quicker.
bool Scheduler::run_chore(size_t index) {
  std::unique_lock lock(mutex_);
  if (index >= chores_.size()) return false;
  const Chore chore = remove_at(chores_, index).chore;
  note_chores();
  lock.unlock();
  runs_chore = true;
  chore();
  runs_chore = false;
  return true;
}

bool Scheduler::step_blocking(uint64_t choice) {
  std::unique_lock lock(mutex_);
  if (blocking_chores_.empty() || shut_down_) return false;
  const Chore chore = remove_at(blocking_chores_, choice % blocking_chores_.size());
  lock.unlock();
  chore();
  return true;
}

bool Scheduler::has_news(const Worker& worker) const {
  return worker.inbox || chore_count_ > 0 || shut_down_ || !worker.ready.empty() ||
         std::ranges::any_of(worker.watched, &Doorbell::has_rung);
}

// It spins for about what it costs to sleep and be woken, but only while work comes that soon.
bool Scheduler::wait(size_t worker_index, bool may_spin) {
  constexpr int kMostSpins = 1000;  // Some tens of microseconds.
  constexpr int64_t kShortSleepNs = 200'000;
  Worker& worker = workers_[worker_index];
  for (int i = 0; may_spin && i < worker.spins; ++i) {
    if (has_news(worker)) return !shut_down_;
    worker.poller&& i % 16 == 0 ? worker.poller->look() : relax();
  }
  for (Doorbell* bell : worker.watched) {
    bell->is_watched_ = false;
    if (bell->has_rung()) bell->ring();
  }
  worker.watched.clear();
  const int64_t start_ns = clock_.steady_ns();
  const bool was_roused = sleep(worker, start_ns);
  const bool was_short = was_roused && clock_.steady_ns() - start_ns < kShortSleepNs;
  worker.spins =
      was_short ? std::min(2 * worker.spins + kMostSpins / 8, kMostSpins) : worker.spins / 4;
  return !shut_down_;
}

// Returns whether something other than time has ended it.
bool Scheduler::sleep(Worker& worker, int64_t now_ns) {
  std::optional<int64_t> nanos;
  if (!worker.alarms.empty()) nanos = worker.alarms.begin()->first - now_ns;
  std::unique_lock lock(worker.mutex);
  worker.asleep = true;
  const bool is_idle = !has_news(worker);
  if (is_idle && worker.poller) {
    lock.unlock();
    worker.poller->sleep(nanos, worker.asleep);
    return has_news(worker);
  }
  if (is_idle && nanos) worker.signal.wait_for(lock, std::chrono::nanoseconds(*nanos));
  if (is_idle && !nanos) worker.signal.wait(lock);
  return !worker.asleep.exchange(false) || !is_idle;
}

bool Scheduler::wait_blocking() {
  std::unique_lock lock(mutex_);
  ++blocking_waiters_;
  blocking_signal_.wait(lock, [&] { return shut_down_ || !blocking_chores_.empty(); });
  --blocking_waiters_;
  return !shut_down_;
}

void Scheduler::shut_down() {
  const std::lock_guard lock(mutex_);
  shut_down_ = true;
  for (Worker& worker : workers_) rouse(worker);
  blocking_signal_.notify_all();
}

}  // namespace weir
