#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

namespace weir {

// 0, 1, and so on.
inline std::vector<size_t> first_columns(size_t count) {
  std::vector<size_t> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

}  // namespace weir
