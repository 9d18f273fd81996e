#include <filesystem>
#include <fstream>
#include <thread>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "bench/s4/application.h"

namespace weir::bench {
namespace {

namespace fs = std::filesystem;

// No value has a comma or a quote of its own.
void add_rows(const fs::path& path, Rows& rows) {
  std::ifstream file(path);
  for (std::string row; std::getline(file, row);) {
    std::erase(row, '"');
    rows.push_back(std::move(row));
  }
}

Served read_stats(const std::string& path, const Cost& cost) {
  const nlohmann::json stats = nlohmann::json::parse(content_of(path));
  require(stats.at("late_rows") == 0 && stats.at("bad_rows") == 0 && stats.at("shed_rows") == 0,
          "events were dropped");
  Served served{{cost}, stats.at("wall_ns")};
  for (const nlohmann::json& one : stats.at("operators")) {
    served.report.operators.push_back({one.at("name"), one.at("details"), one.at("rows_in"),
                                       one.at("rows_out"), one.at("shed_rows"),
                                       one.at("instances_created"), one.at("instances_left"),
                                       one.at("cpu_ns"), one.at("state_bytes")});
  }
  return served;
}

fs::path newest_in(const fs::path& folder) {
  fs::path newest;
  std::error_code not_there_yet;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, not_there_yet)) {
    if (std::isdigit(entry.path().native().back())) newest = std::max(newest, entry.path());
  }
  return newest;
}

}  // namespace

// Rows are held only by children, since this process's memory would count against later ones.
Trial::Trial(const Settings& settings, Application application)
    : settings_(settings), application_(std::move(application)) {
  compute_in_child([&] {
    Rows answer = application_.answer();
    std::ranges::sort(answer);
    std::ofstream file(path("answer"));
    for (const std::string& row : answer) file << row << '\n';
    return 0;
  });
}

Served Trial::run(int threads) const {
  clear_output();
  Served served = read_stats(path("stats"), finish(command(threads)));
  check(&served.report);
  return served;
}

void Trial::run_through_crashes() const {
  const auto with_state = [&](int threads) {
    std::vector<std::string> words = command(threads);
    words.insert(words.end(), {"--state", path("state"), "--checkpoint-every", "20ms"});
    return words;
  };
  for (const char* folder : {"out", "state"}) fs::remove_all(path(folder));
  for (const int threads : {4, 1, 2}) {
    std::vector<std::string> slowed = with_state(threads);
    if (application_.name != "ping-pong")
      slowed.insert(slowed.end(), {"--rate", std::to_string(application_.events / 5 + 1)});
    const Background doomed(slowed, path("messages"));
    for (int checkpoints = 0; checkpoints < threads + 2; ++checkpoints) {
      const fs::path last = newest_in(path("state/checkpoints"));
      while (newest_in(path("state/checkpoints")) == last && !doomed.has_ended()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    }
    require(threads != 4 || !doomed.has_ended(),
            "it ended before its first crash\n" + content_of(path("messages")));
  }
  finish(with_state(2));
  check(nullptr, " after crashes");
}

Rows Trial::rows() const {
  Rows rows;
  for (const fs::directory_entry& entry : fs::directory_iterator(path("out"))) {
    if (entry.path().filename().string().starts_with("part-")) add_rows(entry, rows);
  }
  std::ranges::sort(rows);
  return rows;
}

std::vector<std::string> Trial::program() const {
  std::vector<std::string> words = {fs::path(settings_.weir).replace_filename("weir-s4")};
  words.insert(words.end(), application_.arguments.begin(), application_.arguments.end());
  return words;
}

std::string Trial::clear_output() const {
  fs::remove_all(path("out"));
  return path("out");
}

std::vector<std::string> Trial::command(int threads) const {
  std::vector<std::string> words = program();
  words.insert(words.end(), {"--quiet", "--threads", std::to_string(threads), "--output",
                             path("out"), "--stats", path("stats")});
  return words;
}

Cost Trial::finish(const std::vector<std::string>& command) const {
  try {
    return run_program(command, path("messages"), [](std::string_view) {});
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("{}: {}\n{}", application_.name, error.what(), content_of(path("messages"))));
  }
}

void Trial::check(const RunReport* report, std::string_view when) const {
  try {
    compute_in_child([&] {
      Rows answer;
      add_rows(path("answer"), answer);
      application_.check(rows(), answer, report);
      return 0;
    });
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}{}: {}", application_.name, when, error.what()));
  }
}

std::string Trial::path(std::string_view name) const {
  return fmt::format("{}/{}", settings_.folder, name);
}

}  // namespace weir::bench
