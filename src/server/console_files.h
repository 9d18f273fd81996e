#pragma once

#include <optional>
#include <string_view>

#include "server/routes.h"

namespace weir {

// The console's page and what that loads. They hold no data, so they need no token.
std::optional<Answer> console_file(std::string_view path);
bool is_console_path(std::string_view path);

}  // namespace weir
