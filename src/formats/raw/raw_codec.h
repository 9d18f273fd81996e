#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/options.h"
#include "data/column_builder.h"
#include "formats/charset.h"
#include "runtime/row_origin.h"

namespace weir {

struct RawOptions {
  // Throws SqlError for a wrong option, and at `table` unless the record is one column that suits.
  static RawOptions read(OptionReader& reader, const Schema& record, const Span& table);

  Field column;
  std::string charset;
  bool is_big_endian = true;
  std::string charset_option;  // For hints.
};

// The bytes of one value. Used by one thread at a time.
class RawCodec {
 public:
  explicit RawCodec(RawOptions options);

  const Field& column() const { return options_.column; }

  // Adds a value to `column`, unless that is null. For bad bytes it adds nothing and says why.
  std::optional<BadRow> read(std::string_view bytes, ColumnBuilder* column);
  // Throws RunError for text that the character set lacks. Requires: the value is not NULL.
  void write(const Column& column, size_t row, std::string& out);

 private:
  void read_number(std::string_view bytes, ColumnBuilder& column) const;
  void write_number(const Column& column, size_t row, std::string& out) const;

  RawOptions options_;
  size_t width_;  // 0 for strings and bytes.
  Charset charset_;
};

}  // namespace weir
