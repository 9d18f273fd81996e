#include "simulate/forecast/pipeline_run.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <map>
#include <utility>

#include "simulate/agenda.h"

namespace weir::forecast {
namespace {

using Place = Stage::Place;

// Time goes in beats. A marker follows each one's rows, as a watermark does, and windows fire at
// every so many.
struct Rhythm {
  static constexpr double kMostBeatsInPeriod = 4;

  double beat;
  double shortest_period;
  int64_t beats;

  int64_t beats_in(double period) const {
    return static_cast<int64_t>(std::bit_floor(
        static_cast<uint64_t>(std::min(period / shortest_period, kMostBeatsInPeriod))));
  }
};

struct Parcel {
  double rows = 0;
  double born = 0;
  double weight = 1;
  bool is_fired = false;
  int64_t marker = 0;  // Then it has no rows.
  size_t maker = 0;
  int awaited = 0;  // It cannot be taken before its chore is done, nor before it is due.
};

// One instance of a stage.
struct Station {
  size_t senders = 0;
  std::deque<Parcel> queue;
  std::map<int64_t, size_t> markers;  // How many senders have passed each.
  double held_rows = 0;
  Parcel firing;  // What is left of it, and then its marker.

  // For a source.
  double rows_read = 0;
  int64_t last_marker = 0;
};

class PipelineRun {
 public:
  PipelineRun(const Pipeline& pipeline, const Machines& machines, const Conditions& conditions,
              const Rhythm& rhythm)
      : pipeline_(pipeline),
        stages_(pipeline.stages),
        machines_(machines),
        conditions_(conditions),
        rhythm_(rhythm),
        horizon_(rhythm.beat * static_cast<double>(rhythm.beats)),
        layout_(stages_.size()),
        workers_(machines.workers()),
        nodes_(machines.nodes) {
    demand_ = {std::vector<Demand::Part>(stages_.size()), std::vector<double>(nodes_.size())};
    for (size_t stage = 0; stage < stages_.size(); ++stage) lay_out(stage);
    for (size_t worker = 0; worker < workers_.size() && !conditions.is_flat_out; ++worker)
      plan_stall(worker);
    while (!agenda_.empty()) handle(agenda_.take());
  }

  uint64_t events() const { return agenda_.added(); }
  // The time that one round of firings takes of workers and links, in all.
  double burst() const { return burst_; }

  Demand demand() && {
    for (const Node& node : nodes_)
      demand_.link_loads.push_back(std::max(node.bytes_in, node.bytes_out) / horizon_ /
                                   machines_.link_bytes_per_second);
    std::ranges::sort(latencies_);
    demand_.p50 = quantile(0.5);
    demand_.p99 = quantile(0.99);
    return std::move(demand_);
  }

 private:
  struct Event {
    enum class Kind { Read, Arrive, Ripen, Stall, Free, Emit };
    Kind kind;
    size_t worker;
    size_t stage = 0;
    Parcel parcel = {};
    Parcel* waiting = nullptr;
  };
  struct Layout {
    Place place = Place::WithInput;
    bool is_flexible = false;            // Its rows go to whichever worker had time to make them.
    std::map<size_t, Station> stations;  // By worker.
    std::vector<double> shares;
    std::vector<size_t> readers;
  };
  struct Worker {
    bool is_busy = false;
    double debt = 0;  // Time that it must spend before it goes on.
    std::vector<std::pair<size_t, Station*>> stations;  // By stage.
    std::vector<size_t> due_sources;
  };
  struct Node {
    std::deque<std::pair<double, Event>> chores;
    double link_free = 0;
    double bytes_in = 0, bytes_out = 0;
  };

  size_t node_of(size_t worker) const { return worker / machines_.threads; }
  // One task after another goes to another node.
  size_t worker_for(size_t turn) const {
    return turn % machines_.nodes * machines_.threads + turn / machines_.nodes % machines_.threads;
  }

  void lay_out(size_t index) {
    const Stage& stage = stages_[index];
    Layout& own = layout_[index];
    // In a cluster, a reader goes on with the rows that it has read.
    own.place =
        machines_.nodes > 1 && stage.place == Place::WhereMade ? Place::WithInput : stage.place;
    own.is_flexible = own.place == Place::WhereMade;
    size_t instances =
        own.place == Place::ByKey || own.place == Place::WhereMade ? workers_.size() : 1;
    if (own.place == Place::Source && machines_.nodes > 1)
      instances = std::min(stage.most_readers, 2 * machines_.nodes);
    for (size_t i = 0; i < instances && own.place != Place::WithInput; ++i)
      own.stations[worker_for(stage.turn + i)];
    if (own.place == Place::ByKey) own.shares = stage.keys.shares(instances);
    for (const size_t input : stage.inputs) {
      Layout& from = layout_[input];
      from.readers.push_back(index);
      if (own.place == Place::WithInput) {
        own.is_flexible = from.is_flexible;
        for (const auto& [worker, sender] : from.stations) ++own.stations[worker].senders;
      } else {
        for (auto& [worker, station] : own.stations) station.senders += from.stations.size();
      }
    }
    for (auto& [worker, station] : own.stations) {
      workers_[worker].stations.emplace_back(index, &station);
      if (!stage.inputs.empty()) continue;
      station.senders = 1;
      agenda_.add_at(0, {Event::Kind::Read, worker, index});
    }
    demand_.parts[index] = {.instances = own.stations.size(),
                            .pinned_cores = std::vector<double>(workers_.size())};
  }

  void handle(const Event& event) {
    switch (event.kind) {
      case Event::Kind::Read:
        // Rows go on gathering while their worker is busy, which is how batches grow under load.
        if (workers_[event.worker].is_busy && !conditions_.is_flat_out)
          return workers_[event.worker].due_sources.push_back(event.stage);
        return read(event.stage, event.worker);
      case Event::Kind::Arrive: arrive(event.stage, event.worker, event.parcel); return;
      case Event::Kind::Ripen: --event.waiting->awaited; return wake(event.worker);
      case Event::Kind::Stall:
        workers_[event.worker].debt += pipeline_.stalls[random_.below(pipeline_.stalls.size())];
        plan_stall(event.worker);
        return wake(event.worker);
      case Event::Kind::Emit: emit(event.stage, event.worker, event.parcel); [[fallthrough]];
      case Event::Kind::Free: return work(event.worker);
    }
  }

  void plan_stall(size_t worker) {
    if (pipeline_.stalls.empty()) return;
    const double time = agenda_.now() + draw_gap(random_, pipeline_.stalls_per_second);
    if (time < horizon_) agenda_.add_at(time, {Event::Kind::Stall, worker});
  }

  // A source that reads ahead starts on its rows a few batches before they are due.
  void read(size_t index, size_t worker) {
    const Stage& stage = stages_[index];
    Station& station = layout_[index].stations.at(worker);
    const double rate =
        conditions_.rate * stage.share / static_cast<double>(layout_[index].stations.size());
    const double now = std::min(agenda_.now(), horizon_);
    const double lead =
        stage.reads_ahead && rate > 0 ? 4 * pipeline_.batch_rows / conditions_.rate : 0;
    const auto offer = [&](const Parcel& parcel) {
      Parcel& waiting = arrive(index, worker, parcel, lead > 0);
      if (lead > 0) agenda_.add_in(lead, {Event::Kind::Ripen, worker, index, {}, &waiting});
    };
    double born = now + lead;
    const double due = now < horizon_ ? std::floor(now * rate + 1e-6) : now * rate;
    for (double rows = 0; station.rows_read < due; station.rows_read += rows) {
      rows = std::min(due - station.rows_read, pipeline_.batch_rows);
      born = std::min((station.rows_read + 1) / rate, now) + lead;
      offer({.rows = rows, .born = born, .maker = worker});
    }
    while (now >= rhythm_.beat * static_cast<double>(station.last_marker + 1))
      offer({.born = born, .marker = ++station.last_marker});
    if (now == horizon_) return;
    const double next_beat = rhythm_.beat * static_cast<double>(station.last_marker + 1);
    const double next_rows =
        conditions_.is_flat_out
            ? (due + pipeline_.batch_rows) / rate
            : std::max(now + stage.pause + pipeline_.wake_delay, (due + 1) / rate);
    agenda_.add_at(
        rate * rhythm_.beat < 1 ? std::min(next_beat, next_rows) : std::min(next_rows, horizon_),
        {Event::Kind::Read, worker, index});
  }

  double cpu_for(const Stage& stage, double rows) const {
    return stage.cpu_per_call * std::min(rows, 1.0) +
           rows * std::lerp(stage.cpu_per_row, stage.cpu_per_row_flat_out, conditions_.crowding);
  }

  // Returns how long it takes.
  double charge(size_t stage, size_t worker, double cpu, const Parcel& parcel, bool is_pinned) {
    Demand::Part& part = demand_.parts[stage];
    const double cores = cpu * parcel.weight / horizon_;
    part.cores += cores;
    demand_.node_cores[node_of(worker)] += cores;
    if (is_pinned && !layout_[stage].is_flexible) part.pinned_cores[worker] += cores;
    if (parcel.is_fired) burst_ += cpu;
    const std::vector<double>& tempo = pipeline_.tempo;
    const auto spell = static_cast<size_t>(agenda_.now() / pipeline_.spell);
    return cpu * conditions_.slowdown * (tempo.empty() ? 1 : tempo[spell % tempo.size()]);
  }

  Parcel& arrive(size_t index, size_t worker, const Parcel& parcel, bool is_early = false) {
    const Stage& stage = stages_[index];
    Parcel& waiting = layout_[index].stations.at(worker).queue.emplace_back(parcel);
    waiting.awaited = is_early;
    wake(worker);
    if (parcel.marker != 0 || stage.roaming_share == 0) return waiting;
    ++waiting.awaited;
    const double time =
        charge(index, worker, stage.roaming_share * cpu_for(stage, parcel.rows), parcel, false);
    auto& chores = nodes_[node_of(worker)].chores;
    chores.emplace_back(time, Event{Event::Kind::Ripen, worker, index, {}, &waiting});
    // A worker keeps a lone chore for itself.
    const size_t first = node_of(worker) * machines_.threads;
    for (size_t other = first; chores.size() > 1 && other < first + machines_.threads; ++other) {
      if (workers_[other].is_busy) continue;
      wake(other);
      break;
    }
    return waiting;
  }

  void wake(size_t worker) {
    if (!std::exchange(workers_[worker].is_busy, true))
      agenda_.add_in(pipeline_.wake_delay, {Event::Kind::Free, worker});
  }

  // It takes the work that is nearest to the sinks, and chores only if it has no other.
  void work(size_t index) {
    Worker& worker = workers_[index];
    if (worker.debt > 0)
      return agenda_.add_in(std::exchange(worker.debt, 0), {Event::Kind::Free, index});
    for (const size_t source : std::exchange(worker.due_sources, {})) read(source, index);
    for (auto entry = worker.stations.rbegin(); entry != worker.stations.rend(); ++entry) {
      if (serve(entry->first, index, *entry->second)) return;
    }
    auto& chores = nodes_[node_of(index)].chores;
    if (chores.empty()) {
      demand_.rests_per_second += 1 / horizon_;
      worker.is_busy = false;
      return;
    }
    const auto [time, done] = chores.front();
    chores.pop_front();
    done.waiting->maker = index;
    agenda_.add_in(time, done);
    agenda_.add_in(time, {Event::Kind::Free, index});
  }

  // Returns whether it had something to do.
  bool serve(size_t index, size_t worker, Station& station) {
    const Stage& stage = stages_[index];
    const auto finish = [&](double cpu, const Parcel& output) {
      agenda_.add_in(charge(index, worker, cpu, output, true),
                     {Event::Kind::Emit, worker, index, output});
      return true;
    };
    while (station.firing.marker == 0) {
      if (station.queue.empty() || station.queue.front().awaited > 0) return false;
      Parcel parcel = station.queue.front();
      station.queue.pop_front();
      if (parcel.marker != 0) {
        pass_marker(index, station, parcel);
        continue;
      }
      Demand::Part& part = demand_.parts[index];
      part.rows_per_second += parcel.rows * parcel.weight / horizon_;
      part.calls_per_second += std::min(parcel.rows, 1.0) * parcel.weight / horizon_;
      part.aside_cores += stage.aside_per_row * parcel.rows * parcel.weight / horizon_;
      station.held_rows += parcel.rows * parcel.weight;
      if (stage.is_sink)
        latencies_.emplace_back(agenda_.now() - parcel.born, parcel.rows * parcel.weight);
      const double cpu = (1 - stage.roaming_share) * cpu_for(stage, parcel.rows);
      parcel.rows *=
          std::lerp(stage.selectivity, stage.selectivity_flat_out.value_or(stage.selectivity),
                    conditions_.crowding);
      return finish(cpu, parcel);
    }
    if (station.firing.rows <= 0) return finish(0, std::exchange(station.firing, {}));
    Parcel results = station.firing;
    results.marker = 0;
    results.maker = worker;
    station.firing.rows -= results.rows = std::min(results.rows, pipeline_.batch_rows);
    return finish(results.rows * stage.firing->cpu_per_result, results);
  }

  void pass_marker(size_t index, Station& station, const Parcel& marker) {
    if (++station.markers[marker.marker] < station.senders) return;
    station.markers.erase(marker.marker);
    station.firing = {.born = marker.born, .is_fired = true, .marker = marker.marker};
    const std::optional<Firing>& firing = stages_[index].firing;
    if (!firing || !conditions_.fires) return;
    const double period = firing->seconds_at(conditions_.rate);
    const int64_t beats = rhythm_.beats_in(period);
    if (marker.marker % beats != 0) return;
    // The real firings that this one stands for.
    const double firings = rhythm_.beat * static_cast<double>(beats) / period;
    const auto instances = static_cast<double>(layout_[index].stations.size());
    double rows = std::exchange(station.held_rows, 0) / firings;
    if (firing->keys) {
      const double keyed_rows =
          firing->keyed_share * conditions_.rate * period * firing->periods_in_window;
      rows = firing->is_partial ? firing->keys->distinct_in(keyed_rows / instances)
                                : firing->keys->distinct_in(keyed_rows) / instances;
    }
    station.firing.rows = rows * firing->yield * std::max(firings, 1.0);
    station.firing.weight = std::min(firings, 1.0);
  }

  void emit(size_t from, size_t worker, const Parcel& given) {
    for (const size_t index : layout_[from].readers) {
      const Layout& to = layout_[index];
      Parcel parcel = given;
      parcel.rows *= stages_[index].gain;
      if (parcel.rows == 0 && parcel.marker == 0) continue;
      if (to.place == Place::WithInput || (to.place == Place::WhereMade && parcel.marker == 0)) {
        arrive(index, to.place == Place::WithInput ? worker : parcel.maker, parcel);
        continue;
      }
      for (const auto& [receiver, station] : to.stations) {
        Parcel part = parcel;
        if (to.place == Place::ByKey) part.rows *= to.shares[receiver];
        if (part.rows > 0 || part.marker != 0) send(from, worker, index, receiver, part);
      }
    }
  }

  void send(size_t from, size_t sender, size_t to, size_t receiver, const Parcel& parcel) {
    if (node_of(sender) == node_of(receiver)) {
      arrive(to, receiver, parcel);
      return;
    }
    const double cpu = (pipeline_.cpu_per_message * std::min(parcel.rows, 1.0) +
                        stages_[to].wire_cpu * parcel.rows) /
                       2;
    workers_[sender].debt += charge(from, sender, cpu, parcel, true);
    workers_[receiver].debt += charge(from, receiver, cpu, parcel, true);
    const double bytes = stages_[to].wire_bytes * parcel.rows;
    Node& node = nodes_[node_of(sender)];
    if (parcel.is_fired) burst_ += bytes / machines_.link_bytes_per_second;
    node.bytes_out += bytes * parcel.weight;
    nodes_[node_of(receiver)].bytes_in += bytes * parcel.weight;
    node.link_free =
        std::max(node.link_free, agenda_.now() + cpu) + bytes / machines_.link_bytes_per_second;
    agenda_.add_at(node.link_free + machines_.link_delay,
                   {Event::Kind::Arrive, receiver, to, parcel});
  }

  std::optional<double> quantile(double share) const {
    double left = 0;
    for (const auto& [latency, results] : latencies_) left += share * results;
    for (const auto& [latency, results] : latencies_) {
      left -= results;
      if (left <= 0) return latency;
    }
    return std::nullopt;
  }

  const Pipeline& pipeline_;
  const std::vector<Stage>& stages_;
  const Machines& machines_;
  const Conditions& conditions_;
  Rhythm rhythm_;
  double horizon_;
  std::vector<Layout> layout_;
  std::vector<Worker> workers_;
  std::vector<Node> nodes_;
  Agenda<Event> agenda_;
  Random random_{1};
  Demand demand_;
  double burst_ = 0;
  std::vector<std::pair<double, double>> latencies_;  // With how many results had each.
};

}  // namespace

Demand simulate(const Pipeline& pipeline, const Machines& machines, const Conditions& conditions) {
  constexpr double kEvents = 1'000'000;
  constexpr double kMostRounds = 400;
  // A beat is long enough for a firing's backlog to be worked off, unless the real period is not.
  constexpr double kBurstsInBeat = 20;
  constexpr double kBatchesInBeat = 16;
  constexpr double kShortestBeat = 0.002, kUsualBeat = 0.02;

  double shortest = INFINITY, longest = 0;
  for (const Stage& stage : pipeline.stages) {
    if (!stage.firing) continue;
    shortest = std::min(shortest, stage.firing->seconds_at(conditions.rate));
    longest = std::max(longest, stage.firing->seconds_at(conditions.rate));
  }
  Rhythm rhythm{kBatchesInBeat * pipeline.batch_rows / conditions.rate, shortest, 1};
  const int64_t round = longest > 0 ? rhythm.beats_in(longest) : 1;
  rhythm.beats = round;
  Conditions flat_out = conditions;
  flat_out.is_flat_out = true;
  PipelineRun pilot(pipeline, machines, flat_out, rhythm);
  if (conditions.is_flat_out) return std::move(pilot).demand();

  const double wanted = std::max({kUsualBeat, kBurstsInBeat * pilot.burst(), 1 / conditions.rate});
  rhythm.beat = std::max(std::min(shortest, wanted), kShortestBeat);
  PipelineRun first(pipeline, machines, conditions, rhythm);
  const auto rounds =
      static_cast<int64_t>(std::min(kEvents / static_cast<double>(first.events()), kMostRounds));
  if (rounds <= 1) return std::move(first).demand();
  rhythm.beats *= rounds;
  return PipelineRun(pipeline, machines, conditions, rhythm).demand();
}

}  // namespace weir::forecast
