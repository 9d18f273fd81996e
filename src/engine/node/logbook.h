#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/latencies.h"

namespace weir {

// What a query's jobs write to, from any thread. It outlives them.
struct Logbook {
  Latencies latencies;
  std::mutex mutex;
  std::deque<std::string> warnings;  // The last few.
};

// Keeps each warning there too. `warn` outlives the result.
using Warner = std::function<void(const std::string&)>;
Warner warner_of(std::shared_ptr<Logbook> logbook, std::string query, const Warner& warn);

// The results of the last 10 to 20 seconds.
class RecentLatencies {
 public:
  // Called every second or so.
  void look(const Latencies& all, int64_t now_ns);
  Latencies::Counts among(const Latencies& all) const;

 private:
  int64_t period_ = -1;
  std::unique_ptr<std::array<Latencies::Counts, 2>> earlier_;  // The older first.
};

}  // namespace weir
