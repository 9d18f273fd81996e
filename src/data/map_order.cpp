#include "data/map_order.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "data/column_ops.h"
#include "data/packed_rows.h"

namespace weir {
namespace {

// MurmurHash3 as Flink has it, which takes each byte after the last whole word as a signed word.
uint32_t hash_text(std::string_view text) {
  uint32_t hash = 42;
  const auto mix = [&](uint32_t word) {
    hash = std::rotl(hash ^ std::rotl(word * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64;
  };
  size_t at = 0;
  for (uint32_t word = 0; at + sizeof word <= text.size(); at += sizeof word) {
    std::memcpy(&word, text.data() + at, sizeof word);
    mix(word);
  }
  for (; at < text.size(); ++at) mix(static_cast<uint32_t>(static_cast<int8_t>(text[at])));
  hash ^= text.size();
  hash = (hash ^ hash >> 16) * 0x85EBCA6B;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35;
  return hash ^ hash >> 16;
}

ColumnPtr with_children(const Column& column, std::vector<ColumnPtr> children) {
  auto result = std::make_shared<Column>(column.type(), column.size(), column.value_buffer());
  result->add_nulls_of(column);
  result->set_children(std::move(children));
  return result;
}

// Requires: the maps inside the entries are in order.
ColumnPtr order_entries(const Column& maps) {
  const Column& entries = *maps.child(0);
  const Column& keys = *entries.child(0);
  const ColumnPtr bytes = pack_rows(std::span(entries.children()).first(1), entries.size());
  auto result = Column::make(maps.type(), maps.size());
  result->add_nulls_of(maps);
  std::vector<uint32_t> order;
  std::vector<std::tuple<uint32_t, std::string_view, uint32_t>> places;
  for (size_t row = 0; row < maps.size(); ++row) {
    const ListRange range = maps.is_null(row) ? ListRange{} : maps.values<ListRange>()[row];
    places.clear();
    for (uint32_t entry = range.offset; entry < range.offset + range.size; ++entry) {
      const bool is_text = keys.type().is_text() && !keys.is_null(entry);
      places.emplace_back(is_text ? bucket_of_text(keys.string_at(entry), range.size) : 0,
                          bytes->string_at(entry), entry);
    }
    std::ranges::sort(places);
    result->mutable_values<ListRange>()[row] = {static_cast<uint32_t>(order.size()), range.size};
    for (const auto& [bucket, key, entry] : places) order.push_back(entry);
  }
  result->set_children({take(entries, order)});
  return result;
}

}  // namespace

bool holds_map(const Type& type) {
  return type.kind() == TypeKind::Map ||
         std::ranges::any_of(type.fields(), holds_map, &Field::type);
}

uint32_t bucket_of_text(std::string_view key, size_t entries) {
  // The table starts with 16 buckets, and doubles once it is over three quarters full.
  return bucket_of(hash_text(key), std::bit_ceil(std::max<size_t>(16, (entries * 4 + 2) / 3)));
}

ColumnPtr order_maps(const ColumnPtr& column) {
  if (!holds_map(column->type())) return column;
  std::vector<ColumnPtr> children = column->children();
  for (ColumnPtr& child : children) child = order_maps(child);
  const ColumnPtr result = with_children(*column, std::move(children));
  return column->type().kind() == TypeKind::Map ? order_entries(*result) : result;
}

}  // namespace weir
