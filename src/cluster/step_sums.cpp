#include "cluster/step_sums.h"

#include <algorithm>

namespace weir {
namespace {

template <typename List>
void append(List& list, const List& more) {
  list.insert(list.end(), more.begin(), more.end());
}

template <typename List>
void unite(List& list, const List& more) {
  append(list, more);
  std::ranges::sort(list);
  list.erase(std::ranges::unique(list).begin(), list.end());
}

SourceView merged(SourceView view, const SourceView& more) {
  constexpr size_t kMostSplits = 100;
  constexpr size_t kMostSamples = 5;
  const auto rank = [](const SourceView& one) {
    return std::tuple(one.has_ended, one.is_idle, one.watermark);
  };
  if (rank(more) < rank(view)) view.watermark = more.watermark;
  view.time = std::max(view.time, more.time);
  view.is_idle = (view.is_idle || view.has_ended) && (more.is_idle || more.has_ended);
  view.has_ended &= more.has_ended;
  view.opened_ns = std::min(view.opened_ns, more.opened_ns);
  view.wait_ns = std::max(view.wait_ns, more.wait_ns);
  view.split_count += more.split_count;
  append(view.splits, more.splits);
  std::ranges::stable_sort(view.splits, {}, [](const SourceView::Split& split) {
    return std::pair(!split.is_waited_for, split.watermark);
  });
  view.splits.resize(std::min(view.splits.size(), kMostSplits));
  append(view.late_rows, more.late_rows);
  append(view.bad_rows, more.bad_rows);
  for (auto* samples : {&view.late_rows, &view.bad_rows})
    samples->resize(std::min(samples->size(), kMostSamples));
  return view;
}

}  // namespace

void merge_steps(std::vector<Step>& steps, const std::vector<Step>& more) {
  if (steps.empty()) return void(steps = more);
  for (size_t i = 0; i < std::min(steps.size(), more.size()); ++i) {
    Step& step = steps[i];
    const Step& other = more[i];
    step.rows_in += other.rows_in;
    step.rows_out += other.rows_out;
    step.late_rows += other.late_rows;
    step.bad_rows += other.bad_rows;
    step.cpu_ns += other.cpu_ns;
    step.state_bytes += other.state_bytes;
    step.rates.rows_in += other.rates.rows_in;
    step.rates.rows_out += other.rates.rows_out;
    step.rates.cores += other.rates.cores;
    step.rates.blocked = std::max(step.rates.blocked, other.rates.blocked);
    step.rates.has_backlog |= other.rates.has_backlog;
    unite(step.workers, other.workers);
    unite(step.nodes, other.nodes);
    if (!other.source) continue;
    step.source = step.source ? std::make_shared<SourceView>(merged(*step.source, *other.source))
                              : other.source;
  }
}

void bring_to_rest(std::vector<Step>& steps) {
  for (Step& step : steps) {
    step.rates = {};
    step.state_bytes = 0;
    step.workers.clear();
    step.nodes.clear();
  }
}

void shift_times(std::vector<Step>& steps, int64_t nanos) {
  for (Step& step : steps) {
    if (!step.source) continue;
    const auto view = std::make_shared<SourceView>(*step.source);
    view->opened_ns += nanos;
    for (SourceView::Split& split : view->splits) split.read_ns += split.read_ns == 0 ? 0 : nanos;
    step.source = view;
  }
}

}  // namespace weir
