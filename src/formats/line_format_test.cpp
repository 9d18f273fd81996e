#include "formats/line_format.h"

#include <random>

#include <gmock/gmock.h>

#include "formats/message_testing.h"

namespace weir {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

const Schema kPair = {{"id", Type::integer()}, {"name", Type::string()}};
const Option kIgnore = {"ignore-parse-errors", "true"};

struct MessageCase {
  std::string_view why;
  std::vector<std::string> messages;
  std::string_view rows;
  std::string_view problem = {};  // Part of the first. Empty if there should be none.
  std::vector<Option> options = {};
};

void expect_messages(const std::string& format, const std::vector<MessageCase>& cases) {
  for (const MessageCase& c : cases) {
    const auto decoder =
        make_value_format({format, kPair, c.options})->make_decoder(all_columns(kPair), false);
    const DecodedMessages decoded = decode_messages(*decoder, c.messages);
    const std::string problem = decoded.bad.first ? show_reason(*decoded.bad.first) : "";
    EXPECT_EQ(show_rows(kPair, decoded), c.rows) << c.why;
    EXPECT_EQ(problem.empty(), c.problem.empty()) << c.why << ": " << problem;
    EXPECT_THAT(problem, HasSubstr(std::string(c.problem))) << c.why;
  }
}

// clang-format off
TEST(TextMessages, Json) {
  expect_messages("json", {
      {"none", {}, ""},
      {"plain", {R"({"id":1,"name":"a"})", R"({"id":2})"}, "0+I[1, a] 1+I[2, null] "},
      {"pretty", {"{\r\n \"id\": 1,\n \"name\": \"a\\\\\"\n}\n", R"({"id":2})"}, "0+I[1, a\\] 1+I[2, null] "},
      {"a newline in a string", {"{\"name\":\"a\\\"\nb\"}"}, "0+I[null, a\"\nb] "},
      {"a newline in a number", {"{\"id\":1\n2}"}, "", "not a valid JSON object"},
      {"an escaped newline", {"{\"name\":\"a\\\nb\"}"}, "", "not a valid JSON object"},
      {"empty and blank", {"", " \n", R"({"id":2})"}, "2+I[2, null] "},
      {"a byte-order mark", {R"({"id":1})", "\xEF\xBB\xBF{\"id\":2}", R"({"id":3})"}, "0+I[1, null] 1+I[2, null] 2+I[3, null] "},
      {"an array", {"[{\"id\":1},\n{\"id\":2}]", "[]", R"({"id":3})"}, "0+I[1, null] 0+I[2, null] 2+I[3, null] "},
      {"two values", {R"({"id":1})", "{\"id\":2}\n{\"id\":3}"}, "0+I[1, null] ", "1: '{\"id\":2} {\"id\":3}' goes on after"},
      {"halves", {R"({"name":"a)", R"(b"})", R"({"id":3})"}, "2+I[3, null] ", "0: ", {kIgnore}},
      {"Avro", {"\0\0\0\0\1\2"s}, "", "'value.format' = 'avro-confluent'"},
      {"a full option", {R"({"id":1})"}, "", "'value.json.fail-on-missing-field'", {{"fail-on-missing-field", "true"}}},
  });
}

TEST(TextMessages, Csv) {
  expect_messages("csv", {
      {"plain", {"1,a", "2,\"b\"", "3,c"}, "0+I[1, a] 1+I[2, b] 2+I[3, c] "},
      {"trailing newlines", {"1,a\n", "2,\"b\"\r\n\n", "3,c"}, "0+I[1, a] 1+I[2, b] 2+I[3, c] "},
      {"a quoted newline", {"1,\"a\n9,z\n\"", "2,b"}, "0+I[1, a\n9,z\n] 1+I[2, b] "},
      {"empty and blank", {"", " ", "\n", "2,b"}, "3+I[2, b] "},
      {"no header", {"id,name"}, "", "messages cannot have"},
      {"two records", {"1,a\n2,b", "3,c", "4,d", "5,e"}, "1+I[3, c] 2+I[4, d] 3+I[5, e] ", "more than one record", {kIgnore}},
      {"an open quote", {"1,\"a", "2,b", "3,c\""}, "1+I[2, b] 2+I[3, c\"] ", "0: field 2 of", {kIgnore}},
      {"an escape at the end", {"1,a\\", "2,b"}, "0+I[1, a\\] 1+I[2, b] ", "", {{"escape-character", "\\"}}},
      {"comments", {"#x", "#y\n1,a"}, "1+I[1, a] ", "", {{"allow-comments", "true"}}},
      {"a full option", {"NA,a"}, "", "'value.csv.null-literal' = 'NA'"},
      {"JSON", {R"({"id":1})"}, "", "'value.format' = 'json'"},
  });
}

TEST(TextMessages, Debezium) {
  expect_messages("debezium-json", {
      {"an update", {"null", "{\"op\":\"u\",\n\"before\":{\"id\":1},\"after\":{\"id\":2}}"}, "1-U[1, null] 1+U[2, null] "},
      {"a full option", {"{\n\"payload\":{}}"}, "", "'value.debezium-json.schema-include'"},
  });
}
// clang-format on

TEST(TextMessages, NamesOptionsInFull) {
  EXPECT_EQ(make_value_format({"csv", kPair})->ignore_errors_option(),
            "value.csv.ignore-parse-errors");
  EXPECT_THAT([] { make_value_format({"csv", kPair, {{"header", "true"}}}); },
              testing::ThrowsMessage<SqlError>(HasSubstr("'value.csv.header'")));
}

TEST(TextMessages, WritesAMessageForEachRow) {
  const Batch batch = read_text({"csv", kPair}, "1,\"a\nb\"\n2,c\n").batches.at(0);
  EXPECT_THAT(encode_messages(*make_value_format({"csv", kPair}), batch),
              ElementsAre("1,\"a\nb\"", "2,c"));
  EXPECT_THAT(encode_messages(*make_value_format({"json", kPair}), batch),
              ElementsAre(R"({"id":1,"name":"a\nb"})", R"({"id":2,"name":"c"})"));
}

std::string random_message(const std::string& format, std::mt19937& random) {
  const std::string row =
      fmt::format(R"({{"id":{},"name":"name number {}"}})", random() % 99, random() % 9);
  std::string text =
      format == "json" ? row : fmt::format(R"({{"op":"u","before":{0},"after":{0}}})", row);
  if (format == "csv") text = fmt::format("{},\"name number {}\"", random() % 99, random() % 9);
  constexpr std::string_view kNoise = "\n\n\n\"\",\\\r {}x";
  while (random() % 3 == 0)
    text.insert(random() % (text.size() + 1), 1, kNoise[random() % kNoise.size()]);
  if (random() % 20 == 0) text.resize(random() % text.size());
  return text;
}

TEST(TextMessages, AMessageMeansTheSameInAnyCompany) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const std::string name = std::array{"csv", "json", "debezium-json"}[seed % 3];
    const auto format = make_value_format({name, kPair});
    std::vector<std::string> messages(1 + random() % 600);
    std::string rows;
    std::vector<std::string> reasons;
    const auto strict = format->make_decoder(all_columns(kPair), false);
    for (size_t i = 0; i < messages.size(); ++i) {
      messages[i] = random_message(name, random);
      DecodedMessages alone = decode_messages(*strict, {messages[i]});
      LineMap lines;
      for (uint32_t row = 0; row < alone.batch.rows; ++row) lines.mark(row, i);
      rows += show_rows(kPair, {alone.batch, lines});
      if (!alone.bad.first) continue;
      alone.bad.first->line = i;
      reasons.push_back(show_reason(*alone.bad.first) + messages[i]);
    }
    const DecodedMessages together =
        decode_messages(*format->make_decoder(all_columns(kPair), true), messages);
    ASSERT_EQ(show_rows(kPair, together), rows);
    std::vector<std::string> kept;
    kept.reserve(together.bad.all.size());
    for (const BadRow& bad : together.bad.all) kept.push_back(show_reason(bad) + bad.record);
    ASSERT_EQ(kept, reasons);
    ASSERT_EQ(together.bad.skipped, reasons.size());
    ASSERT_FALSE(together.bad.fatal);
  }
}

// The rows with their records, and then the bad records.
std::string read_keeping(const TestTable& table, std::string_view text) {
  Chunk chunk = make_test_chunk(text, text.size(), true);
  chunk.keeps_records = true;
  const DecodedChunk decoded = table.make()
                                   ->inspect({chunk.text, true}, all_columns(table.record))
                                   ->make_decoder()
                                   ->decode(chunk);
  EXPECT_FALSE(decoded.bad.fatal);
  EXPECT_TRUE(decoded.bad.nulled.empty());
  EXPECT_EQ(decoded.consumed, text.size());
  std::string out = show_rows(table.record, {decoded.batch, decoded.row_lines});
  for (size_t row = 0; row < decoded.records->size(); ++row) {
    out += fmt::format("<{}>", decoded.records->string_at(row));
  }
  for (const BadRow& bad : decoded.bad.all) {
    EXPECT_FALSE(bad.message.empty());
    out += fmt::format(" {}!{}", bad.line, bad.record);
  }
  return out;
}

TEST(DeadLetters, KeepEachRecordWithItsLine) {
  for (const auto& options : {std::vector<Option>{}, {kIgnore}}) {
    EXPECT_EQ(read_keeping({"csv", kPair, options},
                           "1,a\r\nx,\"b\nc\"\n\n2,\"long enough\n\"\r\n3\n4,d,e\ny,f\n5,\"g\n6,h"),
              "0+I[1, a] 4+I[2, long enough\n] 10+I[6, h] <1,a><2,\"long enough\n\"><6,h>"
              " 1!x,\"b\nc\" 6!3 7!4,d,e 8!y,f 9!5,\"g");
    EXPECT_EQ(read_keeping({"json", kPair, options},
                           "{\"id\":1}\n[{\"id\":2},{\"id\":\"x\"}]\n\n{\n[{},{}]\n{\"id\":[]}"),
              "0+I[1, null] 4+I[null, null] 4+I[null, null] <{\"id\":1}><[{},{}]><[{},{}]>"
              " 1![{\"id\":2},{\"id\":\"x\"}] 3!{ 5!{\"id\":[]}");
    const std::string mixed = R"([{"op":"c","after":{}},{"op":"d"},{"op":"u"}])";
    EXPECT_EQ(read_keeping({"debezium-json", kPair, options}, fmt::format("{0}\n{0}", mixed)),
              fmt::format(" 0!{0} 1!{0}", mixed));
    // Alone, it is the file's array of records.
    EXPECT_EQ(read_keeping({"debezium-json", kPair, options}, mixed),
              R"(0+I[null, null] <{"op":"c","after":{}}> 0!{"op":"d"} 0!{"op":"u"})");
    const std::string update = R"({"op":"u","before":{},"after":{"id":1}})";
    EXPECT_EQ(
        read_keeping({"debezium-json", kPair, options}, "{\"op\":\"d\"}\nx\n" + update + "\n{}"),
        fmt::format("2-U[null, null] 2+U[1, null] <{0}><{0}> 0!{{\"op\":\"d\"}} 1!x 3!{{}}",
                    update));
  }
}

}  // namespace
}  // namespace weir
