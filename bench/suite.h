#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "bench/table.h"
#include "bench/workloads.h"

namespace weir::bench {

struct Query {
  enum Kind {
    kBounded,   // Keeps nothing, or only what its open windows need.
    kGrowing,   // Keeps rows for ever, and only adds to its result.
    kUpdating,  // Keeps rows or keys for ever, and may retract.
  };

  std::string name;
  std::string title;
  Kind kind;
  std::function<void(int64_t events, Table& result)> reference;
  std::string columns;  // Of the result, as in CREATE TABLE.
  std::string select;
};

// All if none is named. Throws std::invalid_argument for an unknown name.
std::vector<Query> chosen_queries(const std::vector<Query>& all,
                                  const std::vector<std::string>& names);

// `tables`, and then the query's result inserted into a sink with these options.
std::string script(const std::string& tables, const Query& query, std::string_view sink_options);

// Throws std::runtime_error unless `printed` is the reference's answer for that many events.
void require_answer(const Query& query, int64_t events, const PrintedTable& printed);

// Queries over the same tables, whose input can be had in any length.
struct Suite {
  std::string name;
  std::string input;  // What the events are, for the report.
  int64_t events;
  int64_t quick_events;
  // From this many events on, windows close as fast as they open, so bounded state is at its peak.
  int64_t steady_events;
  // Makes that much input, and returns the statements that declare it.
  std::function<std::string(int64_t events)> make_tables;
  std::vector<Query> queries;
};

// Times the chosen queries on the whole input and on a tenth of it, and checks each answer.
// Throws std::runtime_error for a wrong one, and std::invalid_argument for an unknown query.
Report run_suite(const Suite& suite, const Settings& settings);

}  // namespace weir::bench
