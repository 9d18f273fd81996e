#pragma once

#include <string>
#include <vector>

#include "engine/monitor/steps.h"

namespace weir {

// Why little or nothing comes out of a running query, and what limits it.
struct Diagnosis {
  bool is_trouble = false;
  std::string text;  // A sentence. Empty if there is nothing to say.
  std::string hint;
  // The split that holds the watermark, by its source's step and its name.
  std::string holding_step;
  std::string holding_split;

  std::string bottleneck;  // The step that limits it, or would be the first to.
  bool is_limited = false;
};

Diagnosis diagnose(const std::vector<Step>& steps, int64_t now_ns);

// Of the slowest source: the clock less its watermark, or with none how long its rows had waited.
std::optional<double> lag_ms(const std::vector<std::shared_ptr<const SourceView>>& sources,
                             Timestamp now);

}  // namespace weir
