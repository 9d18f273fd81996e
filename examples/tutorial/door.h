#pragma once

#include <weir/weir.h>

struct Reading {
  std::string door;
  weir::Time ts;
  bool is_open;
};

struct Alert {
  std::string door;
  weir::Time ts;
};

// Raises an alert when its door has been open for five minutes.
struct Door {
  std::optional<weir::Time> deadline;

  void on(const Reading& reading, weir::Context& context) {
    if (!reading.is_open) {
      context.remove();  // Its timer goes with it.
    } else if (!deadline) {
      deadline = reading.ts + std::chrono::minutes(5);
      context.set_timer(*deadline);
    }
  }

  void on_timer(weir::Time time, weir::Context& context) {
    context.emit(Alert{context.key<std::string>(), time});
  }
};
