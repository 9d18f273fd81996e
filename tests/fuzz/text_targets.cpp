// The parsers of what people write: SQL, CSV, JSON, and single values.
#include "connectors/catalog.h"
#include "connectors/file/unpack.h"
#include "data/column_builder.h"
#include "data/parse_value.h"
#include "expr/time_pattern.h"
#include "formats/format_testing.h"
#include "formats/infer/table_guess.h"
#include "formats/quick_readers.h"
#include "formats/saved/conventions.h"
#include "formats/scalar_text.h"
#include "sql/compile.h"
#include "tests/fuzz/sample_rows.h"
#include "tests/fuzz/targets.h"

namespace weir::fuzz {
namespace {

void run_sql(std::string_view input) {
  try {
    compile_script(std::make_shared<Script>(Script{"fuzz", std::string(input)}),
                   builtin_connectors());
  } catch (const SqlError& error) {
    WEIR_ASSERT(is_valid_utf8(render(error)));
  }
}

// Gives a few bytes at a time.
class Trickle final : public InputStream {
 public:
  explicit Trickle(std::string_view bytes) : rest_(bytes) {}
  std::optional<size_t> read(std::span<char> out, int64_t) override {
    const size_t count = rest_.copy(out.data(), std::min<size_t>(out.size(), 61));
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

// Nothing for damaged compression. What inflates without end is cut.
std::optional<std::string> unpacked(std::string_view bytes) {
  const auto stream = Unpacking().unpack(std::make_unique<Trickle>(bytes));
  std::string text;
  char block[37];
  const bool is_whole = unless_refused([&] {
    while (const size_t count = text.size() < 10'000 ? *stream->read(block, 0) : 0)
      text.append(block, count);
  });
  return is_whole ? std::optional(text) : std::nullopt;
}

// The rows of a text do not depend on where its chunks end.
ReadResult read_in_any_chunks(const TestTable& table, std::string_view text) {
  ReadResult whole = read_text(table, text);
  Random random(text.size());
  const ReadResult pieces = read_text(table, text, [&] { return 1 + random.next() % 200; });
  WEIR_ASSERT(whole.rows == pieces.rows && whole.row_lines == pieces.row_lines);
  return whole;
}

void infer(std::string_view text) {
  const FileSample samples[] = {{"fuzz", {buffer_of(text)}, true}};
  unless_refused([&] { guess_table(samples, true); });
}

void run_csv(std::string_view input) {
  static const Schema kMixed = {{"id", Type::integer()},
                                {"name", Type::string()},
                                {"price", Type::float64()},
                                {"at", Type::timestamp(3)}};
  static const Schema kNested = {{"a", Type::array(Type::decimal(5, 2))},
                                 {"r", Type::row({kMixed[0], kMixed[1]})}};
  static const Schema kSchemas[] = {kMixed, {kMixed[1]}, {kMixed[0], kMixed[1]}, kNested};
  const Option options[] = {{"ignore-parse-errors", "true"},
                            {"escape-character", "\\"},
                            {"null-literal", ""},
                            {"allow-comments", "true"},
                            {"header", "false"}};
  const uint8_t choice = take_choice(input);
  const std::optional<std::string> text = unpacked(input);
  if (!text) return;
  if (choice >= 0xE0) return infer(*text);
  TestTable table{"csv", kSchemas[choice % 4]};
  for (size_t i = 0; i < std::size(options); ++i) {
    if (choice >> (2 + i) & 1) table.options.push_back(options[i]);
  }
  read_in_any_chunks(table, *text);
}

// The fast parsers learn from lines that repeat, and must then give what the general one does.
void run_json(std::string_view input) {
  const uint8_t choice = take_choice(input);
  if (choice >= 0xE0) return infer(input);
  TestTable table{choice & 1 ? "debezium-json" : "json", sample_schema()};
  if (choice & 2) table.record.resize(table.record.size() - 2);  // The fast ones take no lists.
  if (choice & 4) table.options.push_back({"ignore-parse-errors", "true"});
  std::string text;
  const std::string_view first_line = input.substr(0, input.find('\n') + 1);
  for (int i = 0; (choice & 8) && i < 8; ++i) text += first_line;
  text += input;
  const ReadResult fast = read_in_any_chunks(table, text);
  if (choice & 1) return;
  table.options.push_back({"decode.json-parser.enabled", "false"});
  WEIR_ASSERT(read_text(table, text).everything() == fast.everything());
}

// A value is written as it reads back, and the quick readers agree with the plain ones.
void check_value(const Type& type, std::string_view text) {
  const auto spelled = [&](std::string_view from,
                           const Conventions& conventions) -> std::optional<std::string> {
    ColumnBuilder column(type, 1);
    if (conventions.read(type, from, add_scalar_row(column), column.text()) !=
        Conventions::Outcome::Value) {
      conventions.describe(from, "c", type);
      return std::nullopt;
    }
    std::string out;
    append_scalar(out, *column.finish(), 0);
    return out;
  };
  for (const Conventions& conventions :
       {Conventions{}, Conventions{DecimalMark::Comma, kDayFirst, Western::Maybe},
        Conventions{DecimalMark::Doubted, kYearFirst}}) {
    if (const auto written = spelled(text, conventions))
      WEIR_ASSERT(spelled(*written, {}) == written);
  }
  visit_quick_reader(type, [&]<typename Quick>(Quick quick) {
    const Chunk chunk = make_test_chunk(std::string(text) + ",", 0, true);
    typename Quick::Value fast{};
    typename Quick::Value plain{};
    TextArena arena;
    if (quick(chunk.text.data(), fast) == chunk.text.data() + text.size())
      WEIR_ASSERT(parse_scalar(type, text, &plain, arena) && plain == fast);
  });
}

void run_values(std::string_view input) {
  static const Type kTypes[] = {
      Type::integer(),      Type::bigint(),        Type::float64(),        Type(TypeKind::Float),
      Type::decimal(18, 4), Type::decimal(38, 10), Type::date(),           Type(TypeKind::Time, 3),
      Type::timestamp(3),   Type::timestamp(9),    Type::timestamp_ltz(6), Type::bytes()};
  const size_t split = input.find('\n');
  if (split == input.npos) {
    for (const Type& type : kTypes) check_value(type, input);
    return;
  }
  for (const auto dialect : {TimePattern::Dialect::Formatter, TimePattern::Dialect::Simple}) {
    const TimePattern reader(input.substr(0, split), dialect, TimePattern::Use::Parse);
    const TimePattern writer(input.substr(0, split), dialect, TimePattern::Use::Format);
    const auto parsed =
        reader.problem().empty() ? reader.parse(input.substr(split + 1)) : std::nullopt;
    if (writer.problem().empty())
      writer.format(parsed ? parsed->local : Moment{}, parsed ? parsed->offset_ms.value_or(0) : 0);
  }
}

std::vector<std::string> with_choices(std::initializer_list<int> choices,
                                      std::initializer_list<std::string> texts) {
  std::vector<std::string> seeds;
  for (const int choice : choices) {
    for (const std::string& text : texts) seeds.push_back(static_cast<char>(choice) + text);
  }
  return seeds;
}

std::vector<std::string> csv_seeds() {
  std::string many;
  for (int i = 0; i < 40; ++i) many += fmt::format("{},n,1.5,2024-01-01\n", i);
  return with_choices(
      {0, 1, 4, 6, 0x1F, 0xE0},
      {many, "id,name,price,at\r\n1,\"a,\"\"b\"\"\nc\",\"1,234.5\",1/31/2024 7:08 PM\r\n,,,\r\n",
       "sep=;\nTitle\n\nAt;Price;ID;Name\n31.01.2024;1.234,5;7;Zo\xEB", "1.5;2,3;x\r#c\r",
       std::string("\xFF\xFE"
                   "1\0\t\0a\0\n\0",
                   10)});
}

std::vector<std::string> json_seeds() {
  return with_choices(
      {0, 5, 10, 14, 0xE0},
      {std::string(kSampleJson), "[\n  {\"n\": 1,\n   \"t\": \"31/01/2024\"},\n  {}\n]",
       "{\"n\":12,\"s\":\"a\",\"d\":0.5}\n{\"s\":\"b\",\"n\":\"7\"}\n",
       R"({"op":"u","before":{"n":1},"after":{"n":2}})"});
}

}  // namespace

const Target kSql{
    "sql", run_sql, [] {
      return std::vector<std::string>{
          "SELECT 1 + 2, CAST('1' AS INT), ARRAY[1][1] FROM (VALUES 'a') t(s) WHERE s LIKE 'a%'"};
    }};
const Target kCsv{"csv", run_csv, csv_seeds};
const Target kJson{"json", run_json, json_seeds};
const Target kValues{"values", run_values, [] {
                       return std::vector<std::string>{
                           "-12.50",
                           "1.234,5e3",
                           "(1,23,456)",
                           "AQID",
                           "2024-01-31T07:08:09.123456789+02:00",
                           "Wed Jan 31 07:08:09 +0000 2024",
                           "31-Jan-24 7:08 pm GMT",
                           "20240131T070809Z",
                           "yyyy-MM-dd['T'HH:mm:ss.SSSXXX]\n2024-01-31T07:08:09.250+02:00",
                           "EEE, d MMM yy h:mm a Z\nWed, 31 Jan 24 7:08 PM -0500"};
                     }};

}  // namespace weir::fuzz
