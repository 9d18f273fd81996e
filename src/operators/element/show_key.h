#pragma once

#include <string>
#include <string_view>

namespace weir {

// A key that detail/keys.h has packed, fit to show: "('en', 42)".
std::string show_key(std::string_view signature, std::string_view key);

}  // namespace weir
