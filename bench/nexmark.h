#pragma once

#include "bench/suite.h"

namespace weir::bench::nexmark {

// Declares person, auction and bid over that many events.
std::string tables(int64_t events, std::string_view connector);
std::vector<Query> queries();

}  // namespace weir::bench::nexmark
