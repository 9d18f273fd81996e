#pragma once

#include <memory>

#include "expr/aggregate_function.h"
#include "expr/user/user_function.h"

namespace weir {

// Its one argument is a ROW if add() has several parameters. Requires: function.is_aggregate().
std::shared_ptr<const AggregateFunction> make_user_aggregate(const UserFunction& function);

}  // namespace weir
