#pragma once

#include <list>

#include "connectors/stream/stream_log.h"
#include "engine/node/bell.h"
#include "engine/node/leavers.h"
#include "engine/node/members.h"

namespace weir {

// A Node's state, and the state machine on it. All is under `mutex`, and all changes to the graph
// are made by tend(), which runs on a blocking thread whenever something has woken it.
class NodeGraph {
 public:
  NodeGraph(Scheduler& scheduler, StateFolder& folder, NodeSettings settings);

  // In node_graph.cpp.
  void poke() { bell_.wake(); }
  void note_change();
  Query& find(const std::string& name);
  bool is_settled(const std::string& name);
  bool is_at_rest() const;
  void wish(Query& query, Query::Wish wish);
  void shut_down();
  const NodeSettings& settings() const { return settings_; }
  const ScriptCatalog& catalog() const { return catalog_; }
  std::map<std::string, Query>& queries() { return queries_; }

  // In admitting.cpp.
  void consider(const std::shared_ptr<Application>& application);
  Verdict decide(Application& application);

  // In showing.cpp.
  std::vector<QueryStatus> statuses() const;
  QueryStatus status_in_full(const Query& query) const;
  std::vector<GraphStep> graph() const;
  NodeStatus status() const;

  std::mutex mutex;
  Turns turns;  // Of tend().

 private:
  // How long the others wait for one that is slow to take its part in a checkpoint.
  static constexpr int64_t kPatienceNs = 1'000 * kNanosPerMilli;
  static constexpr const char* kSharedState = "shared";

  // In node_graph.cpp.
  void recover();
  void tend();
  // Returns whether that long has passed since then, and otherwise has tend() called when it has.
  bool has_passed(int64_t since_ns, int64_t wait_ns);
  void tend_parts();
  void tend_query(Query& query);
  void retire(std::shared_ptr<Segment> segment);
  void warn(const Query& query, const std::string& text) const;
  std::function<void(const std::string&)> warner_for(const Query& query) const;

  // In endings.cpp.
  void dissolve(PartId id);
  void enforce_memory_limit();
  void cut_off(Query& query, Company company, const std::string& why);
  void fail(Query& query, const std::exception_ptr& failure);
  void come_to_end(Query& query);
  void give_up(Query& query);
  void rest(Query& query, QueryState state);
  void end_live(Query& query);
  void settle_streams(Query& query);
  void withdraw(Version& version);
  void unplace_next(Query& query);

  // In arrivals.cpp.
  Composition compose(Composer& composer, const Query* query, const Version& version,
                      int64_t handover, const std::function<bool(PartId)>& can_join) const;
  bool is_joinable(PartId id) const;
  void attach(const std::vector<Query*>& arrivals, const std::set<PartId>& open_parts,
              int64_t epoch);
  void add_part(const SharedPart& shared, int64_t epoch, const SharedParts& fresh);
  void add_tail(Query& query, Version& version, int64_t epoch, const SharedParts& fresh);
  std::shared_ptr<Tap> add_tap(const PartView& view, Tap::Settings settings, int64_t epoch,
                               const SharedParts& fresh);
  Segment::Blueprint blueprint_for(PartId id, Plan plan,
                                   std::function<void(const std::string&)> warn);
  bool gives_windows(PartId id) const;
  void open(Query& query);
  void release_when_open(Part& part);
  Snapshot inherited_state(const PreparedQuery& query, const QueryCheckpoint& checkpoint,
                           std::map<std::string, std::string>* names,
                           const std::function<void(const std::string&)>& notify) const;

  // In moves.cpp.
  void move_work();

  // In epochs.cpp.
  struct Round;
  void begin_epoch();
  void begin_epoch(const Round& round);
  bool wants_checkpoint(Query& query);
  void gather(Round& round, std::vector<Query*> queries, std::vector<PartId> parts);
  void begin_taking(Query& query, int64_t epoch);
  void collect(PartId id, Part& part, Segment::Stored stored);
  void collect(Query& query, Segment::Stored stored);
  static void note_scan(Query& query, const PlanNode* scan, const StateImage& image);
  void record();
  bool is_recordable(const Taking& taking);
  void finish_recording();
  void pin_streams();
  void note_files(const LayerChains::Written& written);
  std::vector<std::string> take_unused_files();

  // In admitting.cpp.
  void check_fit(const Application& application,
                 const std::function<void(const std::string&)>& notify);
  bool needs_trial(const Application& application) const;
  void tend_trials();
  void weigh(Version& version, const Query* known, Verdict& verdict) const;
  std::vector<Work> new_work(const Version& version, const Composition& composition,
                             const SharedParts& changes, std::vector<PartId>& ids) const;

  // In accounts.cpp. The first gives each running part's index among the works. It leaves out what
  // only `without` needs, but for the parts that are `kept`.
  Workload workload(std::map<PartId, size_t>& indices, const Query* without = nullptr,
                    const std::set<PartId>* kept = nullptr) const;
  static void add_counts(RowCounts& counts, const Segment& segment);
  RowCounts counts_of(const Version& version) const;
  void tend_accounts();
  void sample();
  void add_to_timeline(Query& query, double seconds) const;
  static void set_urgency(Part& part);

  // In showing.cpp.
  class Picture;
  void remember_steps(Query& query) const;
  std::map<std::string, double> projections() const;
  QueryStatus status_of(const Query& query, const std::map<std::string, double>& projections,
                        Picture& picture) const;

  Scheduler& scheduler_;
  StateFolder& folder_;
  NodeSettings settings_;
  Bell bell_;
  Errands errands_{bell_};
  MemoryPool memory_;
  NamedStreams streams_;

  int64_t now_ns_ = 0;  // As of the start of tend(), or of a request.
  int64_t wake_ns_ = INT64_MAX;
  int64_t next_id_ = 1;
  int64_t epoch_ = 0;
  ScriptCatalog catalog_;
  SharedParts shared_;
  std::map<PartId, Part> parts_;
  std::map<std::string, Query> queries_;
  std::list<std::shared_ptr<Application>> trials_;
  Leavers leavers_{errands_};
  bool is_shutting_down_ = false;

  // The node's file. It is out of date while these differ.
  int64_t changes_ = 0;
  int64_t recorded_changes_ = 0;
  std::optional<Pending<int64_t>> recording_;
  std::optional<int64_t> recording_failed_ns_;
  std::string trouble_;
  bool has_new_files_ = false;
  std::set<std::string> files_;  // The layers that are written, and not yet removed.

  int64_t sampled_ns_ = 0;
  int64_t sample_interval_ns_ = settings_.sample_interval_ms * kNanosPerMilli;
  int64_t samples_ = 0;
  CpuUse cpu_;
  double saved_cores_ = 0;
  double io_cores_ = 0;  // Of blocking threads, which workers cannot have.
  double busy_seconds_ = 0;
};

}  // namespace weir
