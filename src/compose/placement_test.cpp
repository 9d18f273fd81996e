#include "compose/placement.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace weir {
namespace {

std::string places_in(const Workload& workload) {
  std::string places;
  for (const Work& work : workload.works)
    places += fmt::format("{} ", fmt::join(work.workers, "+"));
  return places;
}

Work running(double load, size_t worker, bool can_spread = false) {
  return {{.load = load}, {worker}, can_spread, {}, 0, 0, 10, true};
}

TEST(Placement, GoesByWhatIsLeftAndSpreadsOnlyWhatIsLarge) {
  Workload load{2,
                2,
                {{{.load = 0.3}, {0}},
                 {{.load = 0.2}, {}, true},
                 {{.load = 0.2}},
                 {{.load = 0.1}},
                 {{.load = 0.6}, {}, true}}};
  place(load);
  EXPECT_EQ(places_in(load), "0 1 1 0 0+1 ");
}

TEST(Placement, KeepsLightWorkBesideItsInput) {
  Workload load{2,
                2,
                {{.cost = {0.05}, .id = 1},
                 {.cost = {0.05}, .id = 2, .input = 1},
                 {.cost = {0.3}, .id = 3, .input = 2}}};
  place(load);
  EXPECT_EQ(places_in(load), "0 0 1 ");
}

TEST(Rebalancing, MovesOnlyWhatHelpsAndThenRests) {
  const std::pair<std::vector<Work>, std::string_view> cases[] = {
      {{running(0.2, 0), running(0.2, 0)}, "0 0 "},
      {{running(0.8, 0, true)}, "0+1 "},
      {{running(0.8, 0)}, "0 "},
      {{running(0.7, 0), running(0.1, 0), running(0.1, 0)}, "0 1 1 "},
      {{running(0.3, 0), running(0.3, 0), running(0.3, 0)}, "1 0 0 "},
      {{running(0.6, 0), running(0.2, 0), running(0.6, 1)}, "0 0 1 "}};
  for (const auto& [works, expected] : cases) {
    Workload load{2, 2, works};
    for (int round = 0; round < 3; ++round) {
      rebalance(load);
      EXPECT_EQ(places_in(load), expected);
    }
  }
}

}  // namespace
}  // namespace weir
