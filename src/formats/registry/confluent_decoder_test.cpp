#include "formats/registry/confluent_decoder.h"

#include <random>

#include <gmock/gmock.h>

#include "formats/registry/confluent_testing.h"

namespace weir {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

const Type kInt = Type::integer();
const Type kText = Type::string();

// The rows, and then the first bad message's reason.
std::string read(const MessageFormat& format, const Schema& record,
                 const std::vector<std::string>& messages) {
  const DecodedMessages decoded =
      decode_messages(*format.make_decoder(all_columns(record), true), messages);
  return show_rows(record, decoded) + (decoded.bad.first ? show_reason(*decoded.bad.first) : "");
}

struct ValueCase {
  std::string avro;
  std::string bytes;
  Type type;
  std::string expected;  // The value, or part of the reason.
};

std::string read_value(const ValueCase& c) {
  FakeRegistry registry;
  const Schema record = {{"v", c.type}};
  return read(*registry.format(record), record, {registry.add(avro_record_of(c.avro)) + c.bytes});
}

std::string logical(std::string_view kind, std::string_view name) {
  return fmt::format(R"({{"type":"{}","logicalType":"{}"}})", kind, name);
}

const std::string kMoney = R"({"type":"bytes","logicalType":"decimal","precision":9,"scale":3})";
const std::string kSuit = R"({"type":"enum","name":"e","symbols":["A","B"]})";
const std::string kLongs = R"({"type":"array","items":"long"})";
const std::string kChain =
    avro_record(R"({"name":"n","type":"int"},{"name":"next","type":["null","link"]})", "link");

// clang-format off
TEST(Avro, ReadsEachType) {
  const ValueCase cases[] = {
      {R"("null")", "", kInt, "null"},
      {R"("boolean")", "\1", Type::boolean(), "true"},
      {R"("int")", "\x7F", kInt, "-64"},
      {R"("int")", "\x80\x01", Type::bigint(), "64"},
      {R"("long")", avro_long(INT64_MIN), Type::bigint(), "-9223372036854775808"},
      {R"("long")", avro_long(int64_t{1} << 60), Type::bigint(), "1152921504606846976"},
      {R"("int")", avro_long(16777217), Type(TypeKind::Float), "1.6777216E7"},
      {R"("long")", avro_long(3), Type::float64(), "3.0"},
      {R"("float")", "\0\0\xC0\x3F"s, Type::float64(), "1.5"},
      {R"("double")", "\0\0\0\0\0\0\xF8\x3F"s, Type::float64(), "1.5"},
      {R"("string")", "\6foo", kText, "foo"},
      {R"("bytes")", avro_text("a longer café"), kText, "a longer café"},
      {kSuit, "\2", kText, "B"},
      {R"({"type":"fixed","name":"f","size":16,"logicalType":"uuid"})", "\xFF" "123456789abcde\0"s, kText, "ff313233-3435-3637-3839-616263646500"},
      {logical("string", "uuid"), "\2u", kText, "u"},
      {logical("int", "unheard-of"), "\2", kInt, "1"},
      {kMoney, avro_text("\xFB\x2D"), Type::decimal(5, 2), "-1.24"},
      {kMoney, avro_text(std::string(30, '\0') + "\1"), Type::decimal(30, 4), "0.0010"},
      {R"("bytes")", avro_text("\1"), Type::decimal(5, 2), "0.01"},
      {logical("int", "date"), avro_long(-1), Type::date(), "1969-12-31"},
      {logical("long", "time-micros"), avro_long(61'250'999), Type(TypeKind::Time, 3), "00:01:01.250"},
      {logical("long", "timestamp-micros"), avro_long(-1), Type::timestamp(3), "1969-12-31T23:59:59.999"},
      {logical("long", "local-timestamp-micros"), avro_long(1), Type::timestamp(6), "1970-01-01T00:00:00.000001"},
      {logical("long", "timestamp-millis"), avro_long(61'999), Type::timestamp(0), "1970-01-01T00:01:01"},
      {R"("long")", avro_long(1), Type::timestamp(6), "1970-01-01T00:00:00.001"},
      {R"({"type":"long","connect.name":"io.debezium.time.MicroTimestamp"})", avro_long(1000), Type::timestamp(3), "1970-01-01T00:00:00.001"},
      {R"(["string","null"])", "\2", kText, "null"},
      {R"(["null","int","string","long"])", "\6\4", Type::bigint(), "2"},
      {kLongs, "\4\6\x36\0"s, Type::array(Type::bigint()), "[3, 27]"},
      {kLongs, "\1\2\6\2\x36\0"s, Type::array(Type::bigint()), "[3, 27]"},
      {R"({"type":"map","values":["null","int"]})", "\4\2a\2\2\2a\2\4\0"s, Type::map(kText, kInt), "{a=2}"},
      {kChain, "\2\2\4\2\6\0"s, Type::row({{"next", Type::row({{"n", kInt}, {"x", kInt}})}}), "+I[+I[2, null]]"},
  };
  for (const ValueCase& c : cases) EXPECT_EQ(read_value(c), "0+I[" + c.expected + "] ") << c.avro;
}

TEST(Avro, ExplainsBadValues) {
  std::string long_chain;
  for (int i = 0; i < 100'000; ++i) long_chain += "\2\2";
  const ValueCase cases[] = {
      {R"("long")", "\2", kInt, "column 'v' is an INT, but the message has an Avro long there (schema 1); declare it as BIGINT"},
      {R"(["int","string"])", "\2\2a", kInt, "has an Avro string"},
      {kMoney, "\2a", kText, "declare it as DECIMAL(9, 3)"},
      {R"("int")", avro_long(128), Type(TypeKind::TinyInt), "128 in column 'v' is out of range"},
      {R"("int")", avro_long(INT32_MAX), Type::date(), "out of range"},
      {R"("long")", avro_long(INT64_MAX), Type::timestamp(9), "out of range"},
      {R"("boolean")", "\2", Type::boolean(), "the byte 2"},
      {kMoney, avro_text("\x7F\xFF"), Type::decimal(3, 2), "32.767 in column"},
      {kMoney, avro_text(std::string(17, '\1')), Type::decimal(38, 0), "more than 38 digits"},
      {kMoney, avro_text("\x80" + std::string(15, '\0')), Type::decimal(38, 3), "more than 38 digits"},
      {R"("string")", "\2\xE9", kText, "not valid UTF-8"},
      {R"("int")", "", kInt, "ends early, in the field 'v'"},
      {R"("int")", "\x80", kInt, "ends early"},
      {R"("int")", "\2\2", kInt, "goes on for 1 byte"},
      {R"("long")", std::string(11, '\xFF'), Type::bigint(), "more than 64 bits"},
      {R"("string")", avro_long(INT64_MAX) + "a", kText, "ends early, with 1 of"},
      {R"("string")", avro_long(-1), kText, "has a length of -1"},
      {kSuit, "\4", kText, "picks number 2 of 2"},
      {R"(["null","int"])", "\1", kInt, "picks number -1 of 2"},
      {kLongs, avro_long(INT64_MAX) + "\2", Type::array(Type::bigint()), "claims"},
      {kLongs, avro_long(INT64_MIN) + "\2\2", Type::array(Type::bigint()), "claims"},
      {R"({"type":"array","items":"null"})", avro_long(INT64_MAX), Type::array(kInt), "take no bytes"},
      {kChain, long_chain, Type::row({{"n", kInt}}), "nests more than 256 deep"},
      {avro_record(R"({"name":"self","type":"s"})", "s"), "", Type::row({{"n", kInt}}), "nests more than 256 deep"},
      {R"("nothing")", "", kInt, "with id 1, is not valid: the type 'nothing' is not defined"},
      {std::string(100'000, '[') + std::string(100'000, ']'), "", kInt, "is not valid"},
  };
  for (const ValueCase& c : cases) EXPECT_THAT(read_value(c), HasSubstr(c.expected));
}
// clang-format on

TEST(Avro, SkipsATypeThatDoublesAtEachLevelInNoTime) {
  std::string type = avro_record("", "t0");
  for (int i = 1; i < 60; ++i) {
    type = avro_record(
        fmt::format(R"({{"name":"a","type":{}}},{{"name":"b","type":"t{}"}})", type, i - 1),
        fmt::format("t{}", i));
  }
  EXPECT_EQ(read_value({type, "", Type::row({{"n", kInt}})}), "0+I[+I[null]] ");
}

TEST(Avro, ExplainsBadHeaders) {
  FakeRegistry registry;
  const Schema record = {{"v", kInt}};
  const std::pair<std::string, std::string> cases[] = {
      {"", "has 0 bytes"},
      {"\0\0\0"s, "has 3 bytes"},
      {R"({"v":1})", "magic byte 0, as a schema registry's messages do; it looks like JSON"},
      {FakeRegistry::header(77),
       "with id 77, is not in the schema registry at http://127.0.0.1:1;"},
      {FakeRegistry::header(UINT32_MAX), "is not in the schema registry"},
      {registry.add("message M {}", R"(,"schemaType":"PROTOBUF")"), "is 'PROTOBUF', not Avro"},
  };
  for (const auto& [message, reason] : cases) {
    EXPECT_THAT(read(*registry.format(record), record, {message}), HasSubstr(reason));
  }
}

TEST(Avro, FollowsASchemaAsItEvolves) {
  FakeRegistry registry;
  const Schema record = {{"id", Type::bigint()}, {"suit", kText}, {"tags", Type::array(kText)}};
  const std::string first =
      registry.add(avro_record(R"({"name":"gone","type":"string"},{"name":"key","type":"int"})"));
  const std::string second = registry.add(avro_record(
      R"({"name":"suit","type":{"type":"enum","name":"e","symbols":["C","A"]}},{"name":"id","type":"long"})"));
  const std::vector<std::string> messages = {first + "\2x\2", second + "\2\4", first + "\0\6"s,
                                             second + "\0\x08"s};
  EXPECT_EQ(read(*registry.format(record), record, messages),
            "0+I[null, null, null] 1+I[2, A, null] 2+I[null, null, null] 3+I[4, C, null] ");

  const auto with_schema = [&](std::string_view aliases, std::string_view fallback) {
    const std::string fields = fmt::format(
        R"({{"name":"id","type":"long","aliases":[{}]}},
           {{"name":"suit","type":{{"type":"enum","name":"e","symbols":["A","B","Z"]{}}},"default":"B"}},
           {{"name":"tags","type":[{{"type":"array","items":"string"}},"null"],"default":["longer than a view"]}})",
        aliases, fallback);
    return read(*registry.format(record, {{"schema", avro_record(fields)}}), record, messages);
  };
  EXPECT_EQ(with_schema(R"("key")", R"(,"default":"Z")"),
            "0+I[1, B, [longer than a view]] 1+I[2, A, [longer than a view]] "
            "2+I[3, B, [longer than a view]] 3+I[4, Z, [longer than a view]] ");
  EXPECT_THAT(with_schema(R"("key")", ""), HasSubstr("3: 'C' in column 'suit' is no symbol"));
  EXPECT_THAT(with_schema("", ""), HasSubstr("0: the message has no field 'id'"));
}

TEST(Avro, ReadsABareValueIntoTheOnlyColumn) {
  FakeRegistry registry;
  const std::string message = registry.add(R"(["null","string"])") + "\2\2k";
  const Schema one = {{"key", kText}};
  const Schema two = {{"key", kText}, {"more", kText}};
  EXPECT_EQ(read(*registry.format(one), one, {message}), "0+I[k] ");
  EXPECT_THAT(read(*registry.format(two), two, {message}),
              HasSubstr("is an Avro string, not a record"));
}

TEST(Avro, FollowsReferences) {
  FakeRegistry registry;
  const auto refers_to = [](std::string_view subject) {
    return fmt::format(R"(,"references":[{{"name":"{0}","subject":"{0}","version":2}}])", subject);
  };
  registry.replies["/subjects/a%2Fb/versions/2"] = FakeRegistry::reply_with(
      avro_record(R"({"name":"s","type":"e"})", "shop.Item"), refers_to("c"));
  registry.replies["/subjects/c/versions/2?deleted=true"] = FakeRegistry::reply_with(
      R"({"type":"enum","name":"e","namespace":"shop","symbols":["A"]})", refers_to("a/b"));
  const Schema record = {{"v", Type::row({{"s", kText}})}};
  const std::string schema = avro_record_of(R"("shop.Item")");
  EXPECT_THAT(
      read(*registry.format(record), record,
           {registry.add(schema, refers_to("a/b")) + '\0', registry.add(schema, refers_to("z"))}),
      HasSubstr("0+I[+I[A]] 1: the message's schema, with id 2, refers to version 2 of 'z'"));
}

TEST(Avro, BlamesAMessageOnlyIfTheRegistryItselfLacksItsSchema) {
  const Schema record = {{"v", kInt}};
  const auto read_after = [&](const std::string& body) {
    FakeRegistry registry;
    registry.replies["/schemas/ids/1"] = {404, body};
    return read(*registry.format(record), record, {FakeRegistry::header(1)});
  };
  EXPECT_THAT(read_after(R"({"error_code":40403})"), HasSubstr("is not in the schema registry"));
  for (const char* body : {"", "404 page not found", R"({"error_code":404})", "[40403]"})
    EXPECT_THROW(read_after(body), RunError) << body;
}

TEST(Avro, TakesTheFirstReferenceOfEachName) {
  FakeRegistry registry;
  const auto suits = [](std::string_view symbols) {
    return FakeRegistry::reply_with(
        fmt::format(R"({{"type":"enum","name":"e","symbols":[{}]}})", symbols));
  };
  registry.replies["/subjects/e/versions/1"] = suits(R"("OLD")");
  registry.replies["/subjects/e/versions/2"] = suits(R"("NEW","OLD")");
  registry.replies["/subjects/box/versions/1"] =
      FakeRegistry::reply_with(avro_record(R"({"name":"s","type":"e"})", "box"),
                               R"(,"references":[{"name":"e","subject":"e","version":1}])");
  const std::string header = registry.add(
      avro_record(R"({"name":"v","type":"e"},{"name":"b","type":"box"})"),
      R"(,"references":[{"name":"e","subject":"e","version":2},{"name":"box","subject":"box","version":1}])");
  const Schema record = {{"v", kText}, {"b", Type::row({{"s", kText}})}};
  EXPECT_EQ(read(*registry.format(record), record, {header + "\0\0"s}), "0+I[NEW, +I[NEW]] ");
}

TEST(Avro, LooksForAReferenceInTheContextOfItsReferrer) {
  FakeRegistry registry;
  const auto refers_to = [](std::string_view name, std::string_view subject) {
    return fmt::format(R"(,"references":[{{"name":"{}","subject":"{}","version":1}}])", name,
                       subject);
  };
  registry.replies["/subjects/%3A.a%3Aouter/versions/1"] = FakeRegistry::reply_with(
      avro_record(R"({"name":"i","type":"inner"})", "outer"), refers_to("inner", ":.b:inner"));
  registry.replies["/subjects/%3A.b%3Ainner/versions/1"] = FakeRegistry::reply_with(
      avro_record(R"({"name":"s","type":"e"})", "inner"), refers_to("e", "suit"));
  registry.replies["/subjects/%3A.b%3Asuit/versions/1"] = FakeRegistry::reply_with(kSuit);
  const std::string header = registry.add(
      avro_record_of(R"("outer")"), R"(,"subject":":.a:t-value")" + refers_to("outer", "outer"));
  const Schema record = {{"v", Type::row({{"i", Type::row({{"s", kText}})}})}};
  EXPECT_EQ(read(*registry.format(record), record, {header + "\2"}), "0+I[+I[+I[B]]] ");
}

TEST(Avro, FetchesASchemaOnceForAllDecoders) {
  FakeRegistry registry;
  const Schema record = {{"v", kInt}};
  const auto format = registry.format(record);
  Messages messages;
  messages.add(registry.add(avro_record_of(R"("int")")) + "\2");
  messages.add(FakeRegistry::header(9));
  const auto first = format->make_decoder(all_columns(record), true);
  const auto second = format->make_decoder({}, false);
  ASSERT_TRUE(first->needs_fetch(messages));
  registry.is_down = true;
  EXPECT_THROW(first->fetch(messages), Unavailable);
  registry.is_down = false;
  first->fetch(messages);
  registry.is_down = true;
  EXPECT_FALSE(second->needs_fetch(messages));
  const DecodedMessages decoded = second->decode(messages);
  EXPECT_EQ(decoded.batch.rows, 1);
  EXPECT_TRUE(decoded.bad.fatal);
  EXPECT_EQ(registry.requests.size(), 3);
}

// Damages messages at random. Each must give one row or one reason, the same in any batch, and a
// reader that skips every column must find no fault that one that reads them all does not.
TEST(Avro, SurvivesDamagedMessages) {
  const Type inner = Type::row({{"s", kText}, {"m", Type::map(kText, Type::array(kInt))}});
  const Schema record = {{"a", Type::array(inner)}, {"d", Type::decimal(20, 2)},
                         {"t", Type::timestamp(6)}, {"b", Type::boolean()},
                         {"f", Type::float64()},    {"r", inner}};
  const Batch batch =
      read_text(
          {"json", record},
          R"({"a":[{"s":"a long café string","m":{"x":[1,null],"y":[]}},null],"d":-1e15,"t":"2024-01-01 00:00:00.000001","b":true,"f":1,"r":{}})"
          "\n"
          R"({"r":{"s":"x","m":{"k":[300000]}},"d":2})")
          .batches.at(0);
  FakeRegistry registry;
  const auto format = registry.format(record);
  const std::vector<std::string> whole = encode_messages(*format, batch);
  const auto together = format->make_decoder(all_columns(record), true);
  const auto alone = format->make_decoder(all_columns(record), false);
  const auto skipping = format->make_decoder({}, true);
  size_t bad_count = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::vector<std::string> messages(200);
    std::string rows;
    std::vector<std::string> reasons;
    for (size_t i = 0; i < messages.size(); ++i) {
      std::string& text = messages[i] = whole[random() % 2];
      while (!text.empty() && random() % 2 == 0) {
        const size_t at = random() % text.size();
        switch (random() % 4) {
          case 0: text[at] = static_cast<char>(random()); break;
          case 1: text[at] = static_cast<char>(random() % 6); break;
          case 2:
            text.insert(at, avro_long(static_cast<int64_t>(uint64_t{random()} << random() % 64)));
            break;
          default: text.erase(at, random() % 20);
        }
      }
      DecodedMessages one = decode_messages(*alone, {text});
      ASSERT_NE(one.batch.rows == 1, one.bad.fatal);
      one.row_messages.mark(0, i);
      rows += show_rows(record, one);
      if (one.bad.first) reasons.push_back(one.bad.first->message + text);
    }
    const DecodedMessages all = decode_messages(*together, messages);
    ASSERT_EQ(show_rows(record, all), rows);
    std::vector<std::string> kept;
    kept.reserve(all.bad.all.size());
    for (const BadRow& bad : all.bad.all) kept.push_back(bad.message + bad.record);
    ASSERT_EQ(kept, reasons);
    ASSERT_TRUE(std::ranges::includes(all.bad.all, decode_messages(*skipping, messages).bad.all, {},
                                      &BadRow::line, &BadRow::line));
    bad_count += reasons.size();
  }
  EXPECT_GT(bad_count, 5000);
  EXPECT_LT(bad_count, 10'000);
}

TEST(Avro, SurvivesDamagedSchemas) {
  const std::string whole = avro_record(fmt::format(
      R"({{"name":"v","type":["null",{}],"default":null,"aliases":["w"]}},{{"name":"m","type":{{"type":"map","values":{}}},"default":{{"k":"A"}}}},
         {{"name":"d","type":{},"default":"\u00ff"}},{{"name":"f","type":{{"type":"fixed","name":"f","size":1}},"default":"x"}})",
      kChain, kSuit, kMoney));
  const Schema record = {
      {"v", Type::row({{"n", kInt}})}, {"m", Type::map(kText, kText)}, {"d", Type::decimal(9, 3)}};
  const std::string values[] = {"null",        "-1",         "[]",          "{}",   R"("r")",
                                R"("record")", R"("array")", "99999999999", "[[]]", R"("type")"};
  std::mt19937 random(1);
  size_t rows = 0;
  size_t refusals = 0;
  for (int i = 0; i < 3000; ++i) {
    std::string schema = whole;
    const size_t start = schema.find('"', random() % (schema.size() - 20));
    schema.replace(start, schema.find('"', start + 1) + 1 - start,
                   values[random() % std::size(values)]);
    FakeRegistry registry;
    const std::vector<std::string> messages = {registry.add(schema) + "\2\2\0\2\2k\0\0\2\1x"s,
                                               registry.add(avro_record(""))};
    try {
      const auto format =
          i % 2 == 0 ? registry.format(record) : registry.format(record, {{"schema", schema}});
      const DecodedMessages decoded =
          decode_messages(*format->make_decoder(all_columns(record), true), messages);
      ASSERT_EQ(decoded.batch.rows + decoded.bad.all.size(), 2) << schema;
      rows += decoded.batch.rows;
    } catch (const SqlError&) {
      ++refusals;
    }
  }
  EXPECT_GT(rows, 1500);
  EXPECT_GT(refusals, 500);
}

}  // namespace
}  // namespace weir
