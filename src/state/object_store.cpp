#include "state/object_store.h"

#include <algorithm>
#include <bit>
#include <mutex>
#include <unordered_map>
#include <utility>

namespace weir {
namespace {

int page_bits_for(size_t object_bytes) {
  constexpr size_t kPageBytes = 16 << 10;
  const size_t objects = std::clamp<size_t>(kPageBytes / object_bytes, 1, PageTable::kPageElements);
  return static_cast<int>(std::bit_width(objects)) - 1;
}

}  // namespace

// What snapshots of objects that are not flat share with the store.
struct ObjectStore::Objects {
  Objects(std::shared_ptr<const detail::StateType> of, int page_bits)
      : type(std::move(of)), page_objects(1U << page_bits), pages(type->size, page_objects) {}
  Objects(const Objects&) = delete;
  ~Objects() {
    for (size_t slot = 0; slot < exists.size(); ++slot) {
      if (exists[slot]) type->destroy(at(pages, slot));
    }
  }

  std::byte* at(const PageTable& table, size_t slot) const {
    return table.pages()[slot / page_objects] + slot % page_objects * type->size;
  }

  std::shared_ptr<const detail::StateType> type;
  uint32_t page_objects;
  std::mutex mutex;  // Held to add a page, and to read an object for a snapshot.
  PageTable pages;
  std::vector<bool> exists;  // Empty if they are flat.
};

struct ObjectStore::Snapshot {
  std::vector<bool> is_settled;  // By slot: the live object no longer matters. For the store only.
  std::unordered_map<uint32_t, std::string> preserved;
};

ObjectStore::ObjectStore(std::shared_ptr<const detail::StateType> type)
    : size_(type->size),
      page_bits_(page_bits_for(size_)),
      objects_(std::make_shared<Objects>(std::move(type), page_bits_)),
      pages_(&objects_->pages) {
  if (objects_->type->is_flat) pages_->expect_scattered_edits();
}

void* ObjectStore::create(uint32_t slot) {
  const detail::StateType& type = *objects_->type;
  if (slot >= pages_->capacity()) {
    const std::lock_guard lock(objects_->mutex);
    // Only whole pages stay where they are.
    pages_->reserve(type.is_flat ? slot + size_t{1}
                                 : (slot | (objects_->page_objects - 1)) + size_t{1});
    if (!type.is_flat) objects_->exists.resize(pages_->capacity());
  }
  if (is_watched_) preserve(slot, false);
  void* object = edit(slot);
  type.construct(object);
  if (!type.is_flat) objects_->exists[slot] = true;
  ++count_;
  return object;
}

void ObjectStore::destroy(uint32_t slot) {
  --count_;
  if (objects_->type->is_flat) return;
  objects_->type->destroy(edit(slot));
  objects_->exists[slot] = false;
}

ObjectStore::Frozen ObjectStore::freeze() {
  if (objects_->type->is_flat) {
    return [objects = objects_, pages = std::make_shared<const PageTable>(*pages_)](
               uint32_t slot, std::string& out) {
      objects->type->save(objects->at(*pages, slot), out);
    };
  }
  std::erase_if(snapshots_, std::mem_fn(&std::weak_ptr<Snapshot>::expired));
  auto snapshot = std::make_shared<Snapshot>();
  snapshots_.push_back(snapshot);
  is_watched_ = true;
  return [objects = objects_, snapshot](uint32_t slot, std::string& out) {
    const std::lock_guard lock(objects->mutex);
    const auto found = snapshot->preserved.find(slot);
    if (found == snapshot->preserved.end())
      return objects->type->save(objects->at(objects->pages, slot), out);
    out += found->second;
  };
}

void ObjectStore::preserve(uint32_t slot, bool exists) {
  is_watched_ = false;
  for (const std::weak_ptr<Snapshot>& watcher : snapshots_) {
    const std::shared_ptr<Snapshot> snapshot = watcher.lock();
    if (!snapshot) continue;
    is_watched_ = true;
    std::vector<bool>& is_settled = snapshot->is_settled;
    if (slot >= is_settled.size()) is_settled.resize(pages_->capacity());
    if (is_settled[slot]) continue;
    is_settled[slot] = true;
    if (!exists) continue;
    std::string packed;
    objects_->type->save(get(slot), packed);
    const std::lock_guard lock(objects_->mutex);
    snapshot->preserved.emplace(slot, std::move(packed));
  }
  // The last snapshot's reading must come before any edit from now on.
  if (!is_watched_) const std::lock_guard lock(objects_->mutex);
}

void ObjectStore::measure(size_t slots) {
  const std::vector<bool>& exists = objects_->exists;
  if (exists.empty()) return;
  for (; slots > 0 && next_measured_ < exists.size(); --slots, ++next_measured_) {
    if (!exists[next_measured_]) continue;
    this_round_ = {this_round_.objects + 1,
                   this_round_.bytes + objects_->type->heap_bytes(get(next_measured_))};
  }
  if (next_measured_ == exists.size()) {
    next_measured_ = 0;
    last_round_ = std::exchange(this_round_, {});
  }
  // A few large objects must not be taken as typical of many new ones, which could end the job.
  const size_t kept = last_round_.bytes / std::max<size_t>(last_round_.objects, 1) *
                      std::min(count_, last_round_.objects);
  owned_bytes_ = count_ == 0 ? 0 : std::max(kept, this_round_.bytes);
}

}  // namespace weir
