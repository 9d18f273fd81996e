#include "formats/saved/conventions.h"

#include <bit>
#include <vector>

#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"
#include "data/parse_value.h"
#include "formats/bad_value.h"
#include "formats/scalar_text.h"

namespace weir {
namespace {

std::vector<std::string> order_names() { return {"dmy", "mdy", "ymd"}; }

// The readings of a number under each mark, and the one that counts.
struct RespeltNumber {
  RespeltNumber(std::string_view text, DecimalMark mark, bool is_integer)
      : with_point(respell_number(text, '.')), with_comma(respell_number(text, ',')) {
    const bool differ = with_point && with_comma && with_point != with_comma;
    switch (mark) {
      case DecimalMark::Point: chosen = with_point; break;
      case DecimalMark::Comma: chosen = with_comma; break;
      case DecimalMark::QuotedComma:
        is_ambiguous = differ && text.find(',') == text.npos;
        chosen = with_comma;
        break;
      case DecimalMark::Doubted:
        is_ambiguous = differ;
        chosen = with_point ? with_point : with_comma;
        break;
      case DecimalMark::Unseen:
        // In a column of whole numbers, it is "12.000" that is in doubt, and not "12,000".
        is_ambiguous = differ && (text.find(',') == text.npos) == is_integer;
        chosen = with_point;
    }
    if (is_ambiguous) chosen.reset();
  }

  std::optional<std::string> with_point;
  std::optional<std::string> with_comma;
  std::optional<std::string> chosen;
  bool is_ambiguous = false;
};

// Tools that keep all numbers as floats write 12 as 12.0.
std::string_view without_zero_decimals(std::string_view number) {
  const size_t last = number.find_last_not_of('0');
  return last != number.npos && number[last] == '.' ? number.substr(0, last) : number;
}

// Spreadsheets write a date with the time of midnight.
bool read_date(std::string_view text, void* value) {
  const std::optional<ParsedTimestamp> parsed = parse_timestamp(text);
  if (!parsed || parsed->millis % kMillisPerDay != 0 || parsed->nanos_of_milli != 0) return false;
  *static_cast<int64_t*>(value) = parsed->millis / kMillisPerDay;
  return true;
}

bool read_respelt(const Conventions& conventions, const Type& type, std::string_view text,
                  void* value, TextArena& arena) {
  std::optional<std::string> standard;
  if (type.is_numeric()) {
    standard = RespeltNumber(text, conventions.mark, type.is_integer()).chosen;
    if (standard && type.is_integer()) standard->resize(without_zero_decimals(*standard).size());
  } else if (type.kind() == TypeKind::Time) {
    standard = respell_time(text);
  } else if (holds_dates(type)) {
    standard = respell_date(text, conventions.date_orders).text;
  }
  if (!standard) return false;
  if (type.kind() == TypeKind::Date) return read_date(*standard, value);
  return parse_scalar(type, *standard, value, arena);
}

Conventions::Outcome read_utf8(const Conventions& conventions, const Type& type,
                               std::string_view text, void* value, TextArena& arena) {
  using Outcome = Conventions::Outcome;
  if ((conventions.trusts_points() || !type.is_numeric()) && parse_scalar(type, text, value, arena))
    return Outcome::Value;
  text = trim(text);
  if (text.empty()) return Outcome::Blank;
  return read_respelt(conventions, type, text, value, arena) ? Outcome::Value : Outcome::Bad;
}

void explain_number(const Conventions& conventions, std::string_view text, const Type& type,
                    const std::string& subject, BadRow& reason) {
  const RespeltNumber number(text, conventions.mark, type.is_integer());
  if (number.chosen) {
    reason.hint = describe_bad_value(*number.chosen, "", type).hint;
    return;
  }
  if (number.is_ambiguous) {
    reason.message = fmt::format("{} is {} with a decimal point, and {} with a decimal comma",
                                 subject, *number.with_point, *number.with_comma);
    reason.hint = "write it with no comma and no thousands separator, or declare a STRING";
  }
  if (conventions.mark_option.empty() || (!number.with_point && !number.with_comma)) return;
  const std::string_view option = conventions.mark_option;
  if (number.is_ambiguous) {
    reason.hint = fmt::format("say which with '{}' = '.' or ','", option);
  } else if (number.with_comma) {
    reason.hint = fmt::format("if the file has decimal commas, set '{}' = ','", option);
  } else {
    reason.hint =
        fmt::format("the column is read with decimal commas; for points, set '{}' = '.'", option);
  }
  if (number.is_ambiguous && type.is_integer())
    reason.hint += ", and declare the column as DOUBLE or DECIMAL if it has fractions";
}

void explain_date(const Conventions& conventions, std::string_view text, const Type& type,
                  const std::string& subject, BadRow& reason) {
  const RespeltDate date = respell_date(text, conventions.date_orders);
  if (date.text) reason.hint = describe_bad_value(*date.text, "", type).hint;
  if (date.text || date.valid == 0) return;
  std::vector<std::string> firsts;
  std::vector<std::string> values;
  const DateOrders orders = date.is_ambiguous ? date.valid & conventions.date_orders : date.valid;
  for (const DateOrders order : {kDayFirst, kMonthFirst, kYearFirst}) {
    if (!(orders & order)) continue;
    firsts.emplace_back(order == kDayFirst ? "day" : order == kMonthFirst ? "month" : "year");
    values.push_back(quote(date_order_name(order)));
  }
  const std::string setting = fmt::format("'{}' = {}", conventions.order_option, list_of(values));
  if (date.is_ambiguous) {
    reason.message = fmt::format("{} could have its {} first", subject, list_of(firsts));
    reason.hint = "say which with " + setting;
  } else {
    reason.hint = fmt::format("only it has its {} first; correct it, or if all do, set {}",
                              list_of(firsts), setting);
  }
}

}  // namespace

Conventions::Outcome Conventions::read(const Type& type, std::string_view text, void* value,
                                       TextArena& arena) const {
  if (const std::optional<std::string> converted = from_western(text, western)) {
    const Outcome outcome = read_utf8(*this, type, *converted, value, arena);
    return outcome == Outcome::Value ? Outcome::WesternValue : outcome;
  }
  return read_utf8(*this, type, text, value, arena);
}

BadRow Conventions::describe(std::string_view text, std::string_view path, const Type& type) const {
  const std::optional<std::string> converted = from_western(text, western);
  if (converted) text = *converted;
  BadRow reason = describe_bad_value(text, path, type);
  const std::string subject = value_in_column(text, path);
  if (!is_valid_utf8(text)) {
    reason.hint = fmt::format(
        "if the file is in another encoding, name it, as in 'source.charset' = 'windows-{}'",
        judge_western(text) == Western::Yes ? 1252 : 1251);
  } else if (type.is_numeric()) {
    explain_number(*this, trim(text), type, subject, reason);
  } else if (holds_dates(type)) {
    explain_date(*this, trim(text), type, subject, reason);
  }
  return reason;
}

bool could_be_value(const Type& type, std::string_view text) {
  TextArena arena;
  Int128 value = 0;
  const auto reads = [&](DecimalMark mark, DateOrders order) {
    return Conventions{mark, order}.read(type, text, &value, arena) == Conventions::Outcome::Value;
  };
  return reads(DecimalMark::Point, kMonthFirst) || reads(DecimalMark::Comma, kDayFirst);
}

bool holds_dates(const Type& type) { return type.kind() == TypeKind::Date || type.is_timestamp(); }

std::optional<DateOrders> read_date_order(OptionReader& options, std::string_view key) {
  const std::optional<size_t> index = options.choice(key, order_names());
  return index ? std::optional(DateOrders{1} << *index) : std::nullopt;
}

std::string date_order_name(DateOrders order) { return order_names()[std::countr_zero(order)]; }

}  // namespace weir
