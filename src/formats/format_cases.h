#pragma once

#include <gmock/gmock.h>

#include "formats/format_testing.h"

// Tables of texts and the rows that they give, for the tests of the formats.
namespace weir {

struct TextCase {
  std::string_view why;
  std::string_view text;
  std::string_view rows;
  std::string_view problem = {};  // Part of the report. Empty if there should be none.
  std::vector<Option> options = {};
};

inline void expect_cases(const std::string& format, const Schema& record,
                         std::initializer_list<TextCase> cases) {
  for (const TextCase& c : cases) {
    const ReadResult result = read_text({format, record, c.options}, c.text);
    EXPECT_EQ(result.rows, c.rows) << c.why;
    EXPECT_EQ(result.problems.empty(), c.problem.empty()) << c.why << ": " << result.problems;
    EXPECT_THAT(result.problems, testing::HasSubstr(std::string(c.problem))) << c.why;
  }
}

}  // namespace weir
