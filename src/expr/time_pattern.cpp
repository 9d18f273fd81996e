#include "expr/time_pattern.h"

#include <fmt/core.h>

#include "base/ascii.h"
#include "data/format_value.h"
#include "expr/calendar.h"

namespace weir {
namespace {

using Item = TimePattern::Item;

bool is_supported(Item item, TimePattern::Dialect dialect, TimePattern::Use use) {
  const bool simple = dialect == TimePattern::Dialect::Simple;
  const auto among = [&](std::string_view letters) {
    return letters.find(item.symbol) != std::string_view::npos;
  };
  if (among("yS")) return item.count <= 9;
  if (among("MLE"))
    return item.count <= 4 || (!simple && use == TimePattern::Use::Format && item.count == 5);
  if (among("dHhKkms")) return item.count <= 2;
  if (among("DaXZ")) return item.count <= 3;
  if (among("x")) return !simple && item.count <= 3;
  if (among("u")) return item.count <= 9 && (!simple || use == TimePattern::Use::Format);
  if (use == TimePattern::Use::Parse) return false;
  if (among("Qqe")) return !simple && item.count <= 4;
  if (among("c")) return !simple && item.count <= 4 && item.count != 2;
  if (among("nNA")) return !simple && item.count <= 19;
  if (among("G")) return item.count <= 3;
  if (among("W")) return item.count == 1;
  if (among("F")) return simple && item.count == 1;
  return among("Yw") && item.count <= 4;
}

int64_t resolution_of(Item item) {
  if (item.count == 0) return kMillisPerDay;
  switch (item.symbol) {
    case 'S':
    case 'n':
    case 'N':
    case 'A': return 0;
    case 's': return kMillisPerSecond;
    case 'm': return kMillisPerMinute;
    case 'H':
    case 'h':
    case 'K':
    case 'k':
    case 'a': return kMillisPerHour;
    default: return kMillisPerDay;
  }
}

void append_padded(std::string& out, int64_t value, size_t width) {
  if (width == 2 && value >= 0 && value < 100) {
    out += static_cast<char>('0' + value / 10);
    out += static_cast<char>('0' + value % 10);
    return;
  }
  const size_t start = out.size();
  append_integer(out, value);
  if (const size_t digits = out.size() - start; digits < width) {
    out.insert(start, width - digits, '0');
  }
}

void append_name(std::string& out, std::string_view name, Item item) {
  out += item.count == 4 ? name : name.substr(0, item.count == 5 ? 1 : 3);
}

void append_quarter(std::string& out, int month, Item item) {
  constexpr std::string_view kShort[] = {"Q1", "Q2", "Q3", "Q4"};
  constexpr std::string_view kLong[] = {"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"};
  const int quarter = (month - 1) / 3;
  out += item.count == 3 ? kShort[quarter] : kLong[quarter];
}

void append_offset(std::string& out, int64_t offset_ms, Item item, bool simple) {
  if (item.symbol == 'X' && offset_ms == 0) {
    out += 'Z';
    return;
  }
  const int64_t minutes = std::abs(offset_ms) / kMillisPerMinute;
  out += offset_ms < 0 ? '-' : '+';
  append_padded(out, minutes / 60, 2);
  if (item.symbol != 'Z' && item.count == 1 && (simple || minutes % 60 == 0)) return;
  if (item.symbol != 'Z' && item.count == 3) out += ':';
  append_padded(out, minutes % 60, 2);
}

int64_t number_of(Item item, Moment time, CivilDate date, bool simple) {
  const int64_t hour = time.millis_of_day() / kMillisPerHour;
  const auto year = [&](int value) { return item.count == 2 ? value % 100 : value; };
  switch (item.symbol) {
    case 'y': return year(date.year);
    case 'u': return simple ? iso_weekday(time.days()) : year(date.year);
    case 'Y': return year(Week::american(time.days()).year);
    case 'w': return Week::american(time.days()).number;
    case 'W': return (date.day - sunday_weekday(time.days()) + 13) / 7;
    case 'F': return (date.day + 6) / 7;
    case 'q':
    case 'Q': return (date.month + 2) / 3;
    case 'M':
    case 'L': return date.month;
    case 'd': return date.day;
    case 'D': return day_of_year(time.days());
    case 'c':
    case 'e': return sunday_weekday(time.days());
    case 'H': return hour;
    case 'k': return (hour + 23) % 24 + 1;
    case 'K': return hour % 12;
    case 'h': return (hour + 11) % 12 + 1;
    case 'm': return time.millis_of_day() / kMillisPerMinute % 60;
    case 's': return time.millis_of_day() / kMillisPerSecond % 60;
    case 'n': return time.nanos_of_second();
    case 'N': return time.millis_of_day() * kNanosPerMilli + time.nanos_of_milli;
    case 'A': return time.millis_of_day();
    default:
      return time.nanos_of_second() /
             static_cast<int64_t>(power_of_ten(simple ? 6 : 9 - static_cast<int>(item.count)));
  }
}

}  // namespace

TimePattern::TimePattern(std::string_view pattern, Dialect dialect, Use use) : dialect_(dialect) {
  problem_ = read_items(pattern, use);
  for (const Item item : items_) resolution_ms_ = std::min(resolution_ms_, resolution_of(item));
}

std::string TimePattern::read_items(std::string_view pattern, Use use) {
  bool quoted = false;
  bool in_section = false;
  for (size_t at = 0; at < pattern.size();) {
    const char c = pattern[at];
    size_t length = 1;
    if (pattern.substr(at).starts_with("''")) {
      items_.push_back({c});
      length = 2;
    } else if (c == '\'') {
      quoted = !quoted;
    } else if (!quoted && is_letter(c)) {
      length = std::min(pattern.find_first_not_of(c, at), pattern.size()) - at;
      items_.push_back({c, length});
      if (!is_supported(items_.back(), dialect_, use)) {
        return fmt::format("'{}' is not supported here",
                           pattern.substr(at, std::min(length, 10UL)));
      }
    } else if (!quoted && dialect_ == Dialect::Formatter && (c == '[' || c == ']')) {
      if (in_section == (c == '[')) return "its brackets are nested or do not match";
      in_section = !in_section;
      items_.push_back({c, 1});
    } else {
      items_.push_back({c});
    }
    at += length;
  }
  return quoted ? "a quote is not closed" : in_section ? "a bracket is not closed" : "";
}

void TimePattern::write(Moment local, int64_t offset_ms) const {
  last_.from = resolution_ms_ == 0 ? 0 : local.millis - floor_mod(local.millis, resolution_ms_);
  last_.until = last_.from + resolution_ms_;
  last_.offset_ms = offset_ms;
  std::string& out = last_.text;
  out.clear();
  const bool simple = dialect_ == Dialect::Simple;
  const CivilDate date = civil_from_days(local.days());
  for (const Item item : items_) {
    const char symbol = item.symbol;
    if (item.count == 0) {
      out += symbol;
    } else if ((symbol == 'M' || symbol == 'L') && item.count >= 3) {
      append_name(out, kMonthNames[date.month - 1], item);
    } else if (symbol == 'E' || ((symbol == 'e' || symbol == 'c') && item.count >= 3)) {
      append_name(out, kWeekdayNames[iso_weekday(local.days()) - 1], item);
    } else if ((symbol == 'Q' || symbol == 'q') && item.count >= 3) {
      append_quarter(out, date.month, item);
    } else if (symbol == 'G') {
      out += date.year > 0 ? "AD" : "BC";
    } else if (symbol == 'a') {
      out += local.millis_of_day() < 12 * kMillisPerHour ? "AM" : "PM";
    } else if (symbol == 'X' || symbol == 'x' || symbol == 'Z') {
      append_offset(out, offset_ms, item, simple);
    } else if (is_letter(symbol)) {
      append_padded(out, number_of(item, local, date, simple), item.count);
    }
  }
}

}  // namespace weir
