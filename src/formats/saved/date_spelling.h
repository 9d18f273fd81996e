#pragma once

#include <optional>
#include <string>
#include <string_view>

// Dates and times as spreadsheets, logs and people write them: "31/01/2024 7:08 PM", "Jan 31,
// 2024".
namespace weir {

// A set of the orders in which a date of three numbers may be meant.
using DateOrders = unsigned;
constexpr DateOrders kDayFirst = 1;
constexpr DateOrders kMonthFirst = 2;
constexpr DateOrders kYearFirst = 4;
constexpr DateOrders kAnyOrder = kDayFirst | kMonthFirst | kYearFirst;
// In a set: points between the numbers say nothing of their order.
constexpr DateOrders kPointsDoubted = 8;

struct RespeltDate {
  std::optional<std::string> text;  // As parse_timestamp() takes it, if there is one meaning.
  DateOrders valid = 0;             // Under these it is a date, whether they were allowed or not.
  bool is_ambiguous = false;
  bool has_short_year = false;
  bool rests_on_points = false;  // Without them, its month could be first.
};

// A date, with a time and a zone if it has them. A year of two digits is from 1969 to 2068. Points
// between the numbers put the day first, if that is `allowed`. Such a year is first only if nothing
// else is allowed, since most impossible dates would pass that way.
RespeltDate respell_date(std::string_view text, DateOrders allowed);
// As parse_time() takes it.
std::optional<std::string> respell_time(std::string_view text);

// Finds the orders under which all of an input's dates are valid.
class OrderEvidence {
 public:
  // Requires: it was respelt under kAnyOrder.
  void add(const RespeltDate& date) {
    has_day_by_points_ |= date.rests_on_points && (common_ & kDayFirst);
    if ((date.valid & ~kYearFirst) != 0) common_ &= date.valid;
  }
  // Dates that contradict each other, or the meaning that an earlier one has, settle nothing.
  DateOrders orders() const {
    if (has_day_by_points_ && !(common_ & kDayFirst)) return kAnyOrder | kPointsDoubted;
    return (common_ & ~kYearFirst) == 0 ? kAnyOrder : common_;
  }

 private:
  DateOrders common_ = kAnyOrder;
  bool has_day_by_points_ = false;
};

}  // namespace weir
