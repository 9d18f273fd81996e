#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "connectors/kafka/records.h"
#include "connectors/kafka/topic_partition.h"

namespace weir {

class PartitionFeed;

// What a source's threads have to tell its task, which each addition wakes.
class SourceInbox {
 public:
  struct News {
    std::optional<std::vector<std::shared_ptr<PartitionFeed>>> found;
    std::vector<const Split*> changed;
    std::exception_ptr failure;
  };

  explicit SourceInbox(Runnable& task) : task_(task) {}

  void add_found(const std::vector<std::shared_ptr<PartitionFeed>>& feeds);
  void add_changed(const Split* split);
  void fail(std::exception_ptr failure);
  News take();

 private:
  template <typename Edit>
  void post(Edit edit);

  Runnable& task_;
  std::atomic<bool> has_news_ = false;
  std::mutex mutex_;
  News news_;
};

// What is known of a partition when it is found.
struct PartitionBounds {
  TopicPartition partition;
  int64_t start = 0;  // Unless a checkpoint knows better.
  bool starts_at_first = false;
  int64_t end = 0;
  std::optional<int64_t> stop;
};

// The records of one partition between the fetcher's thread and the source's task, and what is
// known of those still at the broker.
class PartitionFeed {
 public:
  PartitionFeed(PartitionBounds bounds, SourceInbox& inbox);

  const PartitionBounds& bounds() const { return bounds_; }
  const TopicPartition& partition() const { return bounds_.partition; }

  // For the split.
  void open(const Split& split, int64_t offset);
  // Moves up to `most` runs of records to `out`, and says what follows them. Throws the failure,
  // once the records before it are taken and `may_fail`.
  Split::Status take(size_t most, bool may_fail, std::vector<Records>& out);
  // Says that taken records have left memory. Returns whether fetching should start again.
  bool release(size_t bytes);
  void note_delivered(int64_t offset) { delivered_ = offset; }
  int64_t quiet_ns() const;

  // For the fetcher. `end` is how far the partition is known to reach. Returns the bytes held.
  size_t add(Records records, int64_t end);
  // Returns false if no more than `bytes` are held. Otherwise release() says when that is so.
  bool wait_for_room(size_t bytes);
  // After the records that it has, the partition ends, or fails if there is a failure.
  void close(std::exception_ptr failure = nullptr);

  // For the watch. The partition has just ended at `end`, and was also looked at `since_ns` ago.
  void note_end(int64_t end, int64_t since_ns);
  bool is_closed() const;
  int64_t unread_offsets() const;
  std::optional<int64_t> delivered() const;

  // Has the split polled again. From any thread.
  void announce();

 private:
  const PartitionBounds bounds_;
  SourceInbox& inbox_;
  std::atomic<const Split*> split_ = nullptr;
  std::atomic<bool> is_announced_ = false;
  std::atomic<int64_t> delivered_ = -1;

  mutable std::mutex mutex_;
  std::deque<Records> runs_;
  size_t held_bytes_ = 0;  // With those that were taken and not released.
  std::optional<size_t> room_at_;
  int64_t fetched_ = -1;
  int64_t end_;
  int64_t quiet_ns_ = 0;
  bool was_quiet_ = false;  // At the last look, and ever since.
  bool is_closed_ = false;
  std::exception_ptr failure_;
};

}  // namespace weir
