#include <weir/harness.h>

#include "door.h"

using namespace std::chrono_literals;

int main() {
  weir::Harness<Door> test;
  auto readings = test.from<Reading>(&Reading::door);
  auto alerts = test.output<Alert>();

  const weir::Time noon(12h);
  readings.send({"front", noon, true});
  readings.send({"back", noon, true});
  readings.send({"back", noon + 1min, false});
  test.restart();  // Through a checkpoint.
  test.advance_watermark(noon + 5min);

  const std::vector<Alert> raised = alerts.take();
  return raised.size() == 1 && raised[0].door == "front" && !test.instance("back") ? 0 : 1;
}
