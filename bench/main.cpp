#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <system_error>

#include <fmt/core.h>

#include "bench/workloads.h"

namespace weir::bench {
namespace {

constexpr const char* kUsage = R"(Usage: weir-bench WORKLOAD [OPTION...]

Workloads:
  race         Weir beside Flink, Jet, Spark and DuckDB, with the same input, cores and checks
  trades       How soon live trades are counted in three shapes of window: from Weir's generator
               at 2,000,000 a second, and through Kafka at the highest rate that is sustained
  checkpoints  What a checkpoint every second costs a count over millions of keys
  nexmark      Twenty queries over 10 million events of an auction site
  s4           Processing elements in C++: beside hand-written baselines, in the six S4
               applications, and step by step
  sharing      A hundred queries on one live node, with and without sharing
  admission    Queries arrive until one is refused; and one sink is blocked for a minute
  cluster      Nodes that die, join and are drained; two beside one; a ping-pong between two
  compose      Requests on a simulated overlay of 500 nodes: the product's probes beside baselines
  predict      Forecasts for sixteen jobs, beside what those jobs then do
  probe        weir-probe beside Weir's own meters; and on Flink and Weir, reading from Kafka
  ysb          The Yahoo Streaming Benchmark, over 5 million JSON events from a file
  ysb-latency  How soon its counts appear, at 100,000 events a second

Options:
  --quick       Less input and fewer rounds: a smoke test
  --json        Print the figures as JSON
  --weir PATH   The program to measure; by default the one beside this
  --threads N   Weir's workers. By default one a core for trades, checkpoints and the
                applications of s4, and otherwise 1

Options for race, which fetches the other engines with Maven and pip, and takes hours. With
--quick it takes minutes:
  --part NAME    Only this part. May be repeated. The trade monitor: kafka, generator. Beside Flink:
                 ysb, nexmark. The trade count: file, layouts, keys
  --engine NAME  Only weir, flink, jet, spark or duckdb. May be repeated
  --window S, --rate N, --seconds N, --kafka ADDRESS  As for trades
  --query NAME, --events N  As for nexmark. --events also sets the length of the files
  --runs N       Of each measurement; 3 by default
  --output DIR   Write race.json there, and plots of the latencies

Options for trades, which takes about 25 minutes without any:
  --transport T    Only generator or kafka; --quick leaves Kafka out unless it is named. Or file:
                   20 million trades flat out, beside a hand-written simdjson loop
  --window S       Only the windows of 1, 10 or 60 seconds
  --rate N         Trades a second, with no search for the highest
  --seconds N      The length of each run, with its warm-up
  --kafka ADDRESS  A single broker to make topics on. By default tools/services starts one
  --commit         Write files exactly once, so that a row is visible only after a checkpoint

Options for checkpoints:
  --keys N      Only this many keys
  --events N    The rows to time once all keys are in state

Options for nexmark and ysb:
  --query NAME  Only this query, such as q5 or windowed. May be repeated
  --events N    The length of the input
  --check       Check the answers, and time nothing
  --skew        For ysb: put events out of order, a few by up to a minute

Options for s4:
  --part NAME   Only this part. May be repeated. Beside baselines and targets: counter, round-trip,
                instances, expiry. The applications: ping-pong, router, hashtags, words,
                classifier, search. The cost of each step: steps
  --events N    For each application but ping-pong
  --check       Check the answers on a little input, and print no figures. The applications run on
                1, 2 and 4 threads, and through crashes
  --nodes N     With --check: run the applications on a cluster of 2 or 3 nodes instead

Options for cluster, which starts ZooKeeper through tools/services:
  --part NAME   Only this part. May be repeated: failover, moves, throughput, ping-pong
  --keys N      In state: by default 100,000 for failover, and 5 million for moves
  --events N    The trades for throughput

Options for sharing and admission:
  --part NAME   Of sharing: mix, thresholds, quiet. Of admission: arrivals, blocked
  --rate N      Trades a second, for mix and for each arrival
  --seconds N   How long to measure those
  --keys N      For each arrival: its tickers, 10,000 by default
  --latency MS  And its target, 250 by default
  --check       For sharing: compare the rows of a few queries, and time nothing

Options for compose:
  --part NAME   Only this sweep. May be repeated: requests, strictness, popularity,
                probing-ratio, nodes
  --nodes N     Where a sweep does not vary them; 500 by default
  --requests N  The same; 1,000 by default
  --runs N      For each point; 10 by default
  --output DIR  Write all sweeps there, as compose.csv and compose.html

Options for predict:
  --query NAME  Only this job. May be repeated
  --seconds N   The length of each run at a rate; 5 by default

Options for probe:
  --part NAME   Only this part. May be repeated: meters, overhead, ysb. That last fetches Flink
                with Maven, and --quick leaves it out unless it is named
  --seconds N   For ysb: how long to probe each run; 60 by default
  --kafka ADDRESS  As for trades
  --output DIR  For ysb: keep each profile there, as JSON and as a flame graph

Files go in TMPDIR and take a few GB. A wrong answer exits with 1.
)";

struct Workload {
  std::string_view name;
  Report (*run)(const Settings&);
  std::vector<std::string_view> options;  // Besides --quick, --json and --weir.
};

const Workload& find_workload(std::string_view name) {
  static const std::vector<Workload> workloads = {
      {"race",
       run_race,
       {"--threads", "--part", "--engine", "--window", "--rate", "--seconds", "--kafka", "--query",
        "--events", "--runs", "--output"}},
      {"trades",
       run_trades,
       {"--threads", "--transport", "--window", "--rate", "--seconds", "--kafka", "--commit"}},
      {"checkpoints", run_checkpoints, {"--threads", "--keys", "--events"}},
      {"nexmark", run_nexmark, {"--threads", "--query", "--events", "--check"}},
      {"s4", run_s4, {"--threads", "--part", "--events", "--check", "--nodes"}},
      {"cluster", run_cluster, {"--part", "--keys", "--events"}},
      {"sharing", run_sharing, {"--threads", "--part", "--rate", "--seconds", "--check"}},
      {"admission",
       run_admission,
       {"--threads", "--part", "--rate", "--seconds", "--keys", "--latency"}},
      {"compose",
       run_compose,
       {"--threads", "--part", "--nodes", "--requests", "--runs", "--output"}},
      {"predict", run_predict, {"--threads", "--query", "--seconds"}},
      {"probe", run_probe, {"--part", "--seconds", "--kafka", "--output"}},
      {"ysb", run_ysb, {"--threads", "--query", "--events", "--check", "--skew"}},
      {"ysb-latency", run_ysb_latency, {"--threads"}}};
  const auto found = std::ranges::find(workloads, name, &Workload::name);
  if (found != workloads.end()) return *found;
  throw std::invalid_argument(fmt::format("there is no workload '{}'", name));
}

class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "weir-bench-XXXXXX") {
    if (!mkdtemp(path_.data())) {
      throw std::system_error(errno, std::generic_category(), "cannot make " + path_);
    }
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

struct Request {
  std::string_view workload;
  std::vector<std::string_view> options;  // Those given that not every workload takes.
  Settings settings;
  bool as_json = false;
  bool wants_help = false;
};

int64_t number_for(std::string_view option, std::string_view text, int64_t least, int64_t most) {
  int64_t number = 0;
  const bool is_whole = std::from_chars(text.begin(), text.end(), number).ptr == text.end();
  if (is_whole && number >= least && number <= most) return number;
  throw std::invalid_argument(fmt::format("{} takes a number from {} to {}", option, least, most));
}

Request parse(std::span<char*> words) {
  Request request;
  Settings& settings = request.settings;
  settings.weir = std::filesystem::read_symlink("/proc/self/exe").replace_filename("weir");
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const auto is = [&](std::string_view option) {
      if (word == option) request.options.push_back(option);
      return word == option;
    };
    const auto value = [&] {
      if (++i < words.size()) return words[i];
      throw std::invalid_argument(fmt::format("{} needs a value", word));
    };
    if (word == "--help" || word == "-h") {
      request.wants_help = true;
    } else if (word == "--quick") {
      settings.quick = true;
    } else if (word == "--json") {
      request.as_json = true;
    } else if (word == "--weir") {
      settings.weir = value();
    } else if (is("--threads")) {
      settings.threads = static_cast<int>(number_for(word, value(), 1, 256));
    } else if (is("--nodes")) {
      settings.nodes = static_cast<int>(number_for(word, value(), 2, 100'000));
    } else if (is("--runs")) {
      settings.runs = static_cast<int>(number_for(word, value(), 1, 1'000));
    } else if (is("--requests")) {
      settings.requests = number_for(word, value(), 1, 1'000'000);
    } else if (is("--output")) {
      settings.output = value();
    } else if (is("--query")) {
      settings.queries.emplace_back(value());
    } else if (is("--engine")) {
      settings.engines.emplace_back(value());
    } else if (is("--part")) {
      settings.parts.emplace_back(value());
    } else if (is("--events")) {
      settings.events = number_for(word, value(), 10, 1'000'000'000'000);
    } else if (is("--check")) {
      settings.only_check = true;
    } else if (is("--skew")) {
      settings.skew = true;
    } else if (is("--latency")) {
      settings.latency_ms = number_for(word, value(), 1, 60'000);
    } else if (is("--keys")) {
      settings.keys = number_for(word, value(), 10'000, 1'000'000'000);
    } else if (is("--transport")) {
      settings.transport = value();
    } else if (is("--window")) {
      settings.window_s = number_for(word, value(), 1, 60);
    } else if (is("--rate")) {
      settings.rate = number_for(word, value(), 1'000, 1'000'000'000);
    } else if (is("--seconds")) {
      settings.seconds = number_for(word, value(), 3, 3'600);
    } else if (is("--kafka")) {
      settings.kafka = value();
    } else if (is("--commit")) {
      settings.commits = true;
    } else if (request.workload.empty() && !word.starts_with('-')) {
      request.workload = word;
    } else {
      throw std::invalid_argument(fmt::format("cannot use '{}'", word));
    }
  }
  return request;
}

void run(Request request) {
  if (request.wants_help) return fmt::print("{}", kUsage);
  const Workload& workload = find_workload(request.workload);
  for (const std::string_view option : request.options) {
    if (std::ranges::find(workload.options, option) != workload.options.end()) continue;
    throw std::invalid_argument(fmt::format("{} does not take {}", workload.name, option));
  }
  const ScratchFolder folder;
  request.settings.folder = folder.path();
  const Report report = workload.run(request.settings);
  request.as_json ? print_json(report) : print_table(report);
}

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
  try {
    weir::bench::run(weir::bench::parse(std::span(argv, argc).subspan(1)));
    return 0;
  } catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "error: %s\n\n%s", error.what(), weir::bench::kUsage);
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
