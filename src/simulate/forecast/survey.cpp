#include "simulate/forecast/survey.h"

#include <sys/resource.h>

#include <algorithm>
#include <mutex>
#include <numeric>

#include "runtime/events.h"

namespace weir::forecast {
namespace {

using Shares = std::map<size_t, double>;

double peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024 * static_cast<double>(usage.ru_maxrss);
}

Shares normalized(Shares weights) {
  double sum = 0;
  for (const auto& [source, weight] : weights) sum += weight;
  for (auto& [source, weight] : weights) weight /= sum;
  return weights;
}

// Generators keep the proportions of their own paces. For other tables it is a first guess.
Shares declared_shares(const Subject& subject, const Job& outline) {
  Shares weights;
  for (size_t i = 0; i < outline.operators().size(); ++i) {
    const JobOperator& step = outline.operators()[i];
    if (step.role != JobOperator::Role::Source) continue;
    const Connector* connector = connector_behind(step);
    if (connector && !connector->can_replay(subject.environment)) {
      throw SqlError(step.span, "a pipe cannot be sampled, since that reads it several times",
                     "save some of it to a file, and point the table at that");
    }
    weights[i] = connector ? connector->own_pace().value_or(1) : 1;
  }
  return normalized(weights);
}

// A table that ends is read once, and has no share, if it is small or another has no end.
Shares measured_shares(const Job& outline, const Shares& declared, const Sample& sample) {
  Shares weights;
  bool has_other_than_generators = false;
  const bool has_endless = std::ranges::any_of(outline.operators(), [](const JobOperator& step) {
    return step.role == JobOperator::Role::Source && connector_behind(step) &&
           connector_behind(step)->is_endless();
  });
  for (const auto& [source, share] : declared) {
    const Connector* connector = connector_behind(outline.operators()[source]);
    const double rows = sample.whole.steps[source].rows_in;
    const bool is_side_table =
        sample.has_ended[source] && (has_endless || rows < 0.01 * sample.whole.rows_read);
    weights[source] = is_side_table ? 0 : rows;
    has_other_than_generators |= weights[source] > 0 && !(connector && connector->own_pace());
  }
  for (auto& [source, weight] : weights) {
    if (!has_other_than_generators && weight > 0) weight = declared.at(source);
  }
  const bool are_all_small =
      std::ranges::all_of(weights, [](const auto& entry) { return entry.second == 0; });
  return are_all_small ? declared : normalized(weights);
}

auto paces(const Job& outline, const Shares& shares, double rate, bool is_flat_out) {
  std::map<const PlanNode*, SamplePace> by_node;
  for (const auto& [source, share] : shares)
    by_node[outline.operators()[source].node] = {share > 0 ? share * rate : rate,
                                                 is_flat_out || share == 0};
  return [by_node](const PlanNode& source) {
    return by_node.contains(&source) ? std::optional(by_node.at(&source)) : std::nullopt;
  };
}

class Census {
 public:
  Census(const Job& outline, Survey& survey) : operators_(outline.operators()), survey_(survey) {}

  void note(size_t index, Sampling::Side side, const Element& rows) {
    const std::lock_guard lock(mutex_);
    Element& largest = (side == Sampling::Side::Input ? survey_.inputs : survey_.outputs)[index];
    if (rows.batch.rows > largest.batch.rows) largest = rows;
    if (side == Sampling::Side::Output || !takes_keys(operators_[index])) return;
    KeyCensus& census = censuses_[index];
    if (rows.events)
      return for_each_event(rows.events,
                            [&](const PackedEvent& event) { census.add(event.key()); });
    for (const StringView& key : rows.batch.columns[0]->values<StringView>())
      census.add(key.view());
  }

  void finish() {
    for (const auto& [index, census] : censuses_) survey_.keys[index] = census.profile();
  }

 private:
  bool takes_keys(const JobOperator& step) const {
    return step.is_keyed ||
           (!step.inputs.empty() && operators_[step.inputs[0]].route == Route::ByKey);
  }

  const std::deque<JobOperator>& operators_;
  Survey& survey_;
  std::mutex mutex_;
  std::map<size_t, KeyCensus> censuses_;
};

}  // namespace

const Connector* connector_behind(const JobOperator& step) {
  const auto* scan = std::get_if<ScanNode>(&step.node->step);
  const auto* sink = std::get_if<SinkNode>(&step.node->step);
  if (scan && step.role == JobOperator::Role::Source) return &connector_of(*scan->table);
  return sink && sink->table && step.role == JobOperator::Role::Sink ? &connector_of(*sink->table)
                                                                     : nullptr;
}

double Survey::event_time_of(const Sample& sample) const {
  double longest = 0;
  for (const auto& [source, share] : shares) {
    if (share > 0) longest = std::max(longest, sample.steady.steps[source].event_time);
  }
  return longest;
}

Survey take_survey(const Subject& subject, const Job& outline, double rate, double seconds) {
  constexpr double kHighestPace = 0.85;  // Of the rate flat out.
  constexpr double kLowestPace = 20;
  const double flush_seconds = 0.04 * seconds;
  Survey survey{.rate = rate, .idle_bytes = peak_resident_bytes()};
  const Shares declared = declared_shares(subject, outline);

  Census census(outline, survey);
  const Sample& first = survey.first =
      take_sample(subject, {0.12 * seconds, flush_seconds, paces(outline, declared, rate, true),
                            std::bind_front(&Census::note, &census)});
  census.finish();
  const double state_bytes =
      std::reduce(first.peak_state_bytes.begin(), first.peak_state_bytes.end());
  survey.buffer_bytes = std::max(peak_resident_bytes() - survey.idle_bytes - state_bytes, 0.0);
  survey.shares = measured_shares(outline, declared, first);

  // The census has slowed the first sample. A generator's times should be as dense as at the
  // highest rate.
  double metered = 0;
  for (const Usage::Step& step : first.whole.steps) metered += step.cpu;
  const double guess = first.rate() * std::max(first.whole.working_cpu / metered, 1.0);
  survey.flat_out = take_sample(
      subject, {0.42 * seconds, flush_seconds, paces(outline, survey.shares, guess, true)});
  const double pace = std::min(std::max(rate, kLowestPace), kHighestPace * survey.flat_out.rate());
  survey.paced = take_sample(
      subject, {0.40 * seconds, flush_seconds, paces(outline, survey.shares, pace, false)});
  return survey;
}

}  // namespace weir::forecast
