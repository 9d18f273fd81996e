#include "simulate/wide_area/experiment.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "compose/discovery.h"
#include "compose/prober.h"
#include "simulate/agenda.h"
#include "simulate/wide_area/overlay.h"
#include "simulate/wide_area/ring.h"

namespace weir::wide_area {
namespace {

class Experiment {
 public:
  Experiment(const Parameters& parameters, const Scheme& scheme)
      : scheme_(scheme),
        scenario_(parameters),
        topology_(scenario_.topology),
        overlay_(scenario_),
        ring_(topology_) {
    for (NodeId node = 0; node <= topology_.nodes(); ++node) {
      probers_.emplace_back(
          scenario_.random.next(),
          [this, node](const Probe& probe) {
            return overlay_.look(node, probe, scheme_.projects_impact);
          },
          [this, node](NodeId to, ProbeMessage message) { send(node, to, std::move(message)); },
          FanOut{parameters.probing_ratio, 1});
    }
    agenda_.add_at(0, Renewal{});
    for (size_t i = 0; i < scenario_.requests.size(); ++i)
      agenda_.add_at(scenario_.requests[i].time, Arrival{i});
  }

  Outcome run(double event_seconds) && {
    while (!agenda_.empty()) std::visit([this](auto&& event) { handle(event); }, agenda_.take());
    judge_applications(event_seconds);
    const auto requests = static_cast<double>(scenario_.requests.size());
    outcome_.probe_messages /= requests;
    outcome_.commit_messages /= requests;
    outcome_.directory_messages =
        static_cast<double>(ring_.messages() - messages_before_) / requests;
    outcome_.renewal_messages = static_cast<double>(ring_.renewal_messages()) / requests;
    for (NodeId node = 1; node <= topology_.nodes(); ++node) {
      outcome_.mean_load += overlay_.load_of(node) / static_cast<double>(topology_.nodes());
      outcome_.top_load = std::max(outcome_.top_load, overlay_.load_of(node));
    }
    outcome_.top_link_load = overlay_.top_link_load();
    outcome_.reuse_share /= std::max(operators_admitted_, 1.0);
    return outcome_;
  }

 private:
  struct Renewal {};
  struct Arrival {
    size_t request;
  };
  // The directory has answered.
  struct Launch {
    uint64_t id;
  };
  struct Delivery {
    NodeId from, to;
    ProbeMessage message;
  };
  struct Attempt {
    size_t request;
    std::vector<std::string> names;
    size_t cut = 0;  // Among those.
    Probe probe = {};
  };

  int64_t now_ns() const { return static_cast<int64_t>(agenda_.now() * 1e9); }

  void handle(const Renewal&) {
    for (const Scenario::Operator& step : scenario_.operators) {
      for (const NodeId host : step.hosts) ring_.publish(step.name, host, 0, agenda_.now());
    }
    for (NodeId node = 1; node <= topology_.nodes(); ++node) {
      for (const auto& [name, flow] : overlay_.streams_at(node)) publish(name, flow);
    }
    if (agenda_.now() == 0) messages_before_ = ring_.messages();
    if (!agenda_.empty()) agenda_.add_in(Ring::kRenewal, Renewal{});
  }

  void publish(const std::string& name, size_t flow) {
    if (scheme_.reuses_streams || !overlay_.flows()[flow].input)
      ring_.publish(name, overlay_.flows()[flow].node, overlay_.delay_of(flow), agenda_.now());
  }

  void handle(const Arrival& arrival) { look_up(arrival.request, scheme_.reuses_streams); }

  // Streams are looked up one after another, and then the components all at once.
  void look_up(size_t index, bool may_reuse) {
    const Scenario::Request& request = scenario_.requests[index];
    const Scenario::Chain& plan = scenario_.plans[request.plan];
    const Scenario::Source& source = scenario_.sources[plan.source];
    const uint64_t id = ++last_id_;
    Attempt& attempt = attempts_[id] = {index, scenario_.stream_names(plan)};
    double wait = 0;
    ProbeStep cut;
    const auto exists = [&](size_t step) {
      if (step > 0 && !may_reuse) return false;
      const Ring::Answer answer = ring_.lookup(attempt.names[step], request.owner, agenda_.now());
      wait += answer.round_trip;
      for (const Ring::Entry& entry : answer.entries) {
        if (entry.delay_so_far > request.bound) continue;
        cut.candidates.push_back(entry.node);
        cut.delay_so_far = entry.delay_so_far;
      }
      return !cut.candidates.empty();
    };
    StepInputs inputs(attempt.names.size());
    for (size_t step = 1; step < inputs.size(); ++step) inputs[step] = {step - 1};
    attempt.cut = discover_cuts(inputs, exists).at(0);
    cut.needs = {attempt.names[attempt.cut]};

    Probe& probe = attempt.probe = {id, request.owner, static_cast<int64_t>(index + 1)};
    if (scheme_.choice == Scheme::Choice::Probing) probe.target = request.bound;
    probe.steps = {cut};
    const auto add_step = [&]() -> ProbeStep& {
      const size_t layer = probe.steps.size();
      return probe.steps.emplace_back(
          ProbeStep{.layer = layer, .inputs = {{layer - 1, source.traffic}}});
    };
    double longest = 0;
    for (const size_t number : std::span(plan.operators).subspan(attempt.cut)) {
      const Scenario::Operator& wanted = scenario_.operators[number];
      const Ring::Answer answer = ring_.lookup(wanted.name, request.owner, agenda_.now());
      longest = std::max(longest, answer.round_trip);
      ProbeStep& step = add_step();
      for (const Ring::Entry& entry : answer.entries) step.candidates.push_back(entry.node);
      step.needs = {wanted.name};
      step.turn = wanted.turn;
      step.load = wanted.turn * source.events_per_second;
    }
    add_step().candidates = {request.owner};
    look_up_seconds_[index] += wait + longest;
    agenda_.add_in(wait + longest, Launch{id});
  }

  void handle(const Launch& launch) {
    const Probe& probe = attempts_.at(launch.id).probe;
    if (scheme_.choice != Scheme::Choice::Probing) return walk(probe);
    probers_[probe.owner].compose(probe, now_ns());
  }

  // The baselines send one probe, which takes what it finds. Greedy first asks each candidate.
  void walk(Probe probe) {
    double wait = 0;
    NodeId here = probe.owner;
    for (const ProbeStep& step : probe.steps) {
      NodeId next = step.candidates[scenario_.random.below(step.candidates.size())];
      if (scheme_.choice == Scheme::Choice::Greedy && step.candidates.size() > 1) {
        next = std::ranges::min(step.candidates, {},
                                [&](NodeId node) { return overlay_.load_of(node); });
        const auto delay_to = [&](NodeId node) { return topology_.delay(here, node); };
        wait += 2 * delay_to(std::ranges::max(step.candidates, {}, delay_to));
        outcome_.probe_messages += 2 * static_cast<double>(step.candidates.size());
      }
      outcome_.probe_messages += here != next;
      wait += topology_.delay(std::exchange(here, next), next);
      if (bind_step(probe, overlay_.look(here, probe, false))) break;
    }
    if (probe.bindings.size() == probe.steps.size()) admit(attempts_.at(probe.id), probe, wait);
    attempts_.erase(probe.id);
  }

  void send(NodeId from, NodeId to, ProbeMessage message) {
    const bool is_probe =
        holds_alternative<Probe>(message) || holds_alternative<ProbeReturn>(message);
    (is_probe ? outcome_.probe_messages : outcome_.commit_messages) += from != to;
    agenda_.add_in(topology_.delay(from, to), Delivery{from, to, std::move(message)});
  }

  // No message is lost, so an owner always hears once more, and needs no alarm.
  void handle(Delivery& delivery) {
    uint64_t id = 0;
    if (const auto* back = std::get_if<ProbeReturn>(&delivery.message)) id = back->probe.id;
    if (const auto* vote = std::get_if<ProbeVote>(&delivery.message)) id = vote->id;
    Prober& prober = probers_[delivery.to];
    prober.hear(delivery.from, std::move(delivery.message), now_ns());
    const std::optional<Prober::Outcome> outcome = prober.take_outcome(id);
    if (!outcome) return;
    const Attempt attempt = std::move(attempts_.extract(id).mapped());
    if (outcome->chosen) return admit(attempt, *outcome->chosen, 0);
    if (attempt.cut > 0) look_up(attempt.request, false);
  }

  void admit(const Attempt& attempt, const Probe& chosen, double further_wait) {
    const Scenario::Request& request = scenario_.requests[attempt.request];
    const auto names = std::span(attempt.names).subspan(attempt.cut + 1);
    overlay_.start(chosen, request, names);
    for (size_t i = 0; i < names.size(); ++i)
      publish(names[i], overlay_.streams_at(chosen.bindings[i + 1].node).at(names[i]));
    outcome_.set_up_ms += 1e3 * (agenda_.now() + further_wait - request.time);
    outcome_.look_up_ms += 1e3 * look_up_seconds_[attempt.request];
    outcome_.reuse_share += static_cast<double>(attempt.cut);
    operators_admitted_ += static_cast<double>(attempt.names.size() - 1);
  }

  void judge_applications(double event_seconds) {
    std::vector<double> measured;
    if (event_seconds > 0)
      measured = measure_delays(overlay_.flows(), event_seconds, scenario_.random.next());
    for (const auto& [query, application] : overlay_.applications()) {
      const double delay =
          application.last_link_delay +
          (measured.empty() ? overlay_.delay_of(application.flow) : measured[application.flow]);
      ++(delay <= application.bound ? outcome_.within_bound : outcome_.violations);
      ++outcome_.admitted;
      outcome_.mean_delay_ms += 1e3 * delay;
    }
    outcome_.mean_delay_ms /= std::max(outcome_.admitted, 1.0);
    outcome_.set_up_ms /= std::max(outcome_.admitted, 1.0);
    outcome_.look_up_ms /= std::max(outcome_.admitted, 1.0);
  }

  const Scheme& scheme_;
  Scenario scenario_;
  const Topology& topology_;
  Overlay overlay_;
  Ring ring_;
  std::vector<Prober> probers_;  // By node.
  Agenda<std::variant<Renewal, Arrival, Launch, Delivery>> agenda_;
  std::map<uint64_t, Attempt> attempts_;
  std::map<size_t, double> look_up_seconds_;  // By request.
  uint64_t last_id_ = 0;
  int64_t messages_before_ = 0;  // Those that filled the directory.
  double operators_admitted_ = 0;
  Outcome outcome_;
};

}  // namespace

Outcome run_experiment(const Parameters& parameters, const Scheme& scheme, double event_seconds) {
  return Experiment(parameters, scheme).run(event_seconds);
}

}  // namespace weir::wide_area
