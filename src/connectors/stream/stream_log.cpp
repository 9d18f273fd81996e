#include "connectors/stream/stream_log.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace weir {
namespace {

constexpr uint64_t kMostRowsAhead = 64 << 10;
constexpr int64_t kStaleNs = 200 * kNanosPerMilli;

uint64_t end_of(const StreamLog::Chunk& chunk) { return chunk.offset + chunk.rows.rows; }

}  // namespace

StreamLog::Reader::Reader(std::shared_ptr<StreamLog> log, Runnable& task, RunControl& control)
    : log_(std::move(log)), task_(task), control_(control) {
  const std::lock_guard lock(log_->mutex_);
  floor_ = offset_ = log_->end_;
  read_ns_ = task.scheduler().clock().steady_ns();
  log_->readers_.push_back(this);
}

StreamLog::Reader::~Reader() {
  const std::lock_guard lock(log_->mutex_);
  std::erase(log_->readers_, this);
}

void StreamLog::Reader::seek(uint64_t offset) {
  const std::lock_guard lock(log_->mutex_);
  floor_ = offset_ = offset;
}

void StreamLog::Reader::release() {
  const std::lock_guard lock(log_->mutex_);
  floor_.reset();
}

std::optional<StreamLog::Chunk> StreamLog::Reader::read() {
  const std::lock_guard lock(log_->mutex_);
  read_ns_ = task_.scheduler().clock().steady_ns();
  if (offset_ >= log_->end_) return std::nullopt;
  const auto next = std::ranges::upper_bound(log_->chunks_, offset_, {}, end_of);
  if (next == log_->chunks_.end() || next->offset > offset_) {
    throw RunError(
        fmt::format("the stream {} no longer has the rows that this query must read next",
                    quote(log_->name_)),
        "cancel it and submit it again, to start at the present; to keep more, write to Kafka "
        "instead");
  }
  const size_t skipped = offset_ - next->offset;
  return Chunk{std::exchange(offset_, end_of(*next)),
               next->rows.slice(skipped, next->rows.rows - skipped), next->born_ns};
}

bool StreamLog::has_room(int64_t now_ns) const {
  const std::lock_guard lock(mutex_);
  const auto is_near = [&](const Reader* reader) {
    return reader->offset_ + kMostRowsAhead > end_;
  };
  const auto is_stale = [&](const Reader* reader) { return now_ns - reader->read_ns_ > kStaleNs; };
  return std::ranges::any_of(readers_, is_near) || std::ranges::all_of(readers_, is_stale);
}

void StreamLog::append(Batch rows, int64_t now_ns) {
  const std::lock_guard lock(mutex_);
  bytes_ += rows.bytes();
  unhurried_bytes_ += rows.bytes();
  end_ = end_of(chunks_.emplace_back(Chunk{end_, std::move(rows), now_ns}));
  trim();
  const bool hurries = std::min(unhurried_bytes_, bytes_) > most_bytes_ / 4;
  if (hurries) unhurried_bytes_ = 0;
  for (Reader* reader : readers_) {
    reader->task_.wake();
    if (hurries) reader->control_.hurry();
  }
}

void StreamLog::trim() {
  constexpr size_t kTimesMoreIfRunning = 4;
  for (; !chunks_.empty(); chunks_.pop_front()) {
    const Chunk& oldest = chunks_.front();
    size_t allowed = 0;
    // One whose next row is gone already has no use for later ones.
    const auto keep_for = [&](uint64_t offset, bool is_running) {
      if (offset < oldest.offset || offset >= end_of(oldest)) return;
      allowed = std::max(allowed, most_bytes_ * (is_running ? kTimesMoreIfRunning : 1));
    };
    for (const Pin& pin : pins_) keep_for(pin.offset, pin.is_running);
    for (const Reader* reader : readers_) {
      keep_for(reader->offset_, true);
      if (reader->floor_) keep_for(*reader->floor_, true);
    }
    if (allowed > 0 && (bytes_ <= allowed || chunks_.size() == 1)) return;
    bytes_ -= oldest.rows.bytes();
  }
}

StreamLog::Tail StreamLog::tail() const {
  const std::lock_guard lock(mutex_);
  return {{chunks_.begin(), chunks_.end()}, end_};
}

void StreamLog::restore(Tail tail) {
  const std::lock_guard lock(mutex_);
  if (tail.end <= end_) return;
  chunks_.assign(tail.chunks.begin(), tail.chunks.end());
  durable_ = end_ = tail.end;
  bytes_ = 0;
  for (const Chunk& chunk : chunks_) bytes_ += chunk.rows.bytes();
  for (Reader* reader : readers_) reader->task_.wake();
}

void StreamLog::note_durable(uint64_t offset) {
  const std::lock_guard lock(mutex_);
  durable_ = std::max(durable_, offset);
}

bool StreamLog::roll_back() {
  const std::lock_guard lock(mutex_);
  for (; !chunks_.empty() && chunks_.back().offset >= durable_; chunks_.pop_back())
    bytes_ -= chunks_.back().rows.bytes();
  return std::exchange(end_, durable_) > durable_;
}

uint64_t StreamLog::durable() const {
  const std::lock_guard lock(mutex_);
  return durable_;
}

void StreamLog::pin(std::vector<Pin> pins) {
  const std::lock_guard lock(mutex_);
  pins_ = std::move(pins);
  trim();
}

std::shared_ptr<StreamLog> NamedStreams::log_of(const std::string& name) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<StreamLog>& log = logs_[name];
  if (!log) log = std::make_shared<StreamLog>(name, most_bytes_);
  return log;
}

std::map<std::string, std::shared_ptr<StreamLog>> NamedStreams::all() const {
  const std::lock_guard lock(mutex_);
  return logs_;
}

}  // namespace weir
