#pragma once

#include <cerrno>
#include <system_error>

#include "base/descriptor.h"

namespace weir::probe {

// Throws std::system_error for the negative result of a system call.
inline int checked(long result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return static_cast<int>(result);
}

}  // namespace weir::probe
