#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

namespace weir::bench {

// A TIMESTAMP(3), in milliseconds since 1970.
struct Time {
  int64_t ms;
};

// `ms` in a layout of strftime's, in UTC.
std::string format_time(int64_t ms, const char* layout);

// A multiset of rows, kept as their number and the sum of a 64-bit hash of each. Two that differ
// compare equal by a chance of about one in 2^64.
class Table {
 public:
  // Adds a row, with its values written as the print connector writes them.
  template <typename... Values>
  void add(const Values&... values) {
    text_.clear();
    ((append(values), text_ += ", "), ...);
    count(hash_of(std::string_view(text_).substr(0, text_.size() - 2)), 1);
  }

  int64_t rows() const { return rows_; }

 private:
  friend class PrintedTable;

  static uint64_t hash_of(std::string_view row);
  void count(uint64_t hash, int64_t times);
  void append(std::string_view value) { text_ += value; }
  void append(int64_t value) { text_ += std::to_string(value); }
  void append(Time value);

  int64_t rows_ = 0;
  uint64_t digest_ = 0;
  std::string text_;
};

// The table that the print connector's lines leave.
class PrintedTable {
 public:
  // With `key_columns`, a row replaces the last one that began with the same values.
  explicit PrintedTable(bool may_retract, int key_columns = 0)
      : may_retract_(may_retract), key_columns_(key_columns) {}

  // Takes a change, such as "+I[1, text]" or "-U[1, text]".
  void apply(std::string_view line);
  int64_t rows() const { return table_.rows(); }
  // What was wrong with the changes, or "".
  std::string verdict(const Table& expected) const;

 private:
  bool try_apply(std::string_view line);
  void replace(std::string_view row, bool adds);

  bool may_retract_;
  int key_columns_;
  Table table_;
  std::unordered_map<uint64_t, int64_t> present_;  // By hash, if rows may be retracted.
  std::unordered_map<uint64_t, uint64_t> by_key_;  // Hashes.
  std::string first_wrong_line_;
};

}  // namespace weir::bench
