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

void SliceStores::add_to_shared(const Batch& batch, KeyedInput input,
                                std::span<const int64_t> slices) {
  SliceStore& store = parts_[0]->store;
  const size_t slices_before = store.open_slices();
  store.add(batch, input, slices);
  const size_t keys = store.keys().size();
  if (store.open_slices() > slices_before) keys_at_opening_ = keys;
  if (shape_.window.kind == WindowKind::Hop || grid_.size() > 1 || keys_at_opening_ < many_keys_)
    return;
  const size_t new_keys = keys - std::min(keys, keys_at_opening_);
  is_split_ = new_keys >= many_keys_ && 2 * new_keys > last_window_keys_.value_or(keys_at_opening_);
}

// Whether most of those of the window before are among one window's keys.
bool SliceStores::keys_recur(const KeyTable& keys) {
  constexpr size_t kSamples = 256;
  std::vector<uint32_t> slots;
  if (sampled_keys_) keys.find(sampled_keys_->values<StringView>(), slots);
  const bool recur = sampled_keys_ && 4 * std::ranges::count(slots, kNoSlot) < std::ssize(slots);
  slots.clear();
  for (size_t slot = 0; slot < keys.slot_limit(); slot += keys.slot_limit() / kSamples + 1) {
    if (keys.is_used(slot)) slots.push_back(slot);
  }
  sampled_keys_ = keys.keys(slots);
  return recur;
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
  if (!is_split_) return *parts_[0];
  return empty ? *empty : parts_.size() < kMostParts ? add_part() : *parts_[0];
}

void SliceStores::add(const Batch& batch, KeyedInput input, std::span<const int64_t> slices) {
  if (parts_.size() == 1 && !is_split_) return add_to_shared(batch, input, slices);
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
  const bool was_alone = store.open_slices() == 0 && (is_split_ || window.part != parts_[0].get());
  const size_t held = store.keys().size();
  if (!is_last && !was_alone && store.sweep(taken_by(*assembler))) {
    keys_at_opening_ -= std::min(keys_at_opening_, held - store.keys().size());
    return false;
  }
  assembler->finish(window.end);
  last_window_keys_ = keys;
  if (is_split_ && (keys < many_keys_ || (held == keys && keys_recur(store.keys())))) {
    is_split_ = false;
    sampled_keys_ = nullptr;
    keys_at_opening_ = 0;
  }
  if (is_split_) {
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
