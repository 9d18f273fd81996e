#include "engine/monitor/result_feed.h"

#include <algorithm>

namespace weir {
namespace {

constexpr size_t kUnreadBytes = 128 << 10;
constexpr size_t kReadBytes = 8 << 20;

}  // namespace

ResultFeed::ResultFeed(const PlanNode& sink) : heading_{sink.schema, sink.inputs[0]->updates} {
  const auto& table = std::get<SinkNode>(sink.step).table;
  if (!table) return;
  heading_.table = table->definition.name;
  if (!table->provider->writes_upserts()) return;
  for (const size_t column : table->definition.primary_key)
    heading_.key.push_back(table->definition.columns[column].name);
}

std::function<void(const Batch&)> ResultFeed::onlooker() {
  return [feed = shared_from_this()](const Batch& batch) { feed->add(batch); };
}

void ResultFeed::add(const Batch& batch) {
  const std::lock_guard lock(mutex_);
  kept_.push_back(
      {std::exchange(end_, end_ + batch.rows), {batch.rows, batch.columns, batch.changes}});
  bytes_ += kept_.back().batch.bytes();
  for (; bytes_ > (was_read_ ? kReadBytes : kUnreadBytes) && kept_.size() > 1; kept_.pop_front())
    bytes_ -= kept_.front().batch.bytes();
  changed_.notify_all();
}

void ResultFeed::skip(uint64_t rows) {
  const std::lock_guard lock(mutex_);
  end_ += rows;
}

void ResultFeed::close(std::string_view reason) {
  const std::lock_guard lock(mutex_);
  if (reason_.empty()) reason_ = reason;
  changed_.notify_all();
}

std::string ResultFeed::reason() const {
  const std::lock_guard lock(mutex_);
  return reason_;
}

std::optional<ResultFeed::Rows> ResultFeed::read(uint64_t from, int64_t wait_ms) {
  std::unique_lock lock(mutex_);
  was_read_ = true;
  const auto has_rows = [&] {
    return !kept_.empty() && from < kept_.back().first + kept_.back().batch.rows;
  };
  if (wait_ms > 0) {
    changed_.wait_for(lock, std::chrono::milliseconds(wait_ms),
                      [&] { return !reason_.empty() || has_rows(); });
  }
  if (!has_rows()) return !reason_.empty() ? std::nullopt : std::optional(Rows{from});
  const Rows& rows = *std::ranges::upper_bound(
      kept_, from, {}, [](const Rows& one) { return one.first + one.batch.rows; });
  const uint64_t first = std::max(from, rows.first);
  return Rows{first, rows.batch.slice(first - rows.first, rows.first + rows.batch.rows - first)};
}

void ResultFeed::outdate() {
  const std::lock_guard lock(mutex_);
  outdated_ = end_;
}

uint64_t ResultFeed::oldest() const {
  const std::lock_guard lock(mutex_);
  return kept_.empty() ? end_ : std::max(kept_.front().first, outdated_);
}

uint64_t ResultFeed::end() const {
  const std::lock_guard lock(mutex_);
  return end_;
}

}  // namespace weir
