#include "cli/command_help.h"

namespace weir {
namespace {

struct Example {
  std::string_view command;
  std::string_view line;
};

constexpr Example kExamples[] = {
    {"", R"(weir run --final -e "SELECT page, COUNT(*) FROM 'clicks.csv' GROUP BY page")"},
    {"", "weir describe clicks.csv"},
    {"", "weir run job.sql --state job-state"},
    {"run", "weir run job.sql"},
    {"run", R"(weir run --format csv -e "SELECT * FROM 'clicks.csv' LIMIT 10")"},
    {"run", "weir run job.sql --state job-state --checkpoint-every 1s"},
    {"explain", "weir explain job.sql"},
    {"explain", "weir explain --analyze job.sql"},
    {"describe", "weir describe clicks.csv"},
    {"describe", "weir describe '*.csv'"},
    {"shell", "weir shell"},
    {"state", "weir state job-state"},
    {"state", "weir state job-state --savepoint before-upgrade"},
    {"predict", "weir predict job.sql --rate 2M --threads 4"},
    {"serve", "weir serve --state node-state --files ."},
    {"serve", "weir serve --state /shared/weir --zookeeper 127.0.0.1:2181"},
    {"submit", "weir submit job.sql --name counts --latency 50ms"},
    {"submit", "weir submit job.sql --name counts --replace"},
    {"ls", "weir ls"},
    {"ls", "weir ls counts --json"},
    {"top", "weir top"},
    {"watch", "weir watch counts"},
    {"stop", "weir stop counts"},
    {"resume", "weir resume counts"},
    {"cancel", "weir cancel counts"},
    {"drain", "weir drain --server http://127.0.0.1:8471"},
};

}  // namespace

std::vector<std::string_view> examples_of(std::string_view command) {
  std::vector<std::string_view> lines;
  for (const Example& example : kExamples) {
    if (example.command == command) lines.push_back(example.line);
  }
  return lines;
}

std::string examples_text(std::string_view command) {
  std::string text = "Examples:";
  for (const std::string_view line : examples_of(command)) text.append("\n  ").append(line);
  return text;
}

}  // namespace weir
