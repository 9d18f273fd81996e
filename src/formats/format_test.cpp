#include "formats/format.h"

#include <gmock/gmock.h>

#include "formats/format_cases.h"

namespace weir {
namespace {

using testing::HasSubstr;

const Schema kPair = {{"id", Type::integer()}, {"name", Type::string()}};
const Schema kWords = {{"city", Type::string()}, {"first_name", Type::string()}};
const Option kIgnore = {"ignore-parse-errors", "true"};

// clang-format off
TEST(Csv, SplitsRecords) {
  expect_cases("csv", kPair, {
      {"no input", "", ""},
      {"mark, CRLF, blanks, no last newline", "\xEF\xBB\xBF" "1,a\r\n\r\n \n2,b", "+I[1, a]\n+I[2, b]\n"},
      {"quotes", "\"1\",\"a,\"\"b\"\"\nc\" \n2,5\" d\n", "+I[1, a,\"b\"\nc]\n+I[2, 5\" d]\n"},
      {"a trailing delimiter", "1,a,\n", "+I[1, a]\n"},
      {"escapes", "1,a\\,b\\n\n", "+I[1, a,b\n]\n", "", {{"escape-character", "\\"}}},
      {"comments", "#\"\n1,#\n", "+I[1, #]\n", "", {{"allow-comments", "true"}}},
      {"a numeric NULL", "-9,-9\n-9,\"-9\"\n", "+I[null, null]\n+I[null, -9]\n", "", {{"null-literal", "-9"}}},
  });
}

TEST(Csv, ReportsBadRecords) {
  expect_cases("csv", kPair, {
      {"stops before a bad field", "1,\"a\nb\"\nx,c\n3,d\n", "+I[1, a\nb]\n", "3: 'x' in column 'id' is not an INT"},
      {"out of range", "2147483648,a\n", "", "declare the column as BIGINT"},
      {"a marker for NULL", "NA,a\n", "", "set 'csv.null-literal' = 'NA'"},
      {"broken UTF-8", "1,é\xE9\n", "", "'é\\xE9' in column 'name' is not valid UTF-8"},
      {"too few fields", "1\n", "", "has 1 field, but the table has 2 columns"},
      {"too many fields", "1,a,b\n", "", "has 3 fields"},
      {"text after a quote", "1,\"a\"b\n", "", "goes on after its closing quote"},
      {"an open quote costs one line", "1,\"a\n2,b\n", "+I[2, b]\n", "never closed", {kIgnore}},
      {"also if another follows", "1,\"a\n2,b\n3,\"c\"\n4,d\n", "+I[2, b]\n+I[3, c]\n+I[4, d]\n", "(1 skipped", {kIgnore}},
      {"or closes it too early", "\"1,a\n2,b\n3,c\"\n", "+I[2, b]\n+I[3, c\"]\n", "(1 skipped", {kIgnore}},
      {"or too late", "1,\"a\n2\",b\n3,c\n", "+I[null, b]\n+I[3, c]\n", "(1 skipped, 1 nulled)", {kIgnore}},
      {"or keeps opening", "1,\"a\n2\",\"b\n3\",\"c\n4\",d\n", "", "spans lines and has too many fields"},
      {"ignored", "1\nx,a\n3,b,c\n", "+I[1, null]\n+I[null, a]\n", "(1 skipped, 2 nulled)", {kIgnore}},
  });
}

TEST(Csv, TellsAHeaderFromData) {
  expect_cases("csv", kPair, {
      {"matched by name", "x, NAME ,\"id\"\n0,a,1\n", "+I[1, a]\n"},
      {"only a header", "id,name", ""},
      {"data that holds a name", "1,name\n", "+I[1, name]\n"},
      {"a NULL is data", "NA,name\n", "+I[null, name]\n", "", {{"null-literal", "NA"}}},
      {"a near miss", "id,nmae\n1,a\n", "", "no column 'name'; did you mean 'nmae'?"},
      {"other names", "key,label\n1,a\n", "", "it has 'key' and 'label'"},
      {"a repeated name", "id,name,id\n", "", "more than one column 'id'"},
      {"required", "1,a\n", "", "no column 'id'", {{"header", "true"}}},
  });
  expect_cases("csv", {kPair[0], kPair[1], kWords[0], kWords[1]}, {
      {"a title and no header", "Report,,,\n1,a,b,c\n", "", "if it is a title"},
  });
  expect_cases("csv", kWords, {
      {"no names", "Oslo,Eve\n", "+I[Oslo, Eve]\n"},
      {"in doubt", "city,Eve\n", "", "set 'csv.header' = 'false'"},
      {"told", "city,Eve\n", "+I[city, Eve]\n", "", {{"header", "false"}}},
      {"respelled", "Town,First Name\n", "", "no column 'city'"},
  });
}

TEST(Formats, NameAnInputOfAnotherKind) {
  expect_cases("csv", kPair, {
      {"not the delimiter that is given", "1;a\n", "", "set 'csv.field-delimiter' = ';'", {kIgnore, {"field-delimiter", ","}}},
      {"JSON", "{\"id\":1,\"name\":\"a\"}\n", "", "set 'format' = 'json'"},
      {"a spreadsheet", "PK\x03\x04", "", "save the sheet as CSV"},
  });
  expect_cases("json", kPair, {
      {"Parquet", "PAR1\x15", "", "a Parquet file"},
      {"CSV", "1,a\n", "", "set 'format' = 'csv'"},
  });
}

TEST(Json, ReadsAsFlinkDoes) {
  const std::string deep = "{\"x\":" + std::string(100'000, '[') + "}";
  expect_cases("json", kPair, {
      {"any order; last wins", R"({"name":"a","x":[{}],"id":1,"i\u0064":2})", "+I[2, a]\n"},
      {"coercion", R"({"id":" 7","name":{"a": [1.50, "\u00e9"]}})", "+I[7, {\"a\":[1.5,\"é\"]}]\n"},
      {"an array on one line", R"([{"id":3.75},{}])", "+I[3, null]\n+I[null, null]\n"},
      {"a pair of surrogates", R"({"name":"\ud83c\udf0a"})", "+I[null, 🌊]\n"},
      {"half a pair", R"({"name":"\ud83c"})", "", "half of a surrogate pair"},
      {"broken UTF-8 spoils one field", "{\"id\":1,\"name\":\"é\xFF\"}", "+I[1, null]\n", "not valid UTF-8", {kIgnore}},
      {"out of range", "{}\n\n{\"id\":2147483648}\n", "+I[null, null]\n", "3: '2147483648' in column 'id'"},
      {"a skipped value is checked", R"({"id":1,"x":tru})", "", "not a valid JSON object"},
      {"two on a line", "{}{}", "", "goes on after"},
      {"too deep", deep, "", "nests more than"},
      {"a missing field", R"({"id":1,"Name":"a"})", "", "did you mean 'Name'?", {{"fail-on-missing-field", "true"}}},
  });
  const Type item = Type::row({{"at", Type::timestamp(3)}});
  expect_cases("json", {{"items", Type::array(item)}, {"m", Type::map(Type::string(), Type::integer())}}, {
      {"as UTC, truncated", R"({"items":[{"at":"2024-01-01T01:00:00.9999+01:00"}],"m":{"a":1,"b":2,"a":3}})",
       "+I[[+I[2024-01-01T00:00:00.999]], {a=3, b=2}]\n"},
      {"the path is named", R"({"items":[null,{"at":5}]})", "", "'5' in column 'items[2].at'"},
      {"only the bad value is lost", R"({"items":{},"m":{"a":"x"}})", "+I[null, {a=null}]\n", "1 nulled", {kIgnore}},
  });
}
// clang-format on

TEST(Formats, RefuseWhatTheyCannotDo) {
  const Type map = Type::map(Type::integer(), Type::integer());
  const std::pair<TestTable, std::string> cases[] = {
      {{"canal-json", kPair}, "'canal-json' is not supported"},
      {{"csv", {{"m", map}}}, "CSV cannot hold column 'm'"},
      {{"json", {{"m", map}}}, "JSON cannot hold column 'm'"},
      {{"csv", kPair, {{"field-delimiter", "||"}}}, "'||' is no valid value"},
      {{"json", kPair, {kIgnore, {"fail-on-missing-field", "true"}}}, "cannot both be true"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT([&] { c.first.make(); }, testing::ThrowsMessage<SqlError>(HasSubstr(c.second)));
  }
}

const Schema kEveryType = {{"b", Type::boolean()},
                           {"f", Type(TypeKind::Float)},
                           {"d", Type::float64()},
                           {"m", Type::decimal(30, 2)},
                           {"s", Type::string()},
                           {"y", Type::bytes()},
                           {"day", Type::date()},
                           {"t", Type(TypeKind::Time, 3)},
                           {"ts", Type::timestamp(9)},
                           {"at", Type::timestamp_ltz(3)},
                           {"a", Type::array(Type::integer())},
                           {"r", Type::row(kPair)}};

constexpr std::string_view kEveryValue =
    R"({"b":true,"f":0.1,"d":"-Infinity","m":100.00,"s":"#a,\"b\"\r\n\\é\u0001","y":"AP8=",)"
    R"("day":"1969-12-31","t":"07:08:09.25","ts":"1969-12-31 23:59:59.000000001",)"
    R"("at":"2024-01-01 00:00:05.25Z","a":[1,null],"r":{"id":null,"name":"x"}})"
    "\n"
    R"({"b":null,"f":null,"d":1.0E-7,"m":-0.05,"s":null,"y":"","day":null,"t":null,"ts":null,)"
    R"("at":null,"a":[],"r":null})"
    "\n";

TEST(Formats, ReadBackWhatTheyWrite) {
  const ReadResult original = read_text({"json", kEveryType}, kEveryValue);
  EXPECT_EQ(write_text(*TestTable{"json", kEveryType}.make()->make_encoder(), original.batches),
            kEveryValue);
  const Option null = {"null-literal", "\\N"};
  const TestTable tables[] = {
      {"json",
       kEveryType,
       {{"timestamp-format.standard", "ISO-8601"},
        {"encode.ignore-null-fields", "true"},
        {"encode.decimal-as-plain-number", "false"}}},
      {"csv", kEveryType, {null, {"header", "true"}}},
      {"csv",
       kEveryType,
       {{"null-literal", ""}, {"field-delimiter", ";"}, {"escape-character", "\\"}}},
      {"csv", kEveryType, {null, {"disable-quote-character", "true"}, {"escape-character", "^"}}},
  };
  for (const TestTable& table : tables) {
    const std::string text = write_text(*table.make()->make_encoder(), original.batches);
    EXPECT_EQ(read_text(table, text).rows, original.rows) << text;
  }
}

TEST(Csv, RefusesToWriteWhatWouldReadBackWrong) {
  const auto batches = read_text({"csv", kPair}, "1,\"a,b\"\n").batches;
  const TestTable table{"csv", kPair, {{"disable-quote-character", "true"}}};
  EXPECT_THROW(write_text(*table.make()->make_encoder(), batches), RunError);
}

// clang-format off
TEST(Csv, SkipsAHeaderWhoseNamesDoNotMatter) {
  expect_cases("csv", kPair, {
      {"fields go by position", "name,name\n1,a\n", "+I[1, a]\n", "", {{"header", "skip"}}},
      {"even what looks like data", "1,a\n2,b\n", "+I[2, b]\n", "", {{"header", "skip"}}},
      {"lines are still counted", ",\nx,a\n", "", "2: 'x' in column 'id'", {{"header", "skip"}}},
      {"no input", "", "", "", {{"header", "skip"}}},
  });
}

TEST(Json, CanRefuseToDropAFraction) {
  std::string whole;
  std::string rows;
  for (int i = 0; i < 1'000; ++i) whole += "{\"id\":2.0}\n", rows += "+I[2, null]\n";
  const Option exact = {"fail-on-fraction", "true"};
  expect_cases("json", kPair, {
      {"dropped by default", whole + "{\"id\":2.5}\n", rows + "+I[2, null]\n"},
      {"in a learnt layout", whole + "{\"id\":2.5}\n", rows, "1001: '2.5' in column 'id'", {exact}},
      {"text may have one", R"({"id":1e2,"name":2.5})", "+I[100, 2.5]\n", "", {exact}},
  });
}

TEST(Debezium, ReadsChanges) {
  const Option enveloped = {"schema-include", "true"};
  expect_cases("debezium-json", kPair, {
      {"a snapshot's row", R"({"before":null,"after":{"id":1,"name":"a"},"op":"r","ts_ms":5})", "+I[1, a]\n"},
      {"an update", R"({"op":"u","after":{"id":1,"name":"b"},"before":{"id":1,"name":"a"}})", "-U[1, a]\n+U[1, b]\n"},
      {"a delete and its tombstone", R"({"before":{"id":1},"op":"d"})" "\nnull\n", "-D[1, null]\n"},
      {"an envelope",
        R"({"schema":{},"payload":{"after":{"id":1},"op":"c"}})" "\n" R"({"payload":null})",
        "+I[1, null]\n", "", {enveloped}},
      {"an unasked envelope", R"({"payload":{"after":{"id":1},"op":"c"}})", "", "set 'debezium-json.schema-include'"},
      {"a missing envelope", R"({"after":{"id":1},"op":"c"})", "", "not inside a 'payload'", {enveloped}},
      {"plain JSON", R"({"id":1})", "", "set 'format' = 'json'"},
      {"no old row",
        R"({"after":{"id":1},"op":"c"})" "\n" R"({"after":{"id":2},"op":"u"})",
        "+I[1, null]\n", "2: the update has no 'before'"},
      {"no new row", R"({"op":"c"})", "", "has no 'after'"},
      {"a truncation", R"({"op":"t"})", "", "truncates the table"},
      {"an unknown op is skipped",
        R"({"op":"x"})" "\n" R"({"after":{"id":1},"op":"c"})",
        "+I[1, null]\n", "(1 skipped, 0 nulled)", {kIgnore}},
      {"a bad value", R"({"after":{"id":"x"},"op":"c"})", "", "'x' in column 'after.id'"},
  });
}
// clang-format on

constexpr std::string_view kAnUpdate =
    R"({"before":{"id":1,"name":"a"},"after":{"id":1,"name":"b"},"op":"u"})"
    "\n";

TEST(Debezium, ReadsTheSameInChunksOfAnySize) {
  std::string text;
  for (int i = 0; i < 300; ++i) {
    text += i % 7 == 0
                ? fmt::format("null\n{{\"after\":{{\"id\":{}}},\"op\":\"{}\"}}\n", i, "cx"[i % 2])
                : std::string(kAnUpdate);
  }
  const TestTable table{"debezium-json", kPair, {kIgnore}};
  for (const size_t size : {1, 50, 777}) {
    EXPECT_EQ(read_text(table, text, [&] { return size; }).everything(),
              read_text(table, text).everything());
  }
}

TEST(Debezium, WritesAnUpdateAsADeleteAndACreate) {
  const TestTable table{"debezium-json", kPair};
  EXPECT_EQ(write_text(*table.make()->make_encoder(), read_text(table, kAnUpdate).batches),
            R"({"before":{"id":1,"name":"a"},"after":null,"op":"d"})"
            "\n"
            R"({"before":null,"after":{"id":1,"name":"b"},"op":"c"})"
            "\n");
}

TEST(ResultFormat, ShowsRows) {
  auto batches = read_text({"json", kPair}, R"([{"id":1,"name":"水\u001b"},{}])").batches;
  const auto shown = [&](ResultFormat format) {
    return write_text(*make_result_encoder(format, kPair), batches);
  };
  EXPECT_EQ(shown(ResultFormat::Csv), "id,name\n1,水\x1B\n,\n");
  EXPECT_THAT(shown(ResultFormat::Changelog),
              testing::EndsWith("\n{\"op\":\"+I\",\"row\":{\"id\":null,\"name\":null}}\n"));
  batches.push_back(read_text({"csv", kPair}, "12345,a").batches[0]);
  EXPECT_EQ(shown(ResultFormat::Table),
            "  id  name\n"
            "────  ──────\n"
            "   1  水\\x1B\n"
            "NULL  NULL\n"
            "\n"
            "      id  name\n"
            "────────  ──────\n"
            "   12345  a\n");
}

}  // namespace
}  // namespace weir
