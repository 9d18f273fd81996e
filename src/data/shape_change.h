#pragma once

#include <string>
#include <string_view>

#include "weir/detail/shape.h"

namespace weir {

// A shape as it is stored. The second throws RunError for damage.
std::string encode_shape(const detail::Shape& shape);
detail::Shape decode_shape(std::string_view bytes);

// Throws RunError unless the bytes are one value of the shape.
void check_packed(std::string_view packed, const detail::Shape& shape);

// Carries the saved state of a struct over to what the struct has become. Fields go by name.
class ShapeChange {
 public:
  // `defaults` is a packed value of `present`, from which new fields start.
  ShapeChange(detail::Shape saved, detail::Shape present, std::string defaults);

  // Why that would lose something: "field 'count' is gone". Empty if it would not.
  const std::string& obstacle() const { return obstacle_; }

  // Returns the value in the present shape, valid until the next call. Throws RunError if it is not
  // one of the saved shape. Requires: there is no obstacle.
  std::string_view apply(std::string_view packed);

 private:
  detail::Shape saved_;
  detail::Shape present_;
  std::string defaults_;
  std::string obstacle_;
  bool is_same_;
  std::string result_;
};

}  // namespace weir
