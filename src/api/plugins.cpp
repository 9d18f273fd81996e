#include "api/plugins.h"

#include <dlfcn.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "base/user_code.h"
#include "weir/plugin.h"

namespace weir {
namespace {

using detail::PluginMark;

static_assert(std::string_view(WEIR_VERSION) == WEIR_PROJECT_VERSION);

std::string describe(const PluginMark& mark) {
  return printable(
      fmt::format("Weir {} (contract {}, {})", mark.version, mark.contract, mark.standard_library));
}

Plugin load_plugin(const std::string& path) {
  // A bare name would be searched for among the system's libraries.
  const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    throw SqlError({},
                   fmt::format("cannot load the plugin {}: {}", quote(path), printable(dlerror())),
                   "give the path of a shared library that links Weir::plugin");
  }
  const auto* mark = static_cast<const PluginMark*>(dlsym(library, "weir_plugin_mark"));
  const auto fill = reinterpret_cast<void (*)(App&)>(dlsym(library, "weir_plugin"));
  if (!mark || !fill) {
    throw SqlError({}, fmt::format("{} is no plugin of Weir's", quote(path)),
                   "define WEIR_PLUGIN(app) { ... } in it");
  }
  if (describe(*mark) != describe({})) {
    throw SqlError({},
                   fmt::format("the plugin {} was built for {}, and this is {}", quote(path),
                               describe(*mark), describe({})),
                   "build it again with the headers of this release");
  }
  return {path, fill};
}

}  // namespace

std::vector<Plugin> load_plugins(std::span<const std::string> paths) {
  std::vector<Plugin> plugins(paths.size());
  std::ranges::transform(paths, plugins.begin(), load_plugin);
  return plugins;
}

GraphPtr app_of(std::span<const Plugin> plugins) {
  App app;
  for (const auto& [path, fill] : plugins) {
    try {
      fill(app);
    } catch (...) {
      throw SqlError({},
                     fmt::format("the plugin {} failed: {}", quote(path), cause_of_exception()));
    }
  }
  return plugins.empty() ? nullptr : detail::graph_of(app);
}

}  // namespace weir
