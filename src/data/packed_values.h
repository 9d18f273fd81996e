#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/column.h"
#include "weir/detail/shape.h"

// C++ values, packed as weir/detail/shape.h has them, to columns and back. Both ways go a column at
// a time. A value that has been unpacked packs to the same bytes.
namespace weir {

// The type that holds every value of the shape.
Type sql_type_of(const detail::Shape& shape);
// A column for each field of a struct. Anything else is the one column "f0".
Schema schema_of(const detail::Shape& shape);
// What a column of `given` must be cast to before it is packed as `shape`, which may be `given`
// itself. It is sql_type_of(shape), but that at any depth whole numbers keep their type, so that
// one which does not fit is an error and does not wrap. The cast may not exist.
Type type_to_pack(const Type& given, const detail::Shape& shape);

// A shape, with what both ways need to know of it.
struct PackedLayout;

// Values that lie one after another.
struct PackedValues {
  Buffer bytes;
  std::vector<const char*> starts;

  size_t size() const { return starts.size(); }
  std::string_view operator[](size_t index) const {
    return {starts[index], index + 1 < size() ? starts[index + 1] : bytes.data() + bytes.size()};
  }
};

// Columns to packed values. Any thread may use it.
//
// `columns` are those of schema_of(shape), each of a type that type_to_pack() gives. All methods
// throw RunError for a value that its field cannot hold.
class ValuePacker {
 public:
  // Messages speak of "column 'name'", or else of each column as `labels` has it.
  explicit ValuePacker(const detail::Shape& shape, std::vector<std::string> labels = {});

  PackedValues pack(std::span<const ColumnPtr> columns, Rows rows) const;
  // The first `count` rows.
  PackedValues pack(std::span<const ColumnPtr> columns, size_t count) const;

  // For a caller with memory of its own: the bytes that each row takes, and then their writing at
  // places[i], which is moved to the end. Requires: the rows that are written have been measured.
  std::vector<size_t> measure(std::span<const ColumnPtr> columns, Rows rows) const;
  void write(std::span<const ColumnPtr> columns, Rows rows, std::span<char*> places) const;

 private:
  std::shared_ptr<const PackedLayout> layout_;
};

// Packed values to columns. Any thread may use it.
class ValueUnpacker {
 public:
  // `read` has rising indices into schema_of(shape). `labels` are as ValuePacker's.
  ValueUnpacker(const detail::Shape& shape, std::vector<size_t> read,
                std::vector<std::string> labels = {});
  // Reads all.
  explicit ValueUnpacker(const detail::Shape& shape, std::vector<std::string> labels = {});

  // Makes a row of each value, and uses up `starts`. The values lie in `bytes`, which the columns
  // may keep alive. Throws RunError for a time outside the years 0000 to 9999.
  std::vector<ColumnPtr> unpack(const Buffer& bytes, std::span<const char*> starts) const;

 private:
  std::shared_ptr<const PackedLayout> layout_;
  std::vector<size_t> read_;
};

}  // namespace weir
