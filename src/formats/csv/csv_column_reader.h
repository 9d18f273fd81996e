#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/csv/csv_splitter.h"

namespace weir {

// The rows of a block that have a bad field, and what is wrong with the first or with each.
class BadFields {
 public:
  void reset(const ChunkBuilder& out) {
    rows_.clear();
    reasons_.clear();
    first_row_ = SIZE_MAX;
    needs_reason_ = out.needs_reason();
    explains_all_ = out.explains_all();
  }

  template <typename Describe>
  void add(size_t row, Describe describe) {
    rows_.push_back(row);
    const bool is_first = row < first_row_;
    if (is_first) first_row_ = row;
    if (explains_all_ ? !reasons_.contains(row) : is_first && needs_reason_)
      reasons_[row] = describe();
  }

  bool empty() const { return rows_.empty(); }
  // Each bad row once and in order, numbered from `base_row`.
  std::vector<uint32_t> rows_from(size_t base_row) const;
  BadRow take_reason(size_t row) { return std::exchange(reasons_[row], {}); }

 private:
  std::vector<size_t> rows_;  // In any order, with repeats.
  size_t first_row_ = SIZE_MAX;
  bool needs_reason_ = false;
  bool explains_all_ = false;
  std::map<size_t, BadRow> reasons_;
};

// Converts the fields of one chunk to values, a column at a time.
class CsvColumnReader {
 public:
  CsvColumnReader(const CsvOptions& options, const Chunk& chunk, const CsvSplitter& splitter,
                  bool only_ascii, BadFields& bad)
      : options_(options), chunk_(chunk), splitter_(splitter), only_ascii_(only_ascii), bad_(bad) {}

  // Adds a row to `column` for each cell. A bad one is NULL, and is added to the BadFields. Without
  // `conventions`, only the standard spellings are taken.
  template <typename Cells>  // CellColumn or BareColumn.
  void read(Cells cells, std::string_view name, const Conventions* conventions,
            ColumnBuilder& column);
  bool saw_western_text() const { return saw_western_text_; }

 private:
  template <typename Cells, typename Quick>
  void read_numbers(Cells cells, Quick quick);
  template <typename Cells>
  void read_strings(Cells cells);
  // Fills `value`, which is already in the column.
  void read_scalar(CsvCell cell, size_t row, void* value);
  void read_nested(CsvCell cell, size_t row);
  void read_part(std::string_view text, size_t index, size_t row);

  Conventions::Outcome convert(std::string_view text, ColumnBuilder& column, void* value);
  bool is_null(CsvCell cell, std::string_view text) const;
  BadRow describe(std::string_view text, std::string_view path, const Type& type) const;

  const CsvOptions& options_;
  const Chunk& chunk_;
  const CsvSplitter& splitter_;
  bool only_ascii_;
  BadFields& bad_;
  std::string scratch_;
  std::vector<std::string_view> parts_;
  bool saw_western_text_ = false;

  // The column being read, and its size before this block.
  std::string_view name_;
  const Conventions* conventions_ = nullptr;
  ColumnBuilder* column_ = nullptr;
  size_t base_row_ = 0;
};

}  // namespace weir
