#include "cli/client_commands.h"

#include <csignal>
#include <filesystem>
#include <thread>

#include <fmt/core.h>

#include "base/local_storage.h"
#include "base/text.h"
#include "cli/node_views.h"
#include "cli/runner.h"
#include "cli/signals.h"

namespace weir {
namespace {

using Json = NodeClient::Json;
using Command = Arguments::Command;

class Client {
 public:
  Client(const Arguments& arguments, Terminal& terminal)
      : arguments_(arguments), terminal_(terminal), node_(arguments) {}

  ExitStatus run() {
    if (arguments_.command == Command::Submit) return submit();
    if (arguments_.command == Command::List) return list();
    if (arguments_.command == Command::Top) return top();
    if (arguments_.command == Command::Drain) return drain();
    const std::string& name = arguments_.query_name;
    const std::string path = NodeClient::path_of(name);
    if (arguments_.command == Command::Resume)
      return show_verdict(name, node_.call("POST", path + "/resume"));
    if (arguments_.command == Command::Watch) return watch(path);
    if (arguments_.command == Command::Cancel) {
      node_.call("DELETE", path);
      terminal_.tell(quote(name) + " is cancelled\n");
    } else {
      const Json query = node_.call("POST", path + "/stop");
      terminal_.tell(fmt::format("{} has {}, at checkpoint {}\n", quote(name),
                                 query.at("state").get<std::string>(),
                                 query.at("checkpoint").get<int64_t>()));
    }
    return kDone;
  }

 private:
  ExitStatus submit() {
    const std::optional<std::string>& path = arguments_.script_path;
    const Script script = path ? *read_script(*path, *make_local_storage(), terminal_)
                               : Script{"-e", arguments_.script_text};
    const bool is_named_by_file = arguments_.query_name.empty() && path && path != "-";
    const std::string name =
        is_named_by_file ? std::filesystem::path(*path).stem().string() : arguments_.query_name;
    Json request = {{"name", name},
                    {"sql", script.text},
                    {"script_name", script.name},
                    {"replace", arguments_.replace},
                    {"dry_run", arguments_.dry_run},
                    {"drop_state", arguments_.dropped_states}};
    if (arguments_.latency_ms) request["latency_ms"] = *arguments_.latency_ms;
    if (arguments_.most_nodes > 0) request["nodes"] = arguments_.most_nodes;
    return show_verdict(name, node_.call("POST", "/api/v1/queries", request));
  }

  ExitStatus show_verdict(const std::string& name, const Json& verdict) {
    for (const Json& notice : verdict.at("notices"))
      terminal_.tell("notice: " + printable_lines(notice.get<std::string>()) + "\n");
    if (arguments_.json) print_json(verdict);
    if (!arguments_.json && (verdict.at("admitted") == true || arguments_.dry_run))
      terminal_.print(view_of_verdict(name, verdict, arguments_.dry_run));
    if (verdict.contains("refusal")) {
      const Json& refusal = verdict["refusal"];
      terminal_.tell(
          render(RunError(fmt::format("{} is refused: {}", name.empty() ? "the query" : quote(name),
                                      refusal.at("reason").get<std::string>()),
                          refusal.at("remedy"))));
      return kRefused;
    }
    if (!verdict.contains("query") || verdict["query"].at("state") != "failed") return kDone;
    terminal_.tell(printable_lines(verdict["query"].at("error").get<std::string>()) + "\n");
    return kFailed;
  }

  // Each request waits for a while.
  ExitStatus drain() {
    Json request = {{"undo", arguments_.undo}};
    if (!arguments_.node_name.empty()) request["node"] = arguments_.node_name;
    while (true) {
      const Json answer = node_.call("POST", "/api/v1/drain", request);
      const std::string state = answer.at("state");
      const std::string news = arguments_.undo      ? "takes work again"
                               : state == "drained" ? "is drained, and can be stopped"
                               : state == "gone"    ? "has left the cluster"
                                                    : "is still " + state;
      terminal_.tell(
          printable(fmt::format("node {} {}", answer.at("node").get<std::string>(), news)) + "\n");
      if (!news.starts_with("is still")) return kDone;
    }
  }

  ExitStatus list_nodes() {
    const Json cluster = node_.call("GET", "/api/v1/node").at("cluster");
    if (cluster.is_null())
      throw SqlError({}, "this node is in no cluster", "start it with --zookeeper");
    if (arguments_.json) return print_json(cluster.at("nodes"));
    for (const std::string& line : view_of_nodes(cluster)) terminal_.print(line + "\n");
    return kDone;
  }

  ExitStatus list() {
    if (arguments_.nodes) return list_nodes();
    const bool is_one = !arguments_.query_name.empty() && !arguments_.tables;
    const Json answer = node_.call("GET", arguments_.tables ? "/api/v1/tables"
                                          : is_one ? NodeClient::path_of(arguments_.query_name)
                                                   : "/api/v1/queries");
    if (arguments_.json) return print_json(answer);
    terminal_.print(arguments_.tables ? view_of_tables(answer)
                    : is_one          ? view_of_query(answer)
                                      : view_of_queries(answer));
    if (const Json trouble = node_.call("GET", "/api/v1/node").at("trouble"); !trouble.is_null()) {
      terminal_.tell(
          "warning: no checkpoint can be stored: " + printable(trouble.get<std::string>()) + "\n");
    }
    return kDone;
  }

  ExitStatus top() {
    const auto screen = [&] {
      return view_of_load(node_.call("GET", "/api/v1/node"), node_.call("GET", "/api/v1/queries"),
                          node_.call("GET", "/api/v1/graph"));
    };
    if (!terminal_.can_show_frame()) {
      for (const std::string& line : screen()) terminal_.print(line + "\n");
      return kDone;
    }
    for (int tenths = 0; !was_interrupted(); ++tenths) {
      if (tenths % 10 == 0) {
        std::vector<std::string> lines = screen();
        const ScreenSize size = Terminal::frame_size();
        lines.resize(std::min(lines.size(), size.rows));
        for (std::string& line : lines) {
          while (character_count(line) > size.columns ||
                 (line.size() > size.columns && (line.back() & 0x80)))
            line.pop_back();
        }
        terminal_.show_frame(std::move(lines));
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    return kDone;
  }

  ExitStatus watch(const std::string& path) {
    std::string end;
    while ((end = print_results(path)) == "restarted")
      terminal_.tell("notice: the query goes on from a checkpoint, so rows may come again\n");
    if (end == "finished" || end.empty()) return kDone;
    terminal_.tell(
        fmt::format("{} is no longer running: {}\n", quote(arguments_.query_name),
                    end == "failed" ? "`weir ls` says why it has failed" : printable(end)));
    return end == "failed" ? kFailed : kDone;
  }

  // Returns why they have ended, or nothing if the user has had enough.
  std::string print_results(const std::string& path) {
    std::string rows;
    std::string end;
    node_.listen(path + "/results", [&](std::string_view type, std::string_view data) {
      if (type == "end") end = Json::parse(data).at("reason");
      if (type.empty() && !data.empty()) rows.append(data) += '\n';
      if (type == "gap")
        terminal_.tell(fmt::format("warning: {} went by before they could be read\n",
                                   counted(Json::parse(data).at("rows"), "row")));
      return !data.empty() || (terminal_.print(std::exchange(rows, {})) && !was_interrupted());
    });
    return end;
  }

  ExitStatus print_json(const Json& json) {
    terminal_.print(json.dump(2) + "\n");
    return kDone;
  }

  const Arguments& arguments_;
  Terminal& terminal_;
  NodeClient node_;
};

}  // namespace

ExitStatus run_client(const Arguments& arguments, Terminal& terminal) {
  if (arguments.command == Command::Top || arguments.command == Command::Watch)
    catch_signals(Insistence::EndsProcess);
  std::signal(SIGPIPE, SIG_IGN);
  try {
    return Client(arguments, terminal).run();
  } catch (const NodeClient::Rejected& rejected) {
    terminal.tell(printable_lines(rejected.text));
    return rejected.status;
  }
}

}  // namespace weir
