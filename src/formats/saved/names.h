#pragma once

#include <span>
#include <string>
#include <string_view>

namespace weir {

// What is left of a name without letter case, the way that its accents are stored, and what tells
// "First Name" from first_name.
std::string skeleton_of(std::string_view name);

// "did you mean 'Price'?" if one of `found` is nearly `name`, and otherwise "". Fit to show.
std::string near_miss(std::string_view name, std::span<const std::string> found);
// "'a', 'b' and 3 more". Fit to show.
std::string list_names(std::span<const std::string> names);

// Such as "NA" or "null", which is neither a name nor a value.
bool is_usual_null_marker(std::string_view text);

}  // namespace weir
