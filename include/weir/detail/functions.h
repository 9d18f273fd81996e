#pragma once

#include <memory>

namespace weir::detail {

class FunctionType;

template <typename Function>
std::shared_ptr<const FunctionType> scalar_type(Function function);
template <typename T>
std::shared_ptr<const FunctionType> aggregate_type(T prototype);

}  // namespace weir::detail
