#include "cli/node_views.h"

#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/format.h>

#include "base/text.h"
#include "base/time.h"
#include "cli/terminal.h"
#include "data/key.h"

namespace weir {
namespace {

using Json = NodeClient::Json;
using Row = std::vector<std::string>;

std::string text_of(const Json& text) { return printable(text.get<std::string>()); }
std::string count_of(const Json& count) { return with_commas(count); }
std::string cores_of(const Json& cores) { return fmt::format("{:.3f}", cores.get<double>()); }

std::string millis_of(const Json& millis) {
  return millis.is_null() ? "-"
                          : fmt::format("{:.{}f} ms", millis.get<double>(),
                                        millis < 10 && !millis.is_number_integer() ? 1 : 0);
}

std::string state_of(const Json& query) {
  return text_of(query.at("state")) + (query.at("cut_off") == true ? " alone" : "");
}

std::string step_of(const Json& step) {
  const std::string details = text_of(step.at("details"));
  return text_of(step.at("name")) + (details.empty() ? "" : ": ") + details;
}

// `sides` has < or > for each column.
std::vector<std::string> aligned(const std::vector<Row>& rows, std::string_view sides) {
  std::vector<std::string> lines(rows.size());
  for (size_t column = 0; column < sides.size(); ++column) {
    size_t width = 0;
    for (const Row& row : rows) width = std::max(width, character_count(row[column]));
    for (size_t i = 0; i < rows.size(); ++i) {
      const std::string gap(width - character_count(rows[i][column]), ' ');
      lines[i] += (sides[column] == '<' ? rows[i][column] + gap : gap + rows[i][column]) + "  ";
    }
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  return lines;
}

std::string table_of(const std::vector<Row>& rows, std::string_view sides) {
  return fmt::format("{}\n", fmt::join(aligned(rows, sides), "\n"));
}

std::string finding_of(const Json& query) {
  const Json& diagnosis = query.at("diagnosis");
  return std::string(trim(text_of(diagnosis.at("text")) + " " + text_of(diagnosis.at("hint"))));
}

// The dearest first. Those that limit one of the queries are marked.
std::vector<std::string> view_of_operators(Json steps, const Json& queries, size_t most) {
  const auto limits = [&](const Json& step) {
    return std::ranges::any_of(queries, [&](const Json& query) {
      return query.at("diagnosis").at("limited") == true &&
             query["diagnosis"].at("bottleneck") == step.at("id");
    });
  };
  std::vector<std::pair<bool, Json>> marked;
  for (Json& step : steps) marked.emplace_back(limits(step), std::move(step));
  std::ranges::stable_sort(marked, std::greater(), [](const auto& entry) {
    return std::pair(entry.first, entry.second.at("cores").template get<double>());
  });
  std::vector<Row> rows = {
      {"cores", "rows/s", "ns/row", "state", "held back", "queries", "operator"}};
  for (const auto& [is_limit, step] : std::span(marked).first(std::min(most, marked.size()))) {
    const double rate = step.at("rate_in");
    const Json names = step.value("query_names", Json::array());
    rows.push_back(
        {cores_of(step.at("cores")), with_commas(static_cast<uint64_t>(rate)),
         rate > 0 ? fmt::format("{:.0f}", 1e9 * step["cores"].get<double>() / rate) : "-",
         format_bytes(step.at("state_bytes")),
         fmt::format("{:.0f}%", 100 * step.at("blocked").get<double>()),
         names.size() == 1 ? text_of(names[0]) : count_of(step.at("queries")),
         (is_limit ? "BOTTLENECK " : "") + step_of(step)});
  }
  return aligned(rows, ">>>>>><");
}

std::string view_of_splits(const Json& sources) {
  std::vector<Row> rows = {{"table", "split", "watermark", "last row", ""}};
  for (const Json& source : sources) {
    for (const Json& split : source.at("splits")) {
      rows.push_back({text_of(source.at("table")), text_of(split.at("name")),
                      split.at("watermark_ms").is_null() ? "-" : format_time(split["watermark_ms"]),
                      split.at("quiet_ms").is_null()
                          ? "never"
                          : fmt::format("{} s ago", split["quiet_ms"].get<int64_t>() / 1'000),
                      split.at("holds") == true        ? "holds the watermark"
                      : split.at("waited_for") == true ? ""
                                                       : "idle"});
    }
  }
  std::string text = rows.size() > 1 ? "\n" + table_of(rows, "<<<><") : "";
  for (const Json& source : sources) {
    for (const std::string kind : {"late", "bad"}) {
      for (const Json& sample : source.at(kind + "_samples"))
        text += fmt::format("{}: {}: {}\n", kind, text_of(sample.at("place")),
                            text_of(sample.at("fault")));
    }
  }
  return text;
}

std::string view_of_placement(const Json& query) {
  std::vector<Row> rows = {{"node", "key groups", "readers", "cores", "state", ""}};
  for (const Json& share : query.at("placement")) {
    rows.push_back({text_of(share.at("node")), count_of(share.at("key_groups")),
                    count_of(share.at("readers")), cores_of(share.at("cores")),
                    format_bytes(share.at("state_bytes")),
                    share.at("leader") == true ? "leads" : ""});
  }
  return rows.size() > 1 ? "\n" + table_of(rows, "<>>>><") : "";
}

// "127.0.0.1:8471 50%, 127.0.0.1:8472 50%", by key groups.
std::string nodes_of(const Json& query) {
  std::vector<std::string> shares;
  for (const Json& share : query.at("placement")) {
    const double groups = share.at("key_groups");
    if (groups == 0 && share.at("readers") == 0) continue;
    shares.push_back(text_of(share.at("node")) +
                     (groups == 0 ? "" : fmt::format(" {:.0f}%", 100 * groups / kKeyGroups)));
  }
  return fmt::to_string(fmt::join(shares, ", "));
}

}  // namespace

std::vector<std::string> view_of_nodes(const Json& cluster) {
  std::vector<Row> rows = {
      {"node", "state", "workers", "cores", "state size", "queries", "slowest link", ""}};
  for (const Json& node : cluster.at("nodes")) {
    double delay_ms = 0;
    double mbits = HUGE_VAL;
    for (const Json& link : node.at("links")) {
      delay_ms = std::max<double>(delay_ms, link.at("delay_ms"));
      mbits = std::min<double>(mbits, link.at("capacity_mbits"));
    }
    std::vector<std::string> notes;
    if (node.at("coordinator") == true) notes.emplace_back("coordinator");
    for (const Json& plugin : node.at("plugins")) notes.push_back(text_of(plugin));
    rows.push_back({text_of(node.at("name")), text_of(node.at("state")),
                    count_of(node.at("workers")), cores_of(node.at("cores")),
                    format_bytes(node.at("state_bytes")), with_commas(node.at("queries").size()),
                    node["links"].empty() ? "-"
                                          : fmt::format("{:.2f} ms, {} Mbit/s", delay_ms,
                                                        with_commas(static_cast<uint64_t>(mbits))),
                    fmt::to_string(fmt::join(notes, ", "))});
  }
  return aligned(rows, "<<>>>>><");
}

std::string view_of_verdict(const std::string& name, const Json& verdict, bool is_dry_run) {
  if (verdict.at("steps").empty())
    return is_dry_run ? "the script has no query\n" : "the catalog is up to date\n";
  std::string text = name.empty() ? "the query" : quote(name);
  const std::string state = is_dry_run ? "" : text_of(verdict.at("query").at("state"));
  text += !is_dry_run                      ? (state.ends_with("ed") ? " has " : " is ") + state
          : verdict.at("admitted") == true ? " would be admitted"
                                           : " would be refused";
  if (!verdict.at("added_cores").is_null())
    text += fmt::format(": {} cores more", cores_of(verdict["added_cores"]));
  if (!verdict.at("projected_p99_ms").is_null())
    text += ", and a projected p99 of " + millis_of(verdict["projected_p99_ms"]);
  std::vector<Row> rows;
  for (const Json& step : verdict["steps"]) {
    const size_t sharers = step.at("reused_from");
    rows.push_back({"",
                    sharers == 0 ? "new"
                                 : fmt::format("reused from {} {}", sharers,
                                               sharers == 1 ? "query" : "queries"),
                    step_of(step)});
  }
  text += "\n" + table_of(rows, "<<<");
  if (is_dry_run || verdict["query"].at("windows_after_ms").is_null()) return text;
  return text + fmt::format(
                    "it joins a live stream; its first window is the first to start after {} UTC\n",
                    format_time(verdict["query"]["windows_after_ms"]));
}

std::string view_of_queries(const Json& queries) {
  std::vector<Row> rows = {{"name", "state", "rows read", "written", "p99", "target", "cores", ""}};
  for (const Json& query : queries) {
    const std::string error = query.at("state") == "failed" ? query.at("error") : "";
    rows.push_back({text_of(query.at("name")), state_of(query), count_of(query.at("rows_read")),
                    count_of(query.at("rows_written")), millis_of(query.at("p99_ms")),
                    millis_of(query.at("latency_target_ms")), cores_of(query.at("cores")),
                    printable(error.substr(0, error.find('\n')))});
  }
  return table_of(rows, "<<>>>>><");
}

std::string view_of_query(const Json& query) {
  std::string text = view_of_queries(Json::array({query}));
  text += fmt::format("{} late and {} bad rows; {} of state; checkpoint {}\n",
                      count_of(query.at("late_rows")), count_of(query.at("bad_rows")),
                      format_bytes(query.at("state_bytes")), count_of(query.at("checkpoint")));
  if (!query.at("error").is_null())
    text += printable_lines(query["error"].get<std::string>()) + "\n";
  for (const Json& warning : query.at("warnings"))
    text += "warning: " + printable_lines(warning.get<std::string>()) + "\n";
  if (!finding_of(query).empty()) text += finding_of(query) + "\n";
  text += view_of_placement(query) + view_of_splits(query.at("sources"));
  if (query.at("operators").empty()) return text;
  return fmt::format(
      "{}\n{}\n", text,
      fmt::join(view_of_operators(query["operators"], Json::array({query}), SIZE_MAX), "\n"));
}

std::string view_of_tables(const Json& tables) {
  std::string text;
  for (const Json& table : tables)
    text += printable_lines(table.at("statement").get<std::string>()) + ";\n";
  return text;
}

std::vector<std::string> view_of_load(const Json& node, Json queries, Json graph) {
  std::string workers;
  for (const Json& load : node.at("worker_loads"))
    workers += fmt::format(" {:.0f}%", 100 * load.get<double>());
  const double cores = node.at("cores");
  std::vector<std::string> lines = {
      fmt::format("{:.2f} of {:.2f} cores; sharing saves {:.2f}; state {}; workers{}", cores,
                  node.at("spare_cores").get<double>(), node.at("saved_cores").get<double>(),
                  format_bytes(node.at("state_bytes")), workers),
      node.at("trouble").is_null()
          ? ""
          : "no checkpoint can be stored: " + printable(node.at("trouble").get<std::string>())};
  const bool is_cluster = !node.at("cluster").is_null();
  if (is_cluster) {
    std::ranges::move(view_of_nodes(node["cluster"]), std::back_inserter(lines));
    lines.emplace_back();
  }
  constexpr size_t kMostOfEach = 5;
  const size_t heading = lines.size();
  for (const Json& query : queries) {
    if (query.at("diagnosis").at("trouble") == true && lines.size() < heading + kMostOfEach)
      lines.push_back(text_of(query.at("name")) + ": " + text_of(query["diagnosis"].at("text")));
  }
  if (lines.size() > heading) lines.emplace_back();
  std::ranges::move(view_of_operators(std::move(graph), queries, kMostOfEach),
                    std::back_inserter(lines));
  lines.emplace_back();
  // Those nearest to their targets first, and then the dearest.
  const auto urgency = [](const Json& query) {
    const bool is_known = !query.at("p99_ms").is_null() && !query.at("latency_target_ms").is_null();
    return std::pair(
        is_known ? query["p99_ms"].get<double>() / query["latency_target_ms"].get<double>() : 0,
        query.at("cores").get<double>());
  };
  std::stable_sort(queries.begin(), queries.end(),
                   [&](const Json& a, const Json& b) { return urgency(a) > urgency(b); });
  std::vector<Row> rows = {{"name", "state", "p99", "projected", "target", "missed", "cores",
                            "bill", "alone", is_cluster ? "nodes" : ""}};
  for (const Json& query : queries) {
    const bool has_target = !query.at("latency_target_ms").is_null() && query.at("results") > 0;
    rows.push_back(
        {text_of(query.at("name")), state_of(query), millis_of(query.at("p99_ms")),
         millis_of(query.at("projected_p99_ms")), millis_of(query["latency_target_ms"]),
         has_target ? fmt::format("{:.1f}%", 100 * query.at("results_over_target").get<double>() /
                                                 query["results"].get<double>())
                    : "-",
         cores_of(query["cores"]),
         fmt::format("{:.0f}%", cores > 0 ? 100 * query["cores"].get<double>() / cores : 0),
         cores_of(query.at("cores_alone")), nodes_of(query)});
  }
  std::ranges::move(aligned(rows, "<<>>>>>>><"), std::back_inserter(lines));
  return lines;
}

}  // namespace weir
