#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "runtime/source.h"

namespace weir {

// What a generator's first run chose, and every run that resumes it keeps.
struct GeneratorOrigin {
  uint64_t seed = 0;
  Timestamp time = 0;
};

// Rows that are a function of their numbers, so that any worker can make any run of them.
struct Generator {
  std::string name;
  std::function<Batch(const GeneratorOrigin& origin, uint64_t first_row, size_t count)> make_rows;
  uint64_t rows = UINT64_MAX;
  // If set, row i is made no sooner than i / rate seconds after the origin, by the time of day.
  std::optional<double> rows_per_second;
  GeneratorOrigin origin;
  // Whether it makes up for the time in which the job was down, or just goes on at its pace.
  bool catches_up = false;
  uint64_t first_row = 0;  // At a first start.
  size_t rows_per_chore = 4096;
};

// Several readers take runs of rows in turn. That requires an end, no pace, and rows that do not
// depend on the origin.
std::unique_ptr<Source> make_generated_source(Generator generator, const SourceContext& context);

}  // namespace weir
