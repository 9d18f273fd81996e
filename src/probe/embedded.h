#pragma once

#include <span>
#include <string_view>

// Files that the binary carries.
namespace weir::probe {

std::string_view kernel_program();

struct RuleText {
  std::string_view name;
  std::string_view text;
};
// In the order in which they are tried on a process.
std::span<const RuleText> shipped_rules();

}  // namespace weir::probe
