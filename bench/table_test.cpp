#include "bench/table.h"

#include <gmock/gmock.h>

namespace weir::bench {
namespace {

TEST(PrintedTable, AcceptsOnlyChangesThatLeadToTheExpectedRows) {
  struct Case {
    std::string_view why;
    bool may_retract;
    std::vector<std::string_view> lines;
    std::string verdict;
  };
  const Case cases[] = {
      {"any order", false, {"+I[2, b]", "+I[1, a]"}, ""},
      {"an update", true, {"+I[1, x]", "+I[2, b]", "-U[1, x]", "+U[1, a]"}, ""},
      {"a missing row", false, {"+I[1, a]"}, "there are 1 rows"},
      {"one row for another", false, {"+I[1, a]", "+I[1, a]"}, "differ"},
      {"values in the wrong rows", false, {"+I[1, b]", "+I[2, a]"}, "differ"},
      {"a retraction too soon", true, {"-D[3, c]", "+I[3, c]", "+I[1, a]", "+I[2, b]"}, "-D[3, c]"},
      {"a retraction at all", false, {"+I[3, c]", "-D[3, c]", "+I[1, a]", "+I[2, b]"}, "-D[3, c]"},
      {"a stray line", true, {"+I[1, a]", "+I[2, b]", ""}, "no change"},
  };
  Table expected;
  expected.add(1, "a");
  expected.add(2, "b");
  for (const Case& c : cases) {
    PrintedTable printed(c.may_retract);
    for (const std::string_view line : c.lines) printed.apply(line);
    EXPECT_EQ(printed.verdict(expected).empty(), c.verdict.empty()) << c.why;
    EXPECT_THAT(printed.verdict(expected), testing::HasSubstr(c.verdict)) << c.why;
  }
}

TEST(PrintedTable, WithAKeyARowReplacesTheLast) {
  Table expected;
  expected.add(1, 2, "b");
  expected.add(1, 3, "a");
  PrintedTable printed(true, 2);
  for (const char* line : {"+I[1, 2, a]", "+I[1, 3, a]", "+I[4, 4, x]", "+U[1, 2, b]"})
    printed.apply(line);
  EXPECT_NE(printed.verdict(expected), "");
  printed.apply("-D[4, 4, x]");
  EXPECT_EQ(printed.verdict(expected), "");
}

}  // namespace
}  // namespace weir::bench
