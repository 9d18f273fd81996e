#include "simulate/plots.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/core.h>

#include "base/markup.h"

namespace weir {
namespace {

constexpr double kLeft = 56, kRight = 396, kTop = 12, kBottom = 212;
// Okabe and Ito's, which colour-blind readers can tell apart.
constexpr const char* kColours[] = {"#0072b2", "#d55e00", "#009e73",
                                    "#cc79a7", "#e69f00", "#56b4e9"};

constexpr const char* kStyle = R"(
:root { color-scheme: light dark }
body { font: 15px system-ui, sans-serif; margin: 2em }
pre { overflow-x: auto }
figure { display: inline-block; vertical-align: top; width: 420px; margin: 0 1em 1.5em 0 }
figcaption { font-weight: 600 }
text { font-size: 12px; fill: currentColor }
line { stroke: #8884 }
span { margin-right: 1em; white-space: nowrap; font-size: 13px }
)";

// Maps values to pixels, between round ends.
class Axis {
 public:
  Axis(std::vector<double> values, bool is_logarithmic, double from, double to)
      : is_logarithmic_(is_logarithmic), from_(from), to_(to) {
    std::erase_if(values, [](double value) { return value <= 0; });
    if (values.empty()) values = {1};
    const auto [least, most] = std::ranges::minmax(values);
    if (is_logarithmic) {
      low_ = std::floor(std::log10(least));
      high_ = std::max(std::ceil(std::log10(most)), low_ + 1);
      return;
    }
    step_ = std::pow(10, std::floor(std::log10(most / 5)));
    const double steps = most / step_;
    step_ *= steps > 25 ? 10 : steps > 12 ? 5 : steps > 6 ? 2 : 1;
    high_ = std::ceil(most / step_ - 1e-9) * step_;
  }

  double place_of(double value) const {
    const double scaled = is_logarithmic_ ? std::max(std::log10(value), low_) : value;
    return from_ + (to_ - from_) * (scaled - low_) / (high_ - low_);
  }

  std::vector<double> ticks() const {
    std::vector<double> ticks;
    for (int i = 0; low_ + i * step_ <= high_ + step_ / 2; ++i)
      ticks.push_back(is_logarithmic_ ? std::pow(10, low_ + i) : i * step_);
    return ticks;
  }

 private:
  bool is_logarithmic_;
  double from_, to_;
  double low_ = 0, high_ = 1, step_ = 1;
};

std::string draw_grid(const Axis& across, const Axis& up) {
  std::string svg;
  for (const double tick : across.ticks()) {
    svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)",
                       across.place_of(tick), kBottom + 16, short_number(tick));
  }
  for (const double tick : up.ticks()) {
    svg += fmt::format(R"(<line x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/>)"
                       R"(<text x="{0}" y="{2:.1f}" dx="-6" dy="4" text-anchor="end">{3}</text>)",
                       kLeft, kRight, up.place_of(tick), short_number(tick));
  }
  return svg;
}

std::string draw(const Plot& plot) {
  std::vector<double> xs, ys;
  for (const Plot::Line& line : plot.lines) {
    for (const auto& [x, y] : line.points) {
      xs.push_back(x);
      ys.push_back(y);
    }
  }
  const Axis across(xs, false, kLeft, kRight);
  const Axis up(ys, plot.is_logarithmic, kBottom, kTop);
  std::string svg = draw_grid(across, up);
  std::string legend;
  for (size_t i = 0; i < plot.lines.size(); ++i) {
    const char* colour = kColours[i % std::size(kColours)];
    const std::string name = escape_markup(plot.lines[i].name);
    std::string path;
    for (const auto& [x, y] : plot.lines[i].points) {
      path += fmt::format("{:.1f},{:.1f} ", across.place_of(x), up.place_of(y));
      svg += fmt::format(
          R"(<circle cx="{:.1f}" cy="{:.1f}" r="3" fill="{}"><title>{}: {} at {}</title></circle>)",
          across.place_of(x), up.place_of(y), colour, name, short_number(y), short_number(x));
    }
    svg += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="2"/>)", path,
                       colour);
    legend += fmt::format(R"(<span><b style="color:{}">&#9679;</b> {}</span> )", colour, name);
  }
  return fmt::format(
      R"(<figure><figcaption>{}</figcaption><svg viewBox="0 0 420 250" role="img">{})"
      R"(<text x="{}" y="245" text-anchor="middle">{}</text></svg>{}</figure>)"
      "\n",
      escape_markup(plot.title), svg, (kLeft + kRight) / 2, escape_markup(plot.x_name),
      plot.lines.size() > 1 ? legend : "");
}

}  // namespace

std::string short_number(double value) {
  constexpr std::pair<double, const char*> kUnits[] = {
      {1e12, "T"}, {1e9, "G"}, {1e6, "M"}, {1e3, "k"}};
  for (const auto& [size, unit] : kUnits) {
    if (value >= 0.9995 * size) return fmt::format("{:.3g}{}", value / size, unit);
  }
  return fmt::format("{:.3g}", value);
}

std::string page_of_plots(const std::string& title, const std::vector<PlotSection>& sections) {
  std::string page = fmt::format(
      "<!doctype html>\n<meta "
      "charset=\"utf-8\">\n<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n",
      escape_markup(title), kStyle);
  for (const PlotSection& section : sections) {
    if (!section.heading.empty()) page += "<h2>" + escape_markup(section.heading) + "</h2>\n";
    if (!section.text.empty()) {
      page += "<pre>";
      for (const auto line : std::views::split(section.text, '\n'))
        page += escape_markup(std::string_view(line.begin(), line.end())) + "\n";
      page += "</pre>\n";
    }
    for (const Plot& plot : section.plots) page += draw(plot);
  }
  return page;
}

}  // namespace weir
