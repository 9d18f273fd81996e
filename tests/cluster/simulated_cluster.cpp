#include "tests/cluster/simulated_cluster.h"

#include <fmt/core.h>

#include "cluster/applicant.h"
#include "tests/engine/fake_connectors.h"

namespace weir {
namespace {

constexpr int64_t kUpkeepNs = kNanosPerMilli;

}  // namespace

SimulatedCluster::Process::Process(SimulatedCluster& cluster, size_t number, size_t workers,
                                   const NodeQuirks& quirks)
    : scheduler(workers, cluster.clock_),
      directory(cluster.ensemble),
      port(cluster.wires, name_of(number)),
      member(scheduler, directory, port,
             {.node = {.connectors = fake_connectors(),
                       .environment = {quirks.own_files ? *quirks.own_files : cluster.storage_,
                                       *cluster.output_,
                                       [&cluster, number](const std::string& text) {
                                         cluster.warnings.push_back(fmt::format(
                                             "{} {}: {}", cluster.now() - SimulatedJob::kNow,
                                             name_of(number), text));
                                       },
                                       cluster.random.next(), cluster.setup_.schedule.chunk_bytes},
                       .checkpoint_interval_ms = cluster.setup_.interval_ms,
                       .batch_rows = cluster.setup_.schedule.batch_rows,
                       .quota_bytes = 4 << 20,
                       .shares = quirks.shares,
                       .layers = {.inline_bytes = cluster.setup_.inline_bytes},
                       .sample_interval_ms = 200},
              .store = *cluster.store_,
              .components = !quirks.lacks_app && cluster.setup_.app
                                ? Components{{{"app", "app.so"}},
                                             [&cluster](const auto&) { return cluster.setup_.app; }}
                                : Components(),
              .least_shards = cluster.setup_.least_shards,
              .link_trial_bytes = 32 << 10}) {}

bool SimulatedCluster::Process::step(Random& random) {
  const size_t workers = scheduler.workers();
  const size_t lanes = workers + 2;
  const size_t first = random.below(lanes);
  for (size_t i = 0; i < lanes; ++i) {
    const size_t lane = (first + i) % lanes;
    if (lane < workers    ? scheduler.step(lane, random.next())
        : lane == workers ? scheduler.step_blocking(random.next())
                          : port.step())
      return true;
  }
  return false;
}

// The cluster is founded beforehand, since its secret is not the seed's.
SimulatedCluster::SimulatedCluster(MemoryStorage& storage, const ClusterSetup& setup)
    : random(setup.schedule.seed),
      ensemble(clock_, random, kTimeoutMs),
      wires(clock_, random, kTimeoutMs),
      storage_(storage),
      setup_(setup),
      store_(ClusterStore{storage, "test", 1, "state"}) {
  storage.remove("printed");
  output_ = storage.create("printed");
}

std::vector<size_t> SimulatedCluster::awake() const {
  std::vector<size_t> numbers;
  for (const auto& [number, process] : processes_) {
    if (!process->port.is_frozen) numbers.push_back(number);
  }
  return numbers;
}

void SimulatedCluster::start(size_t number, size_t workers, const NodeQuirks& quirks) {
  processes_[number] = std::make_unique<Process>(*this, number, workers, quirks);
}

void SimulatedCluster::start_all(size_t count) {
  for (size_t number = 0; number < count; ++number) start(number, setup_.schedule.workers);
  run_for(50);
}

void SimulatedCluster::kill(size_t number, bool is_silent) {
  if (!is_silent) processes_.at(number)->port.hang_up();
  processes_.erase(number);
  leaving_.erase(number);
}

void SimulatedCluster::ask_to_leave(size_t number) {
  (*this)[number]->leave();
  leaving_.insert(number);
}

bool SimulatedCluster::step() {
  // Slow nodes are passed over at first.
  for (const bool is_fair : {false, true}) {
    auto next = std::next(processes_.begin(), random.below(processes_.size() + 1));
    for (size_t i = 0; i < processes_.size(); ++i, ++next) {
      if (next == processes_.end()) next = processes_.begin();
      Process& process = *next->second;
      if (!process.port.is_frozen && (is_fair || random.one_in(process.pace)) &&
          process.step(random))
        return true;
    }
  }
  return false;
}

void SimulatedCluster::pass_time(int64_t nanos) {
  clock_.advance_ns(nanos);
  if (clock_.steady_ns() < upkeep_ns_) return;
  upkeep_ns_ = clock_.steady_ns() + kUpkeepNs;
  for (const size_t number : awake()) {
    Process& process = (*this)[number];
    process.directory.step();
    if (!leaving_.contains(number) || !process->has_left()) continue;
    process.directory.resign();
    kill(number);
  }
  ensemble.step();
  wires.step();
}

bool SimulatedCluster::run_until(const std::function<bool()>& done, int64_t limit_ms) {
  const int64_t deadline_ns = clock_.steady_ns() + limit_ms * kNanosPerMilli;
  for (int64_t asked_ns = -1; clock_.steady_ns() < deadline_ns;) {
    if (std::exchange(asked_ns, upkeep_ns_) != upkeep_ns_) {
      if (on_turn) on_turn();
      if (done()) return true;
    }
    if (step()) {
      pass_time(random.between(0, 2 * setup_.step_ns));
      continue;
    }
    int64_t next_ns = upkeep_ns_;
    for (const auto& [number, process] : processes_) {
      if (process->port.is_frozen) continue;
      next_ns = std::min({next_ns, process->scheduler.next_alarm_ns().value_or(next_ns),
                          process->port.next_delivery_ns()});
    }
    pass_time(std::max<int64_t>(next_ns - clock_.steady_ns(), 1));
  }
  return done();
}

void SimulatedCluster::run_for(int64_t millis) {
  run_until([] { return false; }, millis);
}

Verdict SimulatedCluster::submit(const QuerySpec& spec, Intent intent, bool is_dry_run) {
  Member& member = (*this)[awake()[0]].member;
  const std::shared_ptr<Applicant> applicant = member.apply(spec, intent, is_dry_run);
  EXPECT_TRUE(run_until([&] { return member.is_ready(*applicant); }, 20'000));
  Verdict verdict = member.decide(*applicant);
  settle(spec.name);
  return verdict;
}

Verdict SimulatedCluster::submit(const std::string& name, const std::string& sql,
                                 size_t most_nodes) {
  return submit({.name = name, .script = {name + ".sql", sql}, .most_nodes = most_nodes});
}

void SimulatedCluster::settle(const std::string& name) {
  EXPECT_TRUE(run_until([&] { return (*this)[awake()[0]]->is_settled(name); }, 30'000))
      << name << testing::PrintToString(warnings);
}

void SimulatedCluster::stop(const std::string& name) {
  (*this)[awake()[0]]->stop(name);
  settle(name);
}

QueryStatus SimulatedCluster::query(const std::string& name) {
  return (*this)[awake()[0]]->query(name);
}

std::map<std::string, size_t> SimulatedCluster::placement(const std::string& name) {
  std::map<std::string, size_t> groups;
  for (const Placement& share : query(name).placement) {
    if (share.key_groups + share.readers > 0) groups[share.node] = share.key_groups;
  }
  return groups;
}

}  // namespace weir
