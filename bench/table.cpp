#include "bench/table.h"

#include <ctime>

#include <fmt/core.h>

#include "bench/draws.h"

namespace weir::bench {

std::string format_time(int64_t ms, const char* layout) {
  const time_t seconds = ms / 1000;
  tm fields{};
  char text[32];
  return {text, std::strftime(text, sizeof text, layout, gmtime_r(&seconds, &fields))};
}

uint64_t Table::hash_of(std::string_view row) { return mix(std::hash<std::string_view>()(row)); }

void Table::count(uint64_t hash, int64_t times) {
  rows_ += times;
  digest_ += hash * times;
}

// As in Java, a zero fraction is left out, and then so are zero seconds.
void Table::append(Time value) {
  text_ += format_time(value.ms, value.ms % 60'000 == 0 ? "%FT%R" : "%FT%T");
  if (value.ms % 1000 != 0) text_ += fmt::format(".{:03}", value.ms % 1000);
}

void PrintedTable::apply(std::string_view line) {
  if (!try_apply(line) && first_wrong_line_.empty()) first_wrong_line_ = fmt::format("'{}'", line);
}

bool PrintedTable::try_apply(std::string_view line) {
  const bool adds = line.starts_with("+I[") || line.starts_with("+U[");
  const bool retracts = line.starts_with("-D[") || line.starts_with("-U[");
  if (!(adds || retracts) || !line.ends_with(']')) return false;
  const std::string_view row = line.substr(3, line.size() - 4);
  if (key_columns_ > 0) {
    replace(row, adds);
    return true;
  }
  const uint64_t hash = Table::hash_of(row);
  const int64_t times = adds ? 1 : -1;
  table_.count(hash, times);
  if (!may_retract_) return adds;
  const int64_t copies = present_[hash] += times;
  if (copies == 0) present_.erase(hash);
  return copies >= 0;
}

void PrintedTable::replace(std::string_view row, bool adds) {
  size_t key_size = 0;
  for (int i = 0; i < key_columns_; ++i) key_size = row.find(", ", key_size + 1);
  const uint64_t key = Table::hash_of(row.substr(0, key_size));
  if (const auto old = by_key_.extract(key)) table_.count(old.mapped(), -1);
  if (adds) table_.count(by_key_[key] = Table::hash_of(row), 1);
}

std::string PrintedTable::verdict(const Table& expected) const {
  if (!first_wrong_line_.empty()) {
    return "this line is no change, or retracts a row that it may not: " + first_wrong_line_;
  }
  if (table_.rows_ != expected.rows_) {
    return fmt::format("there are {} rows, and should be {}", table_.rows_, expected.rows_);
  }
  if (table_.digest_ == expected.digest_) return "";
  return fmt::format("some of the {} rows differ from the reference's", table_.rows_);
}

}  // namespace weir::bench
