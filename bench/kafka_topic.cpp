#include "bench/kafka_topic.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <thread>
#include <utility>

#include <fmt/core.h>

namespace weir::bench {
namespace {

enum Api : int16_t { kProduce = 0, kListOffsets = 2, kCreateTopics = 19, kDeleteTopics = 20 };
constexpr int32_t kTimeoutMs = 30'000;

template <typename T>
void write_at(std::string& out, size_t at, T number) {
  auto bits = static_cast<uint64_t>(int64_t{number});
  for (size_t i = sizeof number; i-- > 0; bits >>= 8) out[at + i] = static_cast<char>(bits);
}

template <typename T>
void put(std::string& out, T number) {
  out.append(sizeof number, 0);
  write_at(out, out.size() - sizeof number, number);
}

void put_text(std::string& out, std::string_view text) {
  put(out, static_cast<int16_t>(text.size()));
  out += text;
}

// Fills in the length of all that follows it.
void write_length_at(std::string& out, size_t at) {
  write_at(out, at, static_cast<int32_t>(out.size() - at - 4));
}

char* put_varint(char* out, uint64_t number) {
  for (number *= 2; number >= 0x80; number >>= 7) *out++ = static_cast<char>(number | 0x80);
  *out++ = static_cast<char>(number);
  return out;
}

uint32_t number_at(std::string_view bytes, size_t at, size_t size) {
  if (at + size > bytes.size()) throw std::runtime_error("Kafka's answer is too short");
  uint32_t number = 0;
  for (const char byte : bytes.substr(at, size)) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

#if defined(__x86_64__)
[[gnu::target("sse4.2")]] uint32_t take_words(uint32_t crc, std::string_view& bytes) {
  for (uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    crc = __builtin_ia32_crc32di(crc, word);
  }
  return crc;
}
#else
uint32_t take_words(uint32_t crc, std::string_view&) { return crc; }
#endif

uint32_t crc32c(std::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      uint32_t& crc = table[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0x82F63B78 : 0);
    }
    return table;
  }();
  uint32_t crc = take_words(~0U, bytes);
  for (const char byte : bytes) crc = crc >> 8 ^ kTable[(crc ^ byte) & 0xFF];
  return ~crc;
}

int connect_to(const std::string& address) {
  const size_t colon = address.rfind(':');
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (colon == std::string::npos ||
      getaddrinfo(address.substr(0, colon).c_str(), &address[colon + 1], &wanted, &found) != 0) {
    throw std::runtime_error(fmt::format("'{}' is no host:port", address));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  for (; found; found = found->ai_next) {
    const int descriptor = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const int on = 1;
    const timeval patience{.tv_sec = 2 * kTimeoutMs / 1000};
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (connect(descriptor, found->ai_addr, found->ai_addrlen) == 0) return descriptor;
    close(descriptor);
  }
  throw std::runtime_error("cannot reach Kafka at " + address);
}

void require_no_error(uint32_t code, std::string_view action) {
  if (code != 0)
    throw std::runtime_error(fmt::format("Kafka refused to {}: error {}", action, code));
}

}  // namespace

void RecordBatch::add(std::string_view value) {
  std::array<char, 24> head{};  // No attributes, and the batch's time.
  char* end = put_varint(&head[2], count_++);
  *end++ = 1;  // No key.
  end = put_varint(end, value.size());
  std::array<char, 10> length{};
  records_.append(length.data(), put_varint(length.data(), end - head.data() + value.size() + 1));
  records_.append(head.data(), end).append(value).push_back(0);  // No headers.
}

void RecordBatch::move_to(std::string& out, int64_t time_ms) {
  const size_t start = out.size();
  out.append(16, 0);  // The first offset, the length and the leader's epoch.
  put<int8_t>(out, 2);
  out.append(6, 0);  // The checksum and the attributes.
  put(out, count_ - 1);
  put(out, time_ms);
  put(out, time_ms);
  out.append(14, '\xFF');  // No producer, epoch or sequence.
  put(out, std::exchange(count_, 0));
  out += records_;
  records_.clear();
  write_length_at(out, start + 8);
  write_at(out, start + 17, crc32c(std::string_view(out).substr(start + 21)));
}

KafkaTopic::KafkaTopic(const std::string& address, int partitions)
    : name_(fmt::format("weir-bench-{}-{}", getpid(),
                        std::chrono::system_clock::now().time_since_epoch().count())),
      address_(address),
      socket_(connect_to(address)) {
  const std::pair<std::string_view, std::string> settings[] = {
      {"retention.bytes", std::to_string(kRetainedBytes / partitions)},
      {"segment.bytes", std::to_string(kRetainedBytes / partitions / 4)},
      {"file.delete.delay.ms", "0"}};
  start_request(kCreateTopics, 2);
  put<int32_t>(request_, partitions);
  put<int16_t>(request_, 1);  // Replicas.
  put<int32_t>(request_, 0);  // The broker places them.
  put<int32_t>(request_, std::size(settings));
  for (const auto& [key, value] : settings) {
    put_text(request_, key);
    put_text(request_, value);
  }
  put(request_, kTimeoutMs);
  put<int8_t>(request_, 0);  // Not just a trial.
  require_no_error(number_at(exchange(), 10 + name_.size(), 2), "make a topic");

  // The broker learns of its partitions a little after the controller has made them.
  for (int32_t partition = 0, tries = 0; partition < partitions; ++tries) {
    start_request(kListOffsets, 1);
    put<int32_t>(request_, 1);
    put(request_, partition);
    put<int64_t>(request_, -1);  // The latest.
    const uint32_t code = number_at(exchange(), 14 + name_.size(), 2);
    if (tries > kTimeoutMs / 10) require_no_error(code, "lead every partition");
    partition += code == 0;
    if (code != 0) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

KafkaTopic::~KafkaTopic() {
  try {
    start_request(kDeleteTopics, 1);
    put(request_, kTimeoutMs);
    require_no_error(number_at(exchange(), 10 + name_.size(), 2), "delete it");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "warning: the topic %s is left: %s\n", name_.c_str(), error.what());
  }
  close(socket_);
}

std::string KafkaTopic::source_options() const {
  return fmt::format(
      "'connector' = 'kafka', 'topic' = '{0}', 'properties.bootstrap.servers' = '{1}', "
      "'properties.group.id' = '{0}', 'scan.startup.mode' = 'earliest-offset'",
      name_, address_);
}

void KafkaTopic::produce(std::span<RecordBatch> batches, int64_t time_ms) {
  start_request(kProduce, 3);
  const size_t count_at = request_.size();
  int32_t count = 0;
  put(request_, count);
  for (int32_t partition = 0; partition < std::ssize(batches); ++partition) {
    if (batches[partition].empty()) continue;
    write_at(request_, count_at, ++count);
    put(request_, partition);
    const size_t length_at = request_.size();
    put<int32_t>(request_, 0);
    batches[partition].move_to(request_, time_ms);
    write_length_at(request_, length_at);
  }
  const std::string_view answer = exchange();
  for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
    require_no_error(number_at(answer, 14 + name_.size() + 22 * i, 2), "take records");
  }
}

// Up to and including the topic's name.
void KafkaTopic::start_request(int16_t api, int16_t version) {
  request_.assign(4, 0);  // The length.
  put(request_, api);
  put(request_, version);
  put<int32_t>(request_, 0);  // Only one request is ever open.
  put_text(request_, "weir-bench");
  if (api == kListOffsets) put<int32_t>(request_, -1);  // Not from a replica.
  if (api == kProduce) {
    put<int16_t>(request_, -1);  // No transaction.
    put<int16_t>(request_, 1);   // The leader acknowledges.
    put(request_, kTimeoutMs);
  }
  put<int32_t>(request_, 1);
  put_text(request_, name_);
}

// Returns what follows the answer's header.
std::string_view KafkaTopic::exchange() {
  write_length_at(request_, 0);
  const auto receive = [&](size_t size) {
    response_.resize(size);
    return recv(socket_, response_.data(), size, MSG_WAITALL) == std::ssize(response_);
  };
  if (send(socket_, request_.data(), request_.size(), MSG_NOSIGNAL) != std::ssize(request_) ||
      !receive(8) || number_at(response_, 0, 4) - 4 > 1 << 20 ||
      !receive(number_at(response_, 0, 4) - 4)) {
    throw std::runtime_error("Kafka does not answer");
  }
  return response_;
}

}  // namespace weir::bench
