#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "plan/plan.h"

namespace weir {

// The latest results of a query, for those who watch it. It never holds the query back: a reader
// that falls behind is told how many rows it has missed. Safe for any thread.
class ResultFeed : public std::enable_shared_from_this<ResultFeed> {
 public:
  struct Heading {
    Schema schema;
    bool updates = false;
    std::string table;  // Empty for a SELECT.
    // Unless it is empty, a row replaces the last with the same values in these columns.
    std::vector<std::string> key;
  };

  explicit ResultFeed(const PlanNode& sink);
  explicit ResultFeed(Heading heading) : heading_(std::move(heading)) {}

  const Heading& heading() const { return heading_; }
  const Schema& schema() const { return heading_.schema; }
  bool updates() const { return heading_.updates; }
  void add(const Batch& batch);
  // Counts rows that it never got.
  void skip(uint64_t rows);
  // For JobOptions.
  std::function<void(const Batch&)> onlooker();
  // The first reason stands.
  void close(std::string_view reason);
  std::string reason() const;

  struct Rows {
    // Rows are numbered from 0. If this is above `from`, those between are gone.
    uint64_t first = 0;
    Batch batch;  // Empty if none has come in time.
  };
  // Nothing once it is closed, and all is read.
  std::optional<Rows> read(uint64_t from, int64_t wait_ms);
  // New readers start after the rows so far, which newer ones from elsewhere may have outdated.
  void outdate();
  uint64_t oldest() const;
  uint64_t end() const;

 private:
  Heading heading_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Rows> kept_;
  size_t bytes_ = 0;
  uint64_t end_ = 0;
  uint64_t outdated_ = 0;
  bool was_read_ = false;
  std::string reason_;  // Empty while it is open.
};

}  // namespace weir
