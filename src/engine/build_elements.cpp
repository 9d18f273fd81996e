// The part of JobBuilder that runs an App's elements, adapters and sinks.

#include <algorithm>

#include <fmt/core.h>

#include "base/source_place.h"
#include "base/text.h"
#include "connectors/app/adapter_input.h"
#include "connectors/app/sink_stage.h"
#include "engine/job_builder.h"
#include "engine/state_name.h"
#include "operators/element/borders.h"
#include "operators/element/element_operator.h"
#include "plan/app_parts.h"
#include "runtime/input_gate.h"
#include "runtime/loop_input.h"

namespace weir {
namespace {

using detail::GraphInput;
using detail::GraphNode;

// Little enough that parcels are still in the cache when they are read.
constexpr size_t kParcelCreditBytes = 256 << 10;
// More than a task sends in one step, so that only a reader which really lags loses events.
constexpr size_t kSheddingCreditBytes = 4 << 20;

size_t credit_of(const EventLink& link, size_t channels = 1) {
  constexpr size_t kManyChannels = 256;
  if (link.is_feedback) return SIZE_MAX;
  return (link.sheds ? kSheddingCreditBytes : kParcelCreditBytes) /
         (channels > kManyChannels ? 4 : 1);
}

// Null for none.
std::shared_ptr<Input> merged(std::vector<std::shared_ptr<Input>> inputs) {
  if (inputs.size() <= 1) return inputs.empty() ? nullptr : inputs[0];
  return std::make_shared<InputGate>(std::move(inputs), Senders::Independent);
}

// The input of a singleton that reads nothing.
class NoInput final : public Input {
 public:
  std::optional<Element> poll() override {
    return std::exchange(has_begun_, true) ? Element::end() : Element::watermark(kEndOfTime);
  }
  void close() override {}

 private:
  bool has_begun_ = false;
};

}  // namespace

class JobBuilder::ElementBuilder {
 public:
  ElementBuilder(JobBuilder& builder, const PlanNode& node)
      : builder_(builder),
        job_(builder.job_),
        node_(node),
        part_(std::get<ElementNode>(node.step)),
        graph_(*part_.graph) {}

  Stream build() {
    const size_t first = part_.members[0];
    switch (graph_.nodes[first].kind) {
      case GraphNode::Kind::Query: add_query(first); break;
      case GraphNode::Kind::Adapter: add_adapter(first); break;
      case GraphNode::Kind::Sink:
      case GraphNode::Kind::Element: add_elements(); break;
    }
    return member(part_.members.back()).stream;
  }

  // Gives each of the member's tasks a task that reads one of its outputs, or only its markers.
  Stream branch(const OutletNode& outlet, const Span& span) {
    const Member& from = member(outlet.member);
    const std::string how =
        fmt::format("{} from {}", outlet.sheds ? "shedding" : "branch", name_of(outlet.member));
    Stream branch{.producer = from.stream.producer, .senders = from.stream.senders};
    Meter* meter = &job_.loose_ends_;
    if (outlet.output) {
      branch.producer = builder_.add_operator("Exchange", how, span, {from.stream.producer});
      job_.operators_[branch.producer].instances = from.stream.tasks.size();
      job_.operators_[branch.producer].in_words = "the table of " + name_of(outlet.member);
      meter = &job_.operators_[branch.producer].meter;
    }
    for (size_t i = 0; i < from.stream.tasks.size(); ++i) {
      const Post& sender = from.stream.tasks[i];
      const Post task = branch.tasks.emplace_back(builder_.add_task(sender.place));
      builder_.sheds_ |= outlet.sheds;
      const EventLink link{.outlet = from.outboxes[i]->add_outlet(), .sheds = outlet.sheds};
      if (outlet.output) {
        from.outboxes[i]->add_reader(link.outlet, *outlet.output,
                                     *graph_.output({outlet.member, *outlet.output}).sender, 0);
      }
      const Wire wire = builder_.lay(sender, task, credit_of(link));
      if (!sender) continue;
      if (from.loop) from.loop->add_exit(wire.out);
      sender->add_exchange(Exchange({wire.out}, Route::ByKey, *meter, link));
      task->set_input(builder_.merge({wire.in}, Senders::Instances, false));
    }
    return branch;
  }

 private:
  // The inputs by which an element reads one other in one way. They share channels, so what is
  // emitted to them stays in order.
  struct Edge {
    size_t from;
    EventLink link;
    std::vector<uint16_t> inputs;
    size_t exchange = 0;
  };

  bool is_own(size_t index) const { return std::ranges::count(part_.members, index) > 0; }

  Member& member(size_t index) const {
    if (is_own(index)) return builder_.members_[{&node_, index}];
    for (const PlanPtr& input : node_.inputs) {
      const auto found = builder_.members_.find({input.get(), index});
      if (found != builder_.members_.end()) return found->second;
    }
    WEIR_UNREACHABLE();
  }

  std::string name_of(size_t index) const {
    const GraphNode& own = graph_.nodes[index];
    return own.kind == GraphNode::Kind::Query ? "a query" : printable(quote(own.name));
  }

  const std::string& state_name(size_t index) const {
    return builder_.state_names_.at({&node_, index});
  }

  Member& open(size_t index, Stream stream) {
    Member& opened = member(index) = {std::move(stream)};
    for (size_t i = 0; i < opened.stream.tasks.size(); ++i) {
      opened.outboxes.push_back(std::make_shared<EventOutbox>(graph_.nodes[index].outputs,
                                                              builder_.options_.memory_bytes));
    }
    return opened;
  }

  size_t add_operator(std::string_view kind, size_t index, std::vector<size_t> inputs) {
    const GraphNode& own = graph_.nodes[index];
    const size_t added = builder_.add_operator(fmt::format("{}({})", kind, printable(own.name)),
                                               place_of(own.place), {}, std::move(inputs));
    job_.operators_[added].in_words = "the " + member_in_words(graph_, index);
    return added;
  }

  std::shared_ptr<Endpoint> open_endpoint(size_t index) const {
    const std::string& state = state_name(index);
    return std::make_shared<Endpoint>(part_.graph, index, builder_.saved_state(state),
                                      state_label(state));
  }

  void chain_sink(size_t index, size_t added) {
    job_.operators_[added].role = JobOperator::Role::Sink;
    const bool writes = builder_.options_.mode == JobOptions::Mode::Run;
    const auto make = [&](const OperatorContext& context, Task& task) {
      return make_sink_stage(writes ? open_endpoint(index) : nullptr, task, context.meter,
                             job_.control_, job_.keeper_ != nullptr);
    };
    builder_.chain_stages(member(index).stream, added, make, state_name(index));
  }

  void chain_element(size_t index, size_t added, const std::string& state) {
    ElementSpec spec(graph_, index);
    if (!state.empty()) spec.state_label = state_label(state);
    Member& own = member(index);
    const auto make = [&](const OperatorContext& context) {
      return make_element(spec, own.outboxes[context.instance], context);
    };
    builder_.chain(own.stream, added, make, state);
  }

  void add_query(size_t index) {
    Stream& stream = open(index, builder_.own_input(node_)).stream;
    const GraphNode& query = graph_.nodes[index];
    builder_.chain(
        stream,
        builder_.add_operator("ToEvents", query.outputs[0].type_name, node_.span,
                              {stream.producer}),
        [&](const OperatorContext& context) { return make_event_packer(node_, context); });
    chain_element(
        index,
        builder_.add_operator("KeyEvents", place_of(query.place), node_.span, {stream.producer}),
        {});
  }

  void add_adapter(size_t index) {
    const Post task = builder_.add_source_task();
    // An adapter may take the checkpoint that it starts from to be committed.
    builder_.survey_.cautious_slots.insert(task.place);
    const Member& own = open(index, {{task}, add_operator("Adapter", index, {})});
    JobOperator& source = builder_.man(own.stream.producer, {task});
    source.role = JobOperator::Role::Source;
    if (!task || builder_.options_.mode == JobOptions::Mode::Describe) return;
    const std::optional<SamplePace> pace = builder_.sample_pace(node_);
    const std::optional<double> rate =
        pace && !pace->is_flat_out ? std::optional(pace->rows_per_second) : std::nullopt;
    task->set_input(make_adapter_input({open_endpoint(index), own.outboxes[0], *task, source.meter,
                                        job_.control_, builder_.options_.batch_rows,
                                        part_.exact_watermarks, job_.keeper_ != nullptr, rate}),
                    state_name(index));
  }

  void add_elements() {
    const bool is_cycle = std::ranges::any_of(
        graph_.nodes[part_.members[0]].inputs,
        [&](const GraphInput& input) { return is_own(input.stream.from.node); });
    builder_.survey_.cycles += is_cycle;
    Wiring* wiring = builder_.spread_ ? builder_.spread_->wiring : nullptr;
    const auto loop = !is_cycle ? nullptr
                      : wiring  ? wiring->add_loop(job_.control_, part_.members.size())
                                : std::make_shared<Loop>(job_.control_);
    std::vector<std::vector<Edge>> edges;
    edges.reserve(part_.members.size());
    for (const size_t index : part_.members) edges.push_back(add_element(index, loop));
    // A feedback edge can be laid only now that its sender is there.
    for (size_t turn = 0; turn < edges.size(); ++turn) connect(turn, edges[turn]);
  }

  std::vector<Edge> edges_of(const GraphNode& element, Loop* loop) const {
    std::vector<Edge> edges;
    for (size_t input = 0; input < element.inputs.size(); ++input) {
      const detail::StreamUse& use = element.inputs[input].stream;
      auto edge = std::ranges::find_if(edges, [&](const Edge& other) {
        return other.from == use.from.node && other.link.sheds == use.sheds &&
               other.link.is_feedback == use.is_feedback;
      });
      if (edge == edges.end()) {
        builder_.sheds_ |= use.sheds;
        const EventLink link{0, use.sheds, use.is_feedback, is_own(use.from.node) ? loop : nullptr};
        edge = edges.insert(edge, {use.from.node, link});
      }
      edge->inputs.push_back(static_cast<uint16_t>(input));
    }
    return edges;
  }

  size_t instances_of(const GraphNode& element) const {
    const size_t workers = builder_.width();
    const detail::ElementPolicy& policy = element.policy;
    const bool is_keyed =
        std::ranges::count(element.inputs, GraphInput::Routing::ByKey, &GraphInput::routing) > 0;
    const bool is_small = policy.instance_limit > 0 && policy.instance_limit < workers;
    return is_keyed && !is_small && !policy.is_on_one_thread ? workers : 1;
  }

  std::vector<Edge> add_element(size_t index, const std::shared_ptr<Loop>& loop) {
    const GraphNode& element = graph_.nodes[index];
    Member& own = open(index, {builder_.add_tasks(instances_of(element))});
    own.loop = loop;
    std::vector<Edge> edges = edges_of(element, loop.get());
    // Instances get the same watermarks only from one steady source of them.
    if (loop || edges.size() > 1 ||
        (!edges.empty() && member(edges[0].from).stream.senders != Senders::Instances)) {
      own.stream.senders = Senders::Staggered;
    }
    std::vector<size_t> exchanges;
    for (Edge& edge : edges) {
      std::vector<size_t> producer;
      if (!edge.link.is_feedback) producer.push_back(member(edge.from).stream.producer);
      const std::string how =
          fmt::format("{}{}{} from {} to {}", own.stream.tasks.size() > 1 ? "by key" : "gather",
                      edge.link.is_feedback ? ", feedback" : "",
                      edge.link.sheds ? ", shedding" : "", name_of(edge.from), name_of(index));
      exchanges.push_back(
          edge.exchange = builder_.add_operator("Exchange", how, node_.span, std::move(producer)));
      job_.operators_[edge.exchange].in_words = "the " + member_in_words(graph_, index);
      if (own.stream.tasks.size() > 1) job_.operators_[edge.exchange].route = Route::ByKey;
    }
    if (element.kind == GraphNode::Kind::Sink) {
      chain_sink(index, add_operator("Sink", index, std::move(exchanges)));
      return edges;
    }
    const size_t added = add_operator("Element", index, std::move(exchanges));
    job_.operators_[added].is_keyed = true;
    job_.operators_[added].state_hint =
        loop ? "send fewer events round its cycle, or free instances with remove(), expire_after() "
               "or keep_at_most()"
             : "free instances with remove(), expire_after() or keep_at_most()";
    chain_element(index, added, state_name(index));
    return edges;
  }

  // Returns the channels that reach each of the receiver's tasks.
  std::vector<Inputs> lay(Edge& edge, size_t receiver) {
    const Member& from = member(edge.from);
    const std::vector<Post>& tasks = member(receiver).stream.tasks;
    JobOperator& exchange = job_.operators_[edge.exchange];
    exchange.instances = from.stream.tasks.size();
    std::vector<Inputs> inbound(tasks.size());
    for (size_t i = 0; i < exchange.instances; ++i) {
      const Post& sender = from.stream.tasks[i];
      edge.link.outlet = from.outboxes[i]->add_outlet();
      for (const uint16_t number : edge.inputs) {
        const GraphInput& input = graph_.nodes[receiver].inputs[number];
        const bool is_to_all = input.routing == GraphInput::Routing::Broadcast;
        from.outboxes[i]->add_reader(edge.link.outlet, input.stream.from.output, *input.sender,
                                     is_to_all ? number | detail::EventHead::kToAll : number);
      }
      std::vector<std::shared_ptr<Outbound>> outbound;
      for (size_t to = 0; to < tasks.size(); ++to) {
        const Wire wire = builder_.lay(sender, tasks[to],
                                       credit_of(edge.link, exchange.instances * tasks.size()));
        outbound.push_back(wire.out);
        inbound[to].push_back(wire.in);
        if (sender && from.loop && !edge.link.loop) from.loop->add_exit(wire.out);
      }
      if (sender)
        sender->add_exchange(
            Exchange(std::move(outbound), Route::ByKey, exchange.meter, edge.link));
    }
    return inbound;
  }

  void connect(size_t turn, std::vector<Edge>& edges) {
    const size_t index = part_.members[turn];
    const Member& own = member(index);
    const std::vector<Post>& tasks = own.stream.tasks;
    std::vector<Inputs> outside(tasks.size()), inside(tasks.size()), feedback(tasks.size());
    for (Edge& edge : edges) {
      std::vector<Inputs> inbound = lay(edge, index);
      for (size_t i = 0; i < tasks.size(); ++i) {
        if (edge.link.is_feedback) {
          feedback[i].insert(feedback[i].end(), inbound[i].begin(), inbound[i].end());
        } else {
          (edge.link.loop ? inside : outside)[i].push_back(builder_.merge(
              std::move(inbound[i]), member(edge.from).stream.senders, !edge.link.loop));
        }
      }
    }
    for (size_t i = 0; i < tasks.size(); ++i) {
      if (!tasks[i]) continue;
      if (own.loop) {
        LoopInputs inputs{own.loop, own.loop->add_seat(turn, *tasks[i]),
                          merged(std::move(outside[i])), std::move(inside[i]),
                          std::move(feedback[i])};
        tasks[i]->set_input(
            make_loop_input(std::move(inputs), job_.control_,
                            job_.operators_[own.stream.producer].meter, job_.budget_),
            state_name(index));
      } else if (edges.empty()) {
        tasks[i]->set_input(std::make_unique<NoInput>());
      } else {
        tasks[i]->set_input(
            std::make_unique<InputGate>(std::move(outside[i]), Senders::Independent));
      }
    }
  }

  JobBuilder& builder_;
  Job& job_;
  const PlanNode& node_;
  const ElementNode& part_;
  const detail::Graph& graph_;
};

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const ElementNode&) {
  return ElementBuilder(*this, node).build();
}

JobBuilder::Stream JobBuilder::add(const PlanNode& node, const OutletNode& outlet) {
  Stream stream = ElementBuilder(*this, *node.inputs[0]).branch(outlet, node.span);
  if (!outlet.output) return stream;
  chain(stream, add_operator(node, {stream.producer}),
        [&](const OperatorContext& context) { return make_event_unpacker(node, context); });
  return stream;
}

}  // namespace weir
