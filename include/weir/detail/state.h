#pragma once

#include <new>
#include <string>

#include "weir/detail/packing.h"

namespace weir::detail {

// The struct of an element, an adapter or a sink, without its type. Any thread may use it.
class StateType {
 public:
  virtual ~StateType() = default;

  // Copies the prototype.
  virtual void construct(void* at) const = 0;
  virtual void destroy(void* instance) const = 0;
  // Appends the saved fields, packed.
  virtual void save(const void* instance, std::string& out) const = 0;
  virtual void load(void* instance, const char* packed) const = 0;
  // About how much memory it points to. Takes time in proportion, at most.
  virtual size_t heap_bytes(const void* instance) const = 0;

  Shape shape;  // Of the saved fields.
  size_t size = 0;
  size_t alignment = 1;
  bool is_flat = false;  // A copy of its bytes is a copy of it, and it needs no destroying.
};

template <typename Field>
concept Setting = std::is_const_v<Field> || requires(Field field) {
  requires !Optional<Field> && !kIsA<Field, Unsaved>;
  requires std::is_const_v<std::remove_reference_t<decltype(*field)>>;
  field = nullptr;
};

template <typename T>
size_t heap_bytes_of(const T& value) {
  if constexpr (std::same_as<T, std::string>) {
    return value.capacity() < sizeof value / 2 ? 0 : value.capacity() + 1;
  } else if constexpr (Optional<T> || kIsA<T, Unsaved>) {
    if constexpr (Optional<T>) {
      if (!value) return 0;
    }
    return heap_bytes_of(*value);
  } else if constexpr (Container<T>) {
    using Item = typename T::value_type;
    constexpr size_t kNodeBytes = 32;
    size_t bytes = 0;
    if constexpr (requires { value.capacity(); }) {
      bytes = value.capacity() * sizeof(Item);
    } else if constexpr (!kIsArray<T>) {
      bytes =
          value.size() * (sizeof(Item) + (requires { value.front(), value[0]; } ? 0 : kNodeBytes));
    }
    if constexpr (!std::is_trivially_destructible_v<Item>) {
      for (const Item& item : value) bytes += heap_bytes_of(item);
    }
    return bytes;
  } else if constexpr ((Tuple<T> || Struct<T>) && !std::is_trivially_destructible_v<T>) {
    return with_parts(
        value, [](const auto&... parts) { return (heap_bytes_of(parts) + ... + size_t{0}); });
  } else {
    return 0;
  }
}

template <typename T>
class StateTypeOf final : public StateType {
  static_assert(Struct<T>,
                "weir: an element, adapter or sink is a plain struct: it has no constructor, base, "
                "private field or virtual function");
  static_assert(alignof(T) <= 16, "weir: state cannot be aligned to more than 16 bytes");

 public:
  explicit StateTypeOf(T prototype) : prototype_(std::move(prototype)) {
    [&]<typename... Fields>(TypeList<Fields...>) {
      [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
        (add_field<kIndex, Fields>(), ...);
      }(std::index_sequence_for<Fields...>());
    }(FieldTypes<T>());
    size = sizeof(T);
    alignment = alignof(T);
    is_flat = std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;
  }

  void construct(void* at) const override { new (at) T(prototype_); }
  void destroy(void* instance) const override { static_cast<T*>(instance)->~T(); }

  void save(const void* instance, std::string& out) const override {
    for_each_saved(instance, [&](const auto& field) {
      const size_t start = out.size();
      out.resize(start + packed_size(field));
      pack(out.data() + start, field);
    });
  }

  void load(void* instance, const char* packed) const override {
    for_each_saved(instance, [&](auto& field) { packed = unpack(packed, field); });
  }

  size_t heap_bytes(const void* instance) const override {
    size_t bytes = 0;
    for_each_saved(instance, [&](const auto& field) { bytes += heap_bytes_of(field); });
    return bytes;
  }

 private:
  template <size_t kIndex, typename Field>
  void add_field() {
    if constexpr (!Setting<Field>) add_part<T, kIndex, Field, Use::State>(shape);
  }

  // Settings are told by their being const, so the instance must not be.
  template <typename Visit>
  static void for_each_saved(const void* instance, Visit visit) {
    [[maybe_unused]] const auto visit_saved = [&]<typename Field>(Field& field) {
      if constexpr (!Setting<Field>) visit(field);
    };
    with_fields(*static_cast<T*>(const_cast<void*>(instance)),
                [&](auto&... fields) { (visit_saved(fields), ...); });
  }

  const T prototype_;
};

}  // namespace weir::detail
