#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "data/bytes.h"

// The primitives of Kafka's protocol.
namespace weir {

// Something that a direct fetch cannot deal with. It never reaches a user: librdkafka takes over,
// and either copes or explains.
struct FetchTrouble : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <typename T>
void put_big_endian(std::string& out, T value) {
  for (int shift = 8 * sizeof(T) - 8; shift >= 0; shift -= 8)
    out += static_cast<char>(static_cast<uint64_t>(value) >> shift);
}

// Throws FetchTrouble if the bytes end early or make no sense.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  bool done() const { return at_ == end_; }
  std::string_view rest() const { return {at_, end_}; }

  std::string_view raw(int64_t size) {
    if (static_cast<uint64_t>(size) > static_cast<uint64_t>(end_ - at_)) [[unlikely]]
      malformed();
    at_ += size;
    return {at_ - size, at_};
  }

  template <typename T>
  T number() {
    std::make_unsigned_t<T> value = 0;
    for (const char byte : raw(sizeof(T))) value = value << 8 | static_cast<uint8_t>(byte);
    return static_cast<T>(value);
  }

  [[gnu::always_inline]] int64_t varint() {
    if (at_ != end_ && static_cast<uint8_t>(*at_) < 0x80)
      return unzigzag(static_cast<uint8_t>(*at_++));
    uint64_t bits = 0;
    for (int shift = 0; shift < 64 && at_ != end_; shift += 7) {
      const auto byte = static_cast<uint8_t>(*at_++);
      bits |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return unzigzag(bits);
    }
    malformed();
  }

  // After their length, which is -1 for null.
  std::optional<std::string_view> nullable(int64_t size) {
    if (size == -1) return std::nullopt;
    return raw(size);
  }

  [[noreturn, gnu::cold]] static void malformed() { throw FetchTrouble("a malformed response"); }

 private:
  const char* at_;
  const char* end_;
};

}  // namespace weir
