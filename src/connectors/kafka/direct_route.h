#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "connectors/kafka/client.h"
#include "connectors/kafka/direct_fetch.h"
#include "connectors/kafka/topic_partition.h"

namespace weir {

// With the client's settings. Null if they, or the query, need what only the client does: TLS, a
// login, checksums, a nearby replica, a log, or leaders' epochs.
std::unique_ptr<DirectFetch> make_direct_fetch(const KafkaClient& client, RecordNeeds needs,
                                               DirectFetch::Listener& listener);

// Who leads each partition, as of a second ago at most.
class Leaders {
 public:
  explicit Leaders(KafkaClient& client) : client_(client) {}

  // May block as the client's questions do. Gives nothing if there is no answer.
  std::optional<BrokerAddress> of(const TopicPartition& partition);

 private:
  KafkaClient& client_;
  std::map<std::string, std::map<int32_t, BrokerAddress>> by_topic_;
  int64_t forget_at_ns_ = 0;
  bool has_failed_ = false;
};

}  // namespace weir
