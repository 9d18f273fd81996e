#include "formats/csv/csv_encoder.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "data/format_value.h"
#include "data/parse_value.h"
#include "formats/json/json_encoder.h"

namespace weir {
namespace {

class CsvEncoder final : public Encoder {
 public:
  CsvEncoder(const Schema& schema, CsvOptions options, CsvNesting nesting)
      : names_(field_names(schema)),
        options_(std::move(options)),
        nesting_(nesting),
        null_(options_.null_literal.value_or("")),
        integers_(names_.size()) {
    for (char c : {'\n', '\r', options_.delimiter, options_.quote.value_or('\n'),
                   options_.escape.value_or('\n')}) {
      is_special_[static_cast<uint8_t>(c)] = true;
    }
    integers_are_safe_ =
        !parse_integer(null_) && std::ranges::none_of(std::string_view("-0123456789"),
                                                      [&](uint8_t c) { return is_special_[c]; });
  }

  void begin(std::string& out) override {
    if (!options_.requires_header()) return;
    for (size_t i = 0; i < names_.size(); ++i) {
      if (i > 0) out += options_.delimiter;
      const size_t start = out.size();
      out += names_[i];
      protect(out, start, i);
    }
    out += '\n';
  }

  void encode(const Batch& batch, std::string& out) override {
    for (size_t row = 0; row < batch.rows; ++row) {
      for (size_t i = 0; i < names_.size(); ++i) {
        if (i > 0) out += options_.delimiter;
        append_field(out, *batch.columns[i], row, i);
      }
      out += '\n';
    }
  }

 private:
  // A column often repeats its last value, as a window's bounds do.
  struct IntegerText {
    std::string_view of(int64_t value) {
      if (std::exchange(last, value) != value)
        size = std::to_chars(text, std::end(text), value).ptr - text;
      return {text, size};
    }

    int64_t last = 0;
    size_t size = 1;
    char text[20] = "0";
  };

  void append_field(std::string& out, const Column& column, size_t row, size_t field) {
    if (column.is_null(row)) {
      out += null_;
      return;
    }
    if (column.type().is_integer() && integers_are_safe_) {
      out += integers_[field].of(column.values<int64_t>()[row]);
      return;
    }
    const size_t start = out.size();
    if (!column.type().is_nested()) {
      append_scalar(out, column, row, options_.style);
    } else if (nesting_ == CsvNesting::Json) {
      append_json(out, column, row);
    } else {
      append_parts(out, column, row, field);
    }
    protect(out, start, field);
  }

  void append_parts(std::string& out, const Column& column, size_t row, size_t field) const {
    const bool is_row = column.type().kind() == TypeKind::Row;
    const ListRange range = is_row ? ListRange{0, static_cast<uint32_t>(column.children().size())}
                                   : column.values<ListRange>()[row];
    for (size_t i = 0; i < range.size; ++i) {
      if (i > 0) out += options_.element_delimiter;
      const Column& child = *column.child(is_row ? i : 0);
      const size_t child_row = is_row ? row : range.offset + i;
      if (child.is_null(child_row)) {
        out += null_;
        continue;
      }
      const size_t start = out.size();
      append_scalar(out, child, child_row, options_.style);
      if (out.find(options_.element_delimiter, start) == std::string::npos) continue;
      reject(out.substr(start), field, "it holds the element delimiter",
             fmt::format("set another '{}csv.array-element-delimiter', or write JSON",
                         options_.option_prefix));
    }
  }

  // Quotes or escapes the field from `start` on, if it would not read back as it is.
  void protect(std::string& out, size_t start, size_t field) const {
    const std::string_view text = std::string_view(out).substr(start);
    bool has_special = false;
    for (char c : text) has_special |= is_special_[static_cast<uint8_t>(c)];
    const bool is_comment = options_.allow_comments && field == 0 && text.starts_with('#');
    if (!has_special && !is_comment && !(options_.quote && text == null_)) return;

    const std::string value(text);
    out.resize(start);
    if (options_.quote) {
      append_quoted(out, value);
    } else if (options_.escape) {
      append_escaped(out, value);
    } else {
      reject(
          value, field, "it needs quotes",
          fmt::format("remove '{0}csv.disable-quote-character', or set '{0}csv.escape-character'",
                      options_.option_prefix));
    }
  }

  void append_quoted(std::string& out, std::string_view value) const {
    out += *options_.quote;
    for (char c : value) {
      if (c == options_.quote || c == options_.escape) out += c;
      out += c;
    }
    out += *options_.quote;
  }

  void append_escaped(std::string& out, std::string_view value) const {
    if (value.starts_with('#')) out += *options_.escape;
    for (char c : value) {
      if (is_special_[static_cast<uint8_t>(c)]) out += *options_.escape;
      out += c == '\n' ? 'n' : c == '\r' ? 'r' : c;
    }
  }

  [[noreturn]] void reject(std::string_view value, size_t field, std::string_view why,
                           std::string hint) const {
    throw RunError(fmt::format("{} in column {} cannot be written as CSV: {}",
                               printable(quote(value)), quote(names_[field]), why),
                   std::move(hint));
  }

  std::vector<std::string> names_;
  CsvOptions options_;
  CsvNesting nesting_;
  std::string null_;
  std::vector<IntegerText> integers_;  // By field.
  std::array<bool, 256> is_special_{};
  bool integers_are_safe_ = false;  // No integer can need quotes.
};

}  // namespace

std::unique_ptr<Encoder> make_csv_encoder(const Schema& schema, CsvOptions options,
                                          CsvNesting nesting) {
  return std::make_unique<CsvEncoder>(schema, std::move(options), nesting);
}

}  // namespace weir
