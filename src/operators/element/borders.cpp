#include "operators/element/borders.h"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "base/source_place.h"
#include "base/text.h"
#include "data/packed_values.h"
#include "runtime/event_outbox.h"
#include "runtime/events.h"
#include "weir/detail/graph.h"

namespace weir {
namespace {

using detail::EventHead;
using detail::Shape;

// A parcel is written and read while it is in the cache.

static_assert(static_cast<int>(RowKind::UpdateBefore) == static_cast<int>(Change::UpdateBefore) &&
              static_cast<int>(RowKind::UpdateAfter) == static_cast<int>(Change::UpdateAfter) &&
              static_cast<int>(RowKind::Delete) == static_cast<int>(Change::Delete));

// Runs a conversion, and tells whose it was if it fails.
template <typename Convert>
auto blaming(const std::string& what_failed, const std::string& place, Convert convert) {
  try {
    return convert();
  } catch (const RunError& error) {
    throw RunError(fmt::format("{}: {}", what_failed, error.message), error.hint, place);
  }
}

ColumnPtr changes_as_numbers(const Batch& batch) {
  auto column = Column::make(Type(TypeKind::TinyInt), batch.rows);
  for (size_t row = 0; row < batch.rows; ++row) {
    column->mutable_values<int64_t>()[row] = static_cast<int64_t>(batch.change(row));
  }
  return column;
}

class EventPacker final : public Operator {
 public:
  explicit EventPacker(const detail::GraphNode& query)
      : packer_(query.outputs[0].shape),
        what_failed_(fmt::format("cannot make a {} of a query's row", query.outputs[0].type_name)),
        place_(place_of(query.place)) {
    const Shape& shape = query.outputs[0].shape;
    const auto fields = shape.kind == Shape::Kind::Struct ? shape.parts : std::vector{shape};
    for (size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].kind == Shape::Kind::Change) change_fields_.push_back(i);
    }
  }

  void push(const Batch& batch) override {
    columns_ = batch.columns;
    for (const size_t field : change_fields_) {
      columns_.insert(columns_.begin() + static_cast<ptrdiff_t>(field), changes_as_numbers(batch));
    }
    rows_.resize(batch.rows);
    std::iota(rows_.begin(), rows_.end(), 0);
    sizes_ = blaming(what_failed_, place_, [&] { return packer_.measure(columns_, rows_); });
    done_ = 0;
  }

  std::optional<Element> pull() override {
    if (done_ == rows_.size()) {
      columns_.clear();
      return std::nullopt;
    }
    return blaming(what_failed_, place_, [&] { return next_parcel(); });
  }

 private:
  Element next_parcel() {
    const size_t first = done_;
    size_t bytes = 0;
    while (done_ < rows_.size() && bytes < kParcelBytes) {
      bytes += sizeof(EventHead) + sizes_[done_++];
    }
    // Only the last can be larger than a parcel.
    if (const size_t last = sizes_[done_ - 1]; last > EventHead::kMostValueBytes) {
      throw RunError(fmt::format("it takes {}", format_bytes(last)),
                     "an event may take 1 GB; select less");
    }
    Buffer events(bytes);
    places_.resize(done_ - first);
    char* next = events.data();
    for (size_t i = 0; i < places_.size(); ++i) {
      const EventHead head{static_cast<uint32_t>(sizes_[first + i]), 0, 0};
      std::memcpy(next, &head, sizeof head);
      places_[i] = next + sizeof head;
      next += sizeof head + head.value_size;
    }
    packer_.write(columns_, Rows(rows_).subspan(first, places_.size()), places_);
    return Element::parcel(std::move(events), places_.size());
  }

  ValuePacker packer_;
  std::string what_failed_;
  std::string place_;
  std::vector<size_t> change_fields_;  // Rising.

  std::vector<ColumnPtr> columns_;
  std::vector<uint32_t> rows_;
  std::vector<size_t> sizes_;
  size_t done_ = 0;
  std::vector<char*> places_;
};

class EventUnpacker final : public Operator {
 public:
  EventUnpacker(const Shape& shape, const std::vector<size_t>& read,
                const detail::GraphTable& table, size_t batch_rows)
      : unpacker_(shape, read),
        batch_rows_(batch_rows),
        what_failed_(fmt::format("an event cannot be a row of {}", quote(table.name))),
        place_(place_of(table.place)) {}

  void push(const Batch&) override { WEIR_UNREACHABLE(); }

  void push_events(const Buffer& events) override {
    events_ = events;
    starts_.clear();
    for_each_event(events,
                   [&](const PackedEvent& event) { starts_.push_back(event.value().data()); });
    done_ = 0;
  }

  std::optional<Element> pull() override {
    const size_t count = std::min(starts_.size() - done_, batch_rows_);
    if (count == 0) {
      events_ = {};
      return std::nullopt;
    }
    const auto starts = std::span(starts_).subspan(std::exchange(done_, done_ + count), count);
    return Element::rows(
        {count, blaming(what_failed_, place_, [&] { return unpacker_.unpack(events_, starts); })});
  }

 private:
  ValueUnpacker unpacker_;
  size_t batch_rows_;
  std::string what_failed_;
  std::string place_;

  Buffer events_;
  std::vector<const char*> starts_;
  size_t done_ = 0;
};

}  // namespace

std::unique_ptr<Operator> make_event_packer(const PlanNode& node, const OperatorContext&) {
  const auto& query = std::get<ElementNode>(node.step);
  return std::make_unique<EventPacker>(query.graph->nodes[query.members[0]]);
}

std::unique_ptr<Operator> make_event_unpacker(const PlanNode& node,
                                              const OperatorContext& context) {
  const auto& outlet = std::get<OutletNode>(node.step);
  const detail::Graph& graph = *std::get<ElementNode>(node.inputs[0]->step).graph;
  WEIR_ASSERT(outlet.output.has_value());
  const detail::OutputId output{outlet.member, *outlet.output};
  const auto table =
      std::ranges::find(graph.tables, output, [](const auto& each) { return each.stream.from; });
  return std::make_unique<EventUnpacker>(graph.output(output).shape, outlet.read, *table,
                                         context.batch_rows);
}

}  // namespace weir
