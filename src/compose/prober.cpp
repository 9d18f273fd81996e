#include "compose/prober.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace weir {
namespace {

constexpr int64_t kPatienceNs = 3'000 * kNanosPerMilli;

std::vector<NodeId> path_of(const Probe& probe) {
  std::vector<NodeId> nodes(probe.bindings.size());
  std::ranges::transform(probe.bindings, nodes.begin(), &ProbeBinding::node);
  return nodes;
}

bool is_worse(const Probe& a, const Probe& b) {
  if (a.score() != b.score()) return a.score() > b.score();
  return std::pair(a.delay(), path_of(a)) > std::pair(b.delay(), path_of(b));
}

std::set<NodeId> voters_on(const Probe& probe) {
  std::set<NodeId> voters;
  for (const ProbeBinding& binding : probe.bindings) {
    voters.insert(binding.node);
    for (const auto& [query, impact] : binding.impacts) voters.insert(impact.keeper);
  }
  return voters;
}

std::set<NodeId> voters_on(const std::vector<Probe>& probes) {
  std::set<NodeId> voters;
  for (const Probe& probe : probes) voters.merge(voters_on(probe));
  return voters;
}

// Its voters, and all that a sibling may have visited.
std::set<NodeId> nodes_of(const Probe& probe) {
  std::set<NodeId> nodes = voters_on(probe);
  for (const ProbeStep& step : probe.steps)
    nodes.insert(step.candidates.begin(), step.candidates.end());
  return nodes;
}

Refusal too_late(const Probe& probe) {
  return {probe.name, "the nodes did not answer in time", "ask again"};
}

}  // namespace

void Prober::compose(const Probe& request, int64_t now_ns) {
  requests_[request.id] = {request, (now_ns_ = now_ns) + kPatienceNs};
  fan_out(request);
}

std::optional<Prober::Outcome> Prober::take_outcome(uint64_t id) {
  const auto request = requests_.find(id);
  if (request == requests_.end() || !request->second.outcome) return std::nullopt;
  return requests_.extract(request).mapped().outcome;
}

void Prober::hear(NodeId from, ProbeMessage message, int64_t now_ns) {
  tend(now_ns);
  std::visit([&](auto& held) { handle(from, std::move(held)); }, message);
}

std::optional<int64_t> Prober::tend(int64_t now_ns) {
  now_ns_ = now_ns;
  std::erase_if(holds_, [&](const auto& entry) { return entry.second.until_ns <= now_ns; });
  int64_t next_ns = INT64_MAX;
  for (const auto& [key, hold] : holds_) next_ns = std::min(next_ns, hold.until_ns);
  for (auto& [id, request] : requests_) {
    if (!request.outcome && request.until_ns <= now_ns) try_next(request);
    if (!request.outcome) next_ns = std::min(next_ns, request.until_ns);
  }
  return next_ns == INT64_MAX ? std::nullopt : std::optional(next_ns);
}

// A choice counts until the query's own load has come to show it.
ProbedSite Prober::site_for(const Probe& probe) const {
  ProbedSite site = look_(probe);
  std::map<int64_t, double> promised;
  for (const auto& [key, hold] : holds_) {
    if (key.first == probe.id || (hold.is_confirmed && hold.query == probe.query)) continue;
    (hold.is_confirmed ? promised[hold.query] : site.load) += hold.load;
    for (const auto& [from, bits] : hold.traffic) {
      if (site.links.contains(from)) site.links[from].traffic += bits;
    }
    for (const auto& [query, delay] : hold.delays) {
      if (site.tenants.contains(query)) site.tenants[query].latency += delay;
    }
  }
  const auto load_of = [&](int64_t query) {
    return site.tenants.contains(query) ? site.tenants[query].load : 0;
  };
  for (const auto& [query, load] : promised) site.load += std::max(load - load_of(query), 0.0);
  site.load = std::max(site.load - load_of(probe.query), 0.0);
  return site;
}

// Sibling probes share one hold. So do the steps of a layer, since a node gets at most one of them.
void Prober::reserve(const Probe& probe, size_t step, bool is_confirmed) {
  Hold& hold = holds_[{probe.id, probe.steps[step].layer}];
  if (hold.is_confirmed) return;
  if (is_confirmed || hold.until_ns == 0)
    hold = {probe.query, now_ns_ + kReservationNs, is_confirmed};
  hold.load = std::max(hold.load, probe.steps[step].load);
  std::map<NodeId, double> traffic;
  for (const auto& [input, bits] : probe.steps[step].inputs)
    traffic[probe.bindings[input].node] += bits;
  for (const auto& [from, bits] : traffic) hold.traffic[from] = std::max(hold.traffic[from], bits);
}

void Prober::fan_out(Probe probe) {
  const ProbeStep& step = probe.steps[probe.bindings.size()];
  std::vector<NodeId> candidates = step.candidates;
  if (step.beside) candidates = {probe.bindings[*step.beside].node};
  for (size_t i = 0; i < probe.bindings.size(); ++i) {
    if (probe.steps[i].layer == step.layer) std::erase(candidates, probe.bindings[i].node);
  }
  if (candidates.empty()) {
    const Refusal refusal{probe.name, "too few nodes can run it", "add a node"};
    return send_(probe.owner, ProbeReturn{probe, refusal});
  }
  const auto share =
      static_cast<size_t>(std::ceil(fan_out_.ratio * static_cast<double>(candidates.size())));
  const int64_t budget = probe.budget;
  const int64_t count = std::min(
      budget, static_cast<int64_t>(std::min(std::max(share, fan_out_.least), candidates.size())));
  for (int64_t i = 0; i < count; ++i)
    std::swap(candidates[i], candidates[i + random_.below(candidates.size() - i)]);
  for (int64_t i = 0; i + 1 < count; ++i) {
    probe.budget = budget / count + (i < budget % count);
    send_(candidates[i], probe);
  }
  probe.budget = budget / count;
  send_(candidates[count - 1], std::move(probe));
}

void Prober::handle(NodeId, Probe probe) {
  const std::optional<Refusal> refusal = bind_step(probe, site_for(probe));
  if (!refusal) reserve(probe, probe.bindings.size() - 1, false);
  if (!refusal && probe.bindings.size() < probe.steps.size()) return fan_out(std::move(probe));
  const NodeId owner = probe.owner;
  send_(owner, ProbeReturn{std::move(probe), refusal});
}

void Prober::handle(NodeId, ProbeReturn back) {
  const auto found = requests_.find(back.probe.id);
  if (found == requests_.end() || found->second.attempt > 0) return;
  Request& request = found->second;
  std::optional<ProbeReturn>& furthest = request.furthest_refusal;
  request.probe.budget -= back.probe.budget;
  if (!back.refusal) {
    request.whole.push_back(std::move(back.probe));
  } else if (!furthest || back.probe.bindings.size() > furthest->probe.bindings.size()) {
    furthest = std::move(back);
  }
  if (request.probe.budget == 0) try_next(request);
}

// No node is released while it may yet be asked, lest the release overtake the question.
void Prober::try_next(Request& request) {
  if (request.attempt++ == 0) {
    std::ranges::sort(request.whole, is_worse);
  } else {
    const std::set<NodeId> former = voters_on(request.whole);
    request.whole.pop_back();
    // A node that is silent would be as silent about the next.
    std::erase_if(request.whole, [&](const Probe& other) {
      return std::ranges::any_of(voters_on(other),
                                 [&](NodeId node) { return request.voters.contains(node); });
    });
    const std::set<NodeId> left = voters_on(request.whole);
    for (const NodeId node : former) {
      if (!left.contains(node)) send_(node, ProbeRelease{request.probe.id});
    }
  }
  if (request.whole.empty()) {
    release(request.probe, false);
    request.outcome = {.refusal = request.furthest_refusal ? request.furthest_refusal->refusal
                                                           : too_late(request.probe)};
    return;
  }
  request.until_ns = now_ns_ + kPatienceNs;
  request.voters = voters_on(request.whole.back());
  for (const NodeId voter : request.voters)
    send_(voter, ProbeConfirmation{request.whole.back(), request.attempt});
}

void Prober::handle(NodeId from, const ProbeConfirmation& confirmation) {
  const Probe& chosen = confirmation.probe;
  const ProbedSite site = site_for(chosen);
  // This takes the place of what an earlier attempt had confirmed.
  holds_.erase({chosen.id, kSlack});
  for (auto& [key, hold] : holds_) hold.is_confirmed &= key.first != chosen.id;
  std::optional<Refusal> refusal;
  for (size_t step = 0; step < chosen.steps.size() && !refusal; ++step) {
    if (chosen.bindings[step].node != site.id) continue;
    Probe again = chosen;
    again.bindings.resize(step);
    // Once a hold has lapsed, others have projected their impact without it.
    refusal = holds_.contains({chosen.id, chosen.steps[step].layer}) ? bind_step(again, site)
                                                                     : too_late(chosen);
    if (!refusal) reserve(chosen, step, true);
  }
  Hold slack{chosen.query, now_ns_ + kReservationNs, true};
  for (const auto& [query, impact] : chosen.impacts()) {
    if (refusal || impact.keeper != site.id || !site.tenants.contains(query)) continue;
    refusal = judge_impact(site.tenants.at(query), slack.delays[query] = impact.delay);
    if (refusal) refusal->remedy += "add a node";
  }
  if (!refusal && !slack.delays.empty()) holds_[{chosen.id, kSlack}] = std::move(slack);
  send_(from, ProbeVote{chosen.id, confirmation.attempt, refusal});
}

// It waits for all votes even after a refusal, so that no node hears two attempts out of order.
void Prober::handle(NodeId from, const ProbeVote& vote) {
  const auto found = requests_.find(vote.id);
  if (found == requests_.end() || found->second.attempt != vote.attempt || found->second.outcome)
    return;
  Request& request = found->second;
  const Probe& chosen = request.whole.back();
  std::optional<ProbeReturn>& refused = request.furthest_refusal;
  if (vote.refusal) refused = {chosen, vote.refusal};
  request.voters.erase(from);
  if (!request.voters.empty()) return;
  if (refused && path_of(refused->probe) == path_of(chosen)) return try_next(request);
  request.outcome = {.chosen = chosen};
  // A keeper that only another graph would have needed may hold slack from an earlier attempt.
  const std::set<NodeId> told = nodes_of(chosen);
  for (const NodeId node : voters_on(request.whole)) {
    if (!told.contains(node)) send_(node, ProbeRelease{chosen.id});
  }
  release(chosen, true);
}

void Prober::release(const Probe& probe, bool keeps_confirmed) {
  const std::set<NodeId> voters = voters_on(probe);
  for (const NodeId node : nodes_of(probe))
    send_(node, ProbeRelease{probe.id, keeps_confirmed && voters.contains(node)});
}

void Prober::handle(NodeId, const ProbeRelease& release) {
  std::erase_if(holds_, [&](const auto& entry) {
    return entry.first.first == release.id &&
           !(release.keeps_confirmed && entry.second.is_confirmed);
  });
}

}  // namespace weir
