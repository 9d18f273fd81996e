#pragma once

#include <string>
#include <string_view>

#include "data/type.h"
#include "runtime/row_origin.h"

namespace weir {

// "an INT", "a DATE".
std::string with_article(const Type& type);

// "'oops' in column 'n'", fit to show.
std::string value_in_column(std::string_view text, std::string_view path);

// Explains why `text`, found at a path such as "items[2].price", is no value of `type`.
BadRow describe_bad_value(std::string_view text, std::string_view path, const Type& type);

}  // namespace weir
