#include <gtest/gtest.h>

#include "tests/engine/fixture_files.h"
#include "tests/fuzz/targets.h"

namespace weir::fuzz {
namespace {

// A target that fails an assertion of its own ends the process.
TEST(Fuzzing, TargetsTakeTheirSeedsAndAllThatOnceBrokeThem) {
  for (const Target* target : kTargets) {
    for (const std::string& seed : target->seeds())
      EXPECT_NO_THROW(target->run(seed)) << target->name;
    const std::filesystem::path folder = std::filesystem::path(WEIR_FINDINGS) / target->name;
    if (!exists(folder)) continue;
    for (const auto& finding : std::filesystem::directory_iterator(folder))
      EXPECT_NO_THROW(target->run(read_file(finding.path()))) << finding.path();
  }
}

}  // namespace
}  // namespace weir::fuzz
