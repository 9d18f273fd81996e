#include "cli/option_values.h"

#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "base/error.h"
#include "base/options.h"
#include "base/text.h"

namespace weir {

void refuse(std::string message, std::string hint) {
  throw SqlError({}, std::move(message), std::move(hint));
}

size_t parse_count(std::string_view option, const std::string& text, size_t most) {
  size_t count = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (status == std::errc() && *end == '\0' && count >= 1 && count <= most) return count;
  refuse(fmt::format("{} is no valid value for {}", quote(text), option),
         fmt::format("give a whole number from 1 to {}", most));
}

double parse_amount(std::string_view option, const std::string& text, double least, double most) {
  double amount = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), amount);
  const std::string_view unit = end;
  amount *= unit.empty() ? 1 : unit == "k" || unit == "K" ? 1e3 : unit == "M" ? 1e6 : NAN;
  if (status == std::errc() && amount >= least && amount <= most) return amount;
  refuse(fmt::format("{} is no valid value for {}", quote(text), option),
         fmt::format(
             "give a number from {} to {}, in which k and M may stand for thousands and millions",
             least, with_commas(static_cast<uint64_t>(most))));
}

ResultFormat parse_format(const std::string& name) {
  const std::vector<std::string> names = {"table", "csv", "jsonl", "changelog"};
  constexpr ResultFormat kFormats[] = {ResultFormat::Table, ResultFormat::Csv,
                                       ResultFormat::JsonLines, ResultFormat::Changelog};
  for (size_t i = 0; i < names.size(); ++i) {
    if (equals_ignoring_case(name, names[i])) return kFormats[i];
  }
  refuse(fmt::format("{} is no valid value for --format", quote(name)), "use " + list_of(names));
}

// "512MB" is in powers of 1,000, as sizes are shown, and "512MiB" in powers of 1,024.
int64_t parse_size(std::string_view option, const std::string& text) {
  constexpr double kLeast = 1e3;
  constexpr double kMost = 1e18;
  double size = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), size).ptr;
  const std::string unit = ascii_lower(trim(end));
  const size_t prefix = unit.empty() ? unit.npos : std::string_view("kmgt").find(unit[0]);
  const std::string rest = unit.substr(prefix == unit.npos ? 0 : 1);
  const bool is_binary = prefix != unit.npos && (rest == "i" || rest == "ib");
  if (prefix != unit.npos) size *= std::pow(is_binary ? 1024 : 1000, prefix + 1);
  if ((is_binary || rest.empty() || rest == "b") && size >= kLeast && size <= kMost) {
    return static_cast<int64_t>(size);
  }
  refuse(fmt::format("{} is no valid value for {}", quote(text), option),
         "give a size with its unit, such as 512MB or 1.5GB");
}

int64_t parse_interval(std::string_view option, const std::string& text) {
  OptionReader reader({{std::string(option), text}}, {});
  // A bare number would be milliseconds, which nobody means.
  const bool has_unit = text.find_first_not_of("0123456789 ") != std::string::npos;
  const int64_t millis = has_unit ? reader.duration_ms(option).value_or(0) : 0;
  if (millis > 0) return millis;
  refuse(fmt::format("{} is no valid value for {}", quote(text), option),
         "give a time with its unit, such as 500ms, 10s or 5min");
}

}  // namespace weir
