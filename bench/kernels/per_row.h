#pragma once

#include <benchmark/benchmark.h>

namespace weir {

// Adds a column with the time for each row, given how many one iteration handles.
inline void report_per_row(benchmark::State& state, size_t rows) {
  state.counters["per row"] = {
      static_cast<double>(rows),
      benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

}  // namespace weir
