#pragma once

#include "base/error.h"
#include "weir/run.h"

namespace weir {

// Runs `action`, and turns the engine's errors into the one that users can catch.
template <typename Action>
auto as_failure(Action action) {
  const auto failure = [](std::string message, int status) {
    message.pop_back();
    return Failure(message, status);
  };
  try {
    return action();
  } catch (const SqlError& error) {
    throw failure(render(error), 2);
  } catch (...) {
    throw failure(render_failure(std::current_exception()), 1);
  }
}

}  // namespace weir
