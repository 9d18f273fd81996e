#include "formats/csv/csv_format.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "formats/chunk_builder.h"
#include "formats/csv/csv_conventions.h"
#include "formats/csv/csv_decoder.h"
#include "formats/csv/csv_encoder.h"
#include "formats/text_start.h"

namespace weir {
namespace {

bool fits_in_a_field(const Type& type) {
  return std::ranges::none_of(type.fields(), [](const Field& f) { return f.type.is_nested(); });
}

class CsvFormat final : public LineFormat {
 public:
  CsvFormat(Schema record, CsvOptions options, Span table)
      : record_(std::move(record)), options_(std::move(options)), table_(std::move(table)) {}

  std::shared_ptr<const InputLayout> inspect(Head head,
                                             std::span<const size_t> wanted) const override {
    const std::optional<size_t> mark_bytes =
        head.is_enough() ? take_text_start(head) : std::nullopt;
    if (!mark_bytes) return nullptr;
    const std::optional<CsvStart> start = find_csv_start(head, record_, options_);
    if (!start) return nullptr;
    const std::vector<Conventions> conventions =
        find_csv_conventions(head, record_, *start, !options_.is_delimiter_given);

    CsvProjection projection{
        .row = wanted_row(record_, wanted),
        .field_count = start->field_count,
        .has_header = start->has_header,
        .blank_is_record = start->field_count == 1 && takes_blank_field(),
        .skips_blank_rows = skips_blank_rows(*start),
        .skips_quoted_blank_rows = options_.skip_blank_rows.value_or(!quotes_every_blank())};
    for (const size_t index : wanted) {
      projection.positions.push_back(start->positions[index]);
      projection.conventions.push_back(conventions[index]);
    }
    return std::make_shared<InputLayout>(InputLayout{
        .make_decoder = [projection,
                         options =
                             start->options] { return make_csv_decoder(projection, options); },
        .preamble_bytes = *mark_bytes + start->first_row.offset,
        .preamble_lines = start->first_row.line,
        .title_lines = start->title_lines});
  }

  std::unique_ptr<Decoder> make_message_decoder(std::span<const size_t> wanted) const override {
    return make_csv_decoder({.row = wanted_row(record_, wanted),
                             .positions = {wanted.begin(), wanted.end()},
                             .field_count = record_.size(),
                             .blank_is_record = record_.size() == 1 && takes_blank_field()},
                            options_);
  }

  std::unique_ptr<Encoder> make_encoder() const override {
    if (options_.decimal_mark == DecimalMark::Comma) {
      throw SqlError(
          table_,
          "numbers are written with a decimal point, so they would be misread from this table",
          fmt::format("remove '{}' from a table that is written to", CsvOptions::kDecimalMark));
    }
    return make_csv_encoder(record_, options_, CsvNesting::Delimited);
  }
  std::string ignore_errors_option() const override {
    return options_.option_prefix + std::string(CsvOptions::kIgnoreErrors);
  }
  bool ignores_errors() const override { return options_.ignore_errors; }

 private:
  bool takes_blank_field() const {
    return options_.null_literal == "" || (!record_.empty() && record_[0].type.is_text());
  }

  // Whether Weir itself could write a row of only "".
  bool quotes_every_blank() const {
    return std::ranges::all_of(record_, [](const Field& field) {
      return field.type.is_text() || field.type.is_binary() || field.type.is_nested();
    });
  }

  // Where Flink would make a row of one, so does Weir.
  bool skips_blank_rows(const CsvStart& start) const {
    const bool is_all_text = std::ranges::all_of(record_, &Type::is_text, &Field::type);
    const bool is_row = options_.null_literal == "" || (is_all_text && !start.has_header);
    return start.field_count > 1 && options_.skip_blank_rows.value_or(!is_row);
  }

  Schema record_;
  CsvOptions options_;
  Span table_;
};

}  // namespace

std::shared_ptr<const LineFormat> make_csv_format(OptionReader& options, const Schema& record,
                                                  const Span& table, Framing framing) {
  for (const Field& field : record) {
    if (fits_in_a_field(field.type)) continue;
    throw SqlError(
        table,
        fmt::format("CSV cannot hold column {} of type {}", quote(field.name),
                    field.type.to_string()),
        fmt::format("it holds an ARRAY or ROW of simple values and no MAP; use '{}' = 'json'",
                    options.full_key("format")));
  }
  CsvOptions csv = CsvOptions::read(options);
  if (framing == Framing::Messages) {
    if (csv.requires_header())
      options.reject("csv.header", "messages have no header; remove the option");
    for (const std::string_view key :
         {CsvOptions::kDecimalMark, CsvOptions::kDateOrder, CsvOptions::kSkipBlankRows}) {
      if (options.find(key)) options.reject(key, "it is only for files; remove the option");
    }
    if (record.empty()) {
      throw SqlError(table, "a CSV message needs at least one column",
                     "declare a column for each field");
    }
  }
  return std::make_shared<CsvFormat>(record, std::move(csv), table);
}

}  // namespace weir
