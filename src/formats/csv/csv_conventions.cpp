#include "formats/csv/csv_conventions.h"

#include <algorithm>

#include "base/text.h"
#include "data/parse_value.h"
#include "formats/saved/western_text.h"
#include "formats/text_start.h"

namespace weir {
namespace {

bool is_comma(DecimalMark mark) {
  return mark == DecimalMark::Comma || mark == DecimalMark::QuotedComma;
}

class Survey {
 public:
  Survey(const Schema& columns, const CsvStart& start, bool found_delimiter)
      : columns_(columns),
        start_(start),
        found_delimiter_(found_delimiter),
        numbers_(columns.size()) {
    std::vector<bool> is_declared(start.field_count);
    for (size_t i = 0; i < columns.size(); ++i) {
      const Type& type = columns[i].type;
      is_declared[start.positions[i]] = true;
      if (type.is_numeric() ? !start.options.decimal_mark
                            : holds_dates(type) && !start.options.date_order)
        open_.push_back(i);
    }
    // Where a table names another delimiter than a semicolon, "1,2" is likelier to be a list.
    const char delimiter = start.options.delimiter;
    if (delimiter == ',' || (delimiter != ';' && !found_delimiter)) return;
    for (size_t field = 0; field < is_declared.size(); ++field) {
      if (!is_declared[field]) undeclared_.push_back(field);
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
      for (const size_t field : undeclared_) {
        const std::string_view text = splitter.value(cells[field], scratch);
        if (others_.commas == 0 && text.find(',') != text.npos) others_.add(trim(text));
      }
      std::erase_if(open_, [&](size_t column) {
        return settles(column, splitter.value(cells[start_.positions[column]], scratch));
      });
      for (const size_t column : open_) note_first_meaning(column);
    }
  }

  DateOrders date_orders() const { return start_.options.date_order.value_or(orders_.orders()); }

  // A pipe's head, or a growing file's, may end after any row. So the rows that follow a number
  // such as 1.234 may put its meaning in doubt, but never change it.
  DecimalMark mark_of(size_t column) const {
    const DecimalMark mark = mark_so_far(column);
    // The values inside an ARRAY or a ROW were not looked at.
    if (columns_[column].type.is_nested() && !start_.options.decimal_mark)
      return mark == DecimalMark::Comma ? DecimalMark::Doubted : mark;
    const std::optional<DecimalMark> first = numbers_[column].first_meaning;
    const bool has_turned = first && is_comma(*first) != is_comma(mark);
    return has_turned ? DecimalMark::Doubted : mark;
  }

 private:
  struct Numbers {
    MarkEvidence marks;
    std::optional<DecimalMark> first_meaning;  // The first that any doubtful one was given.
  };

  // The standard spelling wins over stray values. A column that shows nothing goes with the others.
  DecimalMark mark_so_far(size_t column) const {
    if (start_.options.decimal_mark) return *start_.options.decimal_mark;
    const MarkEvidence& marks = numbers_[column].marks;
    const char delimiter = start_.options.delimiter;
    if (marks.points > 0) return marks.commas > 1 ? DecimalMark::Doubted : DecimalMark::Point;
    if (marks.commas > 0 && delimiter != ',') return DecimalMark::Comma;
    if (marks.commas > 0)
      return marks.doubtful_points > 0 ? DecimalMark::Doubted : DecimalMark::QuotedComma;
    if (comma_columns_ > 0)
      return has_points_ || delimiter == ',' ? DecimalMark::Doubted : DecimalMark::Comma;
    if (has_points_) return DecimalMark::Point;
    const bool speaks_for_commas = others_.commas > 0 || (found_delimiter_ && delimiter == ';');
    return speaks_for_commas ? DecimalMark::Doubted : DecimalMark::Unseen;
  }

  void note_first_meaning(size_t column) {
    auto& [marks, first_meaning] = numbers_[column];
    if (first_meaning || marks.doubtful_points + marks.doubtful_commas == 0) return;
    const DecimalMark mark = mark_so_far(column);
    const size_t read_unseen =
        columns_[column].type.is_integer() ? marks.doubtful_commas : marks.doubtful_points;
    if (mark == DecimalMark::Unseen ? read_unseen > 0 : mark != DecimalMark::Doubted)
      first_meaning = mark;
  }

  // Returns whether the column has no more to tell.
  bool settles(size_t column, std::string_view text) {
    if (text == start_.options.null_literal) return false;
    if (holds_dates(columns_[column].type)) {
      if (parse_timestamp(text)) return true;
      orders_.add(respell_date(trim(text), kAnyOrder));
      return false;
    }
    if (std::ranges::none_of(text, [](char c) { return c == '.' || c == ','; })) return false;
    MarkEvidence& marks = numbers_[column].marks;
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
  bool found_delimiter_;
  std::vector<size_t> open_;        // The columns that are still looked at.
  std::vector<size_t> undeclared_;  // Fields, which can only raise a doubt.
  std::vector<Numbers> numbers_;
  MarkEvidence others_;
  bool has_points_ = false;
  size_t comma_columns_ = 0;
  OrderEvidence orders_;
};

}  // namespace

std::vector<Conventions> find_csv_conventions(const Head& head, const Schema& columns,
                                              const CsvStart& start, bool found_delimiter) {
  Survey survey(columns, start, found_delimiter);
  const std::string_view rest = head.text.substr(start.first_row.offset);
  const std::string_view rows =
      rest.substr(0, Head::kBytes - std::min<size_t>(start.first_row.offset, Head::kBytes));
  survey.read(rows, head.ends_input && rows.size() == rest.size());

  std::vector<Conventions> all(columns.size(),
                               {.date_orders = survey.date_orders(),
                                .western = western_of(head),
                                .mark_option = std::string(CsvOptions::kDecimalMark),
                                .order_option = std::string(CsvOptions::kDateOrder)});
  for (size_t i = 0; i < columns.size(); ++i) all[i].mark = survey.mark_of(i);
  return all;
}

}  // namespace weir
