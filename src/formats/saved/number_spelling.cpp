#include "formats/saved/number_spelling.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/text.h"

namespace weir {
namespace {

constexpr std::string_view kMinusSign = "\u2212";
constexpr std::string_view kGroupSeparators[] = {",",      ".",      " ", "\u00A0",
                                                 "\u202F", "\u2009", "'", "\u2019"};

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

// Returns whether the number is negative.
bool take_sign(std::string_view& text) {
  if (text.size() > 2 && text.front() == '(' && text.back() == ')') {
    text = text.substr(1, text.size() - 2);
    return true;
  }
  if (take(text, "-") || take(text, kMinusSign)) return true;
  if (take(text, "+") || !text.ends_with('-')) return false;
  text.remove_suffix(1);
  return true;
}

// Groups have three digits, or in India two before the last.
bool take_whole_part(std::string_view& text, char mark, std::string& out) {
  const std::string_view first = take_digits(text);
  out += first;
  const auto* separator = std::ranges::find_if(kGroupSeparators, [&](std::string_view known) {
    return known[0] != mark && text.starts_with(known);
  });
  if (separator == std::end(kGroupSeparators)) return true;
  if (first.empty() || first.size() > 3 || first[0] == '0') return false;
  bool may_be_indian = *separator == "," && first.size() <= 2;
  size_t last_size = 0;
  while (take(text, *separator)) {
    const std::string_view group = take_digits(text);
    if (group.size() != 3 && (group.size() != 2 || !may_be_indian)) return false;
    may_be_indian &= group.size() == 2;
    last_size = group.size();
    out += group;
  }
  return last_size == 3;
}

bool is_exponent(std::string_view text) {
  if (!take(text, "e") && !take(text, "E")) return false;
  if (!take(text, "+")) take(text, "-");
  return !take_digits(text).empty() && text.empty();
}

}  // namespace

std::optional<std::string> respell_number(std::string_view text, char mark) {
  std::string out = take_sign(text) ? "-" : "";
  if (equals_ignoring_case(text, "nan")) return "NaN";
  if (equals_ignoring_case(text, "inf") || equals_ignoring_case(text, "infinity"))
    return out + "Infinity";
  if (!take_whole_part(text, mark, out)) return std::nullopt;
  if (take(text, {&mark, 1})) {
    const std::string_view decimals = take_digits(text);
    if (decimals.empty() && mark == ',') return std::nullopt;
    out.append(".").append(decimals);
  }
  if (std::ranges::none_of(out, is_digit) || (!text.empty() && !is_exponent(text)))
    return std::nullopt;
  return out += text;
}

void MarkEvidence::add(std::string_view text) {
  if (std::ranges::none_of(text, [](char c) { return c == '.' || c == ','; })) return;
  const bool takes_point = respell_number(text, '.').has_value();
  const bool takes_comma = respell_number(text, ',').has_value();
  points += takes_point && !takes_comma;
  commas += takes_comma && !takes_point;
  if (takes_point && takes_comma)
    ++(text.find('.') == text.npos ? doubtful_commas : doubtful_points);
}

void MarkEvidence::add(const MarkEvidence& other) {
  points += other.points;
  commas += other.commas;
  doubtful_points += other.doubtful_points;
  doubtful_commas += other.doubtful_commas;
}

}  // namespace weir
