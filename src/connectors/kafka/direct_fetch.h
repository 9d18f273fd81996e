#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "connectors/kafka/batch_reader.h"
#include "connectors/kafka/broker_link.h"
#include "connectors/kafka/fetch_messages.h"

namespace weir {

// Fetches partitions from their leaders with no client in between, which spares an allocation, a
// lock and a change of thread for each record. It does only the usual: at any error or surprise it
// gives the partition up, for librdkafka to deal with. One thread owns it.
class DirectFetch {
 public:
  using Key = std::pair<std::string, int32_t>;  // A topic and a partition.

  // Its calls may not start or stop a partition.
  class Listener {
   public:
    // The partition is known to reach `end`.
    virtual void on_records(const Key& key, std::span<const RecordView> records, int64_t end) = 0;
    // After the records of each response: all before `offset` is delivered.
    virtual void on_fetched(const Key& key, int64_t offset, int64_t end) = 0;
    // The partition has been stopped.
    virtual void on_trouble(const Key& key) = 0;

   protected:
    ~Listener() = default;
  };

  DirectFetch(FetchSettings settings, size_t most_response_bytes, bool reads_headers,
              Listener& listener);

  // Requires: it is stopped.
  void start(const Key& key, const BrokerAddress& leader, int64_t offset);
  void stop(const Key& key, const BrokerAddress& leader);

  // Asks each broker that has answered, waits until one does or `other` can be read, and tells the
  // listener what has come. Returns whether `other` can be read.
  bool exchange(int other, int most_wait_ms);

 private:
  struct Place {
    int64_t offset;
    bool is_asked = false;  // In the request that is open.
  };
  struct Broker {
    std::map<Key, Place> places;
    std::optional<BrokerLink> link;
    int32_t requests = 0;
    std::optional<int64_t> deadline_ns;  // While a request is open.
    int64_t throttle_ms = 0;
    int64_t next_request_ns = 0;
  };

  void ask(const BrokerAddress& address, Broker& broker);
  void go_on(Broker& broker);
  void deliver(Broker& broker, const FetchedPartition& fetched);
  void give_up(Broker& broker);
  int64_t deadline_ns(const Broker& broker) const;

  const FetchSettings settings_;
  const size_t most_response_bytes_;
  Listener& listener_;
  BatchReader reader_;
  std::map<BrokerAddress, Broker> brokers_;
};

}  // namespace weir
