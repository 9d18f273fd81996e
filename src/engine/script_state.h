#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/connector.h"
#include "engine/resumption.h"
#include "sql/compile.h"

namespace weir {

// --state and its companions.
struct StateOptions {
  std::optional<std::string> state_path;
  std::optional<std::string> savepoint_path;
  std::optional<int64_t> checkpoint_every_ms;
  std::vector<std::string> dropped_states;
};

// The saved state of a script's jobs. It holds the state
// folder for as long as it lives.
class ScriptState {
 public:
  using Notify = std::function<void(const std::string&)>;

  // Looks at every job, so that none starts if the state of a later one must be refused. Throws as
  // prepare_resumption() does.
  ScriptState(const CompiledScript& script, const StateOptions& options,
              const RunEnvironment& environment, const Notify& notify);
  ScriptState(const ScriptState&) = delete;

  // Null if the job has nothing to do with saved state.
  Resumption* of(const CompiledScript::Job& job);

 private:
  std::optional<StateFolder> savepoint_;
  std::optional<StateFolder> folder_;
  std::map<const CompiledScript::Job*, Resumption> resumptions_;
};

// Where a job starts from, for the user. Requires: it does not start afresh.
std::string describe_start(const Resumption& resumption);

}  // namespace weir
