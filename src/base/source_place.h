#pragma once

#include <source_location>
#include <string>
#include <string_view>

#include "base/error.h"

namespace weir {

// A line of a user's C++, for messages: "main.cpp:12".
inline std::string place_of(const std::source_location& location) {
  const std::string_view path = location.file_name();
  return std::string(path.substr(path.rfind('/') + 1)) + ':' + std::to_string(location.line());
}

[[noreturn]] inline void refuse_at(const std::source_location& location, std::string message,
                                   std::string hint) {
  SqlError error({}, std::move(message), std::move(hint));
  error.place = place_of(location);
  throw SqlError(error);
}

// SQL that is written in C++, named so that messages lead there.
inline std::shared_ptr<const Script> script_at(const std::source_location& location,
                                               std::string text) {
  return std::make_shared<Script>(Script{place_of(location) + ", SQL", std::move(text)});
}

}  // namespace weir
