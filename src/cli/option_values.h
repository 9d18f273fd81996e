#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/result_format.h"

// The values of the command line's options. All throw SqlError.
namespace weir {

[[noreturn]] void refuse(std::string message, std::string hint);

size_t parse_count(std::string_view option, const std::string& text, size_t most);
// "250000", "250k", "2.5M" or "2.5e6", from `least` to `most`.
double parse_amount(std::string_view option, const std::string& text, double least, double most);
ResultFormat parse_format(const std::string& name);
int64_t parse_size(std::string_view option, const std::string& text);
// In milliseconds.
int64_t parse_interval(std::string_view option, const std::string& text);

}  // namespace weir
