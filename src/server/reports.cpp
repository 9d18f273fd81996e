#include "server/reports.h"

#include "base/secrets.h"

namespace weir {
namespace {

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json time_or_null(Timestamp time) { return time == kNoWatermark ? Json() : Json(time); }

Json to_json(const std::vector<Joining::Split>& splits) {
  Json list = Json::array();
  for (const auto& [table, key, progress] : splits) {
    list.push_back({{"table", table},
                    {"split", key},
                    {"offset", progress.position.offset},
                    {"rows_past_offset", progress.rows_past_position},
                    {"watermark_ms", time_or_null(progress.watermark)},
                    {"highest_time_ms", time_or_null(progress.highest_time)}});
  }
  return list;
}

}  // namespace

Json to_json(const QueryStatus& query, bool in_full) {
  Json json = {
      {"name", query.spec.name},
      {"state", name_of(query.state)},
      {"error", query.error.empty() ? Json() : Json(query.error)},
      {"cut_off", query.is_cut_off},
      {"latency_target_ms", or_null(query.spec.latency_ms)},
      {"p50_ms", or_null(query.p50_ms)},
      {"p99_ms", or_null(query.p99_ms)},
      {"projected_p99_ms", or_null(query.projected_p99_ms)},
      {"results", query.results},
      {"results_over_target", query.results_over_target},
      {"cores", query.cores},
      {"cores_alone", query.cores_alone},
      {"cpu_seconds", query.cpu_seconds},
      {"rows_read", query.rows.read},
      {"rows_written", query.rows.written},
      {"late_rows", query.rows.late},
      {"bad_rows", query.rows.bad},
      {"state_bytes", query.state_bytes},
      {"checkpoint", query.checkpoint},
      {"checkpoint_time_ms", query.checkpoint_time},
      {"windows_after_ms", query.skips_windows ? Json(query.joining.highest_time) : Json()},
      {"warnings", query.warnings}};
  if (!in_full) return json;
  json["sql"] = hide_secrets(query.spec.script.text);
  json["joined_at"] = to_json(query.joining.splits);
  json["position"] = to_json(query.position);
  json["operators"] = Json::array();
  for (const QueryStep& step : query.steps) {
    json["operators"].push_back({{"part", step.part},
                                 {"queries", step.queries},
                                 {"name", step.name},
                                 {"details", step.details},
                                 {"workers", step.workers},
                                 {"rows_in", step.rows_in},
                                 {"rows_out", step.rows_out},
                                 {"cpu_ns", step.cpu_ns},
                                 {"state_bytes", step.state_bytes}});
  }
  return json;
}

Json to_json(const NodeStatus& node) {
  return {{"worker_loads", node.worker_loads},
          {"spare_cores", node.spare_cores},
          {"cores", node.cores},
          {"saved_cores", node.saved_cores},
          {"busy_seconds", node.busy_seconds},
          {"shared_parts", node.shared_parts},
          {"jobs", node.jobs},
          {"state_bytes", node.state_bytes},
          {"memory_limit_bytes", node.memory_bytes},
          {"checkpoint", node.checkpoint},
          {"trouble", node.trouble.empty() ? Json() : Json(node.trouble)}};
}

Json to_json(const Verdict& verdict) {
  Json json = {{"admitted", !verdict.refusal},
               {"added_cores", or_null(verdict.added_cores)},
               {"projected_p99_ms", or_null(verdict.projected_p99_ms)},
               {"steps", Json::array()},
               {"notices", Json::array()}};
  for (const Verdict::Step& step : verdict.steps)
    json["steps"].push_back(
        {{"name", step.name}, {"details", step.details}, {"reused_from", step.sharers}});
  for (const std::string& notice : verdict.notices) json["notices"].push_back(hide_secrets(notice));
  if (const auto& refusal = verdict.refusal)
    json["refusal"] = {
        {"query", refusal->victim}, {"reason", refusal->reason}, {"remedy", refusal->remedy}};
  return json;
}

}  // namespace weir
