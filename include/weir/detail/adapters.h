#pragma once

#include <memory>

#include "weir/context.h"

namespace weir::detail {

class AdapterType;

template <typename T>
std::shared_ptr<const AdapterType> adapter_type();

}  // namespace weir::detail
