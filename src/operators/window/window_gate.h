#pragma once

#include <memory>

#include "runtime/operator.h"

namespace weir {

// Keeps the rows of windows that start after a time, and those with no start.
std::unique_ptr<Transform> make_window_gate(size_t start_column, Timestamp after);

}  // namespace weir
