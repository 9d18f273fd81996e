#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "data/batch.h"
#include "data/sort_key.h"
#include "expr/aggregate.h"
#include "expr/expr.h"
#include "plan/join.h"
#include "plan/table.h"
#include "plan/window.h"

namespace weir {

namespace detail {
struct Graph;  // In weir/detail/graph.h.
}

// Reads a table.
struct ScanNode {
  struct Watermark {
    size_t time_column = 0;  // Among the outputs.
    // Over the outputs; a timestamp in milliseconds. Null if nothing downstream needs watermarks,
    // and then the event times are only checked.
    ExprPtr value;
  };

  std::shared_ptr<const Table> table;
  std::vector<size_t> read;      // Rising indices into the table's stored columns.
  std::vector<ExprPtr> outputs;  // Over the columns read: these hold the computed columns.
  std::optional<Watermark> watermark;
  // From 'table.exec.source.idle-timeout'; the table's own option overrides it.
  std::optional<int64_t> idle_timeout_ms;
  // Something downstream can tell every move of the watermark, so none may be skipped.
  bool exact_watermarks = false;
  // The name of the table that its bad and late rows go to. Empty if there is none.
  std::string dead_letter_table;
};

// Gives a row for each bad or late row of the scans that have a dead-letter table, with the columns
// of dead_letter_schema(). A plan has at most one.
struct DeadLettersNode {};

// Constant rows.
struct ValuesNode {
  std::vector<std::vector<ExprPtr>> rows;  // Expressions over no columns, of the schema's types.
};

// Keeps the rows for which `filter` is TRUE, then computes `outputs` for those.
struct CalcNode {
  ExprPtr filter;  // May be null.
  std::vector<ExprPtr> outputs;
};

// UNION ALL of inputs with the same types.
struct UnionNode {};

// Emits each row once per projection, for GROUPING SETS.
struct ExpandNode {
  std::vector<std::vector<ExprPtr>> projections;
};

// Emits each row once per window that holds it, followed by window_start, window_end and
// window_time. Rows with a NULL time are in no window. A session's rows come when it closes,
// and its late rows are dropped. Not for Attached.
struct WindowAssignNode {
  WindowSpec window;
  size_t time_column = 0;
  std::vector<size_t> session_keys;
};

struct AggregateCall {
  BoundAggregate aggregate;  // Its arguments are plain references to input columns.
  bool distinct = false;
  std::optional<size_t> filter_column;
};

// Aggregates by key and window, and emits each window once, when the watermark closes it.
//
// The output is the keys, the aggregates, then window_start, window_end and window_time. For an
// Attached window the start is not known here and that column is NULL: make it one of the keys.
//
// Over an updating input, a window whose rows were all retracted still comes out: count them and
// filter. Such an input cannot have Session windows.
struct WindowAggregateNode {
  WindowSpec window;
  size_t time_column = 0;
  std::vector<size_t> keys;
  std::vector<AggregateCall> aggregates;
};

// In the nodes below, `ttl_ms` is the time by the clock after which a key that no row has changed
// is forgotten, with nothing retracted. It is 0 for never. With `renews_results`, a key that gets a
// row is emitted as an update even if nothing has changed, so that it stays alive downstream too.

// GROUP BY without a window: the keys and then the aggregates, kept up to date. A group with no
// rows has no result, even if there are no keys.
struct AggregateNode {
  std::vector<size_t> keys;
  std::vector<AggregateCall> aggregates;
  int64_t ttl_ms = 0;
  bool renews_results = false;
};

// Top-N: of each key's rows in order, those numbered `first` to `last`, counting from 1.
struct RankNode {
  // Ranks each window's rows, and emits them when it closes. Rows of a closed window are late.
  struct Window {
    size_t end_column = 0;  // Both bounds are among the keys.
    TimeZone zone;          // Of the wall clock that the bounds are on.
  };

  std::vector<size_t> keys;
  std::vector<SortKey> order;  // May be empty.
  bool later_wins = false;     // Among equals; otherwise the row that came first does.
  int64_t first = 1;
  int64_t last = 1;
  bool emits_number = false;     // As a BIGINT after the input's columns.
  std::optional<Window> window;  // Requires: the input only inserts.
  int64_t ttl_ms = 0;
};

// Keeps each key's first or last row. Only the last by arrival takes an input that updates, and
// there a retraction removes whatever its key has.
//
// By event time, the first is emitted once the watermark reaches it, and a row before the
// watermark is late. The last is replaced by any row that is not earlier.
struct DeduplicateNode {
  std::vector<size_t> keys;
  std::optional<size_t> time_column;  // Absent for the order of arrival.
  bool keeps_last = false;
  // Something downstream goes by the time of each version, so none may be collapsed.
  bool emits_every_change = false;
  int64_t ttl_ms = 0;
  bool renews_results = false;
};

// Skips `offset` rows of an input that only inserts, and passes the `count` after them.
struct LimitNode {
  int64_t offset = 0;
  int64_t count = 0;
};

// Emits rows by event time as the watermark reaches them. The input only inserts.
struct TimeSortNode {
  size_t time_column = 0;
  std::vector<SortKey> ties;  // The order of rows with the same time.
};

// Emits each row of an input that only inserts, followed by aggregates over the rows of its key up
// to it. ROW_NUMBER is a COUNT(*), and LAG is an aggregate of its own.
struct OverNode {
  struct Frame {
    // With Range, rows of the same time share a frame, and `preceding` is in milliseconds.
    enum class Unit { Rows, Range };
    Unit unit = Unit::Range;
    std::optional<int64_t> preceding;  // Absent for UNBOUNDED.
  };

  std::vector<size_t> keys;
  // Rows wait for the watermark to reach their time. Absent for the order of arrival, in which
  // they do not wait and the unit is Rows.
  std::optional<size_t> time_column;
  Frame frame;
  std::vector<AggregateCall> aggregates;
  int64_t ttl_ms = 0;
};

// Emits each row once per element of an ARRAY, MAP or MULTISET. After the `passed` columns comes
// the element, or each of its fields if it is a ROW, and then its number as an INT if asked for.
struct UnnestNode {
  size_t collection_column = 0;
  std::vector<size_t> passed;  // Rising.
  bool with_ordinality = false;
  bool keeps_empty = false;  // A row without elements comes out once, with NULLs.
};

// Turns processing time into event time: appends the clock's time as a TIMESTAMP_LTZ(3), and
// replaces the watermark with one that follows the clock. The input only inserts.
struct StampNode {
  int64_t tick_ms = 1;  // While no rows come, the watermark moves at multiples of this.
};

// Emits each row with each row that `table` has for its keys at that moment: the input's columns,
// and then those that are read. A retraction takes back what was emitted for its row.
struct LookupJoinNode {
  struct Key {
    size_t input = 0;  // Of the stored column's type. NULL matches nothing.
    size_t stored = 0;
  };

  std::shared_ptr<const Table> table;
  std::vector<Key> keys;         // At least one, rising by stored column.
  std::vector<size_t> read;      // Rising indices into the table's stored columns.
  ExprPtr condition;             // Over the outputs: what else a match needs. May be null.
  bool keeps_unmatched = false;  // A row without a match comes out once, with NULLs.
  int64_t ttl_ms = 0;            // For the results of an input that updates.
};

// Of the rows that each key has, shows the one that was added last. So a key's changes come out in
// order, even if a retraction arrives after the row that replaces it.
struct MaterializeNode {
  std::vector<size_t> keys;
  int64_t ttl_ms = 0;
};

// A part of an App's graph: one element, adapter, sink or query, or all the elements of a cycle. It
// has no columns, and only its like and OutletNodes read it.
//
// A query's input has a column for each field of its events but a RowKind, in order and of the
// field's type. The inputs of the others are the ElementNodes that they read, each once.
struct ElementNode {
  std::shared_ptr<const detail::Graph> graph;
  std::vector<size_t> members;    // Nodes of the graph, each after those it reads without feedback.
  bool exact_watermarks = false;  // As a scan's, for an adapter.
};

// The events of one output of its input, an ElementNode, as rows.
struct OutletNode {
  size_t member = 0;  // A node of the graph.
  // Absent for no rows at all, by which a part runs although nothing reads it.
  std::optional<size_t> output;
  std::vector<size_t> read;  // Rising indices into the event's fields.
  bool sheds = false;
};

// The end of a query. Its input has the types of the table's written columns, as does its schema.
struct SinkNode {
  // When a MaterializeNode is put before it.
  enum class Materialize { Never, IfNeeded, Always };

  std::shared_ptr<const Table> table;  // Null for a SELECT, whose rows go to the user.
  bool drops_null_rows = false;        // A NULL in a NOT NULL column otherwise fails the job.
  Materialize materialize = Materialize::IfNeeded;
  int64_t materialized_ttl_ms = 0;
};

struct PlanNode;
using PlanPtr = std::shared_ptr<const PlanNode>;

// One step of a query. Immutable; a node with several consumers runs once.
struct PlanNode {
  std::variant<ScanNode, ValuesNode, CalcNode, UnionNode, ExpandNode, WindowAssignNode,
               WindowAggregateNode, AggregateNode, JoinNode, RankNode, DeduplicateNode, LimitNode,
               TimeSortNode, OverNode, UnnestNode, StampNode, LookupJoinNode, MaterializeNode,
               DeadLettersNode, ElementNode, OutletNode, SinkNode>
      step;
  std::vector<PlanPtr> inputs;
  Schema schema;
  Span span;             // The SQL that this node's cost is traced to.
  bool updates = false;  // Whether it may retract rows. Set by share().
};

// The way to make a PlanPtr.
PlanPtr share(PlanNode node);

// What runs together as one graph.
struct Plan {
  std::vector<PlanPtr> sinks;

  // Every node once, each after its inputs, in an order fixed by the plan's shape.
  std::vector<PlanPtr> nodes() const;
};

}  // namespace weir
