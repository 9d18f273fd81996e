#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "base/time.h"

namespace weir {

// What a source was like a moment ago, for those who watch its job.
struct SourceView {
  struct Split {
    std::string name;
    Timestamp watermark = kNoWatermark;
    bool is_waited_for = true;  // Otherwise it is idle, or at its end for now.
    int64_t read_ns = 0;        // When it last gave rows. 0 if it has not.
    int64_t gap_ns = 0;         // About the longest time between its rows, of late.
  };

  struct Sample {
    std::string place;
    std::string fault;
  };

  static constexpr int64_t kLongestAgeMs = 250;  // Unless nothing has changed since.

  Timestamp time = 0;
  std::string table;
  std::string name;  // Of what it looks for splits in.
  bool has_event_time = false;
  bool is_idle = false;
  bool has_ended = false;
  int64_t opened_ns = 0;
  int64_t wait_ns = 0;  // Of its latest rows, from when they were there until they were read.
  Timestamp watermark = kNoWatermark;
  size_t split_count = 0;
  std::vector<Split> splits;  // Those that are waited for first, and the lowest first. At most 100.
  // The latest few.
  std::deque<Sample> late_rows;
  std::deque<Sample> bad_rows;
};

}  // namespace weir
