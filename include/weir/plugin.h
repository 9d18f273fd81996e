#pragma once

#include <string>

#include "weir/app.h"
#include "weir/version.h"

namespace weir::detail {

// Raised with each change to what the templates of these headers hand to the engine.
constexpr int kContract = 1;

// All that a plugin and the program which loads it must agree on.
#if defined(_LIBCPP_VERSION)
#define WEIR_STANDARD_LIBRARY "libc++"
#elif defined(_GLIBCXX_DEBUG)
#define WEIR_STANDARD_LIBRARY "libstdc++ in debug mode"
#elif !_GLIBCXX_USE_CXX11_ABI
#define WEIR_STANDARD_LIBRARY "libstdc++ with the old ABI"
#else
#define WEIR_STANDARD_LIBRARY "libstdc++"
#endif

// Its layout is the same in every release.
struct PluginMark {
  const char* version = WEIR_VERSION;
  const char* standard_library = WEIR_STANDARD_LIBRARY;
  int contract = kContract;
};

#undef WEIR_STANDARD_LIBRARY

}  // namespace weir::detail

// Makes this library one that `weir run --plugin` can load:
//
//   WEIR_PLUGIN(app) { app.function("twice", [](int64_t n) { return 2 * n; }); }
#define WEIR_PLUGIN(app)                                                                       \
  extern "C" [[gnu::visibility("default")]] const weir::detail::PluginMark weir_plugin_mark{}; \
  extern "C" [[gnu::visibility("default")]] void weir_plugin(weir::App&(app))
