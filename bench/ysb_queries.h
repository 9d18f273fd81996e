#pragma once

#include <string>

#include "bench/suite.h"
#include "bench/ysb_data.h"

namespace weir::bench::ysb {

std::string from_file(const std::string& path);
// Declares the events, with those options of a connector, and the ads, which it writes into
// `folder`.
std::string make_tables(const Load& load, const std::string& connector, const std::string& folder);

// The count that is revised with every batch, and needs no watermark.
Query updating_query(const Load& load);
// The count that is written once, when the watermark passes its window.
Query windowed_query(const Load& load);

}  // namespace weir::bench::ysb
