#pragma once

#include "cluster/hosted_run.h"

namespace weir {

// All that one node runs, and what it remembers of what it ran.
class Host {
 public:
  Host(MemberContext& context, Switchboard& switchboard)
      : context_(context), switchboard_(switchboard) {}

  void hear(NodeId leader, Orders orders);
  void hear(Pulse pulse);
  void lose(NodeId node);
  void tend();
  void end_all();
  bool is_empty() const;

  // Brings the rates up to date, `interval` seconds after the last call.
  void sample(double interval);
  // With `is_whole`, it also has the runs that ended a while ago.
  NodeReport report(bool is_whole);
  Warner warner_for(const RunRecord& record);
  // That of the query's latest generation here, which is 0 if there is none.
  std::pair<int64_t, std::shared_ptr<ResultFeed>> feed_of(int64_t serial) const;

 private:
  struct Guest {
    std::shared_ptr<Logbook> logbook = std::make_shared<Logbook>();
    std::unique_ptr<HostedRun> run;
    // Of the last run.
    RunFigures past;
    std::shared_ptr<ResultFeed> past_feed;
    bool is_past_reported = true;
    // What the other nodes have been told.
    std::unique_ptr<Latencies::Counts> latencies;
    int64_t over_target = 0;
    double cpu_seconds = 0;  // Since then.
  };

  void end_run(Guest& guest);
  void for_each_segment(const std::function<void(Segment&)>& visit) const;
  std::vector<double> worker_loads() const;
  void enforce_memory_limit();
  static void add_news(Guest& guest, RunFigures& figures);

  MemberContext& context_;
  Switchboard& switchboard_;
  std::map<int64_t, Guest> guests_;  // By serial.
  CpuUse cpu_{0, static_cast<double>(context_.site.scheduler.workers())};
  double metered_cores_ = 0;
  double busy_seconds_ = 0;
};

}  // namespace weir
