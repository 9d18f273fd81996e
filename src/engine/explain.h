#pragma once

#include <string>

#include "engine/job_report.h"

namespace weir {

// The operators as a tree from each sink down to its sources, with their figures if `measured`.
std::string explain_as_tree(const JobReport& report, bool measured);
// The same as a graph for Graphviz.
std::string explain_as_dot(const JobReport& report, bool measured);

// What limited a job that ran between those times, and what kept its results back.
std::string explain_findings(const Job& job, int64_t start_ns, int64_t end_ns, bool was_stopped);

}  // namespace weir
