#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "connectors/kafka/wire.h"

namespace weir {

// Writes a record batch as a broker holds it, but with no checksum.
struct TestBatch {
  using Bytes = std::optional<std::string>;
  struct Record {
    Bytes value;
    Bytes key;
    std::vector<std::pair<std::string, Bytes>> headers;
    int64_t gap = 0;  // Offsets that compaction has emptied before it.
  };

  std::string bytes() const {
    std::string all;
    int64_t delta = -1;
    for (const Record& record : records) {
      std::string one(1, 0);
      put_varint(one, delta += 1 + record.gap);  // As its time too.
      put_varint(one, delta);
      put_bytes(one, record.key);
      put_bytes(one, record.value);
      put_varint(one, std::ssize(record.headers));
      for (const auto& [name, value] : record.headers) {
        put_bytes(one, name);
        put_bytes(one, value);
      }
      put_bytes(all, one);
    }
    std::string body(4, 0);
    put_big_endian(body, magic);
    put_big_endian<int32_t>(body, 0);
    put_big_endian(body, attributes);
    put_big_endian(body, static_cast<int32_t>(delta + last_gap));
    put_big_endian<int64_t>(body, 1'000);
    put_big_endian<int64_t>(body, 2'000);
    put_big_endian(body, producer);
    body.append(6, 0);
    put_big_endian(body, static_cast<int32_t>(records.size()));
    body += compress ? compress(all) : all;
    std::string head;
    put_big_endian(head, offset);
    put_big_endian(head, static_cast<int32_t>(body.size()));
    return head + body;
  }

  static void put_varint(std::string& out, int64_t value) {
    uint64_t bits = zigzag(value);
    for (; bits >= 0x80; bits >>= 7) out += static_cast<char>(bits | 0x80);
    out += static_cast<char>(bits);
  }
  static void put_bytes(std::string& out, const Bytes& bytes) {
    put_varint(out, bytes ? std::ssize(*bytes) : -1);
    out += bytes.value_or("");
  }

  int64_t offset = 0;
  std::vector<Record> records;
  int16_t attributes = 0;
  int64_t producer = -1;
  int64_t last_gap = 0;
  int8_t magic = 2;
  std::function<std::string(const std::string&)> compress;
};

}  // namespace weir
