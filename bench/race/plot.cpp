#include "bench/race/plot.h"

#include <cmath>
#include <map>

#include <fmt/core.h>

namespace weir::bench {
namespace {

constexpr double kMargin = 56;
constexpr double kWidth = 240;  // Of a panel.
constexpr double kHeight = 240;
constexpr int kNines = 3;    // Percentiles go up to 99.9.
constexpr int kDecades = 5;  // Latencies go from 0.1 ms to 10 s.

double x_of(double nines) { return nines / kNines * kWidth; }

double y_of(double ms) {
  return kHeight * (1 - std::clamp((std::log10(std::max(ms, 0.1)) + 1) / kDecades, 0.0, 1.0));
}

std::string text_at(double x, double y, std::string_view anchor, std::string_view text,
                    std::string_view colour = "#333") {
  return fmt::format("<text x='{:.0f}' y='{:.0f}' text-anchor='{}' fill='{}'>{}</text>\n", x, y,
                     anchor, colour, text);
}

std::string axes() {
  std::string svg;
  for (int decade = 0; const char* name : {"0.1 ms", "1 ms", "10 ms", "100 ms", "1 s", "10 s"}) {
    const double y = y_of(std::pow(10, decade++ - 1));
    svg += fmt::format("<path d='M0 {:.0f}h{}' stroke='#ddd'/>\n", y, kWidth) +
           text_at(-6, y + 4, "end", name);
  }
  for (int nines = 0; const char* name : {"least", "p90", "p99", "p99.9"}) {
    const double x = x_of(nines++);
    svg += fmt::format("<path d='M{:.0f} 0v{}' stroke='#ddd'/>\n", x, kHeight) +
           text_at(x, kHeight + 16, "middle", name);
  }
  return svg;
}

std::string curve(const Histogram& latency, std::string_view colour) {
  constexpr int kSteps = 60;
  std::string points;
  for (int step = 0; step <= kSteps; ++step) {
    const double nines = static_cast<double>(step) * kNines / kSteps;
    const std::optional<int64_t> micros = latency.percentile(100 - 100 * std::pow(10, -nines));
    if (micros)
      points +=
          fmt::format("{:.0f},{:.0f} ", x_of(nines), y_of(static_cast<double>(*micros) / 1000));
  }
  return fmt::format("<polyline points='{}' fill='none' stroke='{}' stroke-width='2'/>\n", points,
                     colour);
}

}  // namespace

std::string plot_latencies(const std::vector<LiveResult>& results) {
  const std::map<std::string, std::string_view> colours = {
      {"weir", "#0072b2"}, {"flink", "#cc79a7"}, {"jet", "#009e73"}, {"spark", "#d55e00"}};
  std::vector<std::string> jobs;
  for (const LiveResult& result : results) {
    if (std::ranges::count(jobs, result.job) == 0) jobs.push_back(result.job);
  }
  std::string panels;
  double left = kMargin;
  for (const std::string& job : jobs) {
    panels += fmt::format("<g transform='translate({},32)'>\n", left) +
              text_at(kWidth / 2, -14, "middle", job) + axes();
    for (double x = 0; const LiveResult& result : results) {
      if (result.job != job || !result.has_figures()) continue;
      const std::string_view colour = colours.at(result.engine);
      panels += curve(result.visible, colour) +
                text_at(x + 30, kHeight + 38, "middle", result.engine, colour);
      x += kWidth / 4;
    }
    panels += "</g>\n";
    left += kWidth + kMargin + 8;
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' font-family='sans-serif' "
      "font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n{}</svg>\n",
      left - kMargin + 16, kHeight + 84, panels);
}

}  // namespace weir::bench
