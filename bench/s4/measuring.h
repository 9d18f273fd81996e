#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/process.h"
#include "weir/detail/packing.h"
#include "weir/run.h"

namespace weir::bench {

int64_t steady_ns();
double resident_mb();

// What this process spends on `work`, over all its threads. The peak is that of its whole life.
Cost cost_of(const std::function<void()>& work);

// A run of an app, from outside and by its own meters.
struct AppRun {
  Cost cost;
  RunReport report;
};

// Requires: there is an element of that name.
const RunReport::Operator& meter_of(const RunReport& report, std::string_view element);

// Throws std::runtime_error if the run fails, or loses an event.
AppRun run_app(const App& app, int threads);

// Throws std::runtime_error unless it holds.
void require(bool holds, std::string_view what_is_wrong);

std::string bytes_from_child(const std::function<std::string()>& work);

// Returns the plain struct that `work` returns in a new process, whose memory and CPU time are its
// own. If that throws, it prints why, and this throws std::runtime_error.
template <typename Work>
auto in_child(Work work) {
  const std::string bytes = bytes_from_child([&] {
    const auto result = work();
    std::string packed(detail::packed_size(result), 0);
    detail::pack(packed.data(), result);
    return packed;
  });
  decltype(work()) result{};
  detail::unpack(bytes.data(), result);
  return result;
}

// The round whose figure is the median.
template <typename Round, typename FigureOf>
Round median_round(std::vector<Round> rounds, FigureOf figure_of) {
  std::ranges::sort(rounds, {}, figure_of);
  return std::move(rounds[rounds.size() / 2]);
}

template <typename Round, typename FigureOf = std::identity>
double median_of(const std::vector<Round>& rounds, FigureOf figure_of = {}) {
  return static_cast<double>(std::invoke(figure_of, median_round(rounds, figure_of)));
}

inline double per(double amount, int64_t count) { return amount / static_cast<double>(count); }

}  // namespace weir::bench
