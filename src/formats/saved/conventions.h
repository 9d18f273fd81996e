#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/options.h"
#include "data/text_arena.h"
#include "data/type.h"
#include "formats/saved/date_spelling.h"
#include "formats/saved/number_spelling.h"
#include "formats/saved/western_text.h"
#include "runtime/row_origin.h"

namespace weir {

// How one input spells the values of a column, where that is not the standard way.
//
// What could mean two things is bad until an option or the input's head settles it. So seeing more
// of the head can make a bad value good or a good one bad, but gives none another meaning.
struct Conventions {
  enum class Outcome { Value, WesternValue, Blank, Bad };

  // As parse_scalar(), for any spelling.
  Outcome read(const Type& type, std::string_view text, void* value, TextArena& arena) const;
  // Explains a value that is Bad.
  BadRow describe(std::string_view text, std::string_view path, const Type& type) const;
  // Whether a number that is in its standard spelling has its standard meaning.
  bool trusts_points() const { return mark == DecimalMark::Unseen || mark == DecimalMark::Point; }

  DecimalMark mark = DecimalMark::Unseen;
  DateOrders date_orders = kAnyOrder;
  Western western = Western::No;
  std::string mark_option;  // For hints. Empty if the format has none.
  std::string order_option;
};

// Whether `text` is a value of `type` under some conventions.
bool could_be_value(const Type& type, std::string_view text);

bool holds_dates(const Type& type);

// Reads an option whose values are 'dmy', 'mdy' and 'ymd'.
std::optional<DateOrders> read_date_order(OptionReader& options, std::string_view key);
// Requires: there is one order in the set.
std::string date_order_name(DateOrders order);

}  // namespace weir
