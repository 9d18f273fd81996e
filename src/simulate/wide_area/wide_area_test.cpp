#include <set>

#include <gtest/gtest.h>

#include "compose/admission.h"
#include "compose/discovery.h"
#include "simulate/wide_area/experiment.h"
#include "simulate/wide_area/ring.h"
#include "simulate/wide_area/worked_examples.h"

namespace weir::wide_area {
namespace {

constexpr Parameters kSmall{.nodes = 100, .requests = 250};

TEST(WideArea, GivesTheWorkedExamples) {
  for (const WorkedFigure& figure : work_the_examples())
    EXPECT_NEAR(figure.found, figure.expected, figure.tolerance) << figure.name;
}

TEST(WideArea, DiscoveryAsksOnceForAStepThatTwoBranchesRead) {
  std::vector<size_t> asked;
  const auto cuts = discover_cuts({{}, {0}, {1}, {1}, {2, 3}}, [&](size_t step) {
    asked.push_back(step);
    return step == 1 || step == 3;
  });
  EXPECT_EQ(asked, (std::vector<size_t>{4, 3, 2, 1}));
  EXPECT_EQ(cuts, (std::vector<size_t>{3, 1}));
}

TEST(WideArea, DelaysAreThoseOfShortestPaths) {
  Random random(1);
  const Topology topology(500, random);
  EXPECT_GT(topology.mean_delay(), 0.035);
  EXPECT_LT(topology.mean_delay(), 0.065);
  for (int i = 0; i < 10'000; ++i) {
    const NodeId a = 1 + random.below(500), b = 1 + random.below(500), c = 1 + random.below(500);
    ASSERT_NEAR(topology.delay(a, b), topology.delay(b, a), 1e-12);
    ASSERT_LE(topology.delay(a, c), topology.delay(a, b) + topology.delay(b, c) + 1e-12);
    ASSERT_EQ(topology.delay(a, b) == 0, a == b);
  }
}

TEST(WideArea, AnEntryLapsesUnlessItIsRenewed) {
  Random random(1);
  const Topology topology(50, random);
  Ring ring(topology);
  ring.publish("stream", 7, 0.1, 0);
  ring.publish("stream", 8, 0.2, 0);
  ring.publish("stream", 8, 0.3, 10);
  EXPECT_EQ(ring.lookup("stream", 1, 29).entries.size(), 2);
  const Ring::Answer later = ring.lookup("stream", 1, 30);
  ASSERT_EQ(later.entries.size(), 1);
  EXPECT_EQ(later.entries[0].delay_so_far, 0.3);
  const auto holders = ring.holders_of("stream");
  EXPECT_EQ(std::set(holders.begin(), holders.end()).size(), 3);
}

TEST(WideArea, ALookUpTakesLogarithmicallyManyHops) {
  Random random(1);
  const Topology topology(4'096, random);
  Ring ring(topology);
  for (int i = 0; i < 1'000; ++i) ring.lookup(std::to_string(i), 1 + random.below(4'096), 0);
  // Half of 12 bits, the last hop and the answer.
  EXPECT_NEAR(static_cast<double>(ring.messages()) / 1'000, 8, 0.5);
}

TEST(WideArea, NoSchemeOverloadsANodeOrALink) {
  for (const Scheme& scheme :
       {kFull, kComposition, kGreedy, kRandom, kWithoutReuse, kWithoutProjection}) {
    const Outcome outcome = run_experiment(kSmall, scheme);
    EXPECT_GT(outcome.admitted, 20) << scheme.name;
    EXPECT_LE(outcome.top_load, kMostLoad + 1e-9) << scheme.name;
    EXPECT_LE(outcome.top_link_load, 1) << scheme.name;
    EXPECT_EQ(outcome.reuse_share > 0, scheme.reuses_streams) << scheme.name;
    if (scheme.projects_impact) {
      EXPECT_LE(outcome.violations, 0.02 * outcome.admitted) << scheme.name;
    }
  }
}

TEST(WideArea, ASeedFixesARunWhoseEventsBearOutTheModel) {
  const Outcome model = run_experiment(kSmall, kFull);
  const Outcome events = run_experiment(kSmall, kFull, 200);
  EXPECT_EQ(events.probe_messages, model.probe_messages);
  EXPECT_EQ(events.set_up_ms, model.set_up_ms);
  EXPECT_NE(events.mean_delay_ms, model.mean_delay_ms);
  EXPECT_NEAR(events.mean_delay_ms, model.mean_delay_ms, 0.2 * model.mean_delay_ms);
}

}  // namespace
}  // namespace weir::wide_area
