#include "simulate/forecast/fit.h"

#include <algorithm>

#include "plan/references.h"
#include "simulate/forecast/caveats.h"
#include "simulate/forecast/fit_state.h"
#include "simulate/forecast/outline.h"
#include "simulate/forecast/wire_costs.h"

namespace weir::forecast {
namespace {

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
      model_.states.push_back(fit_state(outline_, survey_, index, stages_[index].firing));
    if (may_cross_nodes) fit_wires();
    model_.caveats = find_caveats(outline_, survey_, model_);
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
    pipeline.tempo = flat_.tempo;
    pipeline.spell = flat_.steady.seconds / static_cast<double>(flat_.tempo.size());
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
    const Demand full = simulate(
        model_.pipeline, model_.sampled,
        {.rate = model_.flat_out_rate, .crowding = 1, .is_flat_out = true, .fires = false});
    const double scale = cpu_scale(usage);
    double left = usage.working_cpu + usage.resting_cpu;
    for (size_t index = 0; index < stages_.size(); ++index) {
      Stage& stage = stages_[index];
      const Usage::Step& used = usage.steps[index];
      const double flow = small.parts[index].rows_per_second * usage.seconds;
      if (flow > 0 && used.rows_in > 0 && used.rows_in < 2 * flow &&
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
    constexpr double kLeastEfficiency = 0.55, kUsualEfficiency = 0.9, kShortestRun = 0.1;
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
    // The forecast is for cores that the job has to itself.
    if (flat_.was_crowded()) model_.flat_out_rate /= 1 - flat_.taken_share();
    const double load = find_bottleneck(pipeline, model_.sampled, demand).load;
    model_.efficiency = std::min(load * model_.flat_out_rate / flat_.rate(), 1.0);
    // A short or crowded run cannot show that workers wait for one another, or for anything else.
    if (flat_.was_crowded() ||
        flat_.steady.seconds / static_cast<double>(flat_.runs) < kShortestRun)
      model_.efficiency = std::max(model_.efficiency, kUsualEfficiency);
    if (model_.efficiency >= kLeastEfficiency) return;
    model_.outside_limit = find_waiter();
    model_.efficiency =
        model_.outside_limit ? 1 : std::max(model_.efficiency, kLeastEfficiency / 2);
  }

  // The stage most likely to have waited for something outside.
  std::optional<size_t> find_waiter() const {
    const auto& operators = outline_.operators();
    const auto lookup = std::ranges::find_if(operators, [](const JobOperator& step) {
      return is_a<LookupJoinNode>(*step.node) && !step.tasks.empty();
    });
    if (lookup != operators.end()) return lookup - operators.begin();
    const size_t source = std::ranges::max_element(stages_, {}, &Stage::share) - stages_.begin();
    const Connector* connector = connector_behind(operators[source]);
    return connector && connector->own_pace() ? std::nullopt : std::optional(source);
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
