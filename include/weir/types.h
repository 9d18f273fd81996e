#pragma once

#include <chrono>
#include <cstdint>

// Events and state are plain structs. Their fields may be:
//
//   bool, integers, enums, float and double
//   std::string, std::vector<std::byte>, and in an event std::string_view
//   Time and Duration
//   std::optional, std::pair, std::tuple, std::array, sequences, sets and maps of these
//   other plain structs
//
// A std::string_view in an event that a handler is given lasts until the handler returns.
namespace weir {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

// An event that is read from a query which updates needs one field of this type. It is not matched
// with a column, and says what the row does.
enum class RowKind : uint8_t { Insert, UpdateBefore, UpdateAfter, Delete };

// A field that checkpoints leave out, such as an open file or an index over other fields. It starts
// as T() in each new instance, and again after a restart.
template <typename T>
class Unsaved {
 public:
  Unsaved() = default;
  Unsaved(const Unsaved&) {}
  Unsaved(Unsaved&&) = default;
  Unsaved& operator=(Unsaved&&) = default;
  Unsaved& operator=(const Unsaved&) {
    value_ = T();
    return *this;
  }

  T& operator*() { return value_; }
  const T& operator*() const { return value_; }
  T* operator->() { return &value_; }
  const T* operator->() const { return &value_; }

 private:
  T value_{};
};

}  // namespace weir
