#include "engine/script_state.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace weir {
namespace {

// There are several only under 'table.dml-sync'.
std::string inserts_name(size_t number) {
  return number == 1 ? "inserts" : fmt::format("inserts-{}", number);
}

}  // namespace

ScriptState::ScriptState(const CompiledScript& script, const StateOptions& options,
                         const RunEnvironment& environment, const Notify& notify) {
  Storage& storage = environment.storage;
  if (options.savepoint_path) savepoint_ = StateFolder::open(storage, *options.savepoint_path);
  if (options.state_path) {
    folder_ = StateFolder::claim(storage, *options.state_path, environment.run_id);
  }
  for (const auto* folder : {&savepoint_, &folder_}) {
    if (*folder) (*folder)->refuse_if_a_node();
  }
  if (!savepoint_ && !folder_) return;

  StateRequest request{.folder = folder_ ? &*folder_ : nullptr,
                       .savepoint = savepoint_ ? &*savepoint_ : nullptr,
                       .dropped = options.dropped_states};
  request.interval_ms = options.checkpoint_every_ms.value_or(
      script.checkpoint_interval_ms.value_or(request.interval_ms));
  std::vector<std::string> unused = (savepoint_ ? *savepoint_ : *folder_).queries();
  const size_t saved_jobs = unused.size();
  size_t selects = 0;
  size_t insert_jobs = 0;
  for (const CompiledScript::Job& job : script.jobs) {
    if (job.explain_only || job.is_listing) continue;
    const bool inserts = std::get<SinkNode>(job.plan.sinks[0]->step).table != nullptr;
    request.query = inserts ? inserts_name(++insert_jobs) : fmt::format("select-{}", ++selects);
    std::erase(unused, request.query);
    resumptions_.emplace(&job, prepare_resumption(job.plan, request, notify));
  }

  if (unused.empty() || resumptions_.empty()) return;
  const std::string& path = (savepoint_ ? *savepoint_ : *folder_).path();
  if (unused.size() == saved_jobs) {
    throw SqlError({},
                   fmt::format("{} holds the state of another script, whose jobs are: {}",
                               quote(path), list_of(unused, "and")),
                   "give this script a folder of its own");
  }
  environment.warn(fmt::format("{} also holds the state of {}, which this script does not have",
                               quote(path), list_of(unused, "and")));
}

Resumption* ScriptState::of(const CompiledScript::Job& job) {
  const auto found = resumptions_.find(&job);
  return found == resumptions_.end() ? nullptr : &found->second;
}

std::string describe_start(const Resumption& resumption) {
  const std::string what = resumption.is_from_savepoint
                               ? "the savepoint " + quote(resumption.request.savepoint->path())
                               : fmt::format("checkpoint {}", resumption.from.number);
  return fmt::format("going on from {}, taken at {} UTC{}", what, format_time(resumption.time),
                     resumption.moment == Manifest::Moment::Finished
                         ? ", when the job had finished; to start over, use a new state folder"
                         : "");
}

}  // namespace weir
