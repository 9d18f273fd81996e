#pragma once

#include <memory>
#include <vector>

#include "runtime/operator.h"

namespace weir {

// Gives these columns of each batch, whatever they hold.
std::unique_ptr<Transform> make_pick_columns(std::vector<size_t> columns);

}  // namespace weir
