#include "server/routes.h"

#include <fmt/core.h>

#include "base/secrets.h"
#include "base/text.h"
#include "base/unavailable.h"
#include "data/parse_value.h"
#include "server/console_files.h"
#include "server/event_stream.h"
#include "server/metrics.h"
#include "server/reports.h"

namespace weir {
namespace {

constexpr std::string_view kQueries = "/api/v1/queries";
constexpr int64_t kLongestWaitMs = Service::kLongestWaitMs;

Answer json_answer(const Json& json, int status = 200) {
  return {.status = status,
          .body = json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"};
}

// It says where, in characters, if that is in `script`.
Json describe(const Error& error, const Script* script = nullptr) {
  Json json = {{"error", hide_secrets(error.message)},
               {"hint", hide_secrets(error.hint)},
               {"text", render(error)}};
  const Span& span = error.span;
  if (script && span.script && span.script->text == script->text) {
    json["begin"] = character_count(script->text.substr(0, span.begin));
    json["end"] = character_count(script->text.substr(0, span.end));
  }
  return json;
}

Answer answer_for(int status, const Error& error) { return json_answer(describe(error), status); }

void settle(const Service& node, const std::string& name) {
  if (node.await([&] { return node.is_settled(name); }, kLongestWaitMs)) return;
  const std::string trouble = node.status().trouble;
  throw RunError(trouble.empty() ? "the request is taken, but is not yet carried out"
                                 : "the request is taken, but cannot be stored yet: " + trouble,
                 "`weir ls` shows how it goes on");
}

Answer admit(Service& node, QuerySpec spec, Intent intent, bool is_dry_run) {
  const std::string name = spec.name;
  const std::string sql = spec.script.text;
  // What it replaces is then known by a checkpoint.
  if (intent != Intent::Add) node.await([&] { return node.is_settled(name); }, kLongestWaitMs / 4);
  const Verdict verdict = node.admit(std::move(spec), intent, is_dry_run);
  Json json = to_json(verdict);
  if (verdict.refusal || is_dry_run) return json_answer(json, verdict.refusal ? 422 : 200);
  settle(node, verdict.steps.empty() ? "" : name);
  if (verdict.steps.empty()) return json_answer(json);
  const QueryStatus query = node.query(name);
  if (query.state == QueryState::Failed && !query.has_run) {
    node.cancel(name);
    settle(node, name);
    return json_answer({{"error", query.error}, {"hint", ""}, {"text", query.error + "\n"}}, 400);
  }
  if (intent == Intent::Replace && query.spec.script.text != sql)
    throw Conflict(quote(name) + " was not replaced", "`weir ls " + name + "` says why");
  json["query"] = to_json(query, true);
  return json_answer(json);
}

Answer submit(Service& node, const std::string& body) {
  const auto refuse = [](const std::string& why) {
    return SqlError({}, why, "see Submission in /openapi.json");
  };
  const auto is_shallow = [&](int depth, Json::parse_event_t, const Json&) {
    return depth < 3 ? true : throw refuse("the request is nested too deeply");
  };
  const Json request = Json::parse(body, is_shallow, false);
  if (!request.is_object() || !request.contains("sql"))
    throw refuse("the request is not a JSON object with \"sql\"");
  QuerySpec spec{.script = {.name = "the script"}};
  bool replaces = false;
  bool is_dry_run = false;
  for (const auto& [key, value] : request.items()) {
    try {
      if (key == "sql") {
        value.get_to(spec.script.text);
      } else if (key == "name") {
        value.get_to(spec.name);
      } else if (key == "script_name") {
        value.get_to(spec.script.name);
      } else if (key == "replace") {
        value.get_to(replaces);
      } else if (key == "dry_run") {
        value.get_to(is_dry_run);
      } else if (key == "drop_state") {
        value.get_to(spec.dropped);
      } else if (key == "nodes") {
        if (!value.is_number_integer() || value < 1 || value > 10'000)
          throw refuse("\"nodes\" is a whole number from 1 to 10,000");
        value.get_to(spec.most_nodes);
      } else if (key != "latency_ms") {
        throw refuse("a request has no field " + quote(key));
      } else if (value.is_number_integer() && value >= 1 && value <= kMillisPerDay) {
        spec.latency_ms = value;
      } else if (!value.is_null()) {
        throw refuse("\"latency_ms\" is a whole number from 1 to 86,400,000");
      }
    } catch (const Json::exception&) {
      throw refuse(fmt::format("the field {} has the wrong type", quote(key)));
    }
  }
  for (const auto& [begin, end] : find_secrets(spec.script.text)) {
    if (spec.script.text.substr(begin, end - begin) != kHidden) continue;
    throw SqlError({std::make_shared<Script>(spec.script), static_cast<uint32_t>(begin),
                    static_cast<uint32_t>(end)},
                   "this secret was copied as it is shown, with stars in its place",
                   "write it again");
  }
  if (is_dry_run && spec.name.empty()) spec.name = "dry-run";
  return admit(node, std::move(spec), replaces ? Intent::Replace : Intent::Add, is_dry_run);
}

// The query that a path names, and the method with what follows the name: "POST/stop".
struct Target {
  std::string name;
  std::string action;
};

Target target_of(const HttpCall& call) {
  const std::string start = std::string(kQueries) + "/";
  if (!call.path.starts_with(start) || call.path == start) return {};
  const std::string rest = call.path.substr(start.size());
  const std::string name = rest.substr(0, rest.find('/'));
  return {name, call.method + rest.substr(name.size())};
}

Answer check(Service& node, const std::string& body) {
  const auto script = std::make_shared<Script>(Script{"the script", body});
  try {
    node.check(*script);
    return json_answer({{"ok", true}});
  } catch (const SqlError& error) {
    Json json = describe(error, script.get());
    json["ok"] = false;
    return json_answer(json);
  }
}

Answer drain(Service& service, const std::string& body) {
  const Json request = Json::parse(
      body.empty() ? "{}" : body,
      [](int depth, Json::parse_event_t, const Json&) { return depth < 2; }, false);
  const auto is_known = [](const auto& field) {
    return field.key() == "node" ? field.value().is_string()
                                 : field.key() == "undo" && field.value().is_boolean();
  };
  const auto fields = request.items();
  if (!request.is_object() || !std::all_of(fields.begin(), fields.end(), is_known))
    throw SqlError({}, "the request is not a Drain", "see /openapi.json");
  const std::optional<ClusterStatus> cluster = service.status().cluster;
  const std::string name = request.value("node", cluster ? cluster->node : "");
  const bool is_undone = request.value("undo", false);
  service.drain(name, is_undone);
  std::string state;
  const auto is_done = [&] {
    const std::vector<MemberStatus> members = service.status().cluster->members;
    const auto member = std::ranges::find(members, name, &MemberStatus::name);
    state = member == members.end() ? "gone" : member->state;
    return is_undone || state == "drained" || state == "gone";
  };
  service.await(is_done, kLongestWaitMs / 4);
  return json_answer({{"node", name}, {"state", state}});
}

std::optional<Answer> command(Service& node, const HttpCall& call) {
  const auto [name, action] = target_of(call);
  if (call.method == "POST" && call.path == kQueries) return submit(node, call.body);
  if (call.method == "POST" && call.path == "/api/v1/check") return check(node, call.body);
  if (call.method == "POST" && call.path == "/api/v1/drain") return drain(node, call.body);
  if (action == "POST/resume") return admit(node, {name}, Intent::Resume, false);
  if (action == "DELETE" || action == "POST/stop") {
    action == "DELETE" ? node.cancel(name) : node.stop(name);
    settle(node, name);
    return json_answer(action == "DELETE" ? Json{{"name", name}} : to_json(node.query(name), true));
  }
  if (call.method != "GET" || call.path != "/api/v1/tables") return std::nullopt;
  Json list = Json::array();
  for (const auto& [table, statement] : node.catalog())
    list.push_back({{"name", table}, {"statement", hide_secrets(statement)}});
  return json_answer(list);
}

Answer results(const Monitor& monitor, const std::string& name, const HttpCall& call) {
  const std::optional<int64_t> max_rows = parse_integer(call.max_rows);
  if (!call.max_rows.empty() && max_rows.value_or(0) < 1)
    throw SqlError({}, "max_rows is a whole number above 0", "leave it out for all rows");
  std::shared_ptr<ResultFeed> feed = monitor.results(name);
  if (!feed) throw Conflict(quote(name) + " has not run since the node's start", "resume it");
  return {.content_type = "text/event-stream",
          .more = stream_events(std::move(feed), call.last_event_id, max_rows)};
}

Answer look(const Monitor& monitor, const HttpCall& call) {
  const auto [name, action] = target_of(call);
  if (action == "GET") return json_answer(to_json(monitor.query(name), true));
  if (action == "GET/results") return results(monitor, name, call);
  const std::string path = call.method == "GET" ? call.path : "";
  if (std::optional<Answer> file = console_file(path)) return std::move(*file);
  if (path == "/healthz") return {200, "text/plain", "ok\n"};
  if (path == "/readyz") {
    return monitor.status().trouble.empty() ? Answer{200, "text/plain", "ready\n"}
                                            : Answer{503, "text/plain", "not ready\n"};
  }
  if (path == "/metrics")
    return {200, "text/plain; version=0.0.4", render_metrics(monitor.status(), monitor.queries())};
  if (path == "/api/v1/node") return json_answer(to_json(monitor.status()));
  if (path == "/api/v1/graph") return json_answer(to_json(monitor.graph()));
  if (path == "/openapi.json") {
    return {.body =
#include "server/openapi.inc"
    };
  }
  if (path != kQueries) {
    return error_answer(404, fmt::format("there is no route {} {}", call.method, quote(call.path)),
                        monitor.status().is_read_only ? "`weir run` can only be watched"
                                                      : "/openapi.json lists them");
  }
  Json list = Json::array();
  for (const QueryStatus& query : monitor.queries()) list.push_back(to_json(query, false));
  return json_answer(list);
}

Answer guarded(const std::function<Answer()>& route) {
  try {
    return route();
  } catch (const SqlError& error) {
    return answer_for(400, error);
  } catch (const NoSuchQuery& error) {
    return answer_for(404, error);
  } catch (const Conflict& error) {
    return answer_for(409, error);
  } catch (const Unavailable& error) {
    return answer_for(503, error);
  } catch (const Error& error) {
    return answer_for(500, error);
  } catch (const std::exception& error) {
    return error_answer(500, error.what(), "");
  }
}

}  // namespace

Answer error_answer(int status, const std::string& message, const std::string& hint) {
  return answer_for(status, RunError(message, hint));
}

Answer answer(Service& node, const HttpCall& call) {
  return guarded([&] {
    std::optional<Answer> done = command(node, call);
    return done ? std::move(*done) : look(node, call);
  });
}

Answer answer(const Monitor& monitor, const HttpCall& call) {
  return guarded([&] { return look(monitor, call); });
}

}  // namespace weir
