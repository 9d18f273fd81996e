#pragma once

#include <string_view>

#include "simulate/wide_area/scenario.h"

namespace weir::wide_area {

struct Scheme {
  enum class Choice { Probing, Random, Greedy };

  std::string_view name;
  Choice choice = Choice::Probing;
  bool reuses_streams = false;
  bool projects_impact = false;
};

constexpr Scheme kFull{"Full", Scheme::Choice::Probing, true, true};
constexpr Scheme kComposition{"Composition"};
constexpr Scheme kGreedy{"Greedy", Scheme::Choice::Greedy};
constexpr Scheme kRandom{"Random", Scheme::Choice::Random};
constexpr Scheme kWithoutReuse{"Full without reuse", Scheme::Choice::Probing, false, true};
constexpr Scheme kWithoutProjection{"Full without projection", Scheme::Choice::Probing, true,
                                    false};

// How things stand once every request has its answer. All are doubles, so that runs can be
// averaged.
struct Outcome {
  double admitted = 0;
  double within_bound = 0;
  double violations = 0;
  double mean_delay_ms = 0;
  double set_up_ms = 0;   // The mean over those admitted.
  double look_up_ms = 0;  // The part of that spent on the directory.

  // For each request.
  double probe_messages = 0;
  double commit_messages = 0;
  double directory_messages = 0;
  double renewal_messages = 0;

  double mean_load = 0;
  double top_load = 0;
  double top_link_load = 0;
  double reuse_share = 0;  // Of the admitted plans' operators, those that did not have to run.
};

// Delays come from the model, or from following every event for `event_seconds` if that is not 0.
Outcome run_experiment(const Parameters& parameters, const Scheme& scheme,
                       double event_seconds = 0);

}  // namespace weir::wide_area
