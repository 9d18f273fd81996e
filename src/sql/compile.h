#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "plan/plan.h"
#include "sql/file_describer.h"

namespace weir {

struct CompiledScript {
  struct Job {
    Plan plan;
    bool explain_only = false;  // The statement was EXPLAIN.
    bool is_listing = false;    // It was SHOW or DESCRIBE.
    std::string text = {};      // The result of SHOW CREATE, for those who show text as it is.
    Plan as_written = {};       // Before it was optimised.
  };

  // To be run one after another: each SELECT by itself, and all INSERTs as one graph that stands
  // where the last of them does.
  std::vector<Job> jobs;
  // To be shown once before the start, such as that a setting has no effect.
  std::vector<std::string> notices;
  // From 'execution.checkpointing.interval', as the script leaves it.
  std::optional<int64_t> checkpoint_interval_ms;
};

// An App's graph, or null.
using GraphPtr = std::shared_ptr<const detail::Graph>;

// Parses, checks and optimises a whole script. Only `describe_file` does I/O. Throws SqlError.
//
// The app's statements come first. Its sinks, and the elements that nothing reads, run with the
// INSERTs, or else with the last SELECT.
CompiledScript compile_script(const std::shared_ptr<const Script>& script,
                              const ConnectorCatalog& connectors, FileDescriber describe_file = {},
                              GraphPtr app = {});

// Compiles one script after another, each with the tables, views and settings of those before.
class Session {
 public:
  // Takes the app's declarations and settings, and runs nothing of it unasked. Throws SqlError.
  Session(const ConnectorCatalog& connectors, FileDescriber describe_file, GraphPtr app = {});
  ~Session();

  // If it throws, the session is as it was.
  CompiledScript compile(const std::shared_ptr<const Script>& script);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir
