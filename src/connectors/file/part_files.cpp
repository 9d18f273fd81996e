#include "connectors/file/part_files.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/hash.h"
#include "connectors/file/part_committer.h"
#include "connectors/write_queue.h"

namespace weir {
namespace {

// These bound what one writer holds, however many partitions it has.
constexpr size_t kWorthWritingBytes = 64 << 10;
constexpr size_t kMostBufferedBytes = 8 << 20;
constexpr size_t kMostFiles = 50'000;

constexpr int64_t kStampsPerMilli = 1'000;

// "20240131-070809-250000".
std::string stamp_text(int64_t stamp) {
  constexpr int64_t kPerSecond = kStampsPerMilli * kMillisPerSecond;
  const CivilDate date = civil_from_days(stamp / kStampsPerMilli / kMillisPerDay);
  const int64_t second = stamp / kPerSecond % (kMillisPerDay / kMillisPerSecond);
  return fmt::format("{:04}{:02}{:02}-{:02}{:02}{:02}-{:06}", date.year, date.month, date.day,
                     second / 3600, second / 60 % 60, second % 60, stamp % kPerSecond);
}

class PartFileDestination final : public Destination {
 public:
  PartFileDestination(PartFiles parts, const WriteRequest& request)
      : parts_(std::move(parts)),
        committer_(static_cast<const PartCommitter*>(request.committer)),
        name_end_(fmt::format("{:016x}-{}.{}", request.environment.run_id, request.writer,
                              parts_.extension)),
        is_staged_(request.is_checkpointed),
        folder_(std::make_shared<const PartFolder>(
            request.environment.storage, parts_.folder,
            is_staged_ ? request.lineage : stable_hash(name_end_), request.environment.generation)),
        task_(request.task),
        meter_(request.meter),
        control_(request.control),
        queue_(request.task, request.meter),
        last_stamp_(request.environment.not_before * kStampsPerMilli) {
    // In a cluster, the committer is on another node.
    if (!is_staged_ || request.environment.generation != 0) folder_->prepare();
  }

  bool has_room() override {
    if (!current_.empty() && now_ns() >= next_look_ns_) roll_what_is_due();
    if (!current_.empty()) task_.wake_at(next_look_ns_);
    return queue_.has_room();
  }

  void write(const std::string& partition, std::string bytes) override {
    auto at = current_.find(partition);
    if (at == current_.end()) at = open(partition);
    Part& part = at->second;
    part.written_ns = now_ns();
    add(part, std::move(bytes));
    if (part.file.size >= parts_.rolling.file_bytes) roll(at);
    if (buffered_bytes_ > kMostBufferedBytes) flush_all();
  }

  bool prepare() override {
    if (!is_staged_) return true;
    parts_.rolling.spans_checkpoints ? flush_all() : roll_all();
    return queue_.is_drained();
  }

  FrozenState freeze() override {
    if (!is_staged_) return nullptr;
    PreparedParts prepared{last_stamp(), parts_.footer, std::exchange(complete_, {})};
    std::vector<PartFile> unsynced = prepared.files;
    for (auto& [partition, part] : current_) {
      prepared.files.push_back(part.file);
      if (std::exchange(part.has_grown, false)) unsynced.push_back(part.file);
    }
    return [folder = folder_, &meter = meter_, prepared = std::move(prepared),
            unsynced = std::move(unsynced)](StateWriter& writer) {
      const MeteredIo io(meter);
      for (const PartFile& file : unsynced) folder->sync(file);
      if (!unsynced.empty()) folder->sync_names();
      writer.add_common(prepared.to_bytes());
    };
  }

  // What a job with checkpoints leaves behind, its recovery sorts out.
  bool finish(bool succeeded) override {
    if (succeeded) {
      roll_all();
    } else if (!is_staged_ && !is_withdrawn_) {
      if (!queue_.is_drained()) return false;
      is_withdrawn_ = true;
      queue_.add([folder = folder_] { folder->discard_staged(); });
    }
    return queue_.is_drained();
  }

 private:
  struct Part {
    PartFile file;  // Its size includes the buffer.
    int64_t opened_ns = 0;
    int64_t written_ns = 0;
    std::string buffer;
    bool has_grown = false;  // Since the last barrier.
  };
  using Parts = std::map<std::string, Part>;

  const Clock& clock() const { return task_.scheduler().clock(); }
  int64_t now_ns() const { return clock().steady_ns(); }

  int64_t last_stamp() const {
    return std::max(last_stamp_, committer_ ? committer_->recovered_stamp() : 0);
  }

  int64_t due_ns(const Part& part) const {
    const auto after = [](int64_t start_ns, int64_t millis) {
      return start_ns + std::min(millis, 10'000 * kMillisPerDay) * kNanosPerMilli;
    };
    return std::min(after(part.opened_ns, parts_.rolling.rollover_ms),
                    after(part.written_ns, parts_.rolling.inactivity_ms));
  }

  Parts::iterator open(const std::string& partition) {
    if (current_.size() == kMostFiles) roll_all();
    last_stamp_ = std::max(last_stamp() + 1, clock().now() * kStampsPerMilli);
    const PartFile file{partition, fmt::format("part-{}-{}", stamp_text(last_stamp_), name_end_)};
    const int64_t now = now_ns();
    const auto at = current_.emplace(partition, Part{file, now, now}).first;
    next_look_ns_ = std::min(next_look_ns_, due_ns(at->second));
    queue_.add([folder = folder_, file] { folder->create(file); }, sizeof file);
    add(at->second, parts_.header);
    return at;
  }

  void add(Part& part, std::string bytes) {
    part.file.size += bytes.size();
    part.has_grown = true;
    buffered_bytes_ += bytes.size();
    if (part.buffer.empty()) {
      part.buffer = std::move(bytes);
    } else {
      part.buffer += bytes;
    }
    if (part.buffer.size() >= kWorthWritingBytes) flush(part);
  }

  void flush(Part& part) {
    const size_t size = part.buffer.size();
    if (size == 0) return;
    buffered_bytes_ -= size;
    queue_.add([folder = folder_, file = part.file,
                bytes = std::exchange(part.buffer, {})] { folder->append(file, bytes); },
               size);
  }

  void flush_all() {
    for (auto& [partition, part] : current_) flush(part);
  }

  Parts::iterator roll(Parts::iterator at) {
    Part& part = at->second;
    add(part, parts_.footer);
    flush(part);
    part.file.is_complete = true;
    if (is_staged_) {
      complete_.push_back(part.file);
      if (complete_.size() == kMostFiles) control_.hurry();
    } else {
      queue_.add([folder = folder_, file = part.file] {
        folder->sync(file);
        folder->publish(file);
      });
    }
    return current_.erase(at);
  }

  void roll_all() {
    while (!current_.empty()) roll(current_.begin());
  }

  void roll_what_is_due() {
    // Many files are looked over less often, so that looking costs little.
    constexpr int64_t kPausePerFileNs = 20'000;
    const int64_t now = now_ns();
    next_look_ns_ = INT64_MAX;
    for (auto at = current_.begin(); at != current_.end();) {
      const int64_t due = due_ns(at->second);
      if (due > now) next_look_ns_ = std::min(next_look_ns_, due);
      at = due > now ? std::next(at) : roll(at);
    }
    next_look_ns_ = std::max(next_look_ns_, now + std::ssize(current_) * kPausePerFileNs);
  }

  PartFiles parts_;
  const PartCommitter* committer_;  // Null without checkpoints, and in a cluster.
  std::string name_end_;
  bool is_staged_;
  std::shared_ptr<const PartFolder> folder_;
  Runnable& task_;
  Meter& meter_;
  RunControl& control_;
  WriteQueue queue_;

  Parts current_;
  std::vector<PartFile> complete_;  // Since the last barrier.
  size_t buffered_bytes_ = 0;
  int64_t last_stamp_;
  int64_t next_look_ns_ = INT64_MAX;
  bool is_withdrawn_ = false;
};

}  // namespace

RollingPolicy::RollingPolicy(OptionReader& options) {
  constexpr int64_t kHalfAnHour = 30 * kMillisPerMinute;
  // Files roll on time, so there is nothing to check periodically.
  options.duration_ms("sink.rolling-policy.check-interval");
  const auto size = options.byte_size("sink.rolling-policy.file-size");
  const auto rollover = options.duration_ms("sink.rolling-policy.rollover-interval");
  const auto inactivity = options.duration_ms("sink.rolling-policy.inactivity-interval");
  file_bytes = size.value_or(128 << 20);
  rollover_ms = rollover.value_or(kHalfAnHour);
  inactivity_ms = inactivity.value_or(kHalfAnHour);
  spans_checkpoints = size || rollover || inactivity;
}

std::unique_ptr<Destination> make_part_files(PartFiles parts, const WriteRequest& request) {
  return std::make_unique<PartFileDestination>(std::move(parts), request);
}

}  // namespace weir
