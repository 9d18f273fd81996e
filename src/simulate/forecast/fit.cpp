#include "simulate/forecast/fit.h"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "base/text.h"
#include "plan/references.h"
#include "plan/state_growth.h"
#include "simulate/forecast/outline.h"
#include "simulate/forecast/wire_costs.h"

namespace weir::forecast {
namespace {

constexpr double kMostUsualLoss = 0.15;

// What lies between the operators is shared out among them. This also takes out the time for which
// a worker had no core, which a meter counts.
double cpu_scale(const Usage& usage) {
  double metered = 1e-9;
  for (const Usage::Step& step : usage.steps) metered += step.cpu;
  return std::max(usage.working_cpu, 0.0) / metered;
}

class Fitter {
 public:
  Fitter(const Subject& subject, const Job& outline, const Survey& survey)
      : outline_(outline),
        survey_(survey),
        flat_(survey.flat_out),
        paced_(survey.paced),
        model_{.pipeline = {outline_stages(subject, outline, survey),
                            static_cast<double>(subject.batch_rows)},
               .sampled = {.threads = subject.workers, .cores = available_cores()},
               .flat_out_rate = flat_.rate(),
               .paced_rate = paced_.rate(),
               .resting_cores_flat_out = flat_.steady.resting_cpu / flat_.steady.seconds,
               .idle_bytes = survey.idle_bytes,
               .buffer_bytes = survey.buffer_bytes},
        stages_(model_.pipeline.stages) {}

  Model fit(bool may_cross_nodes) && {
    for (size_t index = 0; index < stages_.size(); ++index) fit_costs(index);
    fit_jitter();
    fit_calls_and_rests();
    fit_efficiency();
    for (size_t index = 0; index < stages_.size(); ++index)
      model_.states.push_back(state_of(index));
    if (may_cross_nodes) fit_wires();
    note_caveats();
    return std::move(model_);
  }

 private:
  void fit_costs(size_t index) {
    Stage& stage = stages_[index];
    const Usage::Step& whole = flat_.whole.steps[index];
    const Usage::Step& steady = flat_.steady.steps[index];
    const double scale = cpu_scale(flat_.steady);
    if (stage.firing) {
      // Every watermark costs a little, which the last firing shows without.
      double cpu = whole.firing_cpu / whole.fired_rows;
      if (whole.fired_rows > steady.fired_rows)
        cpu = std::min(
            cpu, (whole.firing_cpu - steady.firing_cpu) / (whole.fired_rows - steady.fired_rows));
      stage.firing->cpu_per_result = scale * cpu;
    }
    // What comes in bursts may have come only at the end.
    const bool is_steady =
        steady.rows_in / flat_.steady.rows_read > 0.7 * whole.rows_in / flat_.whole.rows_read;
    const Usage::Step& used = is_steady ? steady : whole;
    if (used.rows_in == 0) return;
    stage.cpu_per_row = stage.cpu_per_row_flat_out = row_cpu(stage, used, scale) / used.rows_in;
    stage.aside_per_row = used.aside_cpu / used.rows_in;
    stage.most_aside = std::max(steady.aside_cpu / flat_.steady.seconds, 1.0);
    if (used.chore_cpu > 0.05 * used.cpu)
      stage.roaming_share = std::min(used.chore_cpu / used.cpu, 1.0);
    // A back edge is paid for by its reader.
    for (const size_t input : outline_.operators()[index].inputs) {
      if (input < index && std::ranges::count(stage.inputs, input) == 0)
        stage.cpu_per_row = stage.cpu_per_row_flat_out +=
            scale * flat_.whole.steps[input].cpu / whole.rows_in;
    }
  }

  static double row_cpu(const Stage& stage, const Usage::Step& used, double scale) {
    return std::max(
        scale * used.cpu - (stage.firing ? stage.firing->cpu_per_result * used.fired_rows : 0),
        0.0);
  }

  void fit_jitter() {
    Pipeline& pipeline = model_.pipeline;
    std::vector<double> delays = paced_.jitter.wake_delays;
    std::ranges::sort(delays);
    if (!delays.empty()) pipeline.wake_delay = delays[delays.size() / 2];
    pipeline.stalls = paced_.jitter.stalls;
    if (!pipeline.stalls.empty())
      pipeline.stalls_per_second =
          static_cast<double>(pipeline.stalls.size()) / paced_.jitter.worker_seconds;
  }

  // Small batches cost more for each row. Two samples tell a call's cost from a row's; and all that
  // the paced one used besides is the cost of falling asleep and being woken.
  void fit_calls_and_rests() {
    const Usage& usage = paced_.steady;
    const Demand small =
        simulate(model_.pipeline, model_.sampled, {.rate = model_.paced_rate, .fires = false});
    const Demand full =
        simulate(model_.pipeline, model_.sampled,
                 {.rate = model_.flat_out_rate, .is_flat_out = true, .fires = false});
    const double scale = cpu_scale(usage);
    double left = usage.working_cpu + usage.resting_cpu;
    for (size_t index = 0; index < stages_.size(); ++index) {
      Stage& stage = stages_[index];
      const Usage::Step& used = usage.steps[index];
      const double flow = small.parts[index].rows_per_second * usage.seconds;
      if (flow > 0 && used.rows_in > 0.5 * flow && used.rows_in < 2 * flow &&
          full.parts[index].rows_per_second > 0) {
        const double calls =
            small.parts[index].calls_per_second / small.parts[index].rows_per_second;
        const double fewest_calls =
            full.parts[index].calls_per_second / full.parts[index].rows_per_second;
        const double cpu = row_cpu(stage, used, scale) / used.rows_in;
        if (calls > 2 * fewest_calls) {
          stage.cpu_per_call = std::clamp((cpu - stage.cpu_per_row) / (calls - fewest_calls), 0.0,
                                          stage.cpu_per_row / fewest_calls);
        }
        stage.cpu_per_row_flat_out -= stage.cpu_per_call * fewest_calls;
        stage.cpu_per_row = std::max(cpu - stage.cpu_per_call * calls, 0.0);
        left -= stage.cpu_per_call * calls * used.rows_in;
      }
      left -= (stage.cpu_per_row + stage.aside_per_row) * used.rows_in - used.aside_cpu;
      if (stage.firing) left -= stage.firing->cpu_per_result * used.fired_rows;
    }
    const Demand fitted = simulate(model_.pipeline, model_.sampled, {.rate = model_.paced_rate});
    model_.cpu_per_rest =
        std::max(left, 0.0) / usage.seconds / std::max(fitted.rests_per_second, 1.0);
  }

  void fit_efficiency() {
    constexpr double kLeastEfficiency = 0.55;
    // As it was sampled: windows fired as the rows had it, if they did.
    Pipeline pipeline = model_.pipeline;
    for (size_t index = 0; index < stages_.size(); ++index) {
      std::optional<Firing>& firing = pipeline.stages[index].firing;
      if (!firing) continue;
      firing->period = 0;
      firing->period_rows = rows_per_firing(outline_, survey_, index);
      if (flat_.steady.steps[index].fired_rows == 0) firing->yield = 0;
    }
    const Demand demand =
        simulate(pipeline, model_.sampled,
                 {.rate = model_.flat_out_rate, .crowding = 1, .is_flat_out = true});
    // The forecast is for cores that the job has to itself. A little loss is always there.
    if (taken_share() > kMostUsualLoss) model_.flat_out_rate /= 1 - taken_share();
    const double load = find_bottleneck(pipeline, model_.sampled, demand).load;
    model_.efficiency = std::min(load * model_.flat_out_rate / flat_.rate(), 1.0);
    if (model_.efficiency >= kLeastEfficiency || is_too_short() || taken_share() > kMostUsualLoss) {
      model_.efficiency = std::max(model_.efficiency, kLeastEfficiency);
      return;
    }
    const auto& operators = outline_.operators();
    const auto lookup = std::ranges::find_if(operators, [](const JobOperator& step) {
      return is_a<LookupJoinNode>(*step.node) && !step.tasks.empty();
    });
    model_.outside_limit =
        lookup != operators.end()
            ? lookup - operators.begin()
            : std::ranges::max_element(stages_, {}, &Stage::share) - stages_.begin();
    model_.efficiency = 1;
  }

  StateModel state_of(size_t index) const {
    constexpr double kNoticeableBytes = 1e6;
    const Stage& stage = stages_[index];
    const auto runs = static_cast<double>(flat_.runs);
    StateModel state{flat_.peak_state_bytes[index], 0, flat_.peak_state_bytes[index]};
    if (stage.firing) {
      state.cells = cells_of(*stage.firing, rows_per_firing(outline_, survey_, index),
                             flat_.whole.rows_read / runs);
      return state;
    }
    if (is_live(outline_, survey_) && !state_grows(*outline_.operators()[index].node))
      state.paced_bytes = std::min(paced_.peak_state_bytes[index], state.bytes);
    const double growth = flat_.second_half.steps[index].state_bytes;
    if (growth / runs > std::max(0.2 * state.bytes, kNoticeableBytes))
      state.growth_per_row = growth / flat_.second_half.rows_read;
    return state;
  }

  void fit_wires() {
    const SocketCosts socket = measure_socket_costs();
    model_.pipeline.cpu_per_message = socket.per_message;
    for (size_t index = 0; index < stages_.size(); ++index) {
      Stage& stage = stages_[index];
      if (stage.place != Stage::Place::ByKey && stage.place != Stage::Place::OnOneWorker) continue;
      if (const Element* rows = input_of(index)) {
        const WireCosts costs = measure_wire_costs(*rows, socket);
        stage.wire_bytes = costs.bytes_per_row;
        stage.wire_cpu = costs.cpu_per_row;
      }
    }
  }

  // Exchanges and sinks were not spied on, but what feeds them was.
  const Element* input_of(size_t index) const {
    if (survey_.inputs.contains(index)) return &survey_.inputs.at(index);
    for (const size_t input : stages_[index].inputs) {
      if (survey_.outputs.contains(input)) return &survey_.outputs.at(input);
      if (const Element* rows = stages_[input].name == "Exchange" ? input_of(input) : nullptr)
        return rows;
    }
    return nullptr;
  }

  // Of the time in which workers had work flat out, that in which other programs had their cores.
  double taken_share() const {
    const double lost = std::reduce(flat_.jitter.stalls.begin(), flat_.jitter.stalls.end());
    double aside = 0;
    for (const Usage::Step& step : flat_.whole.steps) aside += step.aside_cpu;
    const double taken = std::max(lost - aside, 0.0);
    return std::min(taken / (taken + flat_.whole.working_cpu + aside), 0.9);
  }

  bool is_too_short() const { return flat_.whole.seconds / static_cast<double>(flat_.runs) < 0.02; }

  void note_caveats() {
    std::vector<std::string>& caveats = model_.caveats;
    if (taken_share() > kMostUsualLoss) {
      caveats.push_back(
          fmt::format("workers went without a core for {:.0f}% of the sample; the highest rate is "
                      "for free cores, and the "
                      "latency for these, so measure again on a quiet machine",
                      100 * taken_share()));
    }
    if (is_too_short()) {
      caveats.push_back(fmt::format(
          "the input has only {}, so the cost of starting inflates the forecast; give it more",
          counted(static_cast<uint64_t>(flat_.whole.rows_read) / flat_.runs, "row")));
    }
    for (size_t index = 0; index < stages_.size(); ++index) {
      const JobOperator& step = outline_.operators()[index];
      const Connector* connector = connector_behind(step);
      const bool is_written =
          connector ? connector->writes_through_environment() : is_a<SinkNode>(*step.node);
      if (stages_[index].is_sink && !is_written)
        caveats.push_back(step.name + " was not written to, so what that costs is left out");
      if (connector && stages_[index].share > 0 && connector->is_endless() &&
          !connector->is_one_sequence() && !connector->own_pace())
        caveats.push_back(step.name +
                          " was read from its backlog; live rows come in smaller lots, which cost "
                          "more, and take time to arrive");
      if (stages_[index].inputs.size() < step.inputs.size() && step.is_keyed)
        caveats.push_back(step.name +
                          " is in a cycle, whose rounds count for CPU but not for latency");
    }
  }

  const Job& outline_;
  const Survey& survey_;
  const Sample& flat_;
  const Sample& paced_;
  Model model_;
  std::vector<Stage>& stages_;
};

}  // namespace

Model measure(const Subject& subject, double rate, double seconds, bool may_cross_nodes) {
  const SystemClock clock;
  Scheduler scheduler(subject.workers, clock);
  const Job outline(subject.plan, scheduler, subject.environment,
                    {.mode = JobOptions::Mode::Describe});
  const Survey survey = take_survey(subject, outline, rate, seconds);
  return Fitter(subject, outline, survey).fit(may_cross_nodes);
}

}  // namespace weir::forecast
