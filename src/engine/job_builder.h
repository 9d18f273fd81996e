#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compose/sibling_windows.h"
#include "engine/job.h"
#include "engine/seams.h"
#include "engine/spread.h"

namespace weir {

class EventOutbox;
class Loop;

// Turns a plan's nodes into operators, and chains those into tasks.
//
// A chain ends only where it must: before a keyed operator that runs on several workers, where
// streams meet, and after a node that has several consumers. For one slot of a query it goes
// through all the same steps, and makes only the tasks that are in that slot.
class JobBuilder {
 public:
  JobBuilder(Job& job, Scheduler& scheduler, const RunEnvironment& environment,
             const JobOptions& options);

  void build(const Plan& plan);

 private:
  // A task, which is null if it is another slot's.
  struct Post {
    explicit operator bool() const { return task != nullptr; }
    Task* operator->() const { return task; }
    Task& operator*() const { return *task; }

    Task* task = nullptr;
    size_t place = 0;  // Its worker, or its slot if there are those.
  };
  // The ends of a channel, as far as they are here.
  struct Wire {
    std::shared_ptr<Outbound> out;
    std::shared_ptr<Input> in;
  };
  using Inputs = std::vector<std::shared_ptr<Input>>;

  // The parallel tasks that an operator's output comes from.
  struct Stream {
    std::vector<Post> tasks;
    size_t producer = 0;
    Senders senders = Senders::Instances;
  };
  using MakeOperator = std::function<std::unique_ptr<Operator>(const OperatorContext&)>;
  using MakeStage = std::function<std::unique_ptr<Stage>(const OperatorContext&, Task&)>;
  using MakeNodeOperator = std::unique_ptr<Operator> (*)(const PlanNode&, const OperatorContext&);

  Stream add(const PlanNode& node, const ScanNode& scan);
  Stream add(const PlanNode& node, const ValuesNode& values);
  Stream add(const PlanNode& node, const CalcNode& calc);
  Stream add(const PlanNode& node, const UnionNode&);
  Stream add(const PlanNode& node, const ExpandNode& expand);
  Stream add(const PlanNode& node, const WindowAssignNode& assign);
  Stream add(const PlanNode& node, const WindowAggregateNode& aggregate);
  Stream add(const PlanNode& node, const AggregateNode& aggregate);
  Stream add(const PlanNode& node, const JoinNode& join);
  Stream add(const PlanNode& node, const RankNode& rank);
  Stream add(const PlanNode& node, const DeduplicateNode& unique);
  Stream add(const PlanNode& node, const LimitNode& limit);
  Stream add(const PlanNode& node, const TimeSortNode&);
  Stream add(const PlanNode& node, const OverNode& over);
  Stream add(const PlanNode& node, const UnnestNode&);
  Stream add(const PlanNode& node, const StampNode& stamp);
  Stream add(const PlanNode& node, const LookupJoinNode& lookup);
  Stream add(const PlanNode& node, const MaterializeNode& materialize);
  Stream add(const PlanNode& node, const DeadLettersNode&);
  Stream add(const PlanNode& node, const ElementNode& elements);  // In build_elements.cpp,
  Stream add(const PlanNode& node, const OutletNode& outlet);     // as is this.
  Stream add(const PlanNode& node, const SinkNode& sink);         // In build_sinks.cpp.

  // These are in build_seams.cpp.
  std::vector<PlanPtr> own_nodes(const Plan& plan) const;
  bool is_inlet(const PlanNode& node) const;
  Stream add_inlet(const PlanNode& node);
  Stream add_borrowed(const PlanNode& node);
  void add_gate(Stream& stream, const PlanNode& node);
  void add_tee(const Stream& stream, const PlanNode& node);
  void add_outlet(const PlanNode& root);

  std::vector<const PlanNode*> inputs_of(const PlanNode& node) const;
  // The node's input, in tasks that it may add to.
  Stream own_input(const PlanNode& node, size_t port = 0);
  // The same as keyed batches.
  Stream keyed_input(const PlanNode& node, size_t port, const std::vector<size_t>& keys);
  void add_key(Stream& stream, const std::vector<size_t>& keys, const Schema& schema,
               const Span& span);
  Stream add_lookup(const PlanNode& node, const LookupJoinNode& lookup, Stream stream);
  Stream add_keyed(const PlanNode& node, const std::vector<size_t>& keys, MakeNodeOperator make);
  size_t instances_for(const std::vector<size_t>& keys) const;
  Stream add_window(const PlanNode& node, Stream stream, const WindowAggregateNode& aggregate,
                    const Schema& input, Seams::Half half = Seams::Half::Whole);
  Stream add_source(const PlanNode& node, SourceInput::Settings settings,
                    const std::function<void(SplitRows&)>& prepare,
                    const std::function<std::unique_ptr<Source>(const SourceContext&)>& open);
  void chain(Stream& stream, size_t index, const MakeOperator& make, const std::string& state = {});
  void chain(Stream& stream, size_t index, const std::shared_ptr<Transform>& transform);
  void chain_stages(Stream& stream, size_t index, const MakeStage& make,
                    const std::string& state = {});
  std::unique_ptr<Stage> restored_stage(std::unique_ptr<Operator> instance,
                                        const std::string& state, Meter& meter, Task& task);
  // Sends the stream to `instances` new tasks: one, or one on each worker.
  Stream redistribute(const Stream& stream, size_t instances, const Span& span,
                      Route route = Route::ByKey);
  // Returns an input for each receiver.
  Inputs connect(const Stream& from, const std::vector<Post>& receivers, Meter& meter,
                 Route route = Route::ByKey);
  void add_stage(Task& task, size_t index, std::unique_ptr<Stage> stage,
                 const std::string& state = {});
  std::optional<SamplePace> sample_pace(const PlanNode& source) const;
  // Numbers a step's instances, and lists those that are here.
  JobOperator& man(size_t index, const std::vector<Post>& tasks);
  // Brings each key's changes to one writer, in the form that it takes.
  void order_for_sink(Stream& stream, const PlanNode& node);
  // Null if the sink has none.
  Committer* add_committer(const PlanNode& node, const SinkNode& sink, Meter& meter);
  std::unique_ptr<Sink> open_sink(const PlanNode& node, const SinkNode& sink,
                                  const WriteRequest& request) const;

  // These are in build_dead_letters.cpp. The first chains a node's own operator, with its state.
  void chain_node(Stream& stream, const PlanNode& node, std::vector<size_t> inputs,
                  const MakeOperator& make);
  // Sees to it that rows which the node may find late have origins, if they need them.
  void fill_origins(Stream& stream, const PlanNode& node, size_t port);
  Stream split_off_dead_letters(const Stream& stream, const Span& span);
  Post dead_letter_task();
  void connect_dead_letters();

  // A node of an App's graph, as it runs.
  struct Member {
    Stream stream;
    std::vector<std::shared_ptr<EventOutbox>> outboxes;  // By task.
    std::shared_ptr<Loop> loop;                          // Null outside a cycle.
  };
  class ElementBuilder;

  size_t add_operator(const PlanNode& node, std::vector<size_t> inputs);
  size_t add_operator(std::string name, std::string details, Span span, std::vector<size_t> inputs);

  // These are in build_posts.cpp.
  size_t width() const { return spread_ ? spread_->shards : workers_.size(); }
  Post add_task(size_t place);
  // One, or one for each of the width.
  std::vector<Post> add_tasks(size_t instances);
  Post add_source_task(size_t instance = 0);
  Post add_task_beside(const Post& other);
  Wire lay(const Post& from, const Post& to, size_t limit_bytes);
  // `may_gather` unless each parcel counts.
  std::shared_ptr<Input> merge(Inputs channels, Senders senders, bool may_gather = true) const;
  static void feed(const Post& task, std::shared_ptr<Input> input, std::string state_name = {});

  const std::string& state_name(const PlanNode& node) const { return state_names_.at({&node, 0}); }
  // Null if there is nothing to restore.
  const StateImage* saved_state(const std::string& name) const;

  Job& job_;
  Scheduler& scheduler_;
  const RunEnvironment& environment_;
  const JobOptions& options_;
  const Seams& seams_;
  const Spread* spread_;
  Survey survey_;
  std::vector<size_t> workers_;
  const PlanNode* node_in_hand_ = nullptr;
  const PlanNode* first_sink_ = nullptr;

  SiblingWindows siblings_;
  std::map<StateOwner, std::string> state_names_;
  std::map<const PlanNode*, size_t> consumers_;
  std::map<const PlanNode*, Stream> streams_;
  std::map<const PlanNode*, std::shared_ptr<WatermarkGroup>> watermark_groups_;
  std::map<StateOwner, Member> members_;
  WatermarkGrain grain_;
  bool has_dead_letters_ = false;
  bool sheds_ = false;
  struct {
    std::optional<Post> task;
    size_t collector = 0;
    std::vector<size_t> producers;
    Inputs channels;
  } letters_;
  size_t places_dealt_ = 0;
  size_t readers_dealt_ = 0;
  size_t writers_ = 0;
};

}  // namespace weir
