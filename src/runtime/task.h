#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/exchange.h"
#include "runtime/input.h"
#include "runtime/latencies.h"
#include "runtime/run_control.h"
#include "runtime/scheduler.h"
#include "runtime/sink.h"
#include "runtime/stage.h"

namespace weir {

class Hub;

// A chain of operators between an input and a sink, a hub or some exchanges.
//
// It always works on the stage nearest its output that has something to give, and only while the
// output has room, so nothing piles up inside it. An exception stops the job.
//
// A task that has failed or wants no more rows closes its input. One whose outputs are all closed
// does the same, so the news travels up to the sources, through all that has no other reader.
class Task final : public Runnable {
 public:
  Task(Scheduler& scheduler, size_t worker, RunControl& control);

  // Assembly, before the first step. State is stored under `state_name`.
  void set_input(std::shared_ptr<Input> input, std::string state_name = {});
  void add_stage(std::unique_ptr<Stage> stage, std::string state_name = {});
  void add_exchange(Exchange exchange) { exchanges_.push_back(std::move(exchange)); }
  void set_sink(std::unique_ptr<Sink> sink, Meter& meter, std::string state_name = {});
  // A step otherwise goes by elements alone, so a slow task gets most of its worker's time.
  void limit_steps(int64_t nanos) { most_step_ns_ = nanos; }
  void set_latencies(Latencies* latencies) { latencies_ = latencies; }
  // It is shown each batch that the sink takes.
  void set_onlooker(std::function<void(const Batch&)> look) { onlooker_ = std::move(look); }
  void set_hub(Hub& hub);

  // For any thread: how long its output has had no room, in all.
  int64_t blocked_ns(int64_t now_ns) const;

  void step() override;

 private:
  enum class Phase { Running, Discarding, Closing, Finished };

  // Each returns whether it could go on at once.
  bool run();
  bool discard();
  bool close();

  bool has_room();
  bool find_room();
  bool note_hold_up(bool is_held_up);
  bool pass_barrier();
  void freeze_sink(RunControl::TaskState& states);
  std::optional<Element> pull(size_t level);
  void emit(const Element& element);
  bool is_unwanted() const;
  void cut_off(size_t level);
  void quit();
  void abandon();

  RunControl& control_;
  size_t number_;
  Phase phase_ = Phase::Running;
  bool input_ended_ = false;
  bool abandoned_ = false;
  bool is_at_barrier_ = false;  // The input is settling, or the sink preparing.
  bool is_halting_ = false;     // That barrier is its last.
  int64_t most_step_ns_ = 0;
  size_t lowest_level_ = 0;  // Those below are cut off.

  // Level 0 is the input, and level i is stage i - 1.
  std::shared_ptr<Input> input_;
  std::vector<std::unique_ptr<Stage>> stages_;
  std::vector<std::string> state_names_{1};
  RunControl::TaskState at_barrier_;
  RunControl::TaskState at_end_;

  std::vector<Exchange> exchanges_;
  std::unique_ptr<Sink> sink_;
  Meter* sink_meter_ = nullptr;
  std::string sink_state_name_;
  Latencies* latencies_ = nullptr;
  std::function<void(const Batch&)> onlooker_;
  // Twice the total; or while it is blocked, twice the total less the start, and one.
  std::atomic<int64_t> blocked_ = 0;
  Hub* hub_ = nullptr;
  bool is_held_up_ = false;
  int64_t born_ns_ = 0;  // Of the latest element that had one.
};

}  // namespace weir
