#include "connectors/kafka/sink_delivery.h"

#include <atomic>
#include <utility>
#include <vector>

#include "connectors/kafka/sink_committer.h"
#include "connectors/kafka/sink_producer.h"
#include "connectors/write_queue.h"

namespace weir {
namespace {

// Each action ends by waiting for acknowledgements, unless another is queued. So sends overlap,
// faults are noticed while no rows come, and a drained queue means that Kafka has everything.
class DirectDelivery final : public Delivery {
 public:
  DirectDelivery(const SinkContext& context, bool holds_barriers, const WriteRequest& request)
      : line_(std::make_shared<Line>(context)),
        queue_(request.task, request.meter),
        holds_barriers_(holds_barriers),
        needs_topic_(context.table->topics.size() == 1) {}

  bool has_room() override {
    if (std::exchange(needs_topic_, false)) {
      add([](SinkProducer& producer) { producer.require_topic(); });
    }
    return queue_.has_room();
  }

  void write(std::string pack) override {
    const size_t bytes = pack.size();
    add([pack = std::move(pack)](SinkProducer& producer) { producer.send(pack); }, bytes);
    needs_flush_ = true;
  }

  bool prepare() override { return !holds_barriers_ || finish(); }
  FrozenState freeze() override { return nullptr; }

  bool finish() override {
    if (queue_.is_drained()) return true;
    if (std::exchange(needs_flush_, false)) add([](SinkProducer& producer) { producer.flush(); });
    return queue_.is_drained();
  }

 private:
  struct Line {
    explicit Line(const SinkContext& context)
        : producer(context,
                   context.table->topics.empty() ? TopicName() : context.table->topics[0]) {}

    SinkProducer producer;
    std::atomic<size_t> queued = 0;
  };

  template <typename Action>
  void add(Action action, size_t bytes = 0) {
    if (line_->queued++ == 0) line_->producer.interrupt();
    queue_.add(
        [line = line_, action = std::move(action)] {
          --line->queued;
          action(line->producer);
          line->producer.await([&] { return line->queued > 0; });
        },
        bytes);
  }

  std::shared_ptr<Line> line_;
  WriteQueue queue_;
  bool holds_barriers_;
  bool needs_topic_;
  bool needs_flush_ = false;
};

class StagedDelivery final : public Delivery {
 public:
  explicit StagedDelivery(const WriteRequest& request)
      : committer_(request.committer),
        control_(request.control),
        task_(request.task),
        full_bytes_(std::max(kFullBytes / request.instances, kLeastFullBytes)) {}

  // With no commit under way there must be room, or the barrier could never come to make any.
  bool has_room() override {
    return bytes_ < full_bytes_ || *uncommitted_ == 0 || control_.failure() != nullptr;
  }

  void write(std::string pack) override {
    if (control_.failure()) return;  // No checkpoint will take it.
    if (bytes_ < full_bytes_ && bytes_ + pack.size() >= full_bytes_) control_.hurry();
    bytes_ += pack.size();
    if (packs_.empty() || packs_.back().size() + pack.size() > kSmallBytes) {
      packs_.push_back(std::move(pack));
    } else {
      append_pack(packs_.back(), pack);
    }
  }

  bool prepare() override { return true; }

  FrozenState freeze() override {
    bytes_ = 0;
    ++*uncommitted_;
    return [packs = std::make_shared<std::vector<std::string>>(std::exchange(packs_, {})),
            committer = committer_, &task = task_, uncommitted = uncommitted_](StateWriter& out) {
      KafkaCommitter::stage(committer, std::exchange(*packs, {}), out);
      out.after_commit([&task, uncommitted] {
        --*uncommitted;
        task.wake();
      });
    };
  }

  bool finish() override { return true; }

 private:
  static constexpr size_t kFullBytes = 32 << 20;  // For all instances.
  static constexpr size_t kLeastFullBytes = 1 << 20;
  static constexpr size_t kSmallBytes = 64 << 10;

  const Committer* committer_;
  RunControl& control_;
  Runnable& task_;
  size_t full_bytes_;
  std::vector<std::string> packs_;
  size_t bytes_ = 0;
  std::shared_ptr<std::atomic<int>> uncommitted_ = std::make_shared<std::atomic<int>>(0);
};

}  // namespace

std::unique_ptr<Delivery> make_direct_delivery(const SinkContext& context, bool holds_barriers,
                                               const WriteRequest& request) {
  return std::make_unique<DirectDelivery>(context, holds_barriers, request);
}

std::unique_ptr<Delivery> make_staged_delivery(const WriteRequest& request) {
  return std::make_unique<StagedDelivery>(request);
}

}  // namespace weir
