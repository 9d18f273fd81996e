#pragma once

#include <string>
#include <string_view>

namespace weir {

// `text` as HTML or XML shows it, between tags or in a quoted attribute.
std::string escape_markup(std::string_view text);

}  // namespace weir
