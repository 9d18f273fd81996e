#include "compose/admission.h"

#include <cmath>

#include <gmock/gmock.h>

namespace weir {
namespace {

using testing::HasSubstr;

// Two components of 2 ms and 5 ms that half fill one processor, and a request for a fifth of it.
Workload two_and_a_request(double target_of_y) {
  return {.works = {{{.load = 0.2, .step = 0.002}, {0}},
                    {{.load = 0.3, .step = 0.005}, {0}},
                    {{.load = 0.2}, {0}}},
          .clients = {{"x", {0}, 1.0}, {"y", {1}, target_of_y}, {"new", {2}}}};
}

TEST(Projection, IsThatOfAProcessorSharingQueueWithoutBursts) {
  const Workload load = two_and_a_request(1);
  EXPECT_NEAR(Projection(load).p99_of(load.clients[0]) / std::log(100), 0.002 / 0.3, 1e-9);
  EXPECT_NEAR(Projection(load).p99_of(load.clients[1]) / std::log(100), 0.005 / 0.3, 1e-9);
}

TEST(Projection, AResultWaitsOnlyForBurstsThatAreAsUrgent) {
  const auto firing = [](double target) {
    return Work{{.load = 0.1, .burst = 0.1, .period = 1}, {0}, false, target};
  };
  const Workload load{.works = {firing(0.2), firing(0.5), firing(0.5), {{.load = 0.5}, {0}}},
                      .clients = {{"tight", {0}, 0.2}, {"loose", {1}, 0.5}}};
  EXPECT_NEAR(Projection(load).p99_of(load.clients[0]), 0.1 / 0.5, 1e-9);
  EXPECT_NEAR(Projection(load).p99_of(load.clients[1]), 0.3 / 0.5, 1e-9);
}

TEST(Projection, CountsChoresAndWhatTheKernelDeniesButNoBacklog) {
  const Workload load{
      2, 1.8, {{{.load = 0.4, .roaming_load = 0.6}, {0}}, {{.load = 1, .is_elastic = true}, {1}}}};
  EXPECT_NEAR(Projection(load).load_of(0), 0.6, 1e-9);
  EXPECT_NEAR(Projection(load).load_of(1), 0.6, 1e-9);
}

TEST(Admission, NamesTheQueryThatWouldSufferAndWhatWouldMakeRoom) {
  EXPECT_FALSE(judge(two_and_a_request(0.077), 2));
  const Refusal refusal = judge(two_and_a_request(0.060), 2).value();
  EXPECT_EQ(refusal.reason, "the p99 latency of 'y' would be 77 ms, and its target is 60 ms");
  EXPECT_THAT(refusal.remedy,
              HasSubstr("at least 77ms; or cancel 'y', which frees 0.30 of a core"));
}

TEST(Admission, TakesNoWorkerPastNineTenths) {
  Workload load = two_and_a_request(10);
  load.works[2].cost.load = 0.41;
  EXPECT_THAT(judge(load, 2).value().reason, HasSubstr("91% busy, up from 50%"));
  load.works[2].cost.load = 3;
  EXPECT_EQ(judge(load, 2).value().remedy,
            "give the node more cores or less work: the query needs 3.00 cores");
}

TEST(Admission, DoesNotBlameWhatAddsNothing) {
  Workload load = two_and_a_request(0.001);
  load.works[2].cost.load = 0;
  EXPECT_FALSE(judge(load, 2));
}

}  // namespace
}  // namespace weir
