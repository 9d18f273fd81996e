#pragma once

#include <deque>
#include <mutex>

#include "base/error.h"
#include "cluster/mesh.h"
#include "runtime/input.h"
#include "runtime/outbound.h"
#include "runtime/run_control.h"

// A **lane** is a channel between two slots, on one node or two. Each barrier starts a new **leg**
// of it, which may have other ends than the last. So a slot can move, and nothing overtakes.
namespace weir {

// Rows from another slot or query will not come, so the generation must end.
class LostStream : public RunError {
 public:
  using RunError::RunError;
};

// Lets lanes wake a slot's tasks until it is cut, after which they are silent.
class Lifeline {
 public:
  void wake(Runnable& task);
  void cut();
  bool is_cut() const { return is_cut_; }

 private:
  std::mutex mutex_;
  std::atomic<bool> is_cut_ = false;
};

struct LaneEnd {
  // Others must not take a job that has failed for one that has ended, or wants no more.
  bool is_sound() const { return !life->is_cut() && !control.failure(); }

  std::shared_ptr<Lifeline> life;
  Runnable& task;
  const RunControl& control;
};

struct LaneName {
  RunKey run;
  int64_t channel = 0;
  int64_t leg = 0;  // The first of this end.
};

class Credit;
class Mailbox;

// Leads what arrives to its lane. Safe for any thread.
class Switchboard {
 public:
  explicit Switchboard(const Clock& clock) : clock_(clock) {}

  // What comes for a run that is not open is dropped.
  void open(RunKey run);
  void close(RunKey run);
  // As Mesh::Carrier.
  void carry(const ConnectionPtr& from, std::string_view message, int64_t delay_ns);

  // Its barriers have the values that their sender gave them.
  std::shared_ptr<Input> make_reader(LaneEnd end, const LaneName& name, size_t limit_bytes);

 private:
  friend class LaneWriter;

  std::shared_ptr<Mailbox> mailbox(RunKey run, int64_t channel);

  const Clock& clock_;
  std::mutex mutex_;
  std::map<RunKey, std::map<int64_t, std::shared_ptr<Mailbox>>> runs_;
  std::map<int64_t, std::shared_ptr<Credit>> credits_;
  int64_t tokens_ = 0;
};

// It keeps to the connection that it began with, and numbers what it sends. So once anything is
// lost no barrier gets through, and no checkpoint can be taken of what lacks it.
class LaneWriter final : public Outbound {
 public:
  struct Way {
    NodeId node = 0;
    bool is_local = false;
    ConnectionPtr connection;
  };

  // The switchboard outlives it.
  LaneWriter(Switchboard& switchboard, LaneEnd end, const LaneName& name, Way way,
             size_t limit_bytes);
  LaneWriter(const LaneWriter&) = delete;
  ~LaneWriter() override;

  bool has_credit() override;
  bool is_far_overdrawn() override;
  void send(Element element) override;
  bool is_closed() const override;

  // The reader sees `value` in place of the number.
  void send_barrier(int64_t number, int64_t value);
  // From any thread. The reader is there from that barrier on, which has yet to be sent.
  void redirect(int64_t barrier, Way way);
  // From any thread, once that node expects it. A lane that has ended has no barrier to turn at.
  void confirm_way();

 private:
  // These need the mutex.
  void transmit(Element element, int64_t next_leg = 0);
  void take_way(Way way);
  void turn();

  Switchboard& switchboard_;
  LaneEnd end_;
  int64_t limit_bytes_;
  int64_t token_ = 0;
  std::shared_ptr<Credit> credit_;

  std::mutex mutex_;
  LaneName name_;
  int64_t sent_on_leg_ = 0;
  Way way_;
  std::shared_ptr<Mailbox> mailbox_;  // If that is local.
  std::optional<std::pair<int64_t, Way>> next_;
  bool is_next_confirmed_ = false;
  std::string frame_;
  // What a reader that has moved is told again.
  Timestamp watermark_ = kNoWatermark;
  bool is_idle_ = false;
  bool has_ended_ = false;
  bool has_halted_ = false;
};

}  // namespace weir
