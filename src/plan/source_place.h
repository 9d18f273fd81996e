#pragma once

#include <source_location>
#include <string>
#include <string_view>

namespace weir {

// A line of a user's C++, for messages: "main.cpp:12".
inline std::string place_of(const std::source_location& location) {
  const std::string_view path = location.file_name();
  return std::string(path.substr(path.rfind('/') + 1)) + ':' + std::to_string(location.line());
}

}  // namespace weir
