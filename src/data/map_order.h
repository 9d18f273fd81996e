#pragma once

#include <cstdint>
#include <string_view>

#include "data/column.h"

// The order of a map's entries. Flink gathers most maps in Java's HashMap, which lists them by
// bucket, and those of one bucket as they were added.
namespace weir {

// The bucket of a hash in a table of `buckets`, a power of two.
constexpr uint32_t bucket_of(uint32_t hash, size_t buckets) {
  return (hash ^ hash >> 16) & (buckets - 1);
}

// The bucket of a string key in a map that has grown to `entries`.
uint32_t bucket_of_text(std::string_view key, size_t entries);

// The same values with the entries of each map, at any depth, in an order that depends only on
// what they are, so that equal maps have equal bytes. The column itself if it holds no map.
ColumnPtr order_maps(const ColumnPtr& column);

// At any depth.
bool holds_map(const Type& type);

}  // namespace weir
