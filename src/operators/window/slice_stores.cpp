#include "operators/window/slice_stores.h"

#include <algorithm>
#include <numeric>

namespace weir {
namespace {

constexpr size_t kMostParts = 8;
constexpr int kSerialBits = 40;

SliceStore::VisitSlices taken_by(const WindowAssembler& assembler) {
  return [&assembler](const auto& visit) { assembler.visit_taken(visit); };
}

}  // namespace

SliceStores::Part::Part(const WindowShape& shape, const SliceGrid& grid, uint64_t first_serial)
    : store(shape, first_serial),
      assembler(shape.window.kind == WindowKind::Hop ? make_hopping_assembler(store, grid, shape)
                                                     : make_growing_assembler(store, grid)) {}

SliceStores::SliceStores(const WindowShape& shape, const SliceGrid& grid, size_t many_keys)
    : shape_(shape), grid_(grid), many_keys_(many_keys) {
  add_part();
}

SliceStores::Part& SliceStores::add_part() {
  auto part = std::make_unique<Part>(shape_, grid_, parts_made_++ << kSerialBits);
  part->store.states().skip_arrivals_to(arrivals());
  return *parts_.emplace_back(std::move(part));
}

bool SliceStores::has_many_keys() const {
  if (shape_.window.kind == WindowKind::Hop || grid_.size() > 1) return false;
  const SliceStore& first = parts_[0]->store;
  return last_window_keys_.value_or(first.keys().size() /
                                    std::max<size_t>(first.open_slices(), 1)) >= many_keys_;
}

bool SliceStores::has_own_part(int64_t slice) const {
  return std::any_of(parts_.begin() + 1, parts_.end(),
                     [&](const auto& part) { return part->store.is_open(slice); });
}

SliceStores::Part& SliceStores::part_for(int64_t slice) {
  Part* empty = nullptr;
  for (const auto& part : parts_) {
    if (part->store.is_open(slice)) return *part;
    if (!empty && part->store.open_slices() == 0) empty = part.get();
  }
  if (!has_many_keys()) return *parts_[0];
  return empty ? *empty : parts_.size() < kMostParts ? add_part() : *parts_[0];
}

void SliceStores::add(const Batch& batch, KeyedInput input, std::span<const int64_t> slices) {
  if (parts_.size() == 1 && !has_many_keys()) return parts_[0]->store.add(batch, input, slices);
  std::vector<uint32_t> left(slices.size());
  std::iota(left.begin(), left.end(), 0);
  std::vector<uint32_t> taken(slices.size());
  std::vector<int64_t> their_slices;
  // A pass takes one slice, unless the first part proves to have many of them.
  for (int passes_for_first = 0; !left.empty();) {
    const int64_t slice = slices[left[0]];
    Part& part = part_for(slice);
    const bool takes_rest = &part == parts_[0].get() && ++passes_for_first > 2;
    size_t taken_count = 0;
    size_t left_count = 0;
    for (const uint32_t row : left) {
      const bool is_taken = takes_rest ? !has_own_part(slices[row]) : slices[row] == slice;
      taken[taken_count] = left[left_count] = row;
      taken_count += is_taken;
      left_count += !is_taken;
    }
    left.resize(left_count);
    const Rows rows(taken.data(), taken_count);
    their_slices.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) their_slices[i] = slices[rows[i]];
    part.store.add(rows.size() == batch.rows ? batch : batch.take(rows), input, their_slices);
  }
}

int64_t SliceStores::slice_for_late_row(int64_t slice, int64_t closed) const {
  return parts_[0]->assembler->slice_for_late_row(slice, closed);
}

std::optional<SliceStores::NextWindow> SliceStores::next_window(int64_t after) const {
  std::optional<NextWindow> next;
  for (const auto& part : parts_) {
    const std::optional<int64_t> end = part->assembler->next_end(after);
    if (end && (!next || *end < next->end)) next = {*end, part.get()};
  }
  return next;
}

// A sweep comes before the window is freed, since its keys are likely to be in the next one too.
bool SliceStores::finish(NextWindow window, size_t keys, bool is_last) {
  auto& [store, assembler] = *window.part;
  last_window_keys_ = keys;
  const bool was_alone =
      store.open_slices() == 0 && (has_many_keys() || window.part != parts_[0].get());
  if (!is_last && !was_alone && store.sweep(taken_by(*assembler))) return false;
  assembler->finish(window.end);
  if (has_many_keys()) {
    if (was_alone && !is_last) store.forget_keys();
    return true;
  }
  const auto is_spare = [](const auto& part) { return part->store.open_slices() == 0; };
  parts_.erase(std::remove_if(parts_.begin() + 1, parts_.end(), is_spare), parts_.end());
  return true;
}

size_t SliceStores::bytes() const {
  size_t total = 0;
  for (const auto& part : parts_) total += part->store.bytes() + part->assembler->bytes();
  return total;
}

FrozenState SliceStores::freeze() {
  std::vector<FrozenState> frozen;
  frozen.reserve(parts_.size());
  for (const auto& part : parts_)
    frozen.push_back(part->store.freeze(grid_, taken_by(*part->assembler)));
  return [frozen = std::move(frozen)](StateWriter& out) {
    for (const FrozenState& save : frozen) save(out);
  };
}

uint64_t SliceStores::arrivals() const {
  uint64_t most = 0;
  for (const auto& part : parts_) most = std::max(most, part->store.states().arrivals());
  return most;
}

void SliceStores::skip_arrivals_to(uint64_t arrivals) {
  for (const auto& part : parts_) part->store.states().skip_arrivals_to(arrivals);
}

}  // namespace weir
