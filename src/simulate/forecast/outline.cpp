#include "simulate/forecast/outline.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "compose/window_starts.h"
#include "plan/references.h"

namespace weir::forecast {
namespace {

using Place = Stage::Place;
using Role = JobOperator::Role;

constexpr double kEnoughFirings = 3;

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

// The nearest that it makes or reads, if those end at regular times.
const WindowSpec* window_behind(const PlanNode& node) {
  const WindowSpec* window = window_made_by(node);
  if (window && window->kind == WindowKind::Session) return nullptr;
  if (window && window->step_ms > 0) return window;
  for (const PlanPtr& input : node.inputs) {
    if (const WindowSpec* found = window_behind(*input)) return found;
  }
  return nullptr;
}

bool is_on_the_clock(const PlanNode& node) {
  return is_a<StampNode>(node) || std::ranges::any_of(node.inputs, [](const PlanPtr& input) {
           return is_on_the_clock(*input);
         });
}

class Outliner {
 public:
  Outliner(const Subject& subject, const Job& outline, const Survey& survey)
      : subject_(subject),
        outline_(outline),
        operators_(outline.operators()),
        survey_(survey),
        used_(survey.flat_out.whole.steps) {}

  std::vector<Stage> stages() && {
    for (size_t index = 0; index < operators_.size(); ++index) {
      const JobOperator& step = operators_[index];
      Stage& stage = stages_.emplace_back(Stage{step.name, step.span.line()});
      stage.is_sink = step.role == Role::Sink;
      if (survey_.keys.contains(index)) stage.keys = survey_.keys.at(index);
      connect(stage, index);
      place(stage, step);
      if (step.role == Role::Source) describe_source(stage, index);
      if (used_[index].fired_rows > 0 && window_behind(*step.node)) stage.firing = firing_of(index);
      stage.selectivity_flat_out = stage.selectivity =
          ratio(used_[index].rows_out - (stage.firing ? used_[index].fired_rows : 0),
                used_[index].rows_in);
      if (const Usage::Step* used =
              step.is_keyed && !stage.firing ? use_at_the_rate(index) : nullptr)
        stage.selectivity = ratio(used->rows_out, used->rows_in);
      if (stage.firing && stage.firing->is_partial && firings_seen(index) < kEnoughFirings)
        stage.firing->yield = std::max(1 - stage.selectivity, 0.0);
    }
    return std::move(stages_);
  }

 private:
  // A cycle's back edge is left out, and its rows show in the gain.
  void connect(Stage& stage, size_t index) const {
    double given = 0;
    for (const size_t input : operators_[index].inputs) {
      if (input >= index || (operators_[input].inputs.empty() && operators_[input].tasks.empty()))
        continue;
      stage.inputs.push_back(input);
      given += used_[input].rows_out;
    }
    // Elsewhere a difference is only rows that were still on their way.
    const JobOperator& step = operators_[index];
    if (step.name == "Exchange" || is_a<DeadLettersNode>(*step.node) ||
        stage.inputs.size() < step.inputs.size())
      stage.gain = ratio(used_[index].rows_in, given);
  }

  void place(Stage& stage, const JobOperator& step) {
    const bool is_union = is_a<UnionNode>(*step.node) && step.name != "Exchange";
    const bool begins_task = !step.tasks.empty() && tasks_.insert(step.tasks[0]).second;
    if (stage.inputs.empty()) {
      stage.place = Place::Source;
    } else if (const std::optional<Route> route = operators_[stage.inputs[0]].route) {
      stage.place = route == Route::ByKey ? Place::ByKey : Place::WhereMade;
    } else if (subject_.workers == 1) {
      // The sample had no exchange, but more workers would.
      if (step.is_keyed) stage.place = Place::ByKey;
    } else if (is_union || (begins_task && step.instances == 1 &&
                            !is_a<UnionNode>(*operators_[stage.inputs[0]].node))) {
      stage.place = Place::OnOneWorker;
    }
    if (stage.place == Place::OnOneWorker || step.role == Role::Source) stage.turn = turns_++;
  }

  void describe_source(Stage& stage, size_t index) const {
    const Connector* connector = connector_behind(operators_[index]);
    const bool is_generator = connector && connector->own_pace();
    stage.share = survey_.shares.at(index);
    stage.pause = static_cast<double>(is_generator ? kGeneratorPauseNs : kReplayPauseNs) / 1e9;
    stage.reads_ahead = connector && !is_generator && !connector->is_endless();
    if (const auto splits =
            connector ? connector->splits_to_share(subject_.environment) : std::nullopt)
      stage.most_readers = splits->empty() ? SIZE_MAX : splits->size();
  }

  // Sessions and matches depend on how dense the rows are in time, and updates on how large batches
  // are. Null if the sample flat out is as good, being longer.
  const Usage::Step* use_at_the_rate(size_t index) const {
    constexpr double kFewestRows = 1'000;
    const PlanNode& node = *operators_[index].node;
    if (!node.updates && !(waits_for_watermark(node) && is_live(outline_, survey_))) return nullptr;
    const double covered = survey_.event_time_of(survey_.first);
    const bool is_as_dense = std::abs(survey_.first.steady.rows_read - covered * survey_.rate) <
                             0.3 * covered * survey_.rate;
    const bool is_longer = !node.updates && is_as_dense && covered > survey_.paced.steady.seconds;
    const Usage::Step& used = (is_longer ? survey_.first : survey_.paced).whole.steps[index];
    return used.rows_in >= kFewestRows ? &used : nullptr;
  }

  double firings_seen(size_t index) const {
    return survey_.flat_out.steady.rows_read / static_cast<double>(survey_.flat_out.runs) /
           rows_per_firing(outline_, survey_, index);
  }

  bool is_combiner(size_t index) const {
    return operators_[index].is_keyed && is_a<WindowAggregateNode>(*operators_[index].node) &&
           operators_[index].in_words.empty();
  }

  // The first to take the keyed rows that this aggregate's results come from.
  size_t first_keyed(size_t index) const {
    for (size_t step = index; !operators_[step].inputs.empty() && operators_[step].name != "KeyBy";
         step = operators_[step].inputs[0]) {
      if (is_combiner(step)) return step;
    }
    return index;
  }

  Firing firing_of(size_t index) const {
    const JobOperator& step = operators_[index];
    const WindowSpec& window = *window_behind(*step.node);
    const Sample& sample = survey_.flat_out;
    Firing firing{.is_partial = is_combiner(index)};
    const double period_rows = rows_per_firing(outline_, survey_, index);
    if (is_live(outline_, survey_) || is_on_the_clock(*step.node)) {
      firing.period = static_cast<double>(window.step_ms) / 1e3;
    } else {
      firing.period_rows = period_rows;
    }
    const size_t keyed = first_keyed(index);
    if (!is_a<WindowAggregateNode>(*step.node) || !survey_.keys.contains(keyed)) {
      firing.yield = ratio(used_[index].fired_rows, used_[index].rows_in);
      return firing;
    }
    firing.keys = survey_.keys.at(keyed);
    firing.keyed_share = used_[keyed].rows_in / sample.whole.rows_read;
    if (!firing.is_partial)
      firing.periods_in_window =
          static_cast<double>(window.size_ms) / static_cast<double>(window.step_ms);
    // Where enough whole windows were seen, they correct the count of keys.
    if (firings_seen(index) >= kEnoughFirings * firing.periods_in_window) {
      const double parts = firing.is_partial ? static_cast<double>(step.instances) : 1;
      const double keys = parts * firing.keys->distinct_in(firing.keyed_share * period_rows *
                                                           firing.periods_in_window / parts);
      const double firings = sample.steady.rows_read / period_rows;
      // Among few, one more or less would matter.
      if (firings >= 20 || firing.is_partial)
        firing.yield = std::min(sample.steady.steps[index].fired_rows / firings / keys,
                                firings >= 20 ? INFINITY : 1.0);
    }
    return firing;
  }

  const Subject& subject_;
  const Job& outline_;
  const std::deque<JobOperator>& operators_;
  const Survey& survey_;
  const std::vector<Usage::Step>& used_;
  std::vector<Stage> stages_;
  std::set<const Task*> tasks_;
  size_t turns_ = 0;
};

}  // namespace

std::vector<Stage> outline_stages(const Subject& subject, const Job& outline,
                                  const Survey& survey) {
  return Outliner(subject, outline, survey).stages();
}

bool is_live(const Job& outline, const Survey& survey) {
  return std::ranges::any_of(survey.shares, [&](const auto& entry) {
    const Connector* connector = connector_behind(outline.operators()[entry.first]);
    return entry.second > 0 && connector && (connector->own_pace() || connector->is_endless());
  });
}

double rows_per_firing(const Job& outline, const Survey& survey, size_t index) {
  const Usage& steady = survey.flat_out.steady;
  const PlanNode& node = *outline.operators()[index].node;
  const double event_time =
      is_on_the_clock(node) ? steady.seconds : survey.event_time_of(survey.flat_out);
  double firings = 1e3 * event_time / static_cast<double>(window_behind(node)->step_ms);
  // Empty windows are skipped, and a very short run shows no watermark.
  for (size_t other = 0; other < steady.steps.size(); ++other) {
    const JobOperator& step = outline.operators()[other];
    const double counted =
        step.node == &node ? steady.steps[other].windows / static_cast<double>(step.instances) : 0;
    if (counted > 0 && (firings == 0 || counted + 1 < firings)) firings = counted;
  }
  return steady.rows_read / (firings > 0 ? firings : static_cast<double>(survey.flat_out.runs));
}

}  // namespace weir::forecast
