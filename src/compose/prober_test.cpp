#include "compose/prober.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <gmock/gmock.h>

namespace weir {
namespace {

using testing::HasSubstr;

constexpr int64_t kMs = kNanosPerMilli;
constexpr int64_t kSecond = 1'000 * kMs;
constexpr NodeId kNodes = 5;
constexpr double kCapacity = 10e6;

// Probers that talk through a queue of timed events. Each is tended only when it asks to be.
struct Overlay {
  struct Node {
    ProbedSite site;
    std::unique_ptr<Prober> prober;
    std::vector<uint64_t> requests;
    std::set<int64_t> alarms;
    int64_t asked_ns = 0;  // When it last had cause to reserve.
    bool is_gone = false;
  };

  explicit Overlay(uint64_t seed = 0) : random(seed) {
    for (NodeId id = 1; id <= kNodes; ++id) {
      ProbedSite& site = nodes[id].site = {id, "n" + std::to_string(id)};
      for (NodeId other = 1; other <= kNodes; ++other) {
        if (other != id) site.links[other] = {0.001, kCapacity};
      }
      nodes[id].prober = std::make_unique<Prober>(
          random.next(), [&site](const Probe&) { return site; },
          [this, id](NodeId to, ProbeMessage message) { send(id, to, std::move(message)); });
    }
  }

  void send(NodeId from, NodeId to, ProbeMessage message) {
    const std::optional<int64_t> delay = delay_of(to, message);
    if (!delay) return;
    after(*delay, [this, from, to, message = std::move(message)] {
      if (nodes[to].is_gone) return;
      if (holds_alternative<Probe>(message) || holds_alternative<ProbeConfirmation>(message))
        nodes[to].asked_ns = now;
      nodes[to].prober->hear(from, message, now);
      tend(to);
    });
  }

  void tend(NodeId id) {
    Node& node = nodes[id];
    if (node.is_gone) return;
    const std::optional<int64_t> next = node.prober->tend(now);
    if (next && node.alarms.insert(*next).second) after(*next - now, [this, id] { tend(id); });
    std::erase_if(node.requests, [&](uint64_t request) {
      const std::optional<Prober::Outcome> outcome = node.prober->take_outcome(request);
      if (!outcome) return false;
      outcomes[request] = *outcome;
      if (outcome->chosen) on_choice(*outcome->chosen);
      return true;
    });
  }

  void ask(uint64_t id, NodeId owner, std::vector<ProbeStep> steps,
           std::optional<double> target = {}) {
    if (nodes[owner].is_gone) return;
    nodes[owner].requests.push_back(id);
    nodes[owner].prober->compose(
        {id, owner, static_cast<int64_t>(id), "new", target, std::move(steps)}, now);
    tend(owner);
  }

  void after(int64_t delay, std::function<void()> action) {
    events.emplace(now + delay, std::move(action));
  }

  void run_until(int64_t end) {
    while (!events.empty() && events.begin()->first <= end) {
      const auto event = events.extract(events.begin());
      if (event.key() > now) expect_nothing_overdue(event.key() - 1);
      now = event.key();
      event.mapped()();
    }
    expect_nothing_overdue(now = end);
  }

  void expect_nothing_overdue(int64_t time) const {
    for (const auto& [id, node] : nodes) {
      if (node.is_gone || time < node.asked_ns + 10 * kSecond) continue;
      EXPECT_EQ(node.prober->reservations(), 0) << "on node " << id;
    }
  }

  size_t reservations() const {
    size_t sum = 0;
    for (const auto& [id, node] : nodes) sum += node.prober->reservations();
    return sum;
  }

  std::vector<NodeId> choice(uint64_t id) const {
    std::vector<NodeId> chosen;
    if (!outcomes.at(id).chosen) return chosen;
    for (const ProbeBinding& binding : outcomes.at(id).chosen->bindings)
      chosen.push_back(binding.node);
    return chosen;
  }
  std::string reason(uint64_t id) const {
    return outcomes.at(id).refusal.value_or(Refusal()).reason;
  }

  Random random;
  int64_t now = 0;
  std::map<NodeId, Node> nodes;
  std::multimap<int64_t, std::function<void()>> events;
  std::map<uint64_t, Prober::Outcome> outcomes;
  // Nothing for a message that is lost.
  std::function<std::optional<int64_t>(NodeId, const ProbeMessage&)> delay_of =
      [](NodeId, const ProbeMessage&) { return kMs; };
  std::function<void(const Probe&)> on_choice = [](const Probe&) {};
};

TEST(Probe, ProjectsItsImpactOnEveryTenant) {
  ProbedSite site{.id = 1, .load = 0.5};
  site.tenants = {{1, {"x", 1, 0.2, 0.002, 0.040, 0.045}}, {2, {"y", 1, 0.3, 0.005, 0.055, 0.060}}};
  Probe probe{.query = 3, .steps = {{.load = 0.2}}};
  EXPECT_EQ(bind_step(probe, site).value().victim, "y");
  EXPECT_TRUE(probe.bindings.empty());

  site.tenants[2].target = 0.062;
  ASSERT_FALSE(bind_step(probe, site));
  EXPECT_NEAR(probe.impacts().at(1).delay, 0.002667, 1e-6);
  EXPECT_NEAR(probe.impacts().at(2).delay, 0.006667, 1e-6);
}

TEST(Prober, ChoosesTheLeastBalanceScore) {
  Overlay overlay;
  // Graph A is 1, 2, 3 and graph B is 1, 4, 5. No other has the links.
  const auto set = [&](NodeId id, double residual, NodeId from, double megabits) {
    overlay.nodes[id].site.load = 1 - residual;
    overlay.nodes[id].site.links = {{from, {0.001, megabits * 1e6}}};
  };
  set(2, 0.5, 1, 8);
  set(3, 0.8, 2, 9);
  set(4, 0.8, 1, 18);
  set(5, 0.3, 4, 3);
  const auto steps = [](std::vector<NodeId> first) -> std::vector<ProbeStep> {
    return {{.candidates = {1}, .delay_so_far = 0.001},
            {.candidates = std::move(first), .layer = 1, .load = 0.2, .inputs = {{0, 2e6}}},
            {.candidates = {3, 5}, .layer = 2, .load = 0.1, .inputs = {{1, 1e6}}}};
  };
  overlay.ask(1, 1, steps({2, 4}));
  overlay.run_until(11 * kSecond);
  overlay.ask(2, 1, steps({4}));
  overlay.run_until(12 * kSecond);
  EXPECT_EQ(overlay.choice(1), (std::vector<NodeId>{1, 2, 3}));
  EXPECT_NEAR(overlay.outcomes[1].chosen.value().score(), 0.6968, 1e-4);
  EXPECT_NEAR(overlay.outcomes[2].chosen.value().score(), 0.8, 1e-4);
}

TEST(Prober, SaysWhyItRefusesAndLeavesNothingBehind) {
  const std::pair<std::string, ProbeStep> cases[] = {
      {"n2 would be 95% busy, up from 50%", {.candidates = {2}, .layer = 1, .load = 0.45}},
      {"11.0 Mbit/s to n3", {.candidates = {3}, .layer = 1, .inputs = {{0, 11e6}}}},
      {"its target is", {.candidates = {3}, .layer = 1, .load = 0.5, .turn = 0.006}},
      {"no longer has", {.candidates = {3}, .needs = {"plugin"}, .layer = 1}},
      {"too few nodes", {.candidates = {2}}},
  };
  for (const auto& [reason, step] : cases) {
    Overlay overlay;
    overlay.ask(1, 1, {{.candidates = {2}, .load = 0.5}, step}, 0.01);
    overlay.run_until(100 * kMs);
    EXPECT_THAT(overlay.reason(1), HasSubstr(reason));
    EXPECT_EQ(overlay.reservations(), 0) << reason;
  }
}

TEST(Prober, ReservesOnceForStepsThatRunSideBySide) {
  Overlay overlay;
  const std::vector<ProbeStep> steps(3, {.candidates = {1, 2, 3}, .load = 0.4});
  overlay.ask(1, 1, steps);
  overlay.ask(2, 2, steps);
  overlay.run_until(100 * kMs);
  EXPECT_EQ(overlay.choice(1).size(), 3);
  EXPECT_EQ(overlay.choice(2).size(), 3);
}

TEST(Prober, GoesRoundANodeThatFallsSilent) {
  Overlay overlay;
  overlay.nodes[3].site.load = 0.5;
  overlay.ask(1, 1, {{.candidates = {2, 3}, .load = 0.1}});
  overlay.run_until(kMs);
  overlay.nodes[2].is_gone = true;
  overlay.ask(2, 1, {{.candidates = {2}}});
  overlay.run_until(4 * kSecond);
  EXPECT_EQ(overlay.choice(1), std::vector<NodeId>{3});
  EXPECT_EQ(overlay.reason(2), "the nodes did not answer in time");
}

TEST(Prober, ALateReleaseDoesNotUndoTheNextChoice) {
  Overlay overlay;
  overlay.delay_of = [](NodeId, const ProbeMessage& message) {
    return holds_alternative<ProbeRelease>(message) ? 50 * kMs : kMs;
  };
  overlay.ask(1, 1,
              {{.candidates = {2}, .load = 0.6}, {.candidates = {3, 4}, .layer = 1, .load = 0.1}});
  overlay.run_until(3 * kMs);
  overlay.nodes[3].site.load = 0.9;
  overlay.run_until(kSecond);
  overlay.ask(2, 1, {{.candidates = {2}, .load = 0.6}});
  overlay.run_until(2 * kSecond);
  EXPECT_EQ(overlay.choice(1), (std::vector<NodeId>{2, 4}));
  EXPECT_THAT(overlay.reason(2), HasSubstr("120% busy"));
}

// Keeps the truth about loads and latencies, which the nodes' meters show only seconds later.
class Simulation {
 public:
  explicit Simulation(uint64_t seed)
      : overlay_(seed), is_calm_(seed % 3 == 0), is_wide_(seed % 2 == 0) {
    for (NodeId id = 1; id <= kNodes; ++id) site(id).load = loads_[id] = 0.3 * random_.uniform();
    for (int64_t query = -3; query < 0; ++query) {
      Resident& resident = residents_[query] = {any_node(), {any_node(), any_node()}};
      resident.target = latency_of(resident, false) + 0.002 + 0.02 * random_.uniform();
    }
    measure_latencies();
    overlay_.on_choice = [this](const Probe& chosen) { start(chosen); };
    overlay_.delay_of = [this](NodeId, const ProbeMessage&) -> std::optional<int64_t> {
      if (is_calm_) return random_.between(0, 20 * kMs);
      if (random_.one_in(50)) return std::nullopt;
      return random_.between(0, random_.one_in(40) ? 5 * kSecond : 100 * kMs);
    };
  }

  // Returns how many it admitted.
  size_t run() {
    for (uint64_t id = 1; id <= kRequests; ++id) {
      const int64_t wave = is_calm_ ? 0 : random_.between(0, 2) * 9 * kSecond;
      overlay_.after(wave + random_.between(0, kSecond),
                     [this, id] { overlay_.ask(id, any_node(), any_steps(), 0.02); });
    }
    for (int64_t left = is_calm_ ? 0 : random_.between(0, 2); left > 0; --left)
      overlay_.after(random_.between(0, 20 * kSecond),
                     [this] { overlay_.nodes[any_node()].is_gone = true; });
    if (is_calm_) {
      overlay_.run_until(5 * kSecond);
      EXPECT_EQ(overlay_.outcomes.size(), kRequests);
      EXPECT_EQ(overlay_.reservations(), owed_) << "only choices leave reservations";
    }
    overlay_.run_until(300 * kSecond);
    for (const auto& [id, node] : overlay_.nodes)
      EXPECT_TRUE(node.is_gone || node.requests.empty());
    return admitted_;
  }

  static constexpr size_t kRequests = 24;

 private:
  static constexpr double kTurn = 0.003;

  // A query with a target, which runs throughout.
  struct Resident {
    NodeId keeper = 0;
    std::set<NodeId> hosts;
    double target = 0;
  };

  NodeId any_node() { return 1 + random_.below(kNodes); }
  ProbedSite& site(NodeId id) { return overlay_.nodes[id].site; }

  std::vector<ProbeStep> any_steps() {
    std::vector<ProbeStep> steps(random_.between(1, 3));
    for (size_t i = 0; i < steps.size(); ++i) {
      const std::set<NodeId> candidates = {any_node(), any_node(), any_node()};
      steps[i] = {.candidates = {candidates.begin(), candidates.end()},
                  .layer = is_wide_ ? i / 2 : i,
                  .load = 0.05 + 0.2 * random_.uniform(),
                  .turn = 0.002};
      if (steps[i].layer > 0) steps[i].inputs[i - 1] = 0.8 * kCapacity * random_.uniform();
    }
    return steps;
  }

  // Its hosts work side by side where requests do, and otherwise in a chain.
  double latency_of(const Resident& resident, bool as_metered) {
    double latency = 0;
    for (const NodeId host : resident.hosts) {
      const double stay = kTurn / (1 - (as_metered ? site(host).load : loads_[host]));
      latency = is_wide_ ? std::max(latency, stay) : latency + stay;
    }
    return latency;
  }

  void measure_latencies() {
    for (const auto& [query, resident] : residents_) {
      for (NodeId id = 1; id <= kNodes; ++id)
        site(id).tenants[query] = {"old",
                                   resident.keeper,
                                   0,
                                   resident.hosts.contains(id) ? kTurn : 0,
                                   latency_of(resident, true),
                                   resident.target};
    }
  }

  void count(const Probe& chosen, double sign, bool as_metered) {
    for (size_t i = 0; i < chosen.steps.size(); ++i) {
      const NodeId node = chosen.bindings[i].node;
      (as_metered ? site(node).load : loads_[node]) += sign * chosen.steps[i].load;
      if (as_metered) site(node).tenants[chosen.query].load += sign * chosen.steps[i].load;
      for (const auto& [input, bits] : chosen.steps[i].inputs) {
        if (const NodeId from = chosen.bindings[input].node; from != node)
          (as_metered ? site(node).links[from].traffic : traffic_[{from, node}]) += sign * bits;
      }
    }
    if (as_metered) measure_latencies();
  }

  void start(const Probe& chosen) {
    ++admitted_;
    std::set<NodeId> keepers;
    for (const auto& [query, impact] : chosen.impacts()) keepers.insert(impact.keeper);
    owed_ += chosen.steps.size() + keepers.size();
    count(chosen, 1, false);
    overlay_.after(random_.between(0, 6 * kSecond), [this, chosen] { count(chosen, 1, true); });
    overlay_.after(random_.between(7 * kSecond, 20 * kSecond), [this, chosen] {
      for (const bool as_metered : {false, true}) count(chosen, -1, as_metered);
    });
    EXPECT_LE(chosen.delay(), *chosen.target);
    for (const auto& [node, load] : loads_) EXPECT_LE(load, 0.9 + 1e-9) << "load";
    for (const auto& [link, bits] : traffic_) EXPECT_LE(bits, kCapacity + 1) << "traffic";
    for (const auto& [query, resident] : residents_)
      EXPECT_LE(latency_of(resident, false), resident.target + 1e-9) << "slack";
  }

  Overlay overlay_;
  Random& random_ = overlay_.random;
  bool is_calm_;  // Messages are reordered, but none is lost or very late, and no node goes.
  bool is_wide_;
  std::map<NodeId, double> loads_;
  std::map<std::pair<NodeId, NodeId>, double> traffic_;
  std::map<int64_t, Resident> residents_;
  size_t admitted_ = 0;
  size_t owed_ = 0;
};

// WEIR_PROBE_SEEDS=2000 runs more.
TEST(Prober, KeepsItsInvariantsUnderConcurrentRequests) {
  const char* wanted = std::getenv("WEIR_PROBE_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  const uint64_t seeds = wanted ? std::stoull(wanted) : 150;
  size_t admitted = 0;
  for (uint64_t seed = 0; seed < seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    admitted += Simulation(seed).run();
  }
  RecordProperty("admitted", static_cast<int>(admitted));
  EXPECT_GT(admitted, seeds * Simulation::kRequests / 10);
  EXPECT_LT(admitted, seeds * Simulation::kRequests * 3 / 4);
}

}  // namespace
}  // namespace weir
