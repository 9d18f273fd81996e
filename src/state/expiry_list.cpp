#include "state/expiry_list.h"

#include <algorithm>

namespace weir {

void ExpiryList::set_deadline(uint32_t item, Timestamp deadline) {
  if (!is_enabled()) return;
  deadline = std::max<Timestamp>(deadline, 1);
  if (this->deadline(item) == deadline) return;
  forget(item);
  if (this->deadline(order_.last(0)) > deadline) sorted_ = false;
  deadlines_.reserve(item + size_t{1});
  deadlines_.edit(item) = deadline;
  order_.push_back(0, item);
}

void ExpiryList::forget(uint32_t item) {
  if (deadline(item) == 0) return;
  deadlines_.edit(item) = 0;
  order_.erase(0, item);
}

void ExpiryList::sort() {
  std::vector<uint32_t> items;
  for (uint32_t item = order_.first(0); item != LinkedLists::kNone; item = order_.next(item)) {
    items.push_back(item);
  }
  std::ranges::stable_sort(items, {}, [&](uint32_t item) { return deadlines_[item]; });
  order_ = {};
  for (const uint32_t item : items) order_.push_back(0, item);
  sorted_ = true;
}

std::optional<uint32_t> ExpiryList::first() {
  if (!sorted_) sort();
  const uint32_t item = order_.first(0);
  return item == LinkedLists::kNone ? std::nullopt : std::optional(item);
}

std::optional<uint32_t> ExpiryList::pop_expired(Timestamp now) {
  const std::optional<uint32_t> item = first();
  if (!item || deadlines_[*item] > now) return std::nullopt;
  forget(*item);
  return item;
}

Timestamp ExpiryList::next_sweep() const {
  constexpr int64_t kSlackMs = 100;
  if (!sorted_) return 0;
  const uint32_t item = order_.first(0);
  return item == LinkedLists::kNone ? kEndOfTime : deadlines_[item] + kSlackMs;
}

}  // namespace weir
