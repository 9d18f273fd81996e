#include "formats/csv/csv_column_reader.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "formats/bad_value.h"
#include "formats/quick_readers.h"
#include "formats/saved/names.h"

namespace weir {
namespace {

using Outcome = Conventions::Outcome;

void split(std::string_view text, std::string_view delimiter,
           std::vector<std::string_view>& parts) {
  parts.clear();
  if (text.empty()) return;
  for (size_t end = text.find(delimiter); end != text.npos; end = text.find(delimiter)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + delimiter.size());
  }
  parts.push_back(text);
}

}  // namespace

std::vector<uint32_t> BadFields::rows_from(size_t base_row) const {
  std::vector<uint32_t> rows(rows_.begin(), rows_.end());
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  for (uint32_t& row : rows) row += base_row;
  return rows;
}

template <typename Cells>
void CsvColumnReader::read(Cells cells, std::string_view name, const Conventions* conventions,
                           ColumnBuilder& column) {
  name_ = name;
  conventions_ = conventions;
  column_ = &column;
  base_row_ = column.size();
  const Type& type = column.type();
  if (type.is_text()) return read_strings(cells);
  if (type.is_nested()) {
    for (size_t row = 0; row < cells.rows; ++row) read_nested(cells[row], row);
    return;
  }
  // A NULL that is spelled like a number, such as -999, has to be looked for first.
  const bool null_is_numeric =
      options_.null_literal.value_or("").find_first_of("0123456789") != std::string::npos;
  const bool may_misread_points =
      conventions && !conventions->trusts_points() && !type.is_integer();
  if (!null_is_numeric && !may_misread_points &&
      visit_quick_reader(type, [&](auto quick) { read_numbers(cells, quick); })) {
    return;
  }
  visit_scalar(type.layout(), [&]<typename T>(T) {
    T* values = column.extend<T>(cells.rows);
    for (size_t row = 0; row < cells.rows; ++row) read_scalar(cells[row], row, values + row);
  });
}

template void CsvColumnReader::read(CellColumn, std::string_view, const Conventions*,
                                    ColumnBuilder&);
template void CsvColumnReader::read(BareColumn, std::string_view, const Conventions*,
                                    ColumnBuilder&);

template <typename Cells, typename Quick>
void CsvColumnReader::read_numbers(Cells cells, Quick quick) {
  const char* const text = chunk_.text.data();
  auto* values = column_->extend<typename Quick::Value>(cells.rows);
  for (size_t row = 0; row < cells.rows; ++row) {
    const CsvCell cell = cells[row];
    const char* at = text + cell.offset;
    if constexpr (std::is_same_v<Quick, QuickInteger>) {
      if (cell.flags <= CsvCell::kQuoted && cell.offset >= kWideBytes &&
          quick.read_digits(at, cell.size, values[row])) [[likely]]
        continue;
    }
    if (cell.flags > CsvCell::kQuoted || quick(at, values[row]) != at + cell.size) [[unlikely]] {
      read_scalar(cell, row, values + row);
    }
  }
}

template <typename Cells>
void CsvColumnReader::read_strings(Cells cells) {
  const char* const text = chunk_.text.data();
  const size_t null_size = options_.null_literal ? options_.null_literal->size() : SIZE_MAX;
  const bool only_ascii = only_ascii_;
  const bool is_western = conventions_ && conventions_->western == Western::Yes;
  auto* values = column_->extend<StringView>(cells.rows);
  uint32_t longest = 0;
  for (size_t row = 0; row < cells.rows; ++row) {
    const CsvCell cell = cells[row];
    const std::string_view raw(text + cell.offset, cell.size);
    if (cell.flags > CsvCell::kQuoted ||
        (cell.size == null_size && raw == *options_.null_literal) ||
        (!only_ascii && (is_western ? judge_western(raw) != Western::Maybe : !is_valid_utf8(raw))))
        [[unlikely]] {
      read_scalar(cell, row, values + row);
      continue;
    }
    values[row] = StringView::from_padded(raw.data(), raw.size());
    longest = std::max(longest, cell.size);
  }
  if (longest > StringView::kInlineBytes) column_->text().retain(chunk_.buffer);
}

void CsvColumnReader::read_scalar(CsvCell cell, size_t row, void* value) {
  const std::string_view text = splitter_.value(cell, scratch_);
  if (!is_null(cell, text)) {
    const Outcome outcome = convert(text, *column_, value);
    if (outcome == Outcome::Value) return;
    if (outcome == Outcome::Bad)
      bad_.add(row, [&] { return describe(text, name_, column_->type()); });
  }
  column_->set_null(base_row_ + row);
}

void CsvColumnReader::read_nested(CsvCell cell, size_t row) {
  const Type& type = column_->type();
  const bool is_row = type.kind() == TypeKind::Row;
  const std::string_view text = splitter_.value(cell, scratch_);
  const bool is_blank = text.empty() && !(cell.flags & CsvCell::kMissing);
  if (is_blank ? is_row : is_null(cell, text)) return column_->append_null();

  split(text, options_.element_delimiter, parts_);
  if (is_row && parts_.size() != type.fields().size()) {
    bad_.add(row, [&] {
      BadRow reason = describe_bad_value(text, name_, type);
      reason.hint = fmt::format("give {} separated by {}", counted(type.fields().size(), "value"),
                                quote(options_.element_delimiter));
      return reason;
    });
    return column_->append_null();
  }
  for (size_t i = 0; i < parts_.size(); ++i) read_part(parts_[i], i, row);
  column_->close_row();
}

void CsvColumnReader::read_part(std::string_view text, size_t index, size_t row) {
  const bool is_row = column_->type().kind() == TypeKind::Row;
  ColumnBuilder& child = column_->child(is_row ? index : 0);
  if (text == options_.null_literal) return child.append_null();
  const Outcome outcome = convert(text, child, add_scalar_row(child));
  if (outcome == Outcome::Value) return;
  child.set_null(child.size() - 1);
  if (outcome == Outcome::Blank) return;
  bad_.add(row, [&] {
    return describe(text,
                    is_row ? fmt::format("{}.{}", name_, column_->type().fields()[index].name)
                           : fmt::format("{}[{}]", name_, index + 1),
                    child.type());
  });
}

Outcome CsvColumnReader::convert(std::string_view text, ColumnBuilder& column, void* value) {
  if (!conventions_)
    return parse_scalar(column.type(), text, value, column.text()) ? Outcome::Value : Outcome::Bad;
  const Outcome outcome = conventions_->read(column.type(), text, value, column.text());
  if (outcome != Outcome::WesternValue) return outcome;
  saw_western_text_ = true;
  return Outcome::Value;
}

bool CsvColumnReader::is_null(CsvCell cell, std::string_view text) const {
  if (cell.flags & CsvCell::kMissing) return true;
  if (!options_.null_literal) return false;
  // Quotes and escapes tell a string from the NULL that is spelled the same.
  const Type& type = column_->type();
  if (type.is_text() || type.is_binary() || type.is_nested()) {
    return !(cell.flags & CsvCell::kQuoted) &&
           chunk_.text.substr(cell.offset, cell.size) == *options_.null_literal;
  }
  return text == *options_.null_literal ||
         chunk_.text.substr(cell.offset, cell.size) == *options_.null_literal;
}

BadRow CsvColumnReader::describe(std::string_view text, std::string_view path,
                                 const Type& type) const {
  BadRow reason = conventions_ ? conventions_->describe(text, path, type)
                               : describe_bad_value(text, path, type);
  if (is_usual_null_marker(trim(text))) {
    reason.hint = fmt::format("to read it as NULL, set '{}csv.null-literal' = {}",
                              options_.option_prefix, quote(text));
  } else if (equals_ignoring_case(trim(text), path)) {
    reason.hint = chunk_.message_ends.empty()
                      ? "this line looks like a header, which a file can have only above its rows"
                      : "this looks like a header, which messages cannot have";
  }
  return reason;
}

}  // namespace weir
