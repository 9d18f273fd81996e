#pragma once

#include <memory>

#include "runtime/input.h"

namespace weir {

// Joins the small batches or parcels that wait side by side in `input`, and never waits for more.
// Without it, each exchange among many instances would cut batches smaller still.
std::shared_ptr<Input> make_gathering_input(std::shared_ptr<Input> input, size_t most_rows);

}  // namespace weir
