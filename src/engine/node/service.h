#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compose/admission.h"
#include "engine/monitor/monitor.h"

namespace weir {

// A request that suits neither the query's state nor the other queries.
class Conflict : public Error {
 public:
  Conflict(std::string message, std::string hint)
      : Error(std::move(message), std::move(hint), {}, {}) {}
};

struct Verdict {
  struct Step {
    std::string name;
    std::string details;
    size_t sharers = 0;  // The running queries that it is reused from.
  };

  std::optional<Refusal> refusal;
  std::vector<Step> steps;
  // These are known after a trial.
  std::optional<double> added_cores;
  std::optional<double> projected_p99_ms;
  std::vector<std::string> notices;
  std::shared_ptr<ResultFeed> preview;  // What a dry run's trial gave.
};

enum class Intent { Add, Replace, Resume };

// What can be asked of `weir serve`, by itself or in a cluster. Safe for any thread.
//
// Methods may block. One that changes something may return before that has happened, and
// is_settled() says when it has and is durable.
class Service : public Monitor {
 public:
  static constexpr int64_t kLongestWaitMs = 60'000;

  // Only compiles. Throws SqlError.
  virtual void check(Script script) = 0;
  // Admits a query or not, and unless that is a dry run starts it. To resume, only the name counts.
  // Throws SqlError, Conflict or NoSuchQuery.
  virtual Verdict admit(QuerySpec spec, Intent intent, bool is_dry_run) = 0;
  // Both throw NoSuchQuery. The first keeps the query's state.
  virtual void stop(const std::string& name) = 0;
  virtual void cancel(const std::string& name) = 0;
  // Has all work leave a node, or lets it take work again. Throws Conflict.
  virtual void drain(const std::string& node, bool is_undone) = 0;

  // An empty name stands for the catalog.
  virtual bool is_settled(const std::string& name) const = 0;
  // Returns done(), sooner if that comes true. It is asked whenever something has changed.
  virtual bool await(const std::function<bool()>& done, int64_t millis) const = 0;
  virtual std::map<std::string, std::string> catalog() const = 0;

 protected:
  ~Service() = default;
};

// Throws SqlError.
void check_query_name(const std::string& name);
// Throws Conflict unless a query that rests or runs in that state can be taken up so.
void check_intent(const std::string& name, Intent intent, QueryState state, bool is_changing,
                  const std::function<void(const std::string&)>& notify);
NoSuchQuery no_such_query(const std::string& name, std::span<const std::string> known);

}  // namespace weir
