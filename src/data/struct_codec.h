#pragma once

#include <bit>
#include <concepts>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include "data/bytes.h"
#include "weir/detail/fields.h"

// Plain structs as bytes: each field in turn, and a container as its size and its items.
namespace weir {

// A layout calls `codec` with a struct's fields. This one gives all, in their order.
struct AllFields {
  static void visit(auto& codec, auto& item) {
    detail::with_fields(item, [&](auto&... fields) { codec(fields...); });
  }
};

template <typename Layout = AllFields>
struct StructWriter {
  static constexpr bool kWrites = true;

  void operator()(const auto&... items) { (put(items), ...); }

  template <typename T>
  void put(const T& item) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      put_number(out, static_cast<int64_t>(item));
    } else if constexpr (std::same_as<T, double>) {
      put(std::bit_cast<int64_t>(item));
    } else if constexpr (std::same_as<T, std::string>) {
      put_text(out, item);
    } else if constexpr (requires { *item; }) {
      put(static_cast<bool>(item));
      if (item) put(*item);
    } else if constexpr (requires { item.valueless_by_exception(); }) {
      put(item.index());
      std::visit([this](const auto& held) { this->put(held); }, item);
    } else if constexpr (requires { typename T::second_type; }) {
      (*this)(item.first, item.second);
    } else if constexpr (requires { item.size(); }) {
      put(item.size());
      for (const auto& element : item) put(element);
    } else {
      Layout::visit(*this, item);
    }
  }

  std::string out;
};

// Throws RunError for bytes that make no sense.
template <typename Layout = AllFields>
struct StructReader {
  static constexpr bool kWrites = false;

  void operator()(auto&... items) { (take(items), ...); }

  template <typename T>
  void take(T& item) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      item = static_cast<T>(in.number());
    } else if constexpr (std::same_as<T, double>) {
      item = std::bit_cast<double>(in.number());
    } else if constexpr (std::same_as<T, std::string>) {
      item = in.text();
    } else if constexpr (requires { typename T::element_type; }) {
      using Held = std::remove_const_t<typename T::element_type>;
      if (in.number() != 0) item = std::make_shared<Held>(next<Held>());
    } else if constexpr (requires { *item; }) {
      if (in.number() != 0) item = next<typename T::value_type>();
    } else if constexpr (requires { item.valueless_by_exception(); }) {
      take_choice(item, in.number());
    } else if constexpr (requires { typename T::second_type; }) {
      (*this)(item.first, item.second);
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (int64_t left = in.number(); left > 0; --left) take(item[next<typename T::key_type>()]);
    } else if constexpr (requires { item.size(); }) {
      for (int64_t left = in.number(); left > 0; --left)
        item.insert(item.end(), next<typename T::value_type>());
    } else {
      Layout::visit(*this, item);
    }
  }

  template <typename T>
  T next() {
    T item{};
    take(item);
    return item;
  }

  template <size_t kIndex = 0, typename Variant>
  void take_choice(Variant& item, size_t index) {
    if constexpr (kIndex == std::variant_size_v<Variant>) {
      ByteReader::damaged();
    } else {
      index == kIndex ? take(item.template emplace<kIndex>())
                      : take_choice<kIndex + 1>(item, index);
    }
  }

  ByteReader in;
  std::string origin = {};  // For a layout's messages.
};

}  // namespace weir
