#pragma once

#include <string>

// For the catch blocks around users' C++. Both let std::bad_alloc pass.
namespace weir {

// What the current exception says, fit to show.
std::string cause_of_exception();
// Throws a RunError that says "`what_failed`: " and the cause.
[[noreturn]] void rethrow_for_user(const std::string& what_failed, const std::string& place);

}  // namespace weir
