#pragma once

#include <limits>
#include <string>

#include "weir/detail/packing.h"

// Keys as bytes, which are equal exactly if the keys are. They are stored, and decide the routing.
//
// A key of one string is that string. Otherwise its parts follow one another: an integer in 8
// bytes whatever its type, a floating-point number as a double with one zero and one NaN, a string
// after its length (a byte, or 255 and 4 bytes), and an optional as shape.h has it.
namespace weir::detail {

template <typename T>
concept KeyText = std::convertible_to<const T&, std::string_view>;

constexpr size_t kLongKeyText = 255;

// Equal for the types that can stand for the same keys: "(text, integer)".
template <typename Key>
std::string key_signature() {
  if constexpr (KeyText<Key>) {
    return "text";
  } else if constexpr (std::is_floating_point_v<Key>) {
    return "double";
  } else if constexpr (std::same_as<Key, Time>) {
    return "time";
  } else if constexpr (Scalar<Key>) {
    return "integer";
  } else if constexpr (Optional<Key>) {
    return "optional " + key_signature<typename Key::value_type>();
  } else if constexpr (Tuple<Key> || Struct<Key>) {
    return []<typename... Parts>(TypeList<Parts...>) {
      std::string text;
      ((text.append(text.empty() ? "" : ", ").append(key_signature<std::remove_const_t<Parts>>())),
       ...);
      return '(' + text + ')';
    }(PartTypes<Key>());
  } else {
    static_assert(kNever<Key>,
                  "weir: a key is a number, a string, a time, or an optional, a tuple or a plain "
                  "struct of those");
    return {};
  }
}

template <bool kIsWhole = true, typename Key>
size_t key_size(const Key& key) {
  if constexpr (KeyText<Key>) {
    const size_t size = std::string_view(key).size();
    return size + (kIsWhole ? 0 : size < kLongKeyText ? 1 : 5);
  } else if constexpr (Optional<Key>) {
    return 1 + (key ? key_size<false>(*key) : 0);
  } else if constexpr (Tuple<Key> || Struct<Key>) {
    return with_parts(
        key, [](const auto&... parts) { return (key_size<false>(parts) + ... + size_t{0}); });
  } else {
    return 8;
  }
}

template <bool kIsWhole = true, typename Key>
char* pack_key(char* out, const Key& key) {
  if constexpr (KeyText<Key>) {
    const std::string_view text(key);
    if constexpr (!kIsWhole) {
      const bool is_long = text.size() >= kLongKeyText;
      out = pack(out, static_cast<uint8_t>(is_long ? kLongKeyText : text.size()));
      if (is_long) out = pack(out, static_cast<uint32_t>(text.size()));
    }
    out = put_bytes(out, text.data(), text.size());
  } else if constexpr (std::is_floating_point_v<Key>) {
    out = pack(out, key != key ? std::numeric_limits<double>::quiet_NaN() : key + 0.0);
  } else if constexpr (std::is_integral_v<Key> || std::is_enum_v<Key>) {
    out = pack(out, static_cast<int64_t>(key));
  } else if constexpr (Optional<Key>) {
    out = pack(out, key.has_value());
    if (key) out = pack_key<false>(out, *key);
  } else if constexpr (Tuple<Key> || Struct<Key>) {
    with_parts(key, [&](const auto&... parts) { ((out = pack_key<false>(out, parts)), ...); });
  } else {
    out = pack(out, key);
  }
  return out;
}

template <typename Key>
const char* unpack_key_part(const char* in, Key& key) {
  if constexpr (Text<Key>) {
    uint32_t size = static_cast<uint8_t>(*in++);
    if (size == kLongKeyText) in = unpack(in, size);
    key = std::string_view(in, size);
    in += size;
  } else if constexpr (std::is_arithmetic_v<Key> || std::is_enum_v<Key>) {
    std::conditional_t<std::is_floating_point_v<Key>, double, int64_t> wide = 0;
    in = unpack(in, wide);
    key = static_cast<Key>(wide);
  } else if constexpr (Optional<Key>) {
    if (*in++ != 0) in = unpack_key_part(in, key.emplace());
  } else if constexpr (Tuple<Key> || Struct<Key>) {
    with_parts(key, [&](auto&... parts) { ((in = unpack_key_part(in, parts)), ...); });
  } else {
    static_assert(Scalar<Key>, "weir: read a key's text as std::string or std::string_view");
    in = unpack(in, key);
  }
  return in;
}

template <typename Key>
Key unpack_key(std::string_view bytes) {
  if constexpr (Text<Key>) {
    return Key(bytes);
  } else {
    Key key{};
    unpack_key_part(bytes.data(), key);
    return key;
  }
}

}  // namespace weir::detail
