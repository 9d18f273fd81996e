#include "formats/csv/csv_options.h"

#include <charconv>

#include <fmt/core.h>

namespace weir {
namespace {

constexpr std::string_view kDelimiter = "csv.field-delimiter";
constexpr std::string_view kQuote = "csv.quote-character";
constexpr std::string_view kDisableQuote = "csv.disable-quote-character";
constexpr std::string_view kEscape = "csv.escape-character";
constexpr std::string_view kElementDelimiter = "csv.array-element-delimiter";

// The code of one character, which may be spelled as in Java: \t, \\, \u0001 or \001.
std::optional<unsigned> character_code(std::string_view text) {
  if (text.size() == 1) return static_cast<uint8_t>(text[0]);
  if (text == R"(\t)") return '\t';
  if (text == R"(\\)") return '\\';
  if (!text.starts_with('\\')) return std::nullopt;
  const bool is_hex = text.size() == 6 && text[1] == 'u';
  text.remove_prefix(is_hex ? 2 : 1);
  unsigned code = 0;
  const auto [end, status] = std::from_chars(text.begin(), text.end(), code, is_hex ? 16 : 8);
  if (status != std::errc() || end != text.end()) return std::nullopt;
  return code;
}

std::optional<char> read_character(OptionReader& reader, std::string_view key) {
  const auto text = reader.text(key);
  if (!text) return std::nullopt;
  const auto code = character_code(*text);
  if (!code || *code > 0x7F || *code == '\n' || *code == '\r') {
    reader.reject(key, R"(give one ASCII character that ends no line, such as ';' or '\t')");
  }
  return static_cast<char>(*code);
}

std::optional<char> read_quote(OptionReader& reader) {
  const auto quote = read_character(reader, kQuote);
  if (!reader.boolean(kDisableQuote).value_or(false)) return quote.value_or('"');
  if (!quote) return std::nullopt;
  throw SqlError(reader.find(kQuote)->key_span,
                 fmt::format("'{}' cannot be set together with '{}'", reader.full_key(kQuote),
                             reader.full_key(kDisableQuote)),
                 "remove one of them");
}

}  // namespace

CsvOptions CsvOptions::read(OptionReader& reader) {
  CsvOptions options{
      .delimiter = read_character(reader, kDelimiter).value_or(','),
      .is_delimiter_given = reader.find(kDelimiter) != nullptr,
      .quote = read_quote(reader),
      .escape = read_character(reader, kEscape),
      .element_delimiter = reader.text(kElementDelimiter).value_or(";"),
      .null_literal = reader.text("csv.null-literal"),
      .header = static_cast<Header>(
          reader.choice("csv.header", {"auto", "true", "false", "skip"}).value_or(0)),
      .allow_comments = reader.boolean("csv.allow-comments").value_or(false),
      .ignore_errors = reader.boolean(kIgnoreErrors).value_or(false),
      .skip_blank_rows = reader.boolean(kSkipBlankRows),
      .date_order = read_date_order(reader, kDateOrder),
      .option_prefix = reader.full_key("")};
  if (const std::optional<size_t> mark = reader.choice(kDecimalMark, {".", ","}))
    options.decimal_mark = *mark == 0 ? DecimalMark::Point : DecimalMark::Comma;
  options.style.scientific_decimals =
      reader.boolean("csv.write-bigdecimal-in-scientific-notation").value_or(false);

  if (options.quote == options.delimiter) {
    reader.reject(reader.find(kQuote) ? kQuote : kDelimiter,
                  "the quote and the field delimiter must differ");
  }
  if (options.escape == options.delimiter) {
    reader.reject(kEscape, "the escape and the field delimiter must differ");
  }
  if (options.element_delimiter.empty()) reader.reject(kElementDelimiter, "give one such as ';'");
  // A quote that escapes itself is the doubled quote, which is always understood.
  if (options.escape == options.quote) options.escape.reset();
  return options;
}

}  // namespace weir
