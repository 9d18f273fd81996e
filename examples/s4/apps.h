#pragma once

#include <weir/weir.h>

#include "options.h"

// The six applications. Each adds its elements to the app, and publishes the table `results`.
namespace s4 {

void add_ping_pong(weir::App& app, Options& options);
void add_router(weir::App& app, Options& options);
void add_hashtags(weir::App& app, Options& options);
void add_words(weir::App& app, Options& options);
void add_classifier(weir::App& app, Options& options);
void add_search(weir::App& app, Options& options);

// The key of an element that is split only to spread its work.
inline constexpr auto kById = [](const auto& event) { return event.id % 64; };

// Passes on what it gets, from any number of senders.
struct Collector {
  template <typename Event>
  void on(const Event& event, weir::Context& context) {
    context.emit(event);
  }
};

}  // namespace s4
