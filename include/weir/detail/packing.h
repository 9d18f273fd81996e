#pragma once

#include <cstdint>
#include <cstring>

#include "weir/detail/kinds.h"

// Values to bytes and back, as shape.h has them. shape_of() has refused any other type, and the
// engine gives only bytes of the right shape.
namespace weir::detail {

// Quicker than a call of memcpy for the short strings that most events have.
inline char* put_bytes(char* out, const char* in, size_t size) {
  if (size - 4 <= 12) {  // Lengths vary, so these take no further branch.
    const size_t second = size / 8 * 4;
    const size_t third = size - 4 - second;
    uint32_t words[4];
    std::memcpy(&words[0], in, 4);
    std::memcpy(&words[1], in + second, 4);
    std::memcpy(&words[2], in + third, 4);
    std::memcpy(&words[3], in + size - 4, 4);
    std::memcpy(out, &words[0], 4);
    std::memcpy(out + second, &words[1], 4);
    std::memcpy(out + third, &words[2], 4);
    std::memcpy(out + size - 4, &words[3], 4);
  } else if (size > 32) {
    std::memcpy(out, in, size);
  } else if (size > 16) {
    std::memcpy(out, in, 16);
    std::memcpy(out + size - 16, in + size - 16, 16);
  } else if (size > 0) {
    out[0] = in[0];
    out[size / 2] = in[size / 2];
    out[size - 1] = in[size - 1];
  }
  return out + size;
}

template <typename T>
concept ScalarRun =
    Container<T> && Scalar<typename T::value_type> && requires(T all) { all.data(); };

template <typename T>
size_t packed_size(const T& value) {
  if constexpr (Scalar<T>) {
    return sizeof value;
  } else if constexpr (Text<T> || ScalarRun<T>) {
    return sizeof(uint32_t) + value.size() * sizeof(typename T::value_type);
  } else if constexpr (Optional<T>) {
    return 1 + (value ? packed_size(*value) : 0);
  } else if constexpr (Container<T>) {
    size_t size = sizeof(uint32_t);
    for (const typename T::value_type& item : value) size += packed_size(item);
    return size;
  } else if constexpr (Tuple<T> || Struct<T>) {
    return with_parts(value,
                      [](const auto&... parts) { return (packed_size(parts) + ... + size_t{0}); });
  } else {
    return 0;
  }
}

// Returns the end of what it wrote.
template <typename T>
char* pack(char* out, const T& value) {
  if constexpr (Scalar<T>) {
    std::memcpy(out, &value, sizeof value);
    out += sizeof value;
  } else if constexpr (Text<T> || ScalarRun<T>) {
    out = pack(out, static_cast<uint32_t>(value.size()));
    out = put_bytes(out, reinterpret_cast<const char*>(value.data()),
                    value.size() * sizeof(typename T::value_type));
  } else if constexpr (Optional<T>) {
    out = pack(out, value.has_value());
    if (value) out = pack(out, *value);
  } else if constexpr (Container<T>) {
    out = pack(out, static_cast<uint32_t>(value.size()));
    for (const typename T::value_type& item : value) out = pack(out, item);
  } else if constexpr (Tuple<T> || Struct<T>) {
    with_parts(value, [&](const auto&... parts) { ((out = pack(out, parts)), ...); });
  }
  return out;
}

template <typename T>
const char* unpack(const char* in, T& value);

template <typename T>
const char* unpack_items(const char* in, uint32_t count, T& all) {
  if constexpr (kIsArray<T> || requires { all.resize(0), &all.front(); }) {
    if constexpr (!kIsArray<T>) all.resize(count);
    for (auto& item : all) in = unpack(in, item);
  } else if constexpr (Map<T>) {
    for (all.clear(); count > 0; --count) {
      std::pair<typename T::key_type, typename T::mapped_type> entry{};
      in = unpack(in, entry);
      all.insert(all.end(), std::move(entry));
    }
  } else {
    for (all.clear(); count > 0; --count) {
      typename T::value_type item{};
      in = unpack(in, item);
      all.insert(all.end(), std::move(item));
    }
  }
  return in;
}

// Uses the memory that `value` already has. Returns the end of what it read.
template <typename T>
const char* unpack(const char* in, T& value) {
  if constexpr (Scalar<T>) {
    std::memcpy(static_cast<void*>(&value), in, sizeof value);
    in += sizeof value;
  } else if constexpr (Text<T>) {
    uint32_t size = 0;
    in = unpack(in, size);
    if constexpr (std::same_as<T, std::string>) {
      if (value.size() != size) value.resize(size);
      put_bytes(value.data(), in, size);
    } else {
      value = std::string_view(in, size);
    }
    in += size;
  } else if constexpr (Optional<T>) {
    if (*in++ == 0) {
      value.reset();
    } else {
      in = unpack(in, value ? *value : value.emplace());
    }
  } else if constexpr (Container<T>) {
    uint32_t count = 0;
    in = unpack(in, count);
    in = unpack_items(in, count, value);
  } else if constexpr (Tuple<T> || Struct<T>) {
    with_parts(value, [&](auto&... parts) { ((in = unpack(in, parts)), ...); });
  }
  return in;
}

}  // namespace weir::detail
