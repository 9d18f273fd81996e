#pragma once

#include <memory>
#include <span>
#include <string>

#include "sql/compile.h"

namespace weir {

// Loads the libraries for good, and lets each add to one App. Null if there are none. Throws
// SqlError.
GraphPtr load_plugins(std::span<const std::string> paths);

}  // namespace weir
