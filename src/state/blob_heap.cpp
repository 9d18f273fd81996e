#include "state/blob_heap.h"

#include <cstring>

#include "base/error.h"

namespace weir {
namespace {

constexpr uint64_t kLargestBlob = uint64_t{1} << 30;

}  // namespace

char* BlobHeap::edit(int size_class, uint64_t address) {
  const auto [run, offset] = locate(size_class, address);
  return reinterpret_cast<char*>(classes_[size_class].runs.edit(run)) + offset;
}

uint64_t BlobHeap::allocate(int size_class) {
  for (int next = static_cast<int>(classes_.size()); next <= size_class; ++next) {
    classes_.push_back({PageTable(size_t{1} << run_bits(next), 1)});
  }
  SizeClass& places = classes_[size_class];
  if (!places.free.empty()) return places.free.pop();
  const uint64_t address = places.used;
  if (const auto [run, offset] = locate(size_class, address); offset == 0) {
    places.runs.reserve(run + 1);
    bytes_ += size_t{1} << run_bits(size_class);
  }
  places.used += uint64_t{1} << size_class;
  return address;
}

void BlobHeap::append(Blob& blob, std::string_view bytes) {
  if (bytes.empty()) return;
  Blob grown{blob.address, blob.size + bytes.size()};
  if (grown.size > kLargestBlob) {
    throw RunError("one key or aggregate value has grown past 1 GB",
                   "use shorter windows, or group by more columns");
  }
  const int size_class = class_of(grown.size);
  const bool moves = blob.size == 0 || size_class != class_of(blob.size);
  if (moves) grown.address = allocate(size_class);
  char* place = edit(size_class, grown.address);
  std::memcpy(place + blob.size, bytes.data(), bytes.size());
  if (moves) {
    std::memcpy(place, read(blob).data(), blob.size);
    clear(blob);
  }
  blob = grown;
}

void BlobHeap::clear(Blob& blob) {
  if (blob.size > 0) classes_[class_of(blob.size)].free.push(blob.address);
  blob = {};
}

}  // namespace weir
