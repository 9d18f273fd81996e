#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/packed_values.h"
#include "weir/detail/functions.h"

namespace weir {

// Turns rows into a C++ function's arguments, and its results into a column. Methods throw RunError
// for a value that the other side cannot hold.
class PackedArguments {
 public:
  explicit PackedArguments(const detail::FunctionType& type);

  // Whether the function is called, which it is unless a NULL meets a parameter that is no
  // optional.
  bool takes(std::span<const ColumnPtr> arguments, size_t row) const {
    for (const size_t index : required_) {
      if (arguments[index]->is_null(row)) return false;
    }
    return true;
  }
  PackedValues pack(std::span<const ColumnPtr> arguments, Rows rows) const {
    return packer_.pack(arguments, rows);
  }

  // Gathers results, one for each row.
  class Results {
   public:
    // Returns where to append the next.
    std::string& next() {
      offsets_.push_back(bytes_.size());
      return bytes_;
    }
    void add_null() { next() += '\0'; }
    size_t size() const { return offsets_.size(); }

   private:
    friend class PackedArguments;

    std::string bytes_;
    std::vector<size_t> offsets_;
  };
  ColumnPtr column_of(const Results& results) const;

 private:
  ValuePacker packer_;
  ValueUnpacker unpacker_;
  std::vector<size_t> required_;
};

}  // namespace weir
