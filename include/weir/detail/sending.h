#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <string_view>
#include <vector>

#include "weir/detail/keys.h"

// The way of an event from emit() into the engine.
namespace weir::detail {

// An event travels as this head, its key and its packed value.
struct EventHead {
  static constexpr size_t kMostKeyBytes = 0xFFFF;
  static constexpr size_t kMostValueBytes = size_t{1} << 30;
  static constexpr uint16_t kToAll = 0x8000;

  uint32_t value_size;
  uint16_t key_size;
  uint16_t label;  // The number of the receiver's input, with kToAll for a broadcast.
};

// Gathers the events for one receiver.
class EventBuffer {
 public:
  // Returns where to put the key, and after it the value.
  char* add(size_t key_size, size_t value_size, uint16_t label) {
    const size_t size = sizeof(EventHead) + key_size + value_size;
    if (size > static_cast<size_t>(end_ - next_) || key_size > EventHead::kMostKeyBytes)
        [[unlikely]] {
      make_room(key_size, value_size);
    }
    const EventHead head{static_cast<uint32_t>(value_size), static_cast<uint16_t>(key_size), label};
    char* const start = next_;
    next_ += size;
    ++count_;
    std::memcpy(start, &head, sizeof head);
    return start + sizeof head;
  }

 protected:
  ~EventBuffer() = default;
  // Throws if either is too long.
  virtual void make_room(size_t key_size, size_t value_size) = 0;

  char* next_ = nullptr;
  char* end_ = nullptr;
  size_t count_ = 0;
};

// Visits the number, the address and the bytes of each field whose bytes are its key.
template <typename Event, typename Visit>
void for_each_plain_key(const Event& event, [[maybe_unused]] Visit visit) {
  if constexpr (Struct<Event>) {
    [[maybe_unused]] int number = 0;
    [[maybe_unused]] const auto visit_one = [&]<typename Field>(const Field& field) {
      if constexpr (Text<Field>) {
        visit(number++, &field, field);
      } else if constexpr (std::is_integral_v<Field> && sizeof field == 8) {
        visit(number++, &field, {reinterpret_cast<const char*>(&field), sizeof field});
      }
    };
    with_fields(event, [&](const auto&... fields) { (visit_one(fields), ...); });
  }
}

// Keys and packs events of one type. Any thread may use it.
class Sender {
 public:
  virtual ~Sender() = default;
  virtual void send(const void* event, EventBuffer& buffer, uint16_t label) const = 0;

  // The same, and quicker for the commonest keys, which it finds without a virtual call.
  template <typename Event>
  void send_typed(const Event& event, EventBuffer& buffer, uint16_t label) const {
    if (key_field_ == kOther) return send(&event, buffer, label);
    std::string_view key;
    for_each_plain_key(event, [&](int field, const void*, std::string_view bytes) {
      if (field == key_field_) key = bytes;
    });
    pack(pack_key(buffer.add(key.size(), packed_size(event), label), key), event);
  }

 protected:
  static constexpr int kOther = -1;
  static constexpr int kNone = -2;

  int key_field_ = kOther;
};

struct NoKey {
  template <typename Event>
  std::string_view operator()(const Event&) const {
    return {};
  }
};

template <typename Event, typename KeyOf>
class SenderOf final : public Sender {
 public:
  explicit SenderOf(KeyOf key_of) : key_of_(std::move(key_of)) {
    if constexpr (std::same_as<KeyOf, NoKey>) {
      key_field_ = kNone;
    } else if constexpr (std::is_member_object_pointer_v<KeyOf>) {
      const Event sample{};
      for_each_plain_key(sample, [&](int field, const void* address, std::string_view) {
        if (address == &(sample.*key_of_)) key_field_ = field;
      });
    }
  }

  void send(const void* event, EventBuffer& buffer, uint16_t label) const override {
    const Event& value = *static_cast<const Event*>(event);
    const auto& key = std::invoke(key_of_, value);
    pack(pack_key(buffer.add(key_size(key), packed_size(value), label), key), value);
  }

 private:
  KeyOf key_of_;
};

// One output of a running element, with all that reads it.
struct OpenOutput {
  struct Reader {
    const Sender* sender;
    EventBuffer* buffer;
    uint16_t label;
  };

  TypeId type;
  std::string_view name;
  std::vector<Reader> readers;
  mutable int64_t emitted = 0;
};

}  // namespace weir::detail
