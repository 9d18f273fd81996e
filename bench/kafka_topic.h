#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// Just enough of Kafka's protocol to feed a topic. A general client would spend more on each record
// than the engine does, and they share the machine.
namespace weir::bench {

// Records without keys, for one partition.
class RecordBatch {
 public:
  void add(std::string_view value);
  bool empty() const { return count_ == 0; }
  // Appends it as the protocol has it, and starts another.
  void move_to(std::string& out, int64_t time_ms);

 private:
  std::string records_;
  int32_t count_ = 0;
};

// A new topic that lasts as long as this object. Every method throws std::runtime_error.
class KafkaTopic {
 public:
  // About the most that it keeps, since a long run writes more than a disk may hold.
  static constexpr uint64_t kRetainedBytes = uint64_t{2} << 30;

  // `address` is the host:port of a single broker's plain-text listener.
  KafkaTopic(const std::string& address, int partitions);
  KafkaTopic(const KafkaTopic&) = delete;
  ~KafkaTopic();

  const std::string& name() const { return name_; }
  const std::string& address() const { return address_; }
  // Those of a table that reads it from the start, but for the format.
  std::string source_options() const;
  // Takes a batch for each partition, and returns when the broker has them.
  void produce(std::span<RecordBatch> batches, int64_t time_ms);

 private:
  void start_request(int16_t api, int16_t version);
  std::string_view exchange();

  std::string name_;
  std::string address_;
  int socket_;
  std::string request_;
  std::string response_;
};

}  // namespace weir::bench
