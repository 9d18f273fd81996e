#pragma once

#include <optional>

#include "formats/format.h"

namespace weir {

// Checks that an input starts like text in lines, takes its byte-order mark off `head`, and gives
// the size of that. Gives nothing if it needs more bytes. Throws RunError for a binary file.
std::optional<size_t> take_text_start(Head& head);

// Whether text that is not UTF-8 is to be read as Windows-1252 in the input that starts so.
bool allows_western(const Head& head);

}  // namespace weir
