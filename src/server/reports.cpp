#include "server/reports.h"

#include <cmath>

#include "base/secrets.h"
#include "base/text.h"
#include "formats/result_format.h"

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

// Four digits are all that a rate or a sample has to say, and are cheap to print.
double rounded(double figure) {
  if (figure >= 1e3 || figure <= 0) return std::round(figure);
  const double scale = std::pow(10, 3 - std::floor(std::log10(figure)));
  return std::round(figure * scale) / scale;
}

Json rounded(const std::optional<float>& figure) {
  return figure ? Json(rounded(double{*figure})) : Json();
}

Json to_json(const Step& step) {
  using Role = JobOperator::Role;
  return {{"id", step.id},
          {"inputs", step.inputs},
          {"name", step.name},
          {"details", step.details},
          {"role", step.role == Role::Source ? "source"
                   : step.role == Role::Sink ? "sink"
                                             : "step"},
          {"queries", step.queries},
          {"workers", step.workers},
          {"nodes", step.nodes},
          {"rows_in", step.rows_in},
          {"rows_out", step.rows_out},
          {"cpu_ns", step.cpu_ns},
          {"state_bytes", step.state_bytes},
          {"rate_in", rounded(step.rates.rows_in)},
          {"rate_out", rounded(step.rates.rows_out)},
          {"cores", rounded(step.rates.cores)},
          {"blocked", rounded(step.rates.blocked)}};
}

// In characters of the text as it is shown, with its secrets hidden.
Json place_of(const Span& span, const QuerySpec& spec) {
  if (!span.script) return {};
  const std::string& text = span.script->text;
  const auto definition = std::ranges::find(spec.preamble, text);
  if (definition == spec.preamble.end() && text != spec.script.text) return {};
  const std::vector<SecretRange> secrets = find_secrets(text);
  const auto shown = [&](size_t offset) {
    size_t count = 0;
    size_t from = 0;
    for (const auto& [begin, end] : secrets) {
      if (begin >= offset) break;
      count += character_count(text.substr(from, begin - from)) + kHidden.size();
      from = end;
    }
    return count + (offset > from ? character_count(text.substr(from, offset - from)) : 0);
  };
  return {{"definition",
           definition == spec.preamble.end() ? Json() : Json(definition - spec.preamble.begin())},
          {"begin", shown(span.begin)},
          {"end", shown(span.end)}};
}

Json to_json(const std::deque<SourceView::Sample>& samples) {
  Json list = Json::array();
  for (const auto& [place, fault] : samples)
    list.push_back({{"place", hide_secrets(place)}, {"fault", hide_secrets(fault)}});
  return list;
}

Json source_of(const Step& step, const QueryStatus& query) {
  const SourceView& source = *step.source;
  Json splits = Json::array();
  for (const SourceView::Split& split : source.splits) {
    splits.push_back(
        {{"name", split.name},
         {"watermark_ms", time_or_null(split.watermark)},
         {"waited_for", split.is_waited_for},
         {"holds",
          step.id == query.diagnosis.holding_step && split.name == query.diagnosis.holding_split},
         {"quiet_ms",
          split.read_ns == 0 ? Json() : Json((query.now_ns - split.read_ns) / kNanosPerMilli)}});
  }
  return {{"table", source.table},
          {"event_time", source.has_event_time},
          {"ended", source.has_ended},
          {"watermark_ms", time_or_null(source.watermark)},
          {"split_count", source.split_count},
          {"splits", std::move(splits)},
          {"late_samples", query.rows.late > 0 ? to_json(source.late_rows) : Json::array()},
          {"bad_samples", to_json(source.bad_rows)}};
}

Json timeline_of(const QueryStatus& query) {
  const auto series = [&](auto figure) {
    Json list = Json::array();
    for (const Timeline::Point& point : query.points)
      list.push_back(rounded(std::optional<float>(point.*figure)));
    return list;
  };
  Json times = Json::array();
  for (const Timeline::Point& point : query.points) times.push_back(point.time);
  using Point = Timeline::Point;
  return {{"time_ms", std::move(times)},
          {"p50_ms", series(&Point::p50_ms)},
          {"p99_ms", series(&Point::p99_ms)},
          {"read_per_second", series(&Point::read_per_second)},
          {"written_per_second", series(&Point::written_per_second)},
          {"lag_ms", series(&Point::lag_ms)},
          {"cores", series(&Point::cores)}};
}

// Each is a line of JSON, kept as text so that no number loses digits.
Json preview_of(ResultFeed& feed) {
  constexpr uint64_t kMostRows = 50;
  const auto encoder = make_result_encoder(ResultFormat::JsonLines, feed.schema(), feed.updates());
  Json json = columns_of(feed);
  json["rows"] = Json::array();
  for (uint64_t next = feed.oldest(); json["rows"].size() < kMostRows;) {
    const std::optional<ResultFeed::Rows> rows = feed.read(next, 0);
    if (!rows || rows->batch.rows == 0) break;
    for (size_t row = 0; row < rows->batch.rows && json["rows"].size() < kMostRows; ++row) {
      std::string line;
      encoder->encode(rows->batch.slice(row, 1), line);
      json["rows"].push_back(trim(line));
    }
    next = rows->first + rows->batch.rows;
  }
  return json;
}

Json to_json(const ClusterStatus& cluster) {
  Json nodes = Json::array();
  for (const MemberStatus& member : cluster.members) {
    Json links = Json::array();
    for (const MemberStatus::Link& link : member.links) {
      links.push_back({{"node", link.node},
                       {"delay_ms", rounded(link.delay_ms)},
                       {"capacity_mbits", rounded(link.capacity_mbits)},
                       {"traffic_mbits", rounded(link.traffic_mbits)}});
    }
    nodes.push_back({{"name", member.name},
                     {"url", member.url},
                     {"state", member.state},
                     {"coordinator", member.is_coordinator},
                     {"workers", member.workers},
                     {"cores", rounded(member.cores)},
                     {"state_bytes", member.state_bytes},
                     {"queries", member.queries},
                     {"plugins", member.plugins},
                     {"links", std::move(links)}});
  }
  return {{"name", cluster.name}, {"node", cluster.node}, {"nodes", std::move(nodes)}};
}

}  // namespace

Json columns_of(const ResultFeed& feed) {
  Json head = {{"columns", Json::array()},
               {"updates", feed.updates()},
               {"table", feed.heading().table},
               {"key", feed.heading().key}};
  for (const Field& field : feed.schema())
    head["columns"].push_back({{"name", field.name}, {"type", field.type.to_string()}});
  return head;
}

Json to_json(const std::vector<GraphStep>& graph) {
  Json list = Json::array();
  for (const auto& [step, queries] : graph)
    list.emplace_back(to_json(step))["query_names"] = queries;
  return list;
}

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
      {"warnings", query.warnings},
      {"diagnosis",
       {{"trouble", query.diagnosis.is_trouble},
        {"text", hide_secrets(query.diagnosis.text)},
        {"hint", query.diagnosis.hint},
        {"bottleneck", query.diagnosis.bottleneck},
        {"limited", query.diagnosis.is_limited}}},
      {"generation", query.generation},
      {"placement", Json::array()}};
  for (const Placement& share : query.placement) {
    json["placement"].push_back({{"node", share.node},
                                 {"leader", share.is_leader},
                                 {"key_groups", share.key_groups},
                                 {"readers", share.readers},
                                 {"cores", rounded(share.cores)},
                                 {"state_bytes", share.state_bytes}});
  }
  if (!in_full) return json;
  json["sql"] = hide_secrets(query.spec.script.text);
  json["joined_at"] = to_json(query.joining.splits);
  json["position"] = to_json(query.position);
  for (const char* list : {"definitions", "operators", "sources", "checkpoints"})
    json[list] = Json::array();
  for (const std::string& statement : query.spec.preamble)
    json["definitions"].push_back(hide_secrets(statement));
  for (const Step& step : query.steps) {
    json["operators"].emplace_back(to_json(step))["sql"] = place_of(step.span, query.spec);
    if (step.source) json["sources"].push_back(source_of(step, query));
  }
  for (const auto& [number, time, bytes, duration_ms] : query.checkpoints) {
    json["checkpoints"].push_back({{"number", number},
                                   {"time_ms", time},
                                   {"bytes", bytes},
                                   {"duration_ms", or_null(duration_ms)}});
  }
  json["timeline"] = timeline_of(query);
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
          {"read_only", node.is_read_only},
          {"trouble", node.trouble.empty() ? Json() : Json(node.trouble)},
          {"cluster", node.cluster ? to_json(*node.cluster) : Json()}};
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
  if (verdict.preview) json["preview"] = preview_of(*verdict.preview);
  if (const auto& refusal = verdict.refusal)
    json["refusal"] = {
        {"query", refusal->victim}, {"reason", refusal->reason}, {"remedy", refusal->remedy}};
  return json;
}

}  // namespace weir
