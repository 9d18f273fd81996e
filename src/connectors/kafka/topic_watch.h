#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "connectors/kafka/fetcher.h"
#include "connectors/kafka/group_commits.h"
#include "connectors/outage.h"

namespace weir {

// What a source has decided once and for all, as its checkpoints keep it.
struct SourceDecisions {
  bool has_started = false;  // So any partition that is new to it is read from its beginning.
  std::optional<std::map<std::string, int64_t>> stops;  // By the partition's key.
};

// The thread that asks the brokers all that is not a fetch, over connections of its own: which
// partitions there are, where to start and stop in them, and where they end now.
//
// A partition counts as quiet only between two answers that show nothing to read. So none goes idle
// because a broker is away or slow.
class TopicWatch {
 public:
  // Throws SqlError. `commit_interval_ms` is for a job in which no checkpoint says when.
  TopicWatch(KafkaReading& reading, std::optional<int64_t> commit_interval_ms);
  // Commits the last offsets.
  ~TopicWatch();

  // What it finds goes to the inbox, the first time even if that is nothing.
  void start(SourceDecisions decisions);
  // Requires: the inbox has had partitions.
  Fetcher& fetcher() { return *fetcher_; }
  // For how long no topic has matched.
  int64_t unmatched_ns() const { return unmatched_ns_; }
  // All the partitions so far are other readers'.
  bool is_left_out() const { return is_left_out_; }
  // From any thread.
  void commit(GroupOffsets offsets);

 private:
  struct Topic {
    TopicName name;
    int32_t partitions = 0;  // Those that have a feed, here or at another reader.
    std::optional<int64_t> missing_since_ns;
  };

  void run();
  int64_t look();
  bool list_topics(std::vector<TopicPartition>& fresh);
  void note_missing(Topic& topic);
  void place(const std::vector<TopicPartition>& fresh);
  void probe();
  void commit_delivered();
  bool sleep(int64_t millis);

  KafkaReading& reading_;
  KafkaClient client_;
  Outage outage_;
  GroupCommits commits_;
  const std::optional<int64_t> commit_interval_ms_;
  const int64_t probe_interval_ms_;

  SourceDecisions decisions_;
  std::map<std::string, Topic> topics_;
  std::vector<std::shared_ptr<PartitionFeed>> feeds_;
  std::unique_ptr<Fetcher> fetcher_;
  bool is_placed_ = false;
  std::optional<int64_t> listed_ns_;  // These two are reset by a failure.
  std::optional<int64_t> probed_ns_;
  int64_t committed_ns_ = 0;
  std::atomic<int64_t> unmatched_ns_ = 0;
  std::atomic<bool> is_left_out_ = false;

  std::mutex mutex_;
  std::condition_variable signal_;
  bool has_offsets_ = false;
  bool is_ending_ = false;
  std::thread thread_;
};

}  // namespace weir
