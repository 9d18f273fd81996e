#pragma once

#include <string>
#include <string_view>

#include <fmt/core.h>

#include "base/error.h"

namespace weir {

// For a user's struct that has changed too much to take its saved state. `label` is what
// --drop-state takes, or empty.
[[noreturn]] inline void refuse_saved_state(std::string_view whose, std::string_view why,
                                            std::string_view label, std::string place) {
  std::string hint = "undo that change";
  if (!label.empty()) hint += fmt::format("; or, to start it afresh, add --drop-state {}", label);
  SqlError error({}, fmt::format("the saved state of {} does not fit: {}", whose, why), hint);
  error.place = std::move(place);
  throw SqlError(error);
}

}  // namespace weir
