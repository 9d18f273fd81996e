#pragma once

#include "engine/node/members.h"

// A short run of a query on its real input, which writes nothing and tells what its steps cost.
namespace weir {

double seconds_to_sample(const PreparedQuery& query);

// For how many seconds of input it has read rows; 0 while it has read none.
double seconds_sampled(const Job& job, int64_t now_ns, bool is_over);

// Requires: it was wound up after that many seconds, and has ended.
Estimates estimate(const PreparedQuery& query, Segment& trial, double seconds);

}  // namespace weir
