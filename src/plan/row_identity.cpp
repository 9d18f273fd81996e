#include "plan/row_identity.h"

#include <algorithm>
#include <unordered_map>

#include "plan/column_numbers.h"
#include "plan/lineage.h"
#include "plan/projection.h"
#include "plan/references.h"

namespace weir {
namespace {

using Key = std::vector<size_t>;
using Keys = std::vector<Key>;
using Order = std::vector<SortKey>;

// Each join multiplies them.
constexpr size_t kMostKeys = 8;

// Where the columns of an input are in the node's output.
Lineage places_of(const PlanNode& node, size_t port) {
  return invert(lineage_of(node, port), node.inputs[port]->schema.size());
}

// Those of the keys whose columns all have a place.
Keys carry(Keys keys, const Lineage& places) {
  std::erase_if(keys, [&](const Key& key) {
    return std::ranges::any_of(key, [&](size_t column) { return !places[column]; });
  });
  for (Key& key : keys) {
    for (size_t& column : key) column = places[column]->column;
  }
  return keys;
}

Keys extend(Keys keys, const Key& more) {
  for (Key& key : keys) key.insert(key.end(), more.begin(), more.end());
  return keys;
}

void append(Keys& keys, const Keys& more) { keys.insert(keys.end(), more.begin(), more.end()); }

// The shortest first, and none that includes another.
Keys tidy(Keys keys) {
  for (Key& key : keys) {
    std::ranges::sort(key);
    key.erase(std::ranges::unique(key).begin(), key.end());
  }
  std::ranges::stable_sort(keys, {}, &Key::size);
  Keys least;
  for (Key& key : keys) {
    const auto is_part = [&](const Key& shorter) { return std::ranges::includes(key, shorter); };
    if (least.size() < kMostKeys && std::ranges::none_of(least, is_part)) {
      least.push_back(std::move(key));
    }
  }
  return least;
}

// Finds a node's keys from those of its inputs. A step with a TTL has none: what it said of a key
// that it has forgotten stays in its table.
class KeyFinder {
 public:
  KeyFinder(const PlanNode& node, const std::unordered_map<const PlanNode*, Keys>& found)
      : node_(node), found_(found) {}

  // In a table that only inserts, a primary key comes again with each version.
  Keys operator()(const ScanNode& scan) const {
    const TableDefinition& table = scan.table->definition;
    if (!node_.updates || table.primary_key.empty()) return {};
    const Lineage outputs = invert(scan.outputs, scan.read.size());
    Lineage places(table.columns.size());
    for (size_t i = 0; i < outputs.size(); ++i) places[scan.read[i]] = outputs[i];
    return carry({table.primary_key}, places);
  }

  Keys operator()(const ValuesNode& values) const { return Keys(values.rows.size() <= 1 ? 1 : 0); }
  Keys operator()(const LimitNode& limit) const { return limit.count <= 1 ? Keys(1) : inherited(); }
  Keys operator()(const UnionNode&) const { return {}; }
  Keys operator()(const DeadLettersNode&) const { return {}; }
  Keys operator()(const ElementNode&) const { return {}; }
  Keys operator()(const OutletNode&) const { return {}; }
  Keys operator()(const ExpandNode&) const { return {}; }
  Keys operator()(const CalcNode&) const { return inherited(); }
  Keys operator()(const TimeSortNode&) const { return inherited(); }
  Keys operator()(const OverNode&) const { return inherited(); }
  Keys operator()(const StampNode&) const { return inherited(); }
  Keys operator()(const SinkNode&) const { return inherited(); }

  Keys operator()(const UnnestNode& unnest) const {
    return unnest.with_ordinality ? extend(inherited(), {last_column()}) : Keys();
  }

  Keys operator()(const WindowAssignNode& assign) const {
    const WindowKind kind = assign.window.kind;
    if (kind == WindowKind::Tumble || kind == WindowKind::Session) return inherited();
    return per_window(inherited(), kind);
  }

  Keys operator()(const WindowAggregateNode& aggregate) const {
    return per_window({first_columns(aggregate.keys.size())}, aggregate.window.kind);
  }

  Keys operator()(const AggregateNode& aggregate) const {
    return aggregate.ttl_ms == 0 ? Keys{first_columns(aggregate.keys.size())} : Keys();
  }

  Keys operator()(const RankNode& rank) const {
    if (rank.ttl_ms != 0) return {};
    Keys keys = inherited();
    if (rank.first == rank.last) keys.push_back(rank.keys);
    if (rank.emits_number) append(keys, extend({rank.keys}, {last_column()}));
    return keys;
  }

  Keys operator()(const DeduplicateNode& unique) const {
    Keys keys = inherited();
    if (unique.ttl_ms == 0) keys.push_back(unique.keys);
    return keys;
  }

  Keys operator()(const MaterializeNode& materialize) const {
    Keys keys = inherited();
    if (materialize.ttl_ms == 0) keys.push_back(materialize.keys);
    return keys;
  }

  Keys operator()(const LookupJoinNode& lookup) const {
    const Key& primary = lookup.table->definition.primary_key;
    const bool matches_once = !primary.empty() && std::ranges::all_of(primary, [&](size_t column) {
      return std::ranges::count(lookup.keys, column, &LookupJoinNode::Key::stored) > 0;
    });
    return matches_once && lookup.ttl_ms == 0 ? inherited() : Keys();
  }

  Keys operator()(const JoinNode& join) const {
    const auto* regular = std::get_if<RegularJoin>(&join.timing);
    if (regular && (regular->left_ttl_ms != 0 || regular->right_ttl_ms != 0)) return {};
    // A padded row of one side could agree with one of the other.
    if (join.kind == JoinKind::Full) return {};
    const Keys sides[] = {joined_keys(join, 0), joined_keys(join, 1)};
    if (join.kind == JoinKind::Semi || join.kind == JoinKind::Anti) return sides[0];
    if (join_with<TemporalJoin>(node_)) return sides[0];
    Keys keys;
    for (const size_t port : {0, 1}) {
      if (!keeps_unmatched(join.kind, 1 - port) && matches_once(1 - port))
        append(keys, sides[port]);
    }
    for (const Key& right : sides[1]) append(keys, extend(sides[0], right));
    return keys;
  }

 private:
  const Keys& of_input(size_t port) const { return found_.at(node_.inputs[port].get()); }
  Keys inherited() const { return carry(of_input(0), places_of(node_, 0)); }
  size_t last_column() const { return node_.schema.size() - 1; }

  Keys per_window(const Keys& keys, WindowKind kind) const {
    const size_t start = node_.schema.size() - kWindowColumns;
    Keys result = extend(keys, {start + 1});
    if (kind == WindowKind::Tumble || kind == WindowKind::Hop)
      append(result, extend(keys, {start}));
    return result;
  }

  // Whether a row of the other side can match only one of this.
  bool matches_once(size_t port) const {
    return !carry(of_input(port), across_keys(node_, port)).empty();
  }

  // The keys of one side. A column that is not output may have an equal on the other that is.
  Keys joined_keys(const JoinNode& join, size_t port) const {
    Lineage places = places_of(node_, port);
    if (!keeps_unmatched(join.kind, port)) {
      const Lineage partners = across_keys(node_, port);
      const Lineage other_places = places_of(node_, 1 - port);
      for (size_t i = 0; i < places.size(); ++i) {
        if (!places[i] && partners[i]) places[i] = other_places[partners[i]->column];
      }
    }
    return carry(of_input(port), places);
  }

  const PlanNode& node_;
  const std::unordered_map<const PlanNode*, Keys>& found_;
};

Order order_by_ranks(const RankNode& rank, const PlanNode& node) {
  Order order;
  if (rank.window) order.push_back({rank.window->end_column});
  for (const size_t key : rank.keys) order.push_back({key});
  if (rank.emits_number) order.push_back({node.schema.size() - 1});
  order.insert(order.end(), rank.order.begin(), rank.order.end());
  return order;
}

// What the query sorts or ranks the node's rows by.
Order order_of(const PlanNode& node, const std::unordered_map<const PlanNode*, Order>& found) {
  const auto* rank = std::get_if<RankNode>(&node.step);
  if (rank && (!rank->order.empty() || rank->emits_number)) return order_by_ranks(*rank, node);
  Order order;
  if (const auto* sort = std::get_if<TimeSortNode>(&node.step)) {
    order.push_back({sort->time_column});
    order.insert(order.end(), sort->ties.begin(), sort->ties.end());
  }
  if (is_a<UnionNode, AggregateNode, WindowAggregateNode>(node)) return order;
  for (size_t port = 0; port < node.inputs.size() && order.empty(); ++port) {
    const Lineage places = places_of(node, port);
    for (const SortKey& key : found.at(node.inputs[port].get())) {
      if (!places[key.column]) continue;
      order.push_back({places[key.column]->column, key.descending, key.nulls_first});
    }
  }
  return order;
}

// What `find` says of `root`, given what it said of all that is upstream.
template <typename Fact>
Fact derive(const PlanNode& root, const auto& find) {
  std::unordered_map<const PlanNode*, Fact> found;
  for (const PlanPtr& node : Plan{root.inputs}.nodes()) found[node.get()] = find(*node, found);
  return find(root, found);
}

}  // namespace

std::vector<std::vector<size_t>> unique_keys(const PlanNode& node) {
  return derive<Keys>(node, [](const PlanNode& each, const auto& found) {
    return tidy(std::visit(KeyFinder(each, found), each.step));
  });
}

std::vector<SortKey> display_order(const PlanNode& node) {
  Order order;
  std::vector<bool> is_listed(node.schema.size());
  const auto add = [&](const SortKey& key) {
    if (!is_listed[key.column]) order.push_back(key);
    is_listed[key.column] = true;
  };
  for (const SortKey& key : derive<Order>(node, order_of)) add(key);
  if (const Keys keys = unique_keys(node); !keys.empty()) {
    for (const size_t column : keys[0]) add({column});
  }
  for (size_t column = 0; column < node.schema.size(); ++column) add({column});
  return order;
}

}  // namespace weir
