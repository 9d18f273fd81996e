#pragma once

#include <optional>
#include <string>
#include <string_view>

// Windows-1252, in which Windows programs of western Europe and the Americas save text.
namespace weir {

// Whether an input is in it.
enum class Western {
  No,
  Maybe,  // All that was seen is ASCII, so each later text that is not UTF-8 is judged alone.
  Yes,    // Even what happens to be UTF-8 is, as "ß…", but not what plainly is, as "Ã©".
};

// Yes if the bytes outside ASCII look like it: hardly any are UTF-8, and they do not come in the
// long runs that other scripts make.
Western judge_western(std::string_view text);

// The text in UTF-8, if it is to be read as Windows-1252 and is more than ASCII.
std::optional<std::string> from_western(std::string_view text, Western input = Western::Maybe);

}  // namespace weir
