#include "simulate/forecast/caveats.h"

#include <fmt/core.h>

#include "base/text.h"
#include "plan/references.h"

namespace weir::forecast {
namespace {

using Caveats = std::vector<std::string>;

void judge_sample(const Sample& flat, Caveats& caveats) {
  constexpr double kFewestRows = 10'000, kShortestRun = 0.02;
  const double rows = flat.whole.rows_read / static_cast<double>(flat.runs);
  if (flat.was_crowded()) {
    caveats.push_back(
        fmt::format("workers went without a core for {:.0f}% of the sample, so measure again on a "
                    "quiet machine; "
                    "the highest rate is for free cores, and the latency for these",
                    100 * flat.taken_share()));
  }
  if (rows < kFewestRows || flat.steady.seconds / static_cast<double>(flat.runs) < kShortestRun) {
    caveats.push_back(fmt::format(
        "the sample had only {}, so the cost of starting inflates the forecast; give it more",
        counted(static_cast<uint64_t>(rows), "row")));
  }
}

void judge_connector(const JobOperator& step, const Stage& stage, Caveats& caveats) {
  const Connector* connector = connector_behind(step);
  const bool is_written =
      connector ? connector->writes_through_environment() : is_a<SinkNode>(*step.node);
  if (stage.is_sink && !is_written)
    caveats.push_back(step.name + " was not written to, so what that costs is left out");
  if (stage.is_sink && connector && connector->kind() == "filesystem" &&
      !connector->writes_standard_output())
    caveats.push_back(step.name +
                      " waits for the disk each time that it closes a file, which is left out of "
                      "the latency and the highest rate");
  if (connector && stage.share > 0 && connector->is_endless() && !connector->is_one_sequence() &&
      !connector->own_pace())
    caveats.push_back(step.name +
                      " was read from its backlog; live rows come in smaller lots, which cost "
                      "more, and take time to arrive");
}

// How many times dearer a row was in the second half than in the first.
double rise_in_cost(const Sample& flat, size_t index) {
  const Usage::Step& all = flat.steady.steps[index];
  const Usage::Step& late = flat.second_half.steps[index];
  if (all.cpu < 0.1 * flat.steady.working_cpu || late.rows_in == all.rows_in || late.cpu == all.cpu)
    return 1;
  return (late.cpu / std::max(late.rows_in, 1.0)) /
         ((all.cpu - late.cpu) / (all.rows_in - late.rows_in));
}

}  // namespace

std::vector<std::string> find_caveats(const Job& outline, const Survey& survey,
                                      const Model& model) {
  Caveats caveats;
  judge_sample(survey.flat_out, caveats);
  for (size_t index = 0; index < model.states.size(); ++index) {
    const JobOperator& step = outline.operators()[index];
    const Stage& stage = model.pipeline.stages[index];
    judge_connector(step, stage, caveats);
    if (!step.is_keyed) continue;
    if (stage.inputs.size() < step.inputs.size())
      caveats.push_back(step.name +
                        " is in a cycle, whose rounds count for CPU but not for latency");
    if (const double rise = rise_in_cost(survey.flat_out, index); rise > 1.5 && !stage.firing) {
      caveats.push_back(fmt::format(
          "a row cost {} {:.1f} times as much in the second half of the sample as in the first, "
          "so the forecast holds only for the job's first seconds",
          step.name, rise));
    } else if (model.states[index].exponent > 0) {
      caveats.push_back(
          "the state of " + step.name +
          " was still growing, so its size is extrapolated, and rows may come to cost more");
    }
  }
  return caveats;
}

}  // namespace weir::forecast
