#pragma once

#include <string>
#include <vector>

namespace weir::wide_area {

// A figure that was worked out by hand, beside what the code gives.
struct WorkedFigure {
  std::string name;
  double expected;
  double found;
  double tolerance;

  bool agrees() const { return found >= expected - tolerance && found <= expected + tolerance; }
};

// Those of docs/composition.md: discovery, impact by formula and by events, and the balance score.
std::vector<WorkedFigure> work_the_examples();

}  // namespace weir::wide_area
