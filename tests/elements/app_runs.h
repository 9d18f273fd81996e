#pragma once

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "tests/engine/checkpointed_job.h"
#include "weir/weir.h"

namespace weir {

using namespace std::chrono_literals;

// An adapter that emits its list, one event a call.
template <typename Event>
struct Listed {
  const std::vector<Event> events;
  uint64_t next = 0;

  Flow read(AdapterContext& context) {
    if (next < events.size()) context.emit(events[next++]);
    return next < events.size() ? Flow::More : Flow::End;
  }
};

template <typename Event>
Stream<Event> listed(App& app, std::vector<Event> events, std::string name = "list") {
  return app.adapter(std::move(name), Listed<Event>{std::move(events)}).template output<Event>();
}

// An adapter that counts up from 0.
struct Counting {
  const int64_t end = INT64_MAX;
  int64_t next = 0;

  Flow read(AdapterContext& context) {
    context.emit(next++);
    return next < end ? Flow::More : Flow::End;
  }
};

struct Echo {
  template <typename Event>
  void on(const Event& event, Context& context) {
    context.emit(event);
  }
};

// The last table of a script's only SELECT, in a simulation with a schedule from the seed. Rows are
// JSON, and sorted. If it is refused or fails, there is one line: the message.
Lines simulate(const App& app, const std::string& sql = "", uint64_t seed = 0);

MATCHER_P(FailsWith, text, "") {
  return arg.size() == 1 && arg[0].starts_with("error") && arg[0].find(text) != std::string::npos;
}

}  // namespace weir
