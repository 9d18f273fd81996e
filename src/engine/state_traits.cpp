#include "engine/state_traits.h"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>

#include "base/text.h"
#include "expr/aggregate_function.h"
#include "operators/join/join_shape.h"
#include "plan/app_parts.h"
#include "plan/change_order.h"
#include "plan/conjuncts.h"
#include "weir/detail/graph.h"

namespace weir {
namespace {

using Texts = std::vector<std::string>;

std::string_view word_for(JoinKind kind) {
  switch (kind) {
    case JoinKind::Inner: return "inner";
    case JoinKind::Left: return "left";
    case JoinKind::Right: return "right";
    case JoinKind::Full: return "full";
    case JoinKind::Semi: return "semi";
    case JoinKind::Anti: return "anti";
  }
  WEIR_UNREACHABLE();
}

// Whether the option decides which row a source has at a position.
bool gives_positions_meaning(std::string_view connector, std::string_view key) {
  if (connector == "filesystem") return key == "format";
  if (connector == "datagen") {
    return key == "seed" || key.ends_with(".kind") || key.ends_with(".start");
  }
  if (connector != "trades" && connector != "nexmark") return false;
  constexpr std::string_view kKeys[] = {
      "rows-per-second", "events-per-second", "start-time", "seed", "tickers",
      "values",          "disorder",          "kind"};
  return std::ranges::count(kKeys, key) > 0;
}

// Each call fills in the state of one kind of step, and leaves its kind empty if there is none.
class Traits {
 public:
  Traits(const PlanNode& node, const ColumnMeanings& meanings, StateIdentity& state)
      : node_(node), meanings_(meanings), state_(state) {}

  void operator()(const ScanNode& scan) {
    state_.kind = StateIdentity::kSource;
    state_.table = scan.table->definition.name;
    if (!add_place(*scan.table)) add("table", state_.table);
    // The saved watermarks are of this column.
    if (scan.watermark) add("event time", meanings_.of(node_, scan.watermark->time_column));
    OptionReader options(scan.table->definition.options, {});
    std::set<std::string> settings;
    for (const std::string& key : options.keys_under("")) {
      if (key == "source.monitor-interval") {
        settings.insert(key + " set");
      } else if (gives_positions_meaning(scan.table->provider->kind(), key)) {
        settings.insert(key + " " + digest_of(ascii_lower(*options.text(key))));
      }
    }
    state_.add("options", {settings.begin(), settings.end()});
  }

  void operator()(const ValuesNode& values) {
    state_.kind = StateIdentity::kSource;
    add("number of rows", std::to_string(values.rows.size()));
    state_.add("values", meanings_.typed(node_));
  }

  void operator()(const SinkNode& sink) {
    state_.kind = sink.table ? StateIdentity::kSink : StateIdentity::kResult;
    if (!sink.table) return add_stored_rows();
    add("table", sink.table->definition.name);
    add_place(*sink.table);
  }

  void operator()(const WindowAssignNode& assign) {
    if (assign.window.kind != WindowKind::Session) return;
    start("session-rows", assign.session_keys);
    add("window", spell(assign.window));
    add_time(assign.time_column);
    add_stored_rows();
  }

  void operator()(const WindowAggregateNode& aggregate) {
    start("window-aggregate", aggregate.keys);
    add("window", spell(aggregate.window));
    add_time(aggregate.time_column);
    add_calls(aggregate.aggregates);
  }

  void operator()(const AggregateNode& aggregate) {
    start("aggregate", aggregate.keys);
    add_calls(aggregate.aggregates);
  }

  void operator()(const OverNode& over) {
    start("over", over.keys);
    add_time(over.time_column);
    const auto& [unit, preceding] = over.frame;
    add("frame",
        fmt::format("{} {} PRECEDING", unit == OverNode::Frame::Unit::Rows ? "ROWS" : "RANGE",
                    preceding ? std::to_string(*preceding) : "UNBOUNDED"));
    add_calls(over.aggregates);
    if (over.time_column) add_stored_rows();
  }

  void operator()(const RankNode& rank) {
    start(rank.window ? "window-top-n" : "top-n", rank.keys);
    add_order(rank.order);
    if (rank.later_wins) add("winner of a tie", "the later row");
    add("ranks", fmt::format("{} to {}", rank.first, rank.last));
    if (rank.window) add("time zone", std::string(rank.window->zone.name()));
    add_stored_rows();
  }

  void operator()(const DeduplicateNode& unique) {
    start("deduplication", unique.keys);
    add("kept row", unique.keeps_last ? "the last" : "the first");
    add_time(unique.time_column);
    add_stored_rows();
  }

  void operator()(const TimeSortNode& sort) {
    start("sort", {});
    add_time(sort.time_column);
    add_order(sort.ties);
    add_stored_rows();
  }

  // What was emitted for a row is kept until the row is taken back, whatever it had to match.
  void operator()(const LookupJoinNode& lookup) {
    if (!node_.updates) return;
    start("lookup-join", recall_key(node_));
    add("join type", lookup.keeps_unmatched ? "left" : "inner");
    add("table", lookup.table->definition.name);
    add_stored_rows();
    state_.add("results", meanings_.typed(node_));
  }

  void operator()(const MaterializeNode& materialize) {
    start("upserts", materialize.keys);
    add_stored_rows();
  }

  void operator()(const LimitNode& limit) {
    state_.kind = "limit";
    add("count", std::to_string(limit.count));
    if (limit.offset != 0) add("offset", std::to_string(limit.offset));
  }

  void operator()(const StampNode&) { state_.kind = StateIdentity::kClock; }

  void operator()(const JoinNode& join) {
    add("join type", std::string(word_for(join.kind)));
    Texts keys;
    for (const auto& [left, right, nulls_match] : join.keys) {
      keys.push_back(fmt::format("{} {} {}", meanings_.of(input(), left), nulls_match ? "<=>" : "=",
                                 meanings_.typed(*node_.inputs[1], {&right, 1})[0]));
    }
    state_.add("keys", std::move(keys));
    std::visit([this](const auto& timing) { this->add_timing(timing); }, join.timing);
    const JoinShape shape(node_);
    for (const size_t port : {kLeft, kRight}) {
      const std::string side = port == kLeft ? "left " : "right ";
      const PlanNode& rows = *node_.inputs[port];
      const std::set<std::string>& tables = meanings_.tables(rows);
      state_.add(side + "tables", {tables.begin(), tables.end()});
      add(side + "input", rows.updates ? "updates" : "inserts");
      state_.add(side + "columns", meanings_.typed(rows, shape.sides[port].kept));
    }
    // These count each stored row's matches.
    if (join.kind == JoinKind::Inner) return;
    Texts conditions;
    for (const ExprPtr& condition : conjuncts_of(join.condition)) {
      conditions.push_back(meanings_.spell(node_, condition));
    }
    std::ranges::sort(conditions);
    state_.add("conditions", std::move(conditions));
  }

  void operator()(const ElementNode&) {}
  void operator()(const OutletNode&) {}
  void operator()(const CalcNode&) {}
  void operator()(const UnionNode&) {}
  void operator()(const ExpandNode&) {}
  void operator()(const UnnestNode&) {}
  void operator()(const DeadLettersNode&) {}

 private:
  const PlanNode& input() const { return *node_.inputs[0]; }
  void add(std::string trait, std::string value) {
    state_.add(std::move(trait), {std::move(value)});
  }

  void start(std::string kind, const std::vector<size_t>& keys) {
    state_.kind = std::move(kind);
    state_.add("keys", meanings_.typed(input(), keys));
    add("input", input().updates ? "updates" : "inserts");
  }

  // Only digests are kept, since a place may come from the environment. The address of a server is
  // no part of it. Returns whether the table has a place.
  bool add_place(const Table& table) {
    add("connector", std::string(table.provider->kind()));
    OptionReader options(table.definition.options, {});
    const size_t traits = state_.traits.size();
    for (const char* key : {"path", "topic-pattern", "table-name"}) {
      if (const auto place = options.text(key)) add(key, digest_of(*place));
    }
    std::set<std::string> topics;
    std::istringstream list(options.text("topic").value_or(""));
    for (std::string topic; std::getline(list, topic, ';');) topics.insert(digest_of(trim(topic)));
    state_.add("topic", {topics.begin(), topics.end()});
    return state_.traits.size() > traits;
  }

  void add_time(std::optional<size_t> column) {
    if (column) state_.add("time", meanings_.typed(input(), {&*column, 1}));
  }

  void add_order(const std::vector<SortKey>& order) {
    Texts texts;
    for (const auto& [column, descending, nulls_first] : order) {
      texts.push_back(fmt::format("{} {} NULLS {}", meanings_.of(input(), column),
                                  descending ? "DESC" : "ASC", nulls_first ? "FIRST" : "LAST"));
    }
    state_.add("order", std::move(texts));
  }

  void add_calls(const std::vector<AggregateCall>& calls) {
    Texts texts;
    for (const AggregateCall& call : calls) {
      const BoundAggregate& bound = call.aggregate;
      const Type& type = bound.arguments.empty() ? bound.type : bound.arguments[0]->type;
      texts.push_back(meanings_.spell(node_, call) + "::" + type.to_string());
    }
    state_.add("aggregates", std::move(texts));
    Texts forms;
    for (const AggregateCall& call : calls) {
      const std::string& form = call.aggregate.function->traits().saved_form;
      if (!form.empty()) forms.push_back(call.aggregate.name + " " + form);
    }
    state_.add("C++ aggregate's fields", std::move(forms));
  }

  void add_stored_rows() { state_.add("columns", meanings_.typed(input())); }

  // A side's time is the first of its columns.
  void add_timing(const RegularJoin&) { state_.kind = "join"; }
  void add_timing(const TemporalJoin&) { state_.kind = "temporal-join"; }
  void add_timing(const IntervalJoin& timing) {
    state_.kind = "interval-join";
    add("interval", fmt::format("{} to {} ms", timing.least_ms, timing.most_ms));
  }
  void add_timing(const WindowJoin& timing) {
    state_.kind = "window-join";
    add("time zone", std::string(timing.zone.name()));
  }

  const PlanNode& node_;
  const ColumnMeanings& meanings_;
  StateIdentity& state_;
};

}  // namespace

std::optional<StateIdentity> state_traits(const PlanNode& node, const ColumnMeanings& meanings) {
  StateIdentity state;
  std::visit(Traits(node, meanings, state), node.step);
  if (state.kind.empty()) return std::nullopt;
  return state;
}

StateIdentity member_traits(const detail::Graph& graph, size_t member) {
  const detail::GraphNode& node = graph.nodes[member];
  const bool is_sink = node.kind == detail::GraphNode::Kind::Sink;
  StateIdentity state{.kind = std::string(is_sink ? "app-sink" : kind_of_member(graph, member)),
                      .sinks = {{node.name, 1}}};
  state.add("name", {node.name});
  const auto keyed = std::ranges::find(node.inputs, detail::GraphInput::Routing::ByKey,
                                       &detail::GraphInput::routing);
  if (keyed != node.inputs.end()) state.add("key", {keyed->key_signature});
  return state;
}

}  // namespace weir
