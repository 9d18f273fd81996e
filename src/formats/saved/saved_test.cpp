// Files as people and their programs save them.
#include "formats/format_cases.h"
#include "formats/saved/conventions.h"

namespace weir {
namespace {

const Schema kSales = {
    {"id", Type::integer()}, {"unit_price", Type::float64()}, {"name", Type::string()}};
const Schema kDays = {{"id", Type::integer()}, {"day", Type::date()}};
const Schema kPair = {{"name", Type::string()}, {"price", Type::decimal(9, 3)}};
const Option kIgnore = {"ignore-parse-errors", "true"};

// clang-format off
TEST(SavedNumbers, AreReadWithEitherMark) {
  struct Case { std::string_view text, with_point, with_comma; };
  const Case cases[] = {
      {"1,234.5", "1234.5", ""},       {"1.234,5", "", "1234.5"},  {"1,234", "1234", "1.234"},
      {"1.234.567", "", "1234567"},    {"0,123", "", "0.123"},     {"1234,567", "", "1234.567"},
      {"1\u202F234,5", "", "1234.5"},  {"1'234.5", "1234.5", ""},  {"12,34,567", "1234567", ""},
      {"(17.75)", "-17.75", ""},       {"17,75-", "", "-17.75"},   {"\u22123", "-3", "-3"},
      {"1,5E-3", "", "1.5E-3"},        {"-inf", "-Infinity", "-Infinity"},
      {"1,2,3", "", ""}, {"1,234 567", "", ""}, {"1,234,56", "", ""}, {"(-1)", "", ""}, {"$5", "", ""}, {"-", "", ""},
  };
  for (const Case& c : cases) {
    EXPECT_EQ(respell_number(c.text, '.').value_or(""), c.with_point) << c.text;
    EXPECT_EQ(respell_number(c.text, ',').value_or(""), c.with_comma) << c.text;
  }
}

TEST(SavedDates, AreReadInTheCommonSpellings) {
  const Schema record = {{"at", Type::timestamp(3)}};
  const std::pair<std::string, std::string> cases[] = {
      {"2024/01/31", "2024-01-31T00:00"},           {"31.1.2024 7:08", "2024-01-31T07:08"},
      {"01.02.2024", "2024-02-01T00:00"},           {"1/31/24 12:08:09 AM", "2024-01-31T00:08:09"},
      {"31-Jan-99", "1999-01-31T00:00"},            {"January 31st, 2024 at 12:00 pm", "2024-01-31T12:00"},
      {"20240131T070809Z", "2024-01-31T07:08:09"},  {"2024-01-31 07:08:09,250", "2024-01-31T07:08:09.250"},
      {"20240131070809", "2024-01-31T07:08:09"},    {"31/04/24", ""}, {"1/31/2024 08:09.2", ""},
      {"5/5/2024", "2024-05-05T00:00"},             {"2024-01-31 07:08:09 UTC", "2024-01-31T07:08:09"},
      {"Wed, 31 Jan 2024 07:08:09 GMT+2", "2024-01-31T05:08:09"},
      {"31/Jan/2024:07:08:09 -0530", "2024-01-31T12:38:09"},
      {"Wed Jan 31 07:08:09 +0000 2024", "2024-01-31T07:08:09"},
      {"30/02/2024", ""}, {"1/31/2024 13:00 PM", ""}, {"31 Jan 2024 07:08 CST", ""}, {"24-01-31", ""}, {"Jan 2024", ""},
  };
  for (const auto& [text, time] : cases) {
    EXPECT_EQ(read_text({"json", record}, R"({"at":")" + text + "\"}").rows, time.empty() ? "" : "+I[" + time + "]\n") << text;
  }
}

TEST(SavedCsv, HasItsTableFound) {
  constexpr std::string_view kRow = "+I[1, 2.5, a]\n";
  expect_cases("csv", kSales, {
      {"semicolons", "id;unit_price;name\n1;2,5;a\n", kRow},
      {"and no header", "1;2,5;a\n", kRow},
      {"tabs", "\"NAME\"\t\"Unit Price\"\t\"id\"\na\t2.5\t1", kRow},
      {"Excel's hint", "sep=|\r\n1|2.5|a\r\n", kRow},
      {"a title", "Sales, by day\n\nMade:,2024-01-31,\n,,\nid,unit_price,name\n1,2.5,a\n", kRow},
      {"lines are still counted", "Sales\nid,unit_price,name\nx,2.5,a\n", "", "3: 'x' in column 'id'"},
      {"a near miss below a title", "Sales\nid,unit_prize,name\n", "", "did you mean 'unit_prize'?"},
      {"with few names right", "Sales\nid,prize,nme\n1,2,a\n", "", "no column 'unit_price'"},
      {"a quoted blank is a string", ",,\"\"\n", "+I[null, null, ]\n"},
      {"a JSON array", "[{\"id\":1}]", "", "holds JSON"},
      {"a row is never a title", "1,2.5,a\nid,unit_price,name\n", kRow, "looks like a header"},
      {"blank rows", ",,\nid,unit_price,name\n,,\n1,2.5,a\n\"\",\"\",\"\"\r\n,\n", kRow},
      {"unless blank is NULL", ",,\n", "+I[null, null, null]\n", "", {{"null-literal", ""}}},
      {"and even then", ",,\n", "", "", {{"null-literal", ""}, {"skip-blank-rows", "true"}}},
      {"blank numbers", "1,,a\n , ,b\n", "+I[1, null, a]\n+I[null, null, b]\n"},
      {"spaces after commas", "id, unit_price, name\n1, 2.5, \"a, b\"\n2, 3,  c\n", "+I[1, 2.5, a, b]\n+I[2, 3.0,  c]\n"},
  });
  expect_cases("csv", {{"a_b", Type::string()}, {"ab", Type::string()}}, {
      {"one field is not two columns", "ab,c\nx,y\n", "", "no column 'a_b'"},
      {"delimiters in text", "x;y,z\n", "+I[x;y, z]\n"},
      {"and beside a blank", "x;y,\n", "+I[x;y, ]\n"},
      {"empty strings are a row", ",\n", "+I[, ]\n"},
      {"below a header, in quotes", "a_b,ab\n,\n\"\",\"\"\n", "+I[, ]\n"},
      {"a misspelt header below a title", "Sales,\nab,c\nx,y\n", "", "no column 'a_b'"},
      {"a title that could be a row", "Made 2024, by us\na_b,ab\nx,y\n", "", "looks like a header"},
  });
  expect_cases("csv", kPair, {{"a blank number", "x;1,\nx|2,\n", "+I[x;1, null]\n+I[x|2, null]\n"}});
  expect_cases("csv", {{"id", Type::string()}, {"status", Type::string()}, {"error", Type::integer()}}, {
      {"a value that is a name", "a,,\nb,error,\n", "+I[a, , null]\n+I[b, error, null]\n"},
  });
  expect_cases("csv", {{"city", Type::string()}}, {
      {"a title that is a name", "City,,\nid,city,pop\n1,x,3\n", "+I[x]\n"},
  });
  expect_cases("csv", {{"sum", Type::float64()}}, {
      {"another field's comma raises a doubt", "price\tsum\n12,5\t1.234\n", "", "with a decimal comma"},
      {"unless the table names the tab", "tags\tsum\n1,2\t1.234\n", "+I[1.234]\n", "", {{"field-delimiter", "\\t"}}},
      {"one column of decimal commas", "sum\n12,5\n", "", "'csv.field-delimiter' = ';'"},
  });
  expect_cases("csv", {{"größe", Type::integer()}, {"é", Type::string()}}, {
      {"names in capitals, decomposed", "GRÖSSE,E\u0301\n1,a\n", "+I[1, a]\n"},
      {"or in Windows-1252", "gr\xF6\xDF" "e,\xE9\n1,\x80\n", "+I[1, €]\n"},
      {"with a word that is UTF-8 by chance", "1,\x84Gru\xDF\x93\n2,K\xF6ln\n", "+I[1, „Gruß“]\n+I[2, Köln]\n"},
      {"but not in another script", "1,\xCF\xF0\xE8\xE2\xE5\xF2\n", "", "'source.charset'"},
      {"nor after a mark", "\xEF\xBB\xBF" "1,\xE9\n", "", "not valid UTF-8"},
  });
}

TEST(SavedCsv, SkipsBlankRowsAmongMany) {
  std::string text;
  std::string rows;
  for (int i = 0; i < 500; ++i) {
    text += i % 50 == 49 ? i % 100 == 49 ? ",,\n" : ",,\r\n" : fmt::format("{},,\n", i % 20);
    if (i % 50 != 49) rows += fmt::format("+I[{}, null, ]\n", i % 20);
  }
  expect_cases("csv", kSales, {{"in the fastest loop", text, rows}});
}

TEST(SavedCsv, NeverGuessesAtANumber) {
  const Option comma = {"decimal-separator", ","};
  expect_cases("csv", kPair, {
      {"a later value settles it", "name;price\na;1.234\nb;0,5\n", "+I[a, 1234.000]\n+I[b, 0.500]\n"},
      {"either way", "name;price\na;1,234\nb;0.5\n", "+I[a, 1234.000]\n+I[b, 0.500]\n"},
      {"nothing does", "name;price\na;1.234\n", "", "is 1.234 with a decimal point, and 1234 with a decimal comma"},
      {"nor here", "a,\"1,234\"\n", "", "say which with 'csv.decimal-separator'"},
      {"the option does", "a;1.234\n", "+I[a, 1234.000]\n", "", {comma}},
      {"as Flink reads it", "a;1.234\n", "+I[a, 1.234]\n", "", {{"field-delimiter", ";"}}},
      {"a stray comma changes no other", "a,1.234\nb,\"1,5\"\nc,2.5\n", "+I[a, 1.234]\n+I[b, null]\n+I[c, 2.500]\n", "1 nulled", {kIgnore}},
      {"nor with no point to win", "a,1.234\nb,\"2,50\"\n", "", "with a decimal comma"},
      {"nor if it comes first", "b,\"2,50\"\na,1.234\n", "+I[b, 2.500]\n", "with a decimal comma"},
      {"a later value does not turn a meaning", "name\tprice\na\t1.234\nb\t2,5\n", "", "with a decimal comma"},
      {"either way", "name;price\na;2,5\nb;1,234\nc;2.5\n", "+I[a, 2.500]\n", "with a decimal comma"},
      {"a stray point", "a;2.5\n", "", "for points, set", {comma}},
      {"which is the delimiter", "a;12,5\nb;1,5\n", "", "whether ',' or ';' separates"},
  });
  expect_cases("csv", kSales, {
      {"another column settles it", "12.000;0,5;a\n", "+I[12000, 0.5, a]\n"},
      {"whole numbers", "\"12,000\",1,a\n12.0,1,b\n", "+I[12000, 1.0, a]\n+I[12, 1.0, b]\n"},
      {"twelve, or thousands", "12.000,1,a\n", "", "with a decimal comma"},
      {"a fraction is not dropped", "12.5,1,a\n", "", "declare the column as DOUBLE"},
  });
  expect_cases("csv", {{"x", Type::float64()}, {"list", Type::array(Type::float64())}}, {
      {"inside a list", "x\tlist\n1,5\t1.234\n", "", "with a decimal comma"},
  });
}

TEST(SavedFiles, NeverGuessAtADate) {
  expect_cases("csv", kDays, {
      {"a later value settles it", "1,01/02/2024\n2,13/02/2024\n", "+I[1, 2024-02-01]\n+I[2, 2024-02-13]\n"},
      {"either way", "1,1/2/2024 0:00\n2,2/13/2024\n", "+I[1, 2024-01-02]\n+I[2, 2024-02-13]\n"},
      {"nothing does", "1,01/02/2024\n", "", "its day or month first; say which with 'csv.date-order' = 'dmy' or 'mdy'"},
      {"nor a contradiction", "1,13/02/2024\n2,02/13/2024\n3,01/02/2024\n", "+I[1, 2024-02-13]\n+I[2, 2024-02-13]\n", "3: "},
      {"the option does", "1,24/01/02\n", "+I[1, 2024-01-02]\n", "", {{"date-order", "ymd"}}},
      {"with a month's name too", "1,24-Jan-31\n", "+I[1, 2024-01-31]\n", "", {{"date-order", "ymd"}}},
      {"a later date does not turn points", "1,01.02.2024\n2,04.20.2024\n", "", "1: '01.02.2024' in column 'day' could have"},
      {"an earlier one does", "1,04.20.2024\n2,01.02.2024\n", "+I[1, 2024-04-20]\n+I[2, 2024-01-02]\n"},
      {"an impossible date does not", "1,15.01.24\n2,31.04.24\n", "+I[1, 2024-01-15]\n", "2: '31.04.24'"},
      {"against the option", "1,02/13/2024\n", "", "only it has its month first", {{"date-order", "dmy"}}},
      {"a time is not dropped", "1,13/02/2024 07:08\n", "", "declare the column as TIMESTAMP"},
      {"a spreadsheet's count", "1,45322\n", "", "count of days"},
  });
  expect_cases("json", kDays, {
      {"a later value settles it", "{\"day\":\"01/02/2024\"}\n{\"day\":\"13/02/2024\",\"id\":\"\"}", "+I[null, 2024-02-01]\n+I[null, 2024-02-13]\n"},
      {"nothing does", R"({"day":"01/02/2024"})", "", "'json.date-order'"},
  });
}

TEST(SavedJson, MayBeADocument) {
  constexpr std::string_view kRows = "+I[1, null, }\"]]\n+I[2, null, null]\n";
  expect_cases("json", kSales, {
      {"an array on a line", R"([{"id":1,"name":"}\"]"},{"id":2}])", kRows},
      {"indented", "[\r\n  {\r\n    \"id\": 1,\r\n    \"name\": \"}\\\"]\"\r\n  },\r\n  {\"id\": 2, \"x\": [\n{}]}\r\n]\r\n", kRows},
      {"as jq prints", "{\n  \"id\": 1, \"name\": \"}\\\"]\"\n}\n{\n  \"id\": 2\n}\n", kRows},
      {"empty", " [\n]\n", ""},
      {"a bad value has its line", "[\n{\"id\":1},\n{\n\"id\":\"x\"}]", "+I[1, null, null]\n", "3: 'x' in column 'id'"},
      {"cut short", "[{\"id\":1},\n{\"id\":", "+I[1, null, null]\n", "cut short"},
      {"or after a comma", "[{\"id\":1},\n", "+I[1, null, null]\n", "not closed", {kIgnore}},
      {"or after a record", "[{\"id\":1}", "+I[1, null, null]\n", "not closed", {kIgnore}},
      {"lines whose first is an array", "[{\"id\":1}]\n{\"id\n{\"id\":2}", "+I[1, null, null]\n+I[2, null, null]\n", "(1 skipped", {kIgnore}},
      {"damage cannot be ignored", "[{\"id\":1},\n{\"id\":2,\n{\"id\":3}]", "+I[1, null, null]\n", "3: the JSON is damaged", {kIgnore}},
      {"lines whose first is cut", "{\"id\":\n{\"id\":2}\n", "+I[2, null, null]\n", "(1 skipped", {kIgnore}},
      {"a log's line", "[12:00] up\n{\"id\":2}\n", "+I[2, null, null]\n", "(1 skipped", {kIgnore}},
  });
  expect_cases("json", {{"größe", Type::string()}}, {
      {"Windows-1252", "{\"gr\xF6\xDF" "e\":\"\xE9\\u00e9\"}\n", "+I[éé]\n"},
  });
}
// clang-format on

TEST(SavedJson, GivesTheSameInChunksOfAnySize) {
  std::string text = "[";
  for (int i = 0; i < 4'000; ++i)
    text += fmt::format("{}{{\"id\": {},{}\"name\": \"]\"}}", i ? "," : "", i % 97 ? "1" : "[]",
                        i % 3 ? "" : "\n ");
  text += "]";
  const TestTable table{"json", kSales, {kIgnore}};
  const ReadResult whole = read_text(table, text);
  EXPECT_EQ(whole.batches.at(0).rows, 4'000);
  for (const size_t size : {7, 50, 777})
    EXPECT_EQ(read_text(table, text, [&] { return size; }).everything(), whole.everything());
}

TEST(SavedJson, IsNotedAsCutShortWhereverItEnds) {
  const std::string_view text = "[\n{\"id\": 1} ,\n {\"id\": [2]},{}\n]";
  for (size_t size = 1; size < text.size(); ++size) {
    for (const size_t piece : {1, 100}) {
      const ReadResult result =
          read_text({"json", kSales, {kIgnore}}, text.substr(0, size), [&] { return piece; });
      EXPECT_THAT(result.problems, testing::HasSubstr("not closed")) << size;
    }
  }
}

TEST(SavedFiles, InWindows1252AreSoThroughout) {
  for (const std::string format : {"csv", "json"}) {
    std::string text;
    for (int i = 0; i <= 30; ++i) {
      const char* name = i < 30 ? "K\xF6ln" : "Spa\xDF\x85";
      text += format == "csv" ? fmt::format(
                                    "{},1\xA0"
                                    "000\n",
                                    name)
                              : fmt::format(R"({{"name":"{}","price":"1{}000"}})"
                                            "\n",
                                            name, "\xA0");
    }
    EXPECT_THAT(read_text({format, kPair}, text).rows, testing::EndsWith("+I[Spaß…, 1000.000]\n"));
  }
}

TEST(SavedCsv, GivesNoOtherMeaningPastItsHead) {
  const auto read_after = [](std::string_view first, std::string_view last) {
    std::string text(first);
    while (text.size() <= Head::kBytes) text += "a,7\n";
    return read_text({"csv", kPair}, text.append(last));
  };
  EXPECT_THAT(read_after("a,\"1,5\"\n", "z,1.234").problems,
              testing::HasSubstr("with a decimal comma"));
  EXPECT_THAT(read_after("a,\"1,5\"\n", "z,\"1,234\"").rows, testing::EndsWith("+I[z, 1.234]\n"));
  for (const std::string name : {"Zürich", "Košice", "Győr", "Šibenik", "it’s"}) {
    EXPECT_THAT(read_after("\xA0,1\n", name + ",1").rows, testing::EndsWith(name + ", 1.000]\n"));
  }
}

TEST(SavedFiles, WaitForAHeaderBelowATitleButNotForMoreRows) {
  const auto format = TestTable{"csv", kSales}.make();
  const auto is_enough = [&](std::string_view text) {
    const Chunk chunk = make_test_chunk(text, 0, false);
    return format->inspect({.text = chunk.text, .is_paused = true}, {}) != nullptr;
  };
  EXPECT_FALSE(is_enough("Sales\n"));
  EXPECT_TRUE(is_enough("Sales\nid,unit_price,name\n"));
  EXPECT_TRUE(is_enough("1,2.5,a\n"));
}

}  // namespace
}  // namespace weir
