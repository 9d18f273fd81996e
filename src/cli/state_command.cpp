#include "cli/state_command.h"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/local_storage.h"
#include "base/text.h"
#include "engine/state_identity.h"
#include "state/savepoint.h"

namespace weir {
namespace {

struct Listed {
  std::string query;
  int64_t number;
  std::optional<Manifest> manifest;
  std::string fault;  // Empty if it is whole.
};

std::vector<Listed> list_checkpoints(const StateFolder& folder, std::optional<int64_t> only) {
  std::vector<Listed> all;
  for (const std::string& query : folder.queries()) {
    for (const int64_t number : folder.checkpoints(query)) {
      if (only && number != *only) continue;
      Listed listed{query, number};
      try {
        listed.manifest = folder.read_manifest(query, number);
        verify(folder.load(query, *listed.manifest));
      } catch (const RunError& error) {
        // A running job may have removed it meanwhile.
        if (!std::ranges::binary_search(folder.checkpoints(query), number)) continue;
        listed.fault = error.message;
      }
      all.push_back(std::move(listed));
    }
  }
  return all;
}

std::string_view name_of(Manifest::Moment moment) {
  constexpr std::string_view kNames[] = {"running", "stopped", "finished"};
  return kNames[static_cast<size_t>(moment)];
}

std::string as_json(const std::vector<Listed>& all) {
  using Json = nlohmann::ordered_json;
  Json list = Json::array();
  for (const Listed& listed : all) {
    Json& entry = list.emplace_back(Json{{"job", listed.query}, {"checkpoint", listed.number}});
    if (!listed.fault.empty()) entry["fault"] = listed.fault;
    if (!listed.manifest) continue;
    entry["time_ms"] = listed.manifest->time;
    entry["job_was"] = name_of(listed.manifest->moment);
    entry["bytes"] = listed.manifest->bytes();
    entry["states"] = Json::array();
    for (const Manifest::State& state : listed.manifest->states) {
      entry["states"].push_back({{"name", state_label(state.name)},
                                 {"description", describe_state(state.name)},
                                 {"bytes", state.bytes()}});
    }
  }
  return list.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string describe_states(const Manifest& manifest) {
  size_t width = 0;
  for (const Manifest::State& state : manifest.states) {
    width = std::max(width, state_label(state.name).size());
  }
  std::string text;
  for (const Manifest::State& state : manifest.states) {
    text += fmt::format("  {:{}}  {:>9}  {}\n", state_label(state.name), width,
                        format_bytes(state.bytes()), printable(describe_state(state.name)));
  }
  return text;
}

std::string as_text(const std::vector<Listed>& all) {
  constexpr std::string_view kRow = "{:<9}  {:>10}  {:<23}  {:>9}  {}\n";
  std::string text = fmt::format(kRow, "job", "checkpoint", "taken (UTC)", "size", "job was");
  std::string details;
  for (auto listed = all.begin(); listed != all.end(); ++listed) {
    if (!listed->fault.empty()) {
      text += fmt::format("{:<9}  {:>10}  {}\n", printable(listed->query), listed->number,
                          listed->fault);
      continue;
    }
    const Manifest& manifest = *listed->manifest;
    text += fmt::format(kRow, printable(listed->query), listed->number, format_time(manifest.time),
                        format_bytes(manifest.bytes()), name_of(manifest.moment));
    if (listed + 1 != all.end() && listed[1].query == listed->query) continue;
    details += fmt::format("\nstates in checkpoint {} of {}:\n{}", listed->number,
                           printable(listed->query), describe_states(manifest));
  }
  return text + details;
}

}  // namespace

ExitStatus run_state_command(const Arguments& arguments, Terminal& terminal) {
  const std::unique_ptr<Storage> storage = make_local_storage();
  const StateFolder folder = StateFolder::open(*storage, *arguments.state_path);
  folder.refuse_if_a_node();
  if (const std::optional<std::string>& path = arguments.savepoint_path) {
    const uint64_t bytes = make_savepoint(folder, arguments.checkpoint, *path);
    terminal.tell(fmt::format(
        "saved {} to {}\n  hint: start from it with: weir run FILE --from-savepoint {} --state "
        "NEW_DIR\n",
        format_bytes(bytes), printable(quote(*path)), printable(*path)));
    return kDone;
  }
  const std::vector<Listed> all = list_checkpoints(folder, arguments.checkpoint);
  if (all.empty() && arguments.checkpoint) {
    throw SqlError(
        {}, fmt::format("{} has no checkpoint {}", quote(folder.path()), *arguments.checkpoint),
        "list them with: weir state " + printable(folder.path()));
  }
  terminal.print(arguments.json ? as_json(all) : as_text(all));
  const auto is_whole = [](const Listed& listed) { return listed.fault.empty(); };
  return std::ranges::all_of(all, is_whole) ? kDone : kFailed;
}

}  // namespace weir
