// A count over 10,000 keys on one thread, beside a bare hash map.
#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "bench/s4/counting.h"
#include "bench/s4/parts.h"

namespace weir::bench {
namespace {

Cost count_by_hand(const KeySequence& sequence) {
  absl::flat_hash_map<std::string, int64_t> counts;
  const Cost cost = cost_of([&] {
    for (int64_t pass = 0; pass < sequence.passes; ++pass) {
      for (const std::string& key : sequence.keys) ++counts[key];
    }
  });
  Totals totals;
  for (const auto& [key, count] : counts) totals.add(key, count);
  require(totals == Totals::of(sequence), "the baseline's counts are not those of the input");
  return cost;
}

struct Variant {
  std::string_view name;
  CounterForm form;
};

void compare(const Settings& settings, bool has_long_keys, const std::vector<Variant>& variants,
             Report& report) {
  const int64_t events = size_for(settings, 10'000'000, 2'000'000);
  const std::string_view keys = has_long_keys ? "long keys" : "counter";
  Measurement by_hand{fmt::format("{}, absl::flat_hash_map", keys), events};
  std::vector<Measurement> by_weir;
  by_weir.reserve(variants.size());
  for (const Variant& variant : variants)
    by_weir.push_back({fmt::format("{}, {}", keys, variant.name), events});

  const auto sequence = [&] { return KeySequence::fixed(events, has_long_keys); };
  for (int round = 0; round < rounds_for(settings, 9, 3); ++round) {
    by_hand.runs.push_back(in_child([&] { return count_by_hand(sequence()); }));
    for (size_t i = 0; i < variants.size(); ++i) {
      by_weir[i].runs.push_back(
          in_child([&] { return run_counter(sequence(), variants[i].form).cost; }));
    }
  }
  report.measurements.push_back(by_hand);
  for (const Measurement& weir : by_weir) {
    report.measurements.push_back(weir);
    report.figures.push_back({weir.name + ": CPU over absl's",
                              weir.median(&Cost::cpu_s) / by_hand.median(&Cost::cpu_s), 2});
  }
}

}  // namespace

void compare_counters(const Settings& settings, Report& report) {
  const Variant view{"string_view", {}};
  const Variant copy{"std::string", {.copies_text = true}};
  const Variant single{"one event a read()", {.events_per_read = 1}};
  compare(settings, false, {view, copy, single}, report);
  compare(settings, true, {view}, report);
}

}  // namespace weir::bench
