#pragma once

#include <optional>
#include <string>
#include <string_view>

// Windows-1252, in which Windows programs of western Europe and the Americas save text.
namespace weir {

// Whether the bytes outside ASCII, if there are any, look like it: hardly any are UTF-8,
// and they do not come in the long runs that other scripts make.
bool could_be_western(std::string_view text);

// The text in UTF-8, if it is not that already and could be western.
std::optional<std::string> from_western(std::string_view text);

}  // namespace weir
