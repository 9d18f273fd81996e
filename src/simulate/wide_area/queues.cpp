#include "simulate/wide_area/queues.h"

#include <map>

#include "simulate/agenda.h"

namespace weir::wide_area {
namespace {

struct Visit {
  size_t flow;
  double born;
};

class Queues {
 public:
  Queues(const std::vector<Flow>& flows, double seconds, uint64_t seed)
      : flows_(flows),
        seconds_(seconds),
        random_(seed),
        readers_(flows.size()),
        sums_(flows.size()),
        counts_(flows.size()) {
    for (size_t i = 0; i < flows.size(); ++i) {
      processors_.resize(std::max<size_t>(processors_.size(), flows[i].node + 1));
      flows[i].input ? readers_[*flows[i].input].push_back(i) : plan_birth(i);
    }
  }

  std::vector<double> run() && {
    while (!agenda_.empty()) {
      const Event event = agenda_.take();
      event.version == 0 ? arrive(event.visit)
                         : depart(flows_[event.visit.flow].node, event.version);
    }
    for (size_t i = 0; i < sums_.size(); ++i) sums_[i] /= std::max(counts_[i], 1.0);
    return std::move(sums_);
  }

 private:
  struct Event {
    Visit visit;
    uint64_t version = 0;  // For a departure, which is void once its processor has changed.
  };
  struct Processor {
    double service = 0;  // What one event would have had, had it always been there.
    double updated = 0;
    uint64_t version = 0;
    std::multimap<double, Visit> visits;  // By the service at which they leave.
  };

  void plan_birth(size_t flow) {
    const double time = agenda_.now() + draw_gap(random_, flows_[flow].events_per_second);
    if (time < seconds_) agenda_.add_at(time, {{flow, time}});
  }

  void catch_up(Processor& processor) const {
    if (!processor.visits.empty())
      processor.service +=
          (agenda_.now() - processor.updated) / static_cast<double>(processor.visits.size());
    processor.updated = agenda_.now();
  }

  void plan_departure(Processor& processor) {
    ++processor.version;
    if (processor.visits.empty()) return;
    const auto& [service, visit] = *processor.visits.begin();
    agenda_.add_in((service - processor.service) * static_cast<double>(processor.visits.size()),
                   {visit, processor.version});
  }

  void arrive(const Visit& visit) {
    const Flow& flow = flows_[visit.flow];
    if (!flow.input) plan_birth(visit.flow);
    Processor& processor = processors_[flow.node];
    catch_up(processor);
    processor.visits.emplace(processor.service + flow.turn, visit);
    plan_departure(processor);
  }

  void depart(NodeId node, uint64_t version) {
    Processor& processor = processors_[node];
    if (version != processor.version) return;
    catch_up(processor);
    const Visit visit = processor.visits.extract(processor.visits.begin()).mapped();
    plan_departure(processor);
    if (visit.born >= seconds_ / 10) {
      sums_[visit.flow] += agenda_.now() - visit.born;
      ++counts_[visit.flow];
    }
    for (const size_t reader : readers_[visit.flow])
      agenda_.add_in(flows_[reader].link_delay, {{reader, visit.born}});
  }

  const std::vector<Flow>& flows_;
  double seconds_;
  Random random_;
  std::vector<std::vector<size_t>> readers_;
  std::vector<double> sums_, counts_;
  std::vector<Processor> processors_;  // By node.
  Agenda<Event> agenda_;
};

}  // namespace

std::vector<double> measure_delays(const std::vector<Flow>& flows, double seconds, uint64_t seed) {
  return Queues(flows, seconds, seed).run();
}

}  // namespace weir::wide_area
