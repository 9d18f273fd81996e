#include "compose/probe.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/text.h"

namespace weir {
namespace {

// Work too light to measure still goes where there is most room.
constexpr double kLeastLoad = 1e-3;
constexpr double kLeastResidual = 1e-6;

double balance_score(double need, double residual) {
  return need / (std::max(residual, kLeastResidual) + need);
}

// What the probe has put on the link from that node to the site.
double traffic_of(const Probe& probe, NodeId from, NodeId site) {
  double traffic = 0;
  for (size_t i = 0; i < probe.bindings.size(); ++i) {
    for (const auto& [input, bits] : probe.steps[i].inputs)
      traffic += probe.bindings[i].node == site && probe.bindings[input].node == from ? bits : 0;
  }
  return traffic;
}

// The sum over the layers of the worst in each.
double impact_on(const Probe& probe, int64_t tenant) {
  const auto delay_at = [&](size_t step) {
    const auto found = probe.bindings[step].impacts.find(tenant);
    return found == probe.bindings[step].impacts.end() ? 0 : found->second.delay;
  };
  double sum = 0;
  for (size_t step = 0; step < probe.bindings.size(); ++step) {
    const double delay = delay_at(step);
    double known = 0;
    for (size_t earlier = 0; delay > 0 && earlier < step; ++earlier) {
      if (probe.steps[earlier].layer == probe.steps[step].layer)
        known = std::max(known, delay_at(earlier));
    }
    sum += std::max(delay - known, 0.0);
  }
  return sum;
}

std::optional<Refusal> bind_links(const Probe& probe, const ProbedSite& site,
                                  ProbeBinding& binding) {
  std::map<NodeId, double> added;
  for (const auto& [input, bits] : probe.steps[probe.bindings.size()].inputs) {
    const ProbeBinding& from = probe.bindings[input];
    binding.delay = std::max(binding.delay, from.delay);
    if (from.node == site.id) continue;
    const auto link = site.links.find(from.node);
    if (link == site.links.end())
      return Refusal{probe.name, site.name + " cannot reach all other nodes", "ask again"};
    const auto [delay, capacity, traffic] = link->second;
    binding.delay = std::max(binding.delay, from.delay + delay);
    if (bits == 0) continue;
    const double residual =
        capacity - traffic - traffic_of(probe, from.node, site.id) - added[from.node];
    if (bits > residual) {
      return Refusal{
          probe.name,
          fmt::format("it would send {:.1f} Mbit/s to {}, on a link with {:.1f} to spare",
                      bits / 1e6, site.name, std::max(residual, 0.0) / 1e6),
          "keep it on one node with --nodes 1"};
    }
    added[from.node] += bits;
    binding.score += balance_score(bits, residual);
  }
  return std::nullopt;
}

}  // namespace

double Probe::delay() const {
  return bindings.empty() ? 0 : std::ranges::max(bindings, {}, &ProbeBinding::delay).delay;
}

double Probe::score() const {
  double sum = 0;
  for (const ProbeBinding& binding : bindings) sum += binding.score;
  return sum;
}

std::map<int64_t, ProbeImpact> Probe::impacts() const {
  std::map<int64_t, ProbeImpact> sums;
  for (const ProbeBinding& binding : bindings) {
    for (const auto& [tenant, impact] : binding.impacts) {
      if (!sums.contains(tenant)) sums[tenant] = {impact.keeper, impact_on(*this, tenant)};
    }
  }
  return sums;
}

std::optional<Refusal> judge_impact(const Tenant& tenant, double delay) {
  // What adds next to nothing is not to blame for a bound that is broken already.
  constexpr double kNoticeable = 0.002;
  const double projected = tenant.latency + delay;
  if (projected <= tenant.target.value_or(projected)) return std::nullopt;
  if (tenant.latency > *tenant.target && delay <= kNoticeable * tenant.latency) return std::nullopt;
  return missed_target(tenant.name, false, projected, *tenant.target);
}

std::optional<Refusal> bind_step(Probe& probe, const ProbedSite& site) {
  const ProbeStep& step = probe.steps[probe.bindings.size()];
  if (!std::ranges::all_of(step.needs,
                           [&](const auto& name) { return site.offers.contains(name); }))
    return Refusal{probe.name, site.name + " no longer has what it offered", "ask again"};
  double taken = site.load;
  for (size_t i = 0; i < probe.bindings.size(); ++i)
    taken += probe.bindings[i].node == site.id ? probe.steps[i].load : 0;
  const double before = taken / site.processors;
  const double added = step.load / site.processors;
  if (added > 0 && before + added > kMostLoad) {
    return Refusal{probe.name,
                   fmt::format("{} would be {:.0f}% busy, up from {:.0f}%, and {:.0f}% is the most",
                               site.name, 100 * (before + added), 100 * before, 100 * kMostLoad),
                   "add a node, or cancel a query"};
  }
  ProbeBinding binding{site.id, step.delay_so_far};
  for (const std::string& name : step.needs) {
    const auto known = site.delays_so_far.find(name);
    if (known != site.delays_so_far.end()) binding.delay = known->second;
  }
  if (std::optional<Refusal> refusal = bind_links(probe, site, binding)) return refusal;
  const auto stretch = [](double load) { return 1 / std::max(1 - load, kLeastResidual); };
  binding.delay += step.turn * stretch(before + added);
  if (step.load > 0 || step.delay_so_far == 0)
    binding.score += balance_score(std::max(added, kLeastLoad), 1 - before);
  const std::string more_room = "add a node";
  if (probe.target && binding.delay > *probe.target) {
    Refusal refusal = missed_target(probe.name, true, binding.delay, *probe.target);
    refusal.remedy += more_room;
    return refusal;
  }
  for (const auto& [id, tenant] : site.tenants) {
    const double delay = tenant.turn * (stretch(before + added) - stretch(before)) +
                         step.burst * stretch(before + added);
    if (id != probe.query && tenant.target && tenant.turn > 0 && delay > 0)
      binding.impacts[id] = {tenant.keeper, delay};
  }
  probe.bindings.push_back(std::move(binding));
  for (const auto& [id, impact] : probe.bindings.back().impacts) {
    if (std::optional<Refusal> refusal = judge_impact(site.tenants.at(id), impact_on(probe, id))) {
      refusal->remedy += more_room;
      probe.bindings.pop_back();
      return refusal;
    }
  }
  return std::nullopt;
}

}  // namespace weir
