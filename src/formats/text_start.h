#pragma once

#include <optional>

#include "formats/format.h"
#include "formats/saved/western_text.h"

namespace weir {

// Checks that an input starts like text in lines, takes its byte-order mark off `head`, and gives
// the size of that. Gives nothing if it needs more bytes. Throws RunError for a binary file.
std::optional<size_t> take_text_start(Head& head);

// Whether the input that starts so is in Windows-1252.
Western western_of(const Head& head);

}  // namespace weir
