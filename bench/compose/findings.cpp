#include "bench/compose/findings.h"

#include <algorithm>

#include <fmt/core.h>

namespace weir::bench {
namespace {

using wide_area::Outcome;

constexpr size_t kBaselines[] = {kComposition, kGreedy, kRandom};

void add(Sheet& sheet, const std::string& finding, bool holds, const std::string& evidence) {
  sheet.rows.push_back({finding, holds ? "holds" : "DOES NOT HOLD", evidence});
}

void judge_reuse(Sheet& sheet, const Sweep::Point& point) {
  const auto compare = [&](const char* finding, double Outcome::* value, bool should_rise,
                           const char* unit) {
    const double with = point.by_scheme[kFull].*value;
    const double without = point.by_scheme[kWithoutReuse].*value;
    add(sheet, finding, should_rise ? with > without : with < without,
        fmt::format("{:.0f}{}, and {:.0f} without", with, unit, without));
  };
  compare("Reuse lowers delay", &Outcome::mean_delay_ms, false, " ms");
  // Projection keeps delay near the bound by refusing, whatever else is done.
  const double reusing = point.by_scheme[kWithoutProjection].mean_delay_ms,
               plain = point.by_scheme[kComposition].mean_delay_ms;
  add(sheet, "  where neither projects impact", reusing < plain,
      fmt::format("{:.0f} ms, and {:.0f} without", reusing, plain));
  compare("Reuse carries more applications", &Outcome::within_bound, true, "");
  compare("Reuse cuts probe traffic", &Outcome::probe_messages, false, " messages a request");
  compare("Reuse cuts set-up time", &Outcome::set_up_ms, false, " ms");
  const auto probing_ms = [&](size_t scheme) {
    return point.by_scheme[scheme].set_up_ms - point.by_scheme[scheme].look_up_ms;
  };
  add(sheet, "  leaving out the directory's answers", probing_ms(kFull) < probing_ms(kWithoutReuse),
      fmt::format("{:.0f} ms, and {:.0f} without", probing_ms(kFull), probing_ms(kWithoutReuse)));
}

void judge_scaling(Sheet& sheet, const Sweep& sweep) {
  const auto growth = [&](size_t scheme) {
    return 100 * (sweep.points.back().by_scheme[scheme].mean_delay_ms /
                      sweep.points.front().by_scheme[scheme].mean_delay_ms -
                  1);
  };
  const auto compare = [&](const char* finding, size_t other) {
    add(sheet, finding, growth(kFull) < growth(other),
        fmt::format("{:+.0f}% from {} to {} requests; {} {:+.0f}%", growth(kFull),
                    sweep.points.front().value, sweep.points.back().value, kSchemes[other].name,
                    growth(other)));
  };
  compare("Delay scales better than the baselines'", std::ranges::min(kBaselines, {}, growth));
  compare("  thanks to reuse", kWithoutReuse);
  compare("  thanks to projection", kWithoutProjection);
}

// Each shows the point at which the lead is smallest.
void judge_lead(Sheet& sheet, const Sweep& sweep) {
  const auto compare = [&](const char* what, double Outcome::* value, double sign) {
    const auto rival_at = [&](const Sweep::Point& point) {
      return std::ranges::max(
          kBaselines, {}, [&](size_t scheme) { return sign * (point.by_scheme[scheme].*value); });
    };
    const auto lead_at = [&](const Sweep::Point& point) {
      return sign * (point.by_scheme[kFull].*value - point.by_scheme[rival_at(point)].*value);
    };
    const Sweep::Point& closest = *std::ranges::min_element(sweep.points, {}, lead_at);
    add(sheet, fmt::format("It leads at every {}: {}", sweep.name, what), lead_at(closest) > 0,
        fmt::format("at {}: {:.0f}; {} {:.0f}", closest.value, closest.by_scheme[kFull].*value,
                    kSchemes[rival_at(closest)].name, closest.by_scheme[rival_at(closest)].*value));
  };
  compare("within bound", &Outcome::within_bound, 1);
  compare("delay in ms", &Outcome::mean_delay_ms, -1);
}

}  // namespace

Sheet judge_findings(const Sweep::Point& at_defaults, const std::vector<Sweep>& sweeps) {
  Sheet sheet{"What Synergy's authors report, for the full scheme here",
              {"finding", "verdict", "evidence"}};
  judge_reuse(sheet, at_defaults);
  for (const Sweep& sweep : sweeps) {
    if (sweep.name == "requests") judge_scaling(sheet, sweep);
    if (sweep.name == "strictness" || sweep.name == "popularity") judge_lead(sheet, sweep);
  }
  return sheet;
}

}  // namespace weir::bench
