#include "runtime/loop_input.h"

#include <gtest/gtest.h>

#include "runtime/channel.h"

namespace weir {
namespace {

struct StepCounter final : Runnable {
  using Runnable::Runnable;
  void step() override { ++steps; }

  int steps = 0;
};

// Another thread may send it between a task's last try to settle and its tend().
TEST(LoopInput, AMarkerThatIsTakenOutWhileTheTaskStopsWakesIt) {
  for (const Element& marker : {Element::barrier(1), Element::end()}) {
    const ManualClock clock;
    Scheduler scheduler(1, clock);
    StepCounter sender(scheduler, 0), task(scheduler, 0);
    RunControl control;
    Meter meter;
    MemoryBudget budget(INT64_MAX, [] {});
    const auto loop = std::make_shared<Loop>(control);
    const auto outside = std::make_shared<Channel>(sender, task, SIZE_MAX);
    const auto feedback = std::make_shared<Channel>(sender, task, SIZE_MAX);
    const auto input = make_loop_input({loop, loop->add_seat(0, task), outside, {}, {feedback}},
                                       control, meter, budget);
    const auto steps_due = [&] {
      while (scheduler.step(0)) {
      }
      return std::exchange(task.steps, 0);
    };

    // A channel in use is watched by the worker, and its sender wakes nobody.
    feedback->send(Element::parcel(Buffer(0), 0));
    outside->send(Element::barrier(1));
    ASSERT_TRUE(input->poll()->is(Element::Kind::Barrier));
    ASSERT_FALSE(input->settle());
    steps_due();

    feedback->send(marker);
    input->tend();
    EXPECT_EQ(steps_due(), 1);
    EXPECT_TRUE(input->settle());
    input->tend();
    EXPECT_EQ(steps_due(), 0);
  }
}

}  // namespace
}  // namespace weir
