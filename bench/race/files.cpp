// The trade count from a file, on one thread.
#include <filesystem>
#include <fstream>

#include <fmt/core.h>

#include "bench/hand_loops.h"
#include "bench/race/race.h"
#include "bench/race/trade_files.h"
#include "bench/weir_process.h"

namespace weir::bench {
namespace {

using Layout = TradeFile::Layout;
using Keys = TradeFile::Keys;

// The other inputs may have pushed part of it out.
void bring_into_cache(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  for (std::vector<char> block(1 << 20); file.read(block.data(), std::ssize(block));) continue;
}

// Programs on files, which take turns.
class Heat {
 public:
  Heat(Race& race, std::string title)
      : race_(race),
        sheet_{std::move(title),
               {"input", "program", "CPU ns a trade", "range", "million trades a CPU second"}} {}
  Heat(const Heat&) = delete;
  ~Heat() {
    std::error_code ignored;
    for (const auto& [name, input] : inputs_) std::filesystem::remove(input.file.path, ignored);
  }

  // Writes the file. `share` scales the usual length.
  void add_input(const std::string& name, TradeFile file, double share = 1) {
    const Settings& settings = race_.settings;
    file.path = fmt::format("{}/trades-{}", settings.folder, inputs_.size());
    file.trades = static_cast<int64_t>(share * static_cast<double>(settings.events.value_or(
                                                   settings.quick ? 1'000'000 : 20'000'000)));
    inputs_[name] = {file, file.write()};
  }

  // Checks its answer, which also warms it up.
  void add_engine(const std::string& name, const std::string& engine) {
    if (!race_.settings.has_engine(engine)) return;
    const Input& input = inputs_.at(name);
    const bool is_duckdb = engine == "duckdb";
    std::unique_ptr<Contestant>& contestant = contestants_[engine];
    if (!contestant) contestant = race_.entries.start(engine, Entries::Goal::kThroughput);
    PrintedTable printed(false);
    contestant->run({is_duckdb ? input.file.duckdb_query(true) : input.file.script(kPrint)},
                    [&](std::string_view line) { printed.apply(line); });
    if (const std::string verdict = printed.verdict(input.answer); !verdict.empty())
      throw std::runtime_error(
          fmt::format("wrong answer from {} on {}: {}", engine, name, verdict));
    const RaceJob job{is_duckdb ? input.file.duckdb_query(false) : input.file.script(kBlackhole)};
    entries_.push_back({name, engine, [&contestant, job] {
                          return contestant->run(job, [](std::string_view) {});
                        }});
  }

  void add_loop(const std::string& name, const std::string& program,
                LoopTotals (*loop)(const std::string&)) {
    const auto count = [&input = inputs_.at(name), loop] {
      const LoopTotals totals = loop(input.file.path);
      if (totals.rows != input.answer.rows() || totals.trades != input.file.trades)
        throw std::runtime_error("wrong answer from a hand-written loop");
    };
    entries_.push_back(
        {name, program, [count] { return run_in_child(count, [](std::string_view) {}); }});
  }

  void run() {
    for (int round = 0; round < race_.runs(); ++round) {
      for (Entry& entry : entries_) {
        const TradeFile& file = inputs_.at(entry.input).file;
        bring_into_cache(file.path);
        entry.cpu_ns.add(entry.run().cpu_s * 1e9 / static_cast<double>(file.trades));
      }
    }
    for (const Entry& entry : entries_) {
      const double cpu_ns = entry.cpu_ns.median();
      sheet_.rows.push_back(
          {entry.input, entry.program, cpu_ns, entry.cpu_ns.range(), 1000 / cpu_ns});
      log_progress(fmt::format("{}, {}: {:.1f} ns a trade", entry.input, entry.program, cpu_ns));
    }
    race_.report.sheets.push_back(sheet_);
  }

  using Name = std::pair<std::string, std::string>;  // An input and a program.
  enum Bound { kAtMost, kAtLeast };

  // The CPU of the one over that of the other, if both have run.
  void compare(const Name& one, const Name& other, Bound kind, std::optional<double> bound) {
    const auto name_of = [](const Entry& entry) { return Name(entry.input, entry.program); };
    const auto first = std::ranges::find(entries_, one, name_of);
    const auto second = std::ranges::find(entries_, other, name_of);
    if (first == entries_.end() || second == entries_.end()) return;
    const std::string name =
        one.first == other.first
            ? fmt::format("{}: CPU, {} / {}", one.first, one.second, other.second)
            : fmt::format("{}: CPU, {} / {}", one.second, one.first, other.first);
    race_.report.figures.push_back(
        {name, first->cpu_ns.median() / second->cpu_ns.median(), bound, kind == kAtMost});
  }

 private:
  struct Input {
    TradeFile file;
    Table answer;
  };
  struct Entry {
    std::string input;
    std::string program;
    std::function<Cost()> run;
    Spread cpu_ns;
  };

  Race& race_;
  Sheet sheet_;
  std::map<std::string, Input> inputs_;
  std::map<std::string, std::unique_ptr<Contestant>> contestants_;
  std::vector<Entry> entries_;
};

}  // namespace

void race_file(Race& race) {
  Heat heat(race, "Trades counted per ticker and second, from a cached file on one thread");
  heat.add_input("JSON", {});
  heat.add_input("CSV", {.layout = Layout::kCsv});
  for (const char* engine : {"weir", "flink", "duckdb"}) heat.add_engine("JSON", engine);
  heat.add_loop("JSON", "simdjson loop", count_with_simdjson);
  heat.add_loop("JSON", "trusting loop", count_trusting_the_layout);
  for (const char* engine : {"weir", "duckdb"}) heat.add_engine("CSV", engine);
  heat.run();
  heat.compare({"JSON", "flink"}, {"JSON", "weir"}, Heat::kAtLeast, 40);
  heat.compare({"JSON", "duckdb"}, {"JSON", "weir"}, Heat::kAtLeast, {});
  heat.compare({"JSON", "weir"}, {"JSON", "simdjson loop"}, Heat::kAtMost, {});
  heat.compare({"JSON", "weir"}, {"JSON", "trusting loop"}, Heat::kAtMost, 2);
  heat.compare({"CSV", "weir"}, {"JSON", "weir"}, Heat::kAtMost, 1);
}

void race_layouts(Race& race) {
  Heat heat(race, "The same count from harder JSON");
  const std::pair<const char*, Layout> layouts[] = {{"shuffled fields", Layout::kShuffled},
                                                    {"long strings", Layout::kLongStrings},
                                                    {"nested records", Layout::kNested}};
  for (const auto& [name, layout] : layouts) {
    heat.add_input(name, {.layout = layout}, 0.25);
    for (const char* engine : {"weir", "duckdb"}) heat.add_engine(name, engine);
  }
  heat.run();
  for (const auto& [name, layout] : layouts)
    heat.compare({name, "duckdb"}, {name, "weir"}, Heat::kAtLeast, 2);
}

void race_keys(Race& race) {
  if (!race.settings.has_engine("weir")) return;
  Heat heat(race, "The same count over more keys, at 2 million trades a second of event time");
  const std::tuple<const char*, Keys, int64_t> inputs[] = {
      {"10,000 keys", Keys::kUniform, 10'000},
      {"10 million uniform keys", Keys::kUniform, 10'000'000},
      {"10 million Zipf keys", Keys::kZipf, 10'000'000},
      {"a million keys in rotation", Keys::kInRotation, 1'000'000}};
  for (const auto& [name, keys, tickers] : inputs) {
    heat.add_input(name,
                   {.keys = keys,
                    .tickers = tickers,
                    .trades_per_second = race.settings.rate.value_or(2'000'000)},
                   2);
    heat.add_engine(name, "weir");
  }
  heat.run();
  heat.compare({"10 million uniform keys", "weir"}, {"10,000 keys", "weir"}, Heat::kAtMost, 3);
  heat.compare({"10 million Zipf keys", "weir"}, {"10,000 keys", "weir"}, Heat::kAtMost, 2);
}

}  // namespace weir::bench
