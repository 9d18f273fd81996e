#pragma once

#include <cstdint>

namespace weir {

// One member of a cluster, from its joining until its lease ends. 0 is none.
using NodeId = uint64_t;

}  // namespace weir
