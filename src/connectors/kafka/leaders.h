#pragma once

#include <functional>
#include <future>
#include <map>
#include <optional>
#include <string>
#include <thread>

#include "connectors/kafka/client.h"
#include "connectors/kafka/topic_partition.h"

namespace weir {

// Who leads each partition. It asks on a thread of its own, a topic at a time, so that a slow
// broker or name server holds up no fetch. One thread owns it.
class Leaders {
 public:
  // `on_answer` is called on that other thread.
  Leaders(KafkaClient& client, std::function<void()> on_answer)
      : client_(client), on_answer_(std::move(on_answer)) {}

  // Whether the question was answered, or failed, in the last second or so. If not, it is asked.
  bool are_known(const TopicName& topic);
  // Requires: are_known() has just said so.
  std::optional<BrokerAddress> of(const TopicPartition& partition) const;

 private:
  using ByPartition = std::map<int32_t, BrokerAddress>;
  struct Answer {
    ByPartition leaders;
    int64_t stale_at_ns = 0;
  };

  void take_answer(int64_t now_ns);

  KafkaClient& client_;
  std::function<void()> on_answer_;
  std::map<std::string, Answer> by_topic_;
  int64_t asks_again_ns_ = 0;  // After a failure, which then stands for every topic.
  std::string asked_topic_;
  std::future<ByPartition> asked_;
  std::jthread thread_;
};

}  // namespace weir
