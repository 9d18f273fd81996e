#pragma once

#include <string>
#include <string_view>

namespace weir {

// Called in a catch block around users' code. Throws a RunError that says "`what_failed`: " and the
// cause, but lets std::bad_alloc pass.
[[noreturn]] void rethrow_for_user(const std::string& what_failed, const std::string& place);

// A key that detail/keys.h has packed, fit to show: "('en', 42)".
std::string show_key(std::string_view signature, std::string_view key);

}  // namespace weir
