#pragma once

#include <cstddef>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

// The fields of a plain struct and their names, as the compiler knows them.
namespace weir::detail {

constexpr size_t kMostFields = 32;

template <size_t>
struct AnyField {
  template <typename T>
  operator T() const {
    __builtin_trap();  // Never called, but a local type needs it defined.
  }
};

template <typename T, size_t... kIndex>
consteval size_t count_fields(std::index_sequence<kIndex...>) {
  if constexpr (sizeof...(kIndex) == 0 || requires { T{AnyField<kIndex>()...}; }) {
    return sizeof...(kIndex);
  } else {
    return count_fields<T>(std::make_index_sequence<sizeof...(kIndex) - 1>());
  }
}

template <typename T>
constexpr size_t kFieldCount = count_fields<T>(std::make_index_sequence<kMostFields + 1>());

#define WEIR_FIELDS(count, ...)      \
  if constexpr (kCount == (count)) { \
    auto& [__VA_ARGS__] = value;     \
    return visit(__VA_ARGS__);       \
  }

// Calls `visit` with all the fields.
template <typename T, typename Visit>
constexpr auto with_fields(T& value, Visit visit) {
  constexpr size_t kCount = kFieldCount<std::remove_const_t<T>>;
  static_assert(kCount <= kMostFields,
                "weir: a struct may have 32 fields; put some in a struct of their own");
  if constexpr (kCount == 0 || kCount > kMostFields) return visit();
  // clang-format off
  WEIR_FIELDS(1, a)
  WEIR_FIELDS(2, a, b)
  WEIR_FIELDS(3, a, b, c)
  WEIR_FIELDS(4, a, b, c, d)
  WEIR_FIELDS(5, a, b, c, d, e)
  WEIR_FIELDS(6, a, b, c, d, e, f)
  WEIR_FIELDS(7, a, b, c, d, e, f, g)
  WEIR_FIELDS(8, a, b, c, d, e, f, g, h)
  WEIR_FIELDS(9, a, b, c, d, e, f, g, h, i)
  WEIR_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  WEIR_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  WEIR_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  WEIR_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  WEIR_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  WEIR_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  WEIR_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  WEIR_FIELDS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  WEIR_FIELDS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  WEIR_FIELDS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  WEIR_FIELDS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  WEIR_FIELDS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
  WEIR_FIELDS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
  WEIR_FIELDS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
  WEIR_FIELDS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
  WEIR_FIELDS(25, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y)
  WEIR_FIELDS(26, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z)
  WEIR_FIELDS(27, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A)
  WEIR_FIELDS(28, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B)
  WEIR_FIELDS(29, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C)
  WEIR_FIELDS(30, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C, D)
  WEIR_FIELDS(31, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C, D, E)
  WEIR_FIELDS(32, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z, A, B, C, D, E, F)
  // clang-format on
}

#undef WEIR_FIELDS

template <typename... Types>
struct TypeList {};

struct ListFields {
  template <typename... Fields>
  TypeList<Fields...> operator()(Fields&...) const {
    return {};
  }
};

// A TypeList, in which a const field is const.
template <typename T>
using FieldTypes = decltype(with_fields(std::declval<T&>(), ListFields()));

// Gives each field of T an address that is a constant, without making a T.
template <typename T>
union Unmade {
  constexpr Unmade() : nothing() {}
  constexpr ~Unmade() {}
  char nothing;
  T value;
};
template <typename T>
inline constinit const Unmade<T> kUnmade;

template <typename T>
struct FieldAddress {
  const T* address;
};

// The compiler spells out the argument, and so the way to the field.
template <auto kField>
constexpr const char* spell_field() {
  return __PRETTY_FUNCTION__;
}

template <typename T>
constexpr const char* spell_type() {
  return __PRETTY_FUNCTION__;
}

template <typename T, size_t kIndex>
std::string_view field_name() {
  constexpr auto kField = with_fields(kUnmade<T>.value, [](const auto&... fields) {
    const auto& field = std::get<kIndex>(std::tie(fields...));
    return FieldAddress<std::remove_cvref_t<decltype(field)>>{&field};
  });
  std::string_view text = spell_field<kField>();
  text = text.substr(0, text.find_last_not_of(")}]") + 1);
  return text.substr(text.find_last_of(".:") + 1);
}

// For messages.
template <typename T>
std::string_view type_name() {
  std::string_view text = spell_type<T>();
  text.remove_prefix(text.find("= ") + 2);
  text.remove_suffix(1);
  const size_t scope = text.substr(0, text.find('<')).rfind("::");
  return scope == std::string_view::npos ? text : text.substr(scope + 2);
}

// Tells types apart without RTTI.
using TypeId = const void*;
template <typename T>
inline char type_mark = 0;
template <typename T>
constexpr TypeId kTypeId = &type_mark<T>;

}  // namespace weir::detail
