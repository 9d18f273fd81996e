#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sql/compile.h"

namespace weir {

class App;

struct Plugin {
  std::string path;
  void (*fill)(App&) = nullptr;
};

// Both throw SqlError. The first loads the libraries for good.
std::vector<Plugin> load_plugins(std::span<const std::string> paths);
// Lets each add to one App. Null if there are none.
GraphPtr app_of(std::span<const Plugin> plugins);

}  // namespace weir
