#include <gtest/gtest.h>

#include "formats/byte_index.h"
#include "formats/format_testing.h"
#include "formats/json/shape_set.h"

namespace weir {
namespace {

using Words = std::initializer_list<std::string_view>;

std::string pick(Random& random, Words words) {
  return std::string(words.begin()[random.below(words.size())]);
}

std::string digits(Random& random, size_t most) {
  return std::to_string(random.next()).substr(0, 1 + random.below(most));
}

// Text that is usually a value of `type`.
std::string random_scalar(Random& random, const Type& type) {
  if (random.one_in(40)) {
    return pick(random,
                {"null", "0", "-0", "-0.0", "007", "1e2", "1.", "128", "-128", "true", "[1, {}]",
                 "\"12\"", "{\"a\":\"}\"}", "9223372036854775807", "-9223372036854775808"});
  }
  const std::string sign = random.one_in(4) ? "-" : "";
  if (type.is_integer() && random.one_in(8)) return '"' + digits(random, 4) + '"';
  if (type.is_integer()) return sign + digits(random, type.integer_bits() * 2 / 7);
  if (type.is_numeric()) return sign + digits(random, 9) + "." + digits(random, 9);
  if (type.is_timestamp()) return "\"2024-01-31T07:08:09." + digits(random, 9) + "Z\"";
  std::string text = "\"";
  for (size_t n = random.below(30); n > 0; --n) {
    text += random.one_in(30) ? pick(random, {"é", "\\n", "\\\"", "\\u00e9", ","}) : "a";
  }
  return text + "\"";
}

Schema random_record(Random& random, bool may_nest) {
  const Type types[] = {Type::bigint(),  Type::integer(),      Type(TypeKind::TinyInt),
                        Type::float64(), Type::decimal(18, 6), Type::decimal(30, 2),
                        Type::string(),  Type::string(),       Type::timestamp(3)};
  Schema record;
  for (size_t i = 0, count = 1 + random.below(5); i < count; ++i) {
    const bool nests = may_nest && random.one_in(5);
    record.push_back(
        {std::string(1 + random.below(20), static_cast<char>('k' + i)),
         nests ? Type::row(random_record(random, false)) : types[random.below(std::size(types))]});
  }
  return record;
}

std::string random_object(Random& random, Schema record, std::string_view space, bool shuffles) {
  for (size_t i = record.size(); shuffles && i > 1; --i)
    std::swap(record[i - 1], record[random.below(i)]);
  if (random.one_in(50)) record.push_back(record[0]);
  std::string text = "{";
  for (const Field& field : record) {
    if (random.one_in(15)) continue;
    text += fmt::format("{}\"{}\":{}", text.size() > 1 ? "," : "", field.name, space);
    text += field.type.is_nested() && !random.one_in(5)
                ? random_object(random, field.type.fields(), space, shuffles)
                : random_scalar(random, field.type);
  }
  return text + "}";
}

std::string random_csv_line(Random& random, const Schema& record) {
  std::string text;
  for (const Field& field : record) {
    std::string value = random_scalar(random, field.type);
    if (!random.one_in(4)) std::erase(value, '"');
    text += (text.empty() ? "" : ",") + value;
  }
  return text;
}

void mutate(Random& random, std::string& line) {
  const std::string added =
      pick(random, {"",   "",  "\"", "\\", ",", ":", "{", "}", "[",    "]",    "\n",
                    "\r", " ", "\t", "0",  "-", ".", "e", "#", "\xFF", "\x01", "\"\""});
  line.replace(random.below(line.size()), random.below(3), added);
}

struct Sample {
  TestTable table;
  std::string text;
};

Sample random_sample(Random& random, const std::string& format) {
  const bool is_json = format == "json";
  const Schema written = random_record(random, is_json);
  Sample sample{{format, written}};
  std::vector<Option>& options = sample.table.options;
  if (!random.one_in(5)) options.push_back({"ignore-parse-errors", "true"});
  if (is_json && options.empty() && random.one_in(2))
    options.push_back({"fail-on-missing-field", "true"});
  if (is_json) {
    std::erase_if(sample.table.record, [&](const Field&) { return random.one_in(3); });
  } else {
    if (random.one_in(2)) options.push_back({"escape-character", "\\"});
    if (random.one_in(2)) options.push_back({"allow-comments", "true"});
    if (random.one_in(2)) options.push_back({"null-literal", pick(random, {"", "null"})});
  }
  const std::string space = pick(random, {"", " "});
  const std::string newline = pick(random, {"\n", "\r\n"});
  const bool shuffles = random.one_in(2);
  for (size_t lines = random.below(600); lines > 0; --lines) {
    std::string line = (is_json ? random_object(random, written, space, shuffles)
                                : random_csv_line(random, written)) +
                       newline;
    if (!sample.text.empty() && random.one_in(10)) mutate(random, line);
    sample.text += line;
  }
  sample.text.resize(sample.text.size() - std::min(sample.text.size(), random.below(4)));
  return sample;
}

constexpr uint64_t kSeeds = 100;

TEST(Decoder, ShapesAndTheWalkerAgreeWithTheGeneralParser) {
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    auto [table, text] = random_sample(random, "json");
    const std::string fast = read_text(table, text).everything();
    table.options.push_back({"decode.json-parser.enabled", "false"});
    ASSERT_TRUE(fast == read_text(table, text).everything()) << "seed " << seed;
  }
}

// Nearly all lines are alike here, so that shapes keep counting on their values' widths.
TEST(Decoder, ValuesOfSteadyWidthAgreeWithTheGeneralParser) {
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    const Schema written = random_record(random, true);
    TestTable table{"json", written, {{"ignore-parse-errors", "true"}}};
    std::erase_if(table.record, [&](const Field&) { return random.one_in(3); });
    const std::string example = random_object(random, written, "", false) + "\n";
    std::string text = example;
    for (int lines = 0; lines < 1'000; ++lines) {
      std::string line = example;
      for (size_t i = 1; i < line.size(); ++i) {
        if (std::isdigit(line[i]) && std::isdigit(line[i - 1]))
          line[i] = static_cast<char>('0' + random.below(10));
      }
      if (random.one_in(100)) mutate(random, line);
      if (random.one_in(100))
        line[random.below(line.size())] = "\"\\0/:a \n\x7F\x80\x1F"[random.below(11)];
      text += line;
    }
    const std::string fast = read_text(table, text).everything();
    table.options.push_back({"decode.json-parser.enabled", "false"});
    ASSERT_TRUE(fast == read_text(table, text).everything()) << "seed " << seed;
  }
}

// Allowing comments keeps lines from being taken as bare.
TEST(Decoder, BareLinesAgreeWithSplitOnes) {
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    TestTable table{"csv", random_record(random, false)};
    if (!random.one_in(4)) table.options.push_back({"ignore-parse-errors", "true"});
    const std::string newline = pick(random, {"\n", "\r\n"});
    std::string text;
    for (int lines = 0; lines < 600; ++lines) {
      std::string line = random_csv_line(random, table.record) + newline;
      std::erase(line, '"');
      if (lines > 0 && random.one_in(60)) mutate(random, line);
      text += line;
    }
    std::erase(text, '#');
    const std::string bare = read_text(table, text).everything();
    table.options.push_back({"allow-comments", "true"});
    ASSERT_TRUE(bare == read_text(table, text).everything()) << "seed " << seed;
  }
}

TEST(Decoder, AnyChunkingEqualsOneChunk) {
  for (const std::string format : {"csv", "json"}) {
    for (uint64_t seed = 0; seed < kSeeds; ++seed) {
      Random random(seed);
      const auto [table, text] = random_sample(random, format);
      const size_t most = size_t{4} << random.below(10);
      const ReadResult cut = read_text(table, text, [&] { return 1 + random.below(most); });
      ASSERT_TRUE(cut.everything() == read_text(table, text).everything())
          << format << ", seed " << seed;
    }
  }
}

// A leading space is ignored, but sends a number the long way round.
TEST(Decoder, QuickNumbersAgreeWithTheGeneralOnes) {
  Random random(1);
  for (const Type& type : {Type::bigint(), Type(TypeKind::TinyInt), Type::float64(),
                           Type::decimal(18, 9), Type::decimal(6, 3)}) {
    std::string quick;
    std::string general;
    for (int i = 0; i < 3'000; ++i) {
      const std::string zeros(random.one_in(4) ? random.below(16) : 0, '0');
      const std::string number = zeros + random_scalar(random, type) + "\n";
      if (number.find('"') != std::string::npos) continue;
      quick += number;
      general += " " + number;
    }
    const TestTable table{"csv", {{"n", type}}, {{"ignore-parse-errors", "true"}}};
    EXPECT_TRUE(read_text(table, quick).rows == read_text(table, general).rows) << type.to_string();
  }
}

TEST(ShapeSet, LearnsSeveralShapesAndFollowsAChange) {
  // With an ARRAY there is no walker to take what the shapes leave.
  const Type row =
      Type::row({{"a", Type::bigint()}, {"b", Type::string()}, {"z", Type::array(Type::bigint())}});
  StagedColumn staged(row);
  ColumnBuilder target(row);
  ShapeSet shapes(staged, {});
  ByteIndex index;
  const auto unread_after_some_blocks = [&](std::string_view two_lines) {
    std::string text;
    for (int i = 0; i < 100; ++i) text += two_lines;
    const Chunk chunk = make_test_chunk(text, text.size(), true);
    staged.bind(target, chunk.buffer);
    const LineBlock block{chunk.text.data(), 0, index.find_newlines(chunk.text).first(200)};
    for (int i = 0; i < 8; ++i) shapes.read(block);
    return shapes.read(block).size();
  };
  EXPECT_EQ(unread_after_some_blocks("{\"a\":1,\"b\":\"x\"}\n{\"b\":null,\"c\":[1]}\n"), 0U);
  for (int i = 0; i < 20; ++i) {
    EXPECT_EQ(unread_after_some_blocks(fmt::format("{{\"c{}\": 1}}\n{{\"a\":2}}\r\n", i)), 0U);
  }
  EXPECT_EQ(unread_after_some_blocks("{\"a\":1}\r\n{\"a\":x}\r\n"), 100U);
}

TEST(JsonWalker, TakesAnyOrderAndSpacingButNothingDoubtful) {
  const Type row = Type::row({{"a", Type::bigint()}, {"in", Type::row({{"b", Type::string()}})}});
  StagedColumn staged(row);
  ColumnBuilder target(row);
  JsonWalker walker = *JsonWalker::make(staged, {});
  const std::pair<std::string, bool> cases[] = {
      {R"({"in":{"x":[1,{}],"b":"more than twelve bytes"},"a":-1})", true},
      {R"( { "\u00e9" : 1.5 , "in" : null } )", false},
      {R"( { "é" : 1.5 , "in" : null } )", true},
      {"{}", true},
      {R"({"a":1,"a":2})", false},
      {R"({"a":1,})", false},
      {R"({"a":1} x)", false},
      {R"({"a":"x"})", false},
      {R"({"in":[]})", false}};
  for (const auto& [line, is_taken] : cases) {
    const Chunk chunk = make_test_chunk(line + "\n", line.size() + 1, true);
    staged.bind(target, chunk.buffer);
    EXPECT_EQ(walker.read(chunk.text.data(), 0), is_taken) << line;
  }
}

}  // namespace
}  // namespace weir
