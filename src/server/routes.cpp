#include "server/routes.h"

#include <fmt/core.h>

#include "base/secrets.h"
#include "base/text.h"
#include "server/event_stream.h"
#include "server/metrics.h"
#include "server/reports.h"

namespace weir {
namespace {

using Intent = Node::Intent;

constexpr std::string_view kQueries = "/api/v1/queries";
constexpr int64_t kLongestWaitMs = 60'000;

Answer json_answer(const Json& json, int status = 200) {
  return {.status = status,
          .body = json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"};
}

Answer answer_for(int status, const Error& error) {
  return json_answer({{"error", hide_secrets(error.message)},
                      {"hint", hide_secrets(error.hint)},
                      {"text", render(error)}},
                     status);
}

void settle(const Node& node, const std::string& name) {
  if (node.await([&] { return node.is_settled(name); }, kLongestWaitMs)) return;
  const std::string trouble = node.status().trouble;
  throw RunError(trouble.empty() ? "the request is taken, but is not yet carried out"
                                 : "the request is taken, but cannot be stored yet: " + trouble,
                 "`weir ls` shows how it goes on");
}

Answer admit(Node& node, QuerySpec spec, Intent intent, bool is_dry_run) {
  const std::string name = spec.name;
  const std::string sql = spec.script.text;
  // What it replaces is then known by a checkpoint.
  if (intent != Intent::Add) node.await([&] { return node.is_settled(name); }, kLongestWaitMs / 4);
  const std::shared_ptr<Application> application = node.apply(std::move(spec), intent, is_dry_run);
  if (!node.await([&] { return node.is_ready(*application); }, kLongestWaitMs))
    throw RunError("the query's trial has not ended", "ask again");
  const Verdict verdict = node.decide(*application);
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

Answer submit(Node& node, const std::string& body) {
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
  if (is_dry_run && spec.name.empty()) spec.name = "dry-run";
  return admit(node, std::move(spec), replaces ? Intent::Replace : Intent::Add, is_dry_run);
}

std::optional<Answer> answer_for_query(Node& node, const HttpCall& call, std::string_view rest) {
  const std::string name(rest.substr(0, rest.find('/')));
  const std::string action = call.method + std::string(rest.substr(name.size()));
  if (action == "GET") return json_answer(to_json(node.query(name), true));
  if (action == "GET/results")
    return Answer{.content_type = "text/event-stream",
                  .more = stream_events(node.results(name), call.last_event_id)};
  if (action == "POST/resume") return admit(node, {name}, Intent::Resume, false);
  if (action != "DELETE" && action != "POST/stop") return std::nullopt;
  action == "DELETE" ? node.cancel(name) : node.stop(name);
  settle(node, name);
  return json_answer(action == "DELETE" ? Json{{"name", name}} : to_json(node.query(name), true));
}

std::optional<Answer> route(Node& node, const HttpCall& call) {
  const std::string& path = call.path;
  if (path.starts_with(kQueries) && path.size() > kQueries.size() + 1 &&
      path[kQueries.size()] == '/') {
    return answer_for_query(node, call, std::string_view(path).substr(kQueries.size() + 1));
  }
  if (call.method == "POST" && path == kQueries) return submit(node, call.body);
  if (call.method != "GET") return std::nullopt;
  if (path == "/healthz") return Answer{200, "text/plain", "ok\n"};
  if (path == "/readyz")
    return node.status().trouble.empty() ? Answer{200, "text/plain", "ready\n"}
                                         : Answer{503, "text/plain", "not ready\n"};
  if (path == "/metrics")
    return Answer{200, "text/plain; version=0.0.4", render_metrics(node.status(), node.queries())};
  if (path == "/api/v1/node") return json_answer(to_json(node.status()));
  if (path == "/openapi.json") {
    return Answer{.body =
#include "server/openapi.inc"
    };
  }
  Json list = Json::array();
  if (path == kQueries) {
    for (const QueryStatus& query : node.queries()) list.push_back(to_json(query, false));
  } else if (path == "/api/v1/tables") {
    for (const auto& [name, statement] : node.catalog())
      list.push_back({{"name", name}, {"statement", hide_secrets(statement)}});
  } else {
    return std::nullopt;
  }
  return json_answer(list);
}

}  // namespace

Answer error_answer(int status, const std::string& message, const std::string& hint) {
  return answer_for(status, RunError(message, hint));
}

Answer answer(Node& node, const HttpCall& call) {
  try {
    if (std::optional<Answer> found = route(node, call)) return std::move(*found);
    return error_answer(404, fmt::format("there is no route {} {}", call.method, quote(call.path)),
                        "/openapi.json lists them");
  } catch (const SqlError& error) {
    return answer_for(400, error);
  } catch (const NoSuchQuery& error) {
    return answer_for(404, error);
  } catch (const Conflict& error) {
    return answer_for(409, error);
  } catch (const Error& error) {
    return answer_for(500, error);
  } catch (const std::exception& error) {
    return error_answer(500, error.what(), "");
  }
}

}  // namespace weir
