#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include <weir/weir.h>

#include "options.h"

// Input that is a function of a seed and an event's number, so a restart can make it again.
namespace s4 {

constexpr uint64_t mix(uint64_t z) {
  z += 0x9E3779B97F4A7C15;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27) * 0x94D049BB133111EB;
  return z ^ z >> 31;
}

// The random numbers of one event, in turn.
class Draws {
 public:
  Draws(uint64_t seed, uint64_t event) : next_(mix(mix(seed) + event)) {}

  uint64_t next() { return mix(next_++); }
  uint32_t below(uint32_t bound) { return static_cast<uint32_t>(next() % bound); }
  double uniform() { return static_cast<double>(next() >> 11) / 0x1p53; }

 private:
  uint64_t next_;
};

// Picks a rank r from 1 to `ranks` with the weight r^-exponent.
class Zipf {
 public:
  Zipf(uint32_t ranks, double exponent) : starts_(std::bit_ceil(ranks) + size_t{1}) {
    double sum = 0;
    for (uint32_t rank = 1; rank <= ranks; ++rank)
      sums_.push_back(sum += std::pow(rank, -exponent));
    for (size_t i = 0; i < starts_.size(); ++i) {
      starts_[i] = find(static_cast<double>(i) / buckets(), 0, ranks - 1);
    }
  }

  uint32_t operator()(Draws& draws) const {
    const double share = draws.uniform();
    const auto bucket = static_cast<size_t>(share * buckets());
    return 1 + find(share, starts_[bucket], starts_[bucket + 1]);
  }

 private:
  double buckets() const { return static_cast<double>(starts_.size() - 1); }
  uint32_t find(double share, uint32_t first, uint32_t last) const {
    return std::upper_bound(&sums_[first], &sums_[last], share * sums_.back()) - sums_.data();
  }

  std::vector<double> sums_;
  std::vector<uint32_t> starts_;  // Narrows the search.
};

struct Load {
  static Load from(Options& options) {
    return {options.take_number("--events", 1'000'000, 0), options.take_number("--rate", 0),
            static_cast<uint64_t>(options.take_number("--seed", 1, 0))};
  }

  int64_t events = 0;
  int64_t rate = 0;  // 0 is flat out.
  uint64_t seed = 1;
};

// An adapter that emits make(number, time) for each number in turn.
template <typename Make>
struct Generator {
  static constexpr bool never_blocks = true;

  const Load load;
  const Make make;
  int64_t next = 0;
  weir::Unsaved<std::optional<weir::Time>> start = {};  // When number 0 would have been due.

  weir::Flow read(weir::AdapterContext& context) {
    constexpr int64_t kBurst = 64;
    const weir::Time now = context.now();
    if (!*start) *start = now - delay_of(next);
    for (const int64_t end = std::min(next + kBurst, load.events); next < end; ++next) {
      const weir::Time due = load.rate > 0 ? **start + delay_of(next) : now;
      if (due > now) return weir::Flow::Wait;
      context.emit(make(next, due));
    }
    return next < load.events ? weir::Flow::More : weir::Flow::End;
  }

  weir::Duration delay_of(int64_t number) const {
    return weir::Duration(load.rate > 0 ? number * 1000 / load.rate : 0);
  }
};

template <typename Make>
auto generate(weir::App& app, std::string name, const Load& load, Make make,
              std::source_location place = std::source_location::current()) {
  using Event = std::invoke_result_t<Make, int64_t, weir::Time>;
  return app.adapter(std::move(name), Generator<Make>{load, std::move(make)}, place)
      .template output<Event>();
}

}  // namespace s4
