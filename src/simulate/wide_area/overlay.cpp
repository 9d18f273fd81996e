#include "simulate/wide_area/overlay.h"

#include <algorithm>

namespace weir::wide_area {

Overlay::Overlay(const Scenario& scenario)
    : scenario_(scenario), nodes_(scenario.topology.nodes() + 1) {
  for (const Scenario::Operator& step : scenario.operators) {
    for (const NodeId host : step.hosts) nodes_[host].component = step.name;
  }
  for (const Scenario::Source& source : scenario.sources) {
    nodes_[source.node].streams[source.name] = flows_.size();
    flows_.push_back({source.node, source.events_per_second});
  }
}

double Overlay::delay_of(size_t flow) const {
  double delay = 0;
  for (const Flow* step = &flows_[flow]; step->input; step = &flows_[*step->input])
    delay += step->link_delay + step->turn / (1 - nodes_[step->node].load);
  return delay;
}

ProbedSite Overlay::look(NodeId id, const Probe& probe, bool shows_bounds) const {
  const Node& node = nodes_[id];
  ProbedSite site{.id = id, .load = node.load};
  for (size_t step = 0; step < probe.steps.size() && step <= probe.bindings.size(); ++step) {
    if (step < probe.bindings.size() && probe.bindings[step].node != id) continue;
    for (const std::string& name : probe.steps[step].needs) {
      const auto stream = step == 0 ? node.streams.find(name) : node.streams.end();
      if (stream != node.streams.end()) site.delays_so_far[name] = delay_of(stream->second);
      if (stream != node.streams.end() || name == node.component) site.offers.insert(name);
    }
    if (step == 0) continue;
    const NodeId from = probe.bindings[step - 1].node;
    const auto traffic = node.traffic.find(from);
    site.links[from] = {scenario_.topology.delay(from, id), scenario_.topology.capacity(from, id),
                        traffic == node.traffic.end() ? 0 : traffic->second};
  }
  for (const auto& [query, application, load, turn] : node.lodgers) {
    if (!shows_bounds && load == 0) continue;
    Tenant& tenant = site.tenants.try_emplace(site.tenants.end(), query)->second;
    tenant.keeper = application->owner;
    tenant.load += load;
    tenant.turn += turn;
    if (!shows_bounds) continue;
    tenant.latency = delay_of(application->flow) + application->last_link_delay;
    tenant.target = application->bound;
  }
  return site;
}

void Overlay::start(const Probe& chosen, const Scenario::Request& request,
                    std::span<const std::string> names) {
  const Scenario::Source& source = scenario_.sources[scenario_.plans[request.plan].source];
  const size_t first_new = flows_.size();
  size_t flow = nodes_[chosen.bindings[0].node].streams.at(chosen.steps[0].needs[0]);
  double link_delay = 0;
  for (size_t step = 1; step < chosen.steps.size(); ++step) {
    const NodeId from = chosen.bindings[step - 1].node;
    const NodeId to = chosen.bindings[step].node;
    link_delay = scenario_.topology.delay(from, to);
    if (from != to) nodes_[to].traffic[from] += source.traffic;
    if (step > names.size()) break;
    nodes_[to].load += chosen.steps[step].load;
    flows_.push_back({to, source.events_per_second, chosen.steps[step].turn, flow, link_delay});
    nodes_[to].streams.emplace(names[step - 1], flow = flows_.size() - 1);
  }
  const Application& added =
      applications_[chosen.query] = {flow, link_delay, request.bound, request.owner};
  nodes_[request.owner].lodgers.push_back({chosen.query, &added, 0, 0});
  for (; flows_[flow].input; flow = *flows_[flow].input) {
    const Flow& step = flows_[flow];
    const double load = flow >= first_new ? step.turn * step.events_per_second : 0;
    nodes_[step.node].lodgers.push_back({chosen.query, &added, load, step.turn});
  }
}

double Overlay::top_link_load() const {
  double top = 0;
  for (NodeId to = 1; to < nodes_.size(); ++to) {
    for (const auto& [from, traffic] : nodes_[to].traffic)
      top = std::max(top, traffic / scenario_.topology.capacity(from, to));
  }
  return top;
}

}  // namespace weir::wide_area
