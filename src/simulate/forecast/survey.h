#pragma once

#include <map>
#include <vector>

#include "simulate/forecast/key_census.h"
#include "simulate/forecast/sample.h"

namespace weir::forecast {

// Three samples of one job. Operators go by their index in it.
struct Survey {
  // How far the watermarks moved in its steady part.
  double event_time_of(const Sample& sample) const;

  double rate = 0;  // The one in question.

  // Flat out too, but a generator's times are as dense as at that rate. It warms the caches, and
  // gives the rest of this group.
  Sample first;
  std::map<size_t, KeyProfile> keys;
  std::map<size_t, Element> inputs;   // The largest batch that each took,
  std::map<size_t, Element> outputs;  // and gave.
  double idle_bytes = 0;              // What the process held before it.
  double buffer_bytes = 0;            // And then besides state.

  std::map<size_t, double> shares;  // Of the rate, by source.
  Sample flat_out;
  Sample paced;  // At the rate in question, unless that is too near the highest.
};

// `outline` is the subject's job, described for as many workers. Throws SqlError for an input that
// cannot be read twice, and what take_sample() throws.
Survey take_survey(const Subject& subject, const Job& outline, double rate, double seconds);

// Null unless it is a table's source or sink.
const Connector* connector_behind(const JobOperator& step);

}  // namespace weir::forecast
