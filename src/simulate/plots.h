#pragma once

#include <string>
#include <utility>
#include <vector>

namespace weir {

struct Plot {
  struct Line {
    std::string name;
    std::vector<std::pair<double, double>> points;  // None is negative.
  };

  std::string title;
  std::string x_name;
  std::vector<Line> lines;  // The same position has the same colour in every plot.
  bool is_logarithmic = false;
};

struct PlotSection {
  std::string heading;
  std::string text;  // Shown as it is, in a fixed-width font.
  std::vector<Plot> plots;
};

// One HTML page, with no script and nothing to fetch.
std::string page_of_plots(const std::string& title, const std::vector<PlotSection>& sections);

// To three digits: "0.0123", "45.6", "7.89k", "12.3M".
std::string short_number(double value);

}  // namespace weir
