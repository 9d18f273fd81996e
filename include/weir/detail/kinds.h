#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "weir/detail/fields.h"
#include "weir/detail/shape.h"
#include "weir/types.h"

// Sorts C++ types into the kinds of shape.h.
namespace weir::detail {

template <typename T, template <typename...> typename Template>
constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Arguments>
constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <typename T>
constexpr bool kIsArray = false;
template <typename T, size_t kSize>
constexpr bool kIsArray<std::array<T, kSize>> = true;

template <typename>
constexpr bool kNever = false;

// Packed as it is in memory.
template <typename T>
concept Scalar = ((std::is_arithmetic_v<T> || std::is_enum_v<T>) && sizeof(T) <= 8) ||
                 std::same_as<T, Time> || std::same_as<T, Duration>;
template <typename T>
concept Text = std::same_as<T, std::string> || std::same_as<T, std::string_view>;
template <typename T>
concept Optional = kIsA<T, std::optional>;
template <typename T>
concept Tuple = kIsA<T, std::tuple> || kIsA<T, std::pair>;
template <typename T>
concept Container = !Text<T> && (kIsArray<T> || requires(T all, typename T::value_type one) {
  all.size();
  all.clear();
  all.insert(all.end(), std::move(one));
});
template <typename T>
concept Map = Container<T> && requires { typename T::mapped_type; };
template <typename T>
concept Struct = std::is_class_v<T> && std::is_aggregate_v<T> && !Container<T>;

// Calls `visit` with all the parts of a struct or a tuple.
template <typename T, typename Visit>
constexpr auto with_parts(T& value, Visit visit) {
  if constexpr (Tuple<std::remove_const_t<T>>) {
    return std::apply(visit, value);
  } else {
    return with_fields(value, visit);
  }
}

template <typename T>
using PartTypes = decltype(with_parts(std::declval<T&>(), ListFields()));

// What a value is part of.
enum class Use { Event, State };

template <typename T, Use kUse>
Shape shape_of();

template <typename T>
Shape scalar_shape() {
  using Kind = Shape::Kind;
  if constexpr (std::same_as<T, bool>) {
    return {Kind::Bool};
  } else if constexpr (std::same_as<T, Time>) {
    return {Kind::Instant};
  } else if constexpr (std::same_as<T, Duration>) {
    return {Kind::Interval};
  } else if constexpr (std::same_as<T, RowKind>) {
    return {Kind::Change};
  } else if constexpr (std::is_enum_v<T>) {
    return scalar_shape<std::underlying_type_t<T>>();
  } else if constexpr (std::is_floating_point_v<T>) {
    return {Kind::Float, sizeof(T)};
  } else {
    // The sign of a plain char depends on the processor.
    return {std::is_signed_v<T> || std::same_as<T, char> ? Kind::Signed : Kind::Unsigned,
            sizeof(T)};
  }
}

template <typename T, size_t kIndex, typename Part, Use kUse>
void add_part(Shape& whole) {
  if constexpr (!kIsA<Part, Unsaved>) {
    Shape& part = whole.parts.emplace_back(shape_of<Part, kUse>());
    if constexpr (Tuple<T>) {
      part.name = 'f' + std::to_string(kIndex);
    } else {
      part.name = field_name<T, kIndex>();
    }
  }
}

template <typename T, Use kUse, typename... Parts>
Shape struct_shape(TypeList<Parts...>) {
  static thread_local bool is_open = false;
  if (std::exchange(is_open, true)) {
    throw std::invalid_argument(
        "weir: " + std::string(type_name<T>()) +
        " holds itself; keep its nodes in one vector, and link them by index");
  }
  const std::unique_ptr<bool, void (*)(bool*)> closer(&is_open, [](bool* flag) { *flag = false; });
  Shape whole;
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    (add_part<T, kIndex, Parts, kUse>(whole), ...);
  }(std::index_sequence_for<Parts...>());
  return whole;
}

// This is where a type that cannot be packed is refused.
template <typename T, Use kUse>
Shape shape_of() {
  using Kind = Shape::Kind;
  if constexpr (std::is_const_v<T>) {
    static_assert(kNever<T>,
                  "weir: a field of an event, or of a struct within state, cannot be const");
    return {};
  } else if constexpr (Scalar<T>) {
    return scalar_shape<T>();
  } else if constexpr (Text<T>) {
    static_assert(kUse == Use::Event || std::same_as<T, std::string>,
                  "weir: state must own its text; use std::string, not std::string_view");
    return {Kind::Text};
  } else if constexpr (std::same_as<T, std::vector<std::byte>>) {
    return {Kind::Bytes};
  } else if constexpr (Optional<T>) {
    static_assert(!Optional<typename T::value_type>, "weir: an optional cannot hold an optional");
    return {Kind::Optional, 0, {shape_of<typename T::value_type, kUse>()}};
  } else if constexpr (Map<T>) {
    return {Kind::Map,
            0,
            {shape_of<typename T::key_type, kUse>(), shape_of<typename T::mapped_type, kUse>()}};
  } else if constexpr (kIsArray<T>) {
    return {Kind::List, std::tuple_size_v<T>, {shape_of<typename T::value_type, kUse>()}};
  } else if constexpr (Container<T>) {
    return {Kind::List, 0, {shape_of<typename T::value_type, kUse>()}};
  } else if constexpr (Tuple<T> || Struct<T>) {
    return struct_shape<T, kUse>(PartTypes<T>());
  } else {
    static_assert(kNever<T>,
                  "weir: this type cannot be sent or saved; weir/types.h lists those that can. In "
                  "an element, make the field const if it is a setting, or a weir::Unsaved<T>");
    return {};
  }
}

}  // namespace weir::detail
