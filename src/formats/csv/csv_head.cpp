#include "formats/csv/csv_head.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/text.h"
#include "data/parse_value.h"
#include "formats/saved/names.h"
#include "formats/saved/western_text.h"

namespace weir {
namespace {

using Status = CsvRecord::Status;

constexpr size_t kMostHeaderFields = 100'000;

// `splitter` is at the record's start.
void read_fields(CsvSplitter splitter, size_t count, Western western, const CsvOptions& options,
                 HeadRecord& record) {
  std::vector<CsvCell> cells(std::min(count, kMostHeaderFields));
  splitter.next(cells);
  std::string scratch;
  record.has_spaces = cells.size() > 1 && options.delimiter != ' ';
  for (const CsvCell& cell : cells) {
    const std::string_view field = splitter.value(cell, scratch);
    record.has_spaces &= &cell == cells.data() || (cell.flags == 0 && field.starts_with(' '));
    const std::string_view name = header_name(field, options);
    record.fields.push_back(from_western(name, western).value_or(std::string(name)));
  }
}

}  // namespace

size_t HeadRecord::filled() const {
  return fields.size() - std::ranges::count_if(fields, &std::string::empty);
}

HeadRecords read_head_records(const Head& head, const CsvOptions& options) {
  ByteIndex index;
  CsvSplitter splitter(options, head.text, head.ends_input, index);
  const Western western = head.is_utf8 ? Western::No : Western::Maybe;
  HeadRecords found;
  while (splitter.position().offset < head.text.size()) {
    const CsvSplitter before = splitter;
    const RecordStart start = splitter.position();
    const CsvRecord split = splitter.next({});
    if (split.status == Status::Incomplete) break;
    const RecordStart end = splitter.position();
    if (end.offset > Head::kBytes && !found.records.empty()) return found;
    const std::string_view text = trim(head.text.substr(start.offset, end.offset - start.offset));
    if (text.empty() || split.status == Status::Comment) continue;

    HeadRecord& record = found.records.emplace_back(HeadRecord{
        .is_well_quoted = split.status == Status::Ok, .text = text, .start = start, .end = end});
    if (record.is_well_quoted) read_fields(before, split.fields, western, options, record);
    if (found.records.size() == HeadRecords::kMost) return found;
  }
  found.may_grow = !head.ends_input && (found.records.empty() || head.text.size() <= Head::kBytes);
  return found;
}

std::string_view header_name(std::string_view field, const CsvOptions& options) {
  const std::string_view name = trim(field);
  // As in `a, "b"`, where the space makes the quotes part of the field.
  const bool is_quoted =
      name.size() >= 2 && name.front() == options.quote && name.back() == options.quote;
  return is_quoted ? trim(name.substr(1, name.size() - 2)) : name;
}

RowFit::RowFit(const HeadRecord& record, const Schema& columns, const CsvOptions& options) {
  const std::vector<std::string>& fields = record.fields;
  size_t filled = 0;
  for (size_t i = 0; i < std::min(fields.size(), columns.size()); ++i) {
    const std::string& field = fields[i];
    const Type& type = columns[i].type;
    const bool is_name = !is_usual_null_marker(field) && field != options.null_literal &&
                         !is_digit(field[0]) && !parse_double(field);
    could_be_names &= is_name;
    filled += !field.empty();
    if (type.is_text() || type.is_binary() || type.is_nested()) continue;
    if (field == options.null_literal || could_be_value(type, field)) {
      ++values;
      has_decimal_comma |= type.is_numeric() && field.find(',') != std::string::npos;
    } else if (!field.empty()) {
      ++misfits;
      words += is_name;
    }
  }
  const bool has_all = fields.size() == columns.size() ||
                       (fields.size() == columns.size() + 1 && fields.back().empty());
  is_sound = has_all && misfits == 0 && filled > 0;
  is_row = has_all && (values + misfits > 0 ? values > misfits : 2 * filled > columns.size());
}

}  // namespace weir
