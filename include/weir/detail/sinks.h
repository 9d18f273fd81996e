#pragma once

#include <memory>

namespace weir::detail {

class SinkType;

template <typename Event, typename T>
std::shared_ptr<const SinkType> sink_type(T sink);

}  // namespace weir::detail
