#include "connectors/kafka/partition_feed.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

// Small runs that wait are joined, so batches grow when the task falls behind.
constexpr size_t kSmallRunBytes = 32 << 10;
constexpr size_t kJoinedRunBytes = 128 << 10;

// Offsets go back where a partition is read again from its start.
bool can_join(const Records& earlier, const Records& later) {
  return later.bytes() <= kSmallRunBytes && earlier.bytes() <= kJoinedRunBytes &&
         earlier.next.offset <= later.next.offset;
}

}  // namespace

template <typename Edit>
void SourceInbox::post(Edit edit) {
  std::unique_lock lock(mutex_);
  edit();
  const bool had_news = has_news_.exchange(true);
  lock.unlock();
  if (!had_news) task_.wake();
}

void SourceInbox::add_found(const std::vector<std::shared_ptr<PartitionFeed>>& feeds) {
  post([&] {
    if (!news_.found) news_.found.emplace();
    news_.found->insert(news_.found->end(), feeds.begin(), feeds.end());
  });
}

void SourceInbox::add_changed(const Split* split) {
  post([&] { news_.changed.push_back(split); });
}

void SourceInbox::fail(std::exception_ptr failure) {
  post([&] {
    if (!news_.failure) news_.failure = std::move(failure);
  });
}

SourceInbox::News SourceInbox::take() {
  if (!has_news_) return {};
  const std::lock_guard lock(mutex_);
  has_news_ = false;
  return std::exchange(news_, {});
}

PartitionFeed::PartitionFeed(PartitionBounds bounds, SourceInbox& inbox)
    : bounds_(std::move(bounds)), inbox_(inbox), end_(bounds_.end) {}

void PartitionFeed::announce() {
  const Split* split = split_;
  if (split && !is_announced_.exchange(true)) inbox_.add_changed(split);
}

void PartitionFeed::open(const Split& split, int64_t offset) {
  const std::lock_guard lock(mutex_);
  split_ = &split;
  fetched_ = offset;
}

Split::Status PartitionFeed::take(size_t most, bool may_fail, std::vector<Records>& out) {
  is_announced_.exchange(false);
  const std::lock_guard lock(mutex_);
  for (; !runs_.empty() && out.size() < most; runs_.pop_front()) {
    out.push_back(std::move(runs_.front()));
  }
  if (!runs_.empty()) return Split::Status::Ready;
  if (failure_ && may_fail && out.empty()) std::rethrow_exception(failure_);
  if (is_closed_ && !failure_) return Split::Status::Finished;
  return fetched_ < end_ ? Split::Status::Working : Split::Status::Quiet;
}

bool PartitionFeed::release(size_t bytes) {
  const std::lock_guard lock(mutex_);
  held_bytes_ -= bytes;
  if (!room_at_ || held_bytes_ > *room_at_) return false;
  room_at_.reset();
  return true;
}

int64_t PartitionFeed::quiet_ns() const {
  const std::lock_guard lock(mutex_);
  return quiet_ns_;
}

size_t PartitionFeed::add(Records records, int64_t end) {
  const size_t bytes = records.bytes();
  std::unique_lock lock(mutex_);
  const bool has_moved = std::exchange(fetched_, records.next.offset) != records.next.offset;
  const bool end_has_moved = std::exchange(end_, end) != end;
  if (records.size() > 0) {
    quiet_ns_ = 0;
    was_quiet_ = false;
  }
  const size_t held = held_bytes_ += bytes;
  if (!runs_.empty() && can_join(runs_.back(), records)) {
    runs_.back().append(records);
  } else if (has_moved) {
    runs_.push_back(std::move(records));
  }
  lock.unlock();
  if (has_moved || end_has_moved) announce();
  return held;
}

bool PartitionFeed::wait_for_room(size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (held_bytes_ > bytes) room_at_ = bytes;
  return held_bytes_ > bytes;
}

void PartitionFeed::close(std::exception_ptr failure) {
  std::unique_lock lock(mutex_);
  if (!std::exchange(is_closed_, true)) failure_ = std::move(failure);
  lock.unlock();
  announce();
}

void PartitionFeed::note_end(int64_t end, int64_t since_ns) {
  std::unique_lock lock(mutex_);
  end_ = std::max(end_, end);
  const bool is_quiet = held_bytes_ == 0 && fetched_ >= end;
  if (std::exchange(was_quiet_, is_quiet) && is_quiet) quiet_ns_ += since_ns;
  lock.unlock();
  announce();
}

bool PartitionFeed::is_closed() const {
  const std::lock_guard lock(mutex_);
  return is_closed_;
}

int64_t PartitionFeed::unread_offsets() const {
  const std::lock_guard lock(mutex_);
  return std::max<int64_t>(end_ - fetched_, 0);
}

std::optional<int64_t> PartitionFeed::delivered() const {
  const int64_t offset = delivered_;
  if (offset < 0) return std::nullopt;
  return offset;
}

}  // namespace weir
