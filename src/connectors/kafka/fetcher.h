#pragma once

#include <atomic>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "base/descriptor.h"
#include "connectors/kafka/client.h"
#include "connectors/kafka/direct_fetch.h"
#include "connectors/kafka/leaders.h"
#include "connectors/kafka/reading.h"

namespace weir {

// The thread that moves records from the brokers into their partitions' feeds: directly where it
// can, and otherwise, or for a while after any trouble, through the client.
//
// It always empties the client's one queue, so the client never backs off and its bulky messages
// are short-lived. A partition whose feed is full is stopped instead, and started again from our
// own count of its offset. Only this thread touches the client's positions.
class Fetcher final : DirectFetch::Listener {
 public:
  // `partitions` is how many there are at first, which decides the size of a fetch.
  Fetcher(KafkaReading& reading, size_t partitions);
  ~Fetcher();

  // Any thread may call these. The first blocks, and throws as KafkaClient::check() does.
  void look_up(const TopicName& topic) { client_.partition_count(topic); }
  void open(std::shared_ptr<PartitionFeed> feed, LogPosition position, bool is_restored);
  // Has it look at a feed that has room again, or that was closed.
  void revisit(std::shared_ptr<PartitionFeed> feed);

 private:
  struct Lane {
    std::shared_ptr<PartitionFeed> feed;
    rd_kafka_topic_t* topic = nullptr;
    LogPosition position;
    bool may_skip_ahead = false;  // It starts at whatever is first, and nothing is read yet.
    bool must_verify = false;     // The record that was last read is to be read again and compared.
    bool is_fetching = false;
    std::optional<int64_t> stopped_ns;  // While it waits for room.
    bool drops_messages = false;        // Until it is stopped.
    enum class Trouble : uint8_t { None, OutOfRange, Replaced } trouble = Trouble::None;

    std::optional<BrokerAddress> leader;  // While it is fetched directly.
    int64_t direct_end = -1;              // As the last response had it.
    int64_t direct_again_ns = 0;
    int detours = 0;            // Since a direct fetch last worked.
    bool client_reads = false;  // It has had an answer, since the last detour began.
  };
  using LaneKey = DirectFetch::Key;
  struct Request {
    std::shared_ptr<PartitionFeed> feed;
    std::optional<Lane> opened;
  };

  void run();
  void post(Request request);
  void serve_requests();
  void wake() const;
  void drain();
  void tend_client();
  bool has_former_leader(const Lane& lane);
  void accept(const rd_kafka_message_t& message);
  void accept_event(Lane& lane, const rd_kafka_message_t& event);
  void on_records(const LaneKey& key, std::span<const RecordView> records, int64_t end) override;
  void on_fetched(const LaneKey& key, int64_t offset, int64_t end) override;
  void on_trouble(const LaneKey& key) override;
  Lane* turn_to(const LaneKey& key);
  void take(Lane& lane, std::span<const RecordView> records);
  void reach_end(Lane& lane, int64_t end);
  void flush(std::optional<int64_t> end = std::nullopt);
  void interrupt(Lane& lane);
  void settle(Lane& lane);
  void start(Lane& lane);
  void hand_to_client(Lane& lane);
  void begin_detour(Lane& lane);
  void stop(Lane& lane);
  void mend(Lane& lane);
  size_t share_bytes() const;

  KafkaReading& reading_;
  const RecordNeeds needs_;
  Descriptor bell_;  // Can be read when there is a request, or something in the queue.
  KafkaClient client_;
  Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> queue_;
  std::unique_ptr<DirectFetch> direct_;  // Null if the table cannot use it.
  Leaders leaders_;
  int64_t tend_client_ns_ = 0;
  int64_t warns_again_ns_ = 0;

  std::map<LaneKey, Lane> lanes_;
  std::vector<LaneKey> unsettled_;  // The next turn of the loop sees to them.
  Lane* lane_ = nullptr;            // Whose records are in `run_`.
  Records run_;
  size_t last_run_records_ = 0;
  size_t last_run_bytes_ = 0;
  std::string headers_;
  size_t drained_bytes_ = 0;
  std::exception_ptr failure_;  // Of a callback, which may not throw.

  std::mutex mutex_;
  std::vector<Request> requests_;
  std::atomic<bool> is_ending_ = false;
  std::thread thread_;
};

}  // namespace weir
