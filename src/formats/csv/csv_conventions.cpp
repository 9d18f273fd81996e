#include "formats/csv/csv_conventions.h"

#include <algorithm>

#include "base/text.h"
#include "data/parse_value.h"
#include "formats/saved/western_text.h"
#include "formats/text_start.h"

namespace weir {
namespace {

class Survey {
 public:
  Survey(const Schema& columns, const CsvStart& start)
      : columns_(columns), start_(start), marks_(columns.size()) {
    for (size_t i = 0; i < columns.size(); ++i) {
      const Type& type = columns[i].type;
      if (type.is_numeric() ? !start.options.decimal_mark
                            : holds_dates(type) && !start.options.date_order)
        open_.push_back(i);
    }
  }

  void read(std::string_view rows, bool ends_input) {
    ByteIndex index;
    CsvSplitter splitter(start_.options, rows, ends_input, index);
    std::vector<CsvCell> cells(start_.field_count + 1);
    std::string scratch;
    while (!open_.empty() && splitter.position().offset < rows.size()) {
      const CsvRecord record = splitter.next(cells);
      if (record.status == CsvRecord::Status::Incomplete) return;
      if (record.status != CsvRecord::Status::Ok || record.fields < start_.field_count) continue;
      std::erase_if(open_, [&](size_t column) {
        return settles(column, splitter.value(cells[start_.positions[column]], scratch));
      });
    }
  }

  DateOrders date_orders() const { return start_.options.date_order.value_or(orders_.orders()); }

  // The standard spelling wins over stray values. A column that shows nothing goes with the others.
  DecimalMark mark_of(size_t column, bool found_delimiter) const {
    if (start_.options.decimal_mark) return *start_.options.decimal_mark;
    if (marks_[column].points > 0) return DecimalMark::Point;
    if (marks_[column].commas > 0) return DecimalMark::Comma;
    const char delimiter = start_.options.delimiter;
    if (comma_columns_ > 0)
      return has_points_ || delimiter == ',' ? DecimalMark::Doubted : DecimalMark::Comma;
    if (has_points_) return DecimalMark::Point;
    return found_delimiter && delimiter == ';' ? DecimalMark::Doubted : DecimalMark::Unseen;
  }

 private:
  // Returns whether the column has no more to tell.
  bool settles(size_t column, std::string_view text) {
    if (text == start_.options.null_literal) return false;
    if (holds_dates(columns_[column].type)) {
      if (parse_timestamp(text)) return true;
      orders_.add(respell_date(trim(text), kAnyOrder));
      return false;
    }
    if (std::ranges::none_of(text, [](char c) { return c == '.' || c == ','; })) return false;
    MarkEvidence& marks = marks_[column];
    const bool had_commas = marks.commas > 0;
    marks.add(trim(from_western(text).value_or(std::string(text))));
    if (marks.points > 0) {
      has_points_ = true;
      comma_columns_ -= had_commas;
      return true;
    }
    comma_columns_ += !had_commas && marks.commas > 0;
    return false;
  }

  const Schema& columns_;
  const CsvStart& start_;
  std::vector<size_t> open_;  // The columns that are still looked at.
  std::vector<MarkEvidence> marks_;
  bool has_points_ = false;
  size_t comma_columns_ = 0;
  OrderEvidence orders_;
};

}  // namespace

std::vector<Conventions> find_csv_conventions(const Head& head, const Schema& columns,
                                              const CsvStart& start, bool found_delimiter) {
  Survey survey(columns, start);
  const std::string_view rest = head.text.substr(start.first_row.offset);
  const std::string_view rows =
      rest.substr(0, Head::kBytes - std::min<size_t>(start.first_row.offset, Head::kBytes));
  survey.read(rows, head.ends_input && rows.size() == rest.size());

  std::vector<Conventions> all(columns.size(),
                               {.date_orders = survey.date_orders(),
                                .allows_western = allows_western(head),
                                .mark_option = std::string(CsvOptions::kDecimalMark),
                                .order_option = std::string(CsvOptions::kDateOrder)});
  for (size_t i = 0; i < columns.size(); ++i) {
    // The values inside an ARRAY or a ROW were not looked at.
    all[i].mark = columns[i].type.is_nested()
                      ? start.options.decimal_mark.value_or(DecimalMark::Unseen)
                      : survey.mark_of(i, found_delimiter);
  }
  return all;
}

}  // namespace weir
