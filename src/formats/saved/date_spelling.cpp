#include "formats/saved/date_spelling.h"

#include <algorithm>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "base/ascii.h"
#include "base/text.h"
#include "data/parse_value.h"

namespace weir {
namespace {

constexpr std::string_view kMonths[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
constexpr std::string_view kWeekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                          "friday", "saturday", "sunday"};

int value_of(std::string_view digits) { return static_cast<int>(*parse_integer(digits)); }

// Reads a text from left to right, in any letter case.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  // Whether a number and a colon come next.
  bool at_time() const {
    Scanner ahead = *this;
    return !ahead.digits().empty() && ahead.take(":");
  }

  bool take(std::string_view word) {
    if (!equals_ignoring_case(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  // Returns which, or 0.
  char take_one_of(std::string_view characters) {
    if (done() || characters.find(rest_[0]) == characters.npos) return 0;
    const char taken = rest_[0];
    rest_.remove_prefix(1);
    return taken;
  }
  // Skips spaces too, of the kinds that locales put in dates.
  void skip(std::string_view characters = "") {
    while (take_one_of(characters) || take(" ") || take("\u00A0") || take("\u202F")) {
    }
  }
  // At most nine, so that they fit an int.
  std::string_view digits(size_t most = 9) {
    const std::string_view start = rest_.substr(0, most);
    const std::string_view found(start.begin(), std::ranges::find_if_not(start, is_digit));
    rest_.remove_prefix(found.size());
    return found;
  }
  // A name, or three or more of its first letters. Returns its number from 1, or 0.
  int name(std::span<const std::string_view> names) {
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_letter));
    for (size_t i = 0; i < names.size() && word.size() >= 3; ++i) {
      if (!equals_ignoring_case(names[i].substr(0, word.size()), word)) continue;
      rest_.remove_prefix(word.size());
      return static_cast<int>(i) + 1;
    }
    return 0;
  }
  void skip_ordinal() {
    for (const std::string_view ending : {"st", "nd", "rd", "th"}) {
      if (take(ending)) return;
    }
  }

 private:
  std::string_view rest_;
};

std::optional<std::string> take_time(Scanner& in) {
  const std::string_view hours = in.digits(2);
  if (hours.empty() || !in.take(":")) return std::nullopt;
  const std::string_view minutes = in.digits(2);
  const bool has_seconds = in.take(":");
  const std::string_view seconds = has_seconds ? in.digits(2) : "00";
  if (minutes.size() != 2 || seconds.size() != 2) return std::nullopt;
  const std::string_view decimals = has_seconds && in.take_one_of(".,") ? in.digits() : "0";
  in.skip();
  int hour = value_of(hours);
  const bool is_afternoon = in.take("pm") || in.take("p.m.");
  if (is_afternoon || in.take("am") || in.take("a.m.")) {
    if (hour < 1 || hour > 12) return std::nullopt;
    hour = hour % 12 + (is_afternoon ? 12 : 0);
  }
  return fmt::format("{}:{}:{}.{}", hour, minutes, seconds, decimals);
}

// Other names of zones, such as CST, have several meanings.
std::string take_zone(Scanner& in) {
  in.skip();
  const bool is_named = in.take("utc") || in.take("gmt") || in.take("z");
  const char sign = in.take_one_of("+-");
  if (!sign) return is_named ? "Z" : "";
  const std::string_view hours = in.digits(2);
  in.take(":");
  const std::string zone =
      fmt::format("{}{:0>2}{}", sign, hours.empty() ? "?" : hours, in.digits(2));
  in.skip();
  in.take("utc");
  return zone;
}

// A date whose numbers may still have to be put in order.
struct WrittenDate {
  std::string_view numbers[3];
  int named_month = 0;  // If set, the numbers are the year, nothing, and the day.
  bool starts_with_year = false;
  bool has_month_between = false;  // By name, so that the first number was taken for the day.
  bool has_points = false;
  std::string time;  // With a space before it, and its zone.

  bool read(Scanner& in) {
    if (in.name(kWeekdays)) in.skip(",.");
    named_month = in.name(kMonths);
    if (!(named_month ? read_after_month(in) : read_from_number(in))) return false;
    if (in.done()) return true;
    if (!time.empty()) return false;
    if (!in.take_one_of("T:")) in.skip(",");
    in.take("at ");
    return read_time(in) && in.done();
  }

  // "Jan 31st, 2024", or as C's ctime() has it, "Jan 31 07:08:09 2024".
  bool read_after_month(Scanner& in) {
    starts_with_year = true;
    in.skip(".-/");
    numbers[2] = in.digits();
    in.skip_ordinal();
    in.skip(",-/");
    if (in.at_time() && !read_time(in)) return false;
    in.skip();
    numbers[0] = in.digits();
    return time.empty() || numbers[0].size() == 4;
  }

  bool read_from_number(Scanner& in) {
    numbers[0] = in.digits(8);
    if (numbers[0].size() == 8) return read_compact(in);
    starts_with_year = numbers[0].size() == 4;
    in.skip_ordinal();
    const char separator = in.take_one_of("/-.");
    has_points = separator == '.';
    in.skip();
    named_month = in.name(kMonths);
    if (named_month) {
      in.skip(",./-");
      numbers[2] = in.digits();
      has_month_between = !std::exchange(starts_with_year, true);
      if (has_month_between) std::swap(numbers[0], numbers[2]);
      return true;
    }
    numbers[1] = in.digits();
    if (!separator || !in.take({&separator, 1})) return false;
    in.skip();
    numbers[2] = in.digits();
    return true;
  }

  // "20240131", "20240131070809" or "20240131T070809Z". Other centuries are likelier to be counts.
  bool read_compact(Scanner& in) {
    const std::string_view all = numbers[0];
    numbers[0] = all.substr(0, 4);
    numbers[1] = all.substr(4, 2);
    numbers[2] = all.substr(6);
    starts_with_year = true;
    if (!all.starts_with("19") && !all.starts_with("20")) return false;
    Scanner ahead = in;
    ahead.take_one_of("T ");
    const std::string_view clock = ahead.digits();
    if (clock.size() != 6) return true;
    in = ahead;
    time = fmt::format(" {}:{}:{}.{}", clock.substr(0, 2), clock.substr(2, 2), clock.substr(4),
                       in.take(".") ? in.digits() : "0");
    time += take_zone(in);
    return true;
  }

  bool read_time(Scanner& in) {
    const std::optional<std::string> clock = take_time(in);
    if (clock) time = " " + *clock + take_zone(in);
    return clock.has_value();
  }

  std::optional<std::string> in_order(DateOrders order) const {
    if (starts_with_year) order = kYearFirst;
    const std::string_view year = numbers[order == kYearFirst ? 0 : 2];
    const std::string_view day = numbers[order == kYearFirst ? 2 : order == kDayFirst ? 0 : 1];
    const std::string_view month = numbers[order == kMonthFirst ? 0 : 1];
    const auto is_short = [](std::string_view digits) { return digits.size() - 1 < 2; };
    if ((year.size() != 2 && year.size() != 4) || !is_short(day) ||
        (!named_month && !is_short(month)))
      return std::nullopt;
    const std::string_view century = year.size() == 4 ? "" : value_of(year) < 69 ? "20" : "19";
    std::string text =
        fmt::format("{}{}-{}-{}{}", century, year, named_month ? named_month : value_of(month),
                    value_of(day), time);
    return parse_timestamp(text) ? std::optional(std::move(text)) : std::nullopt;
  }
};

}  // namespace

RespeltDate respell_date(std::string_view text, DateOrders allowed) {
  constexpr size_t kLongest = 80;
  Scanner in(text);
  WrittenDate written;
  RespeltDate date;
  if (text.size() > kLongest || !written.read(in)) return date;
  date.has_short_year = written.numbers[0].size() != 4 && written.numbers[2].size() != 4;
  const bool is_year_said_first = allowed == kYearFirst;
  if (is_year_said_first && written.has_month_between && date.has_short_year)
    std::swap(written.numbers[0], written.numbers[2]);
  const bool heeds_points =
      written.has_points && (allowed & kDayFirst) && !(allowed & kPointsDoubted);
  if (heeds_points) allowed = kDayFirst;
  for (const DateOrders order : {kDayFirst, kMonthFirst, kYearFirst}) {
    std::optional<std::string> reading = written.in_order(order);
    if (!reading) continue;
    date.valid |= order;
    date.rests_on_points |=
        heeds_points && order == kMonthFirst && date.text && date.text != reading;
    if (!(allowed & order)) continue;
    date.is_ambiguous |= date.text && date.text != reading;
    if (order != kYearFirst || is_year_said_first) date.text = std::move(reading);
  }
  if (date.is_ambiguous) date.text.reset();
  return date;
}

std::optional<std::string> respell_time(std::string_view text) {
  Scanner in(text);
  std::optional<std::string> time = take_time(in);
  return in.done() ? time : std::nullopt;
}

}  // namespace weir
