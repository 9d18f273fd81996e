#include "runtime/gathering_input.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "data/column_ops.h"
#include "runtime/event_outbox.h"

namespace weir {
namespace {

constexpr size_t kBatchBytes = 512 << 10;
constexpr size_t kMostPieces = 512;

bool can_be_joined(const Element& element) {
  return element.is(Element::Kind::Rows) && !element.batch.origins && !element.is_in_loop;
}

bool are_alike(const Element& a, const Element& b) {
  return a.outlet == b.outlet && !a.events == !b.events &&
         std::ranges::equal(a.batch.columns, b.batch.columns, {}, &Column::type, &Column::type);
}

Buffer join_events(std::span<const Element> pieces) {
  size_t bytes = 0;
  for (const Element& piece : pieces) bytes += piece.events.size();
  Buffer events(bytes);
  char* next = events.data();
  for (const Element& piece : pieces)
    next = std::copy_n(piece.events.data(), piece.events.size(), next);
  return events;
}

Batch join_batches(std::span<const Element> pieces, size_t rows) {
  Batch batch{rows};
  std::vector<ColumnPtr> parts(pieces.size());
  for (size_t column = 0; column < pieces[0].batch.columns.size(); ++column) {
    for (size_t i = 0; i < parts.size(); ++i) parts[i] = pieces[i].batch.columns[column];
    batch.columns.push_back(concat(parts));
  }
  if (std::ranges::none_of(pieces, [](const Element& one) { return one.batch.changes != nullptr; }))
    return batch;
  std::vector<Change> changes;
  changes.reserve(rows);
  for (const Element& piece : pieces) {
    for (size_t row = 0; row < piece.batch.rows; ++row) changes.push_back(piece.batch.change(row));
  }
  batch.changes = change_column(changes);
  return batch;
}

class GatheringInput final : public Input {
 public:
  GatheringInput(std::shared_ptr<Input> input, size_t most_rows)
      : input_(std::move(input)), most_rows_(most_rows) {}

  std::optional<Element> poll() override {
    std::optional<Element> first = held_ ? std::exchange(held_, std::nullopt) : input_->poll();
    if (!first || !can_be_joined(*first)) return first;
    size_t rows = first->batch.rows;
    size_t bytes = first->bytes();
    const size_t enough_bytes = first->events ? kParcelBytes : kBatchBytes;
    pieces_.push_back(std::move(*first));
    while (2 * rows <= most_rows_ && bytes < enough_bytes && pieces_.size() < kMostPieces) {
      held_ = input_->poll();
      if (!held_ || !can_be_joined(*held_) || !are_alike(*held_, pieces_[0]) ||
          rows + held_->batch.rows > most_rows_)
        break;
      rows += held_->batch.rows;
      bytes += held_->bytes();
      pieces_.push_back(*std::exchange(held_, std::nullopt));
    }
    Element whole = pieces_.size() == 1 ? std::move(pieces_[0]) : join(rows);
    pieces_.clear();
    return whole;
  }

  void close() override { input_->close(); }

 private:
  Element join(size_t rows) const {
    Element whole = pieces_[0].events ? Element::parcel(join_events(pieces_), rows)
                                      : Element::rows(join_batches(pieces_, rows));
    whole.outlet = pieces_[0].outlet;
    for (const Element& piece : pieces_) {
      if (whole.born_ns == 0 || (piece.born_ns != 0 && piece.born_ns < whole.born_ns))
        whole.born_ns = piece.born_ns;
    }
    return whole;
  }

  std::shared_ptr<Input> input_;
  size_t most_rows_;
  std::optional<Element> held_;
  std::vector<Element> pieces_;
};

}  // namespace

std::shared_ptr<Input> make_gathering_input(std::shared_ptr<Input> input, size_t most_rows) {
  return std::make_shared<GatheringInput>(std::move(input), most_rows);
}

}  // namespace weir
