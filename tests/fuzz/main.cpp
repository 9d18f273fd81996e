// libFuzzer's entry points. WEIR_FUZZ_TARGET names the target, and WEIR_FUZZ_SEEDS a folder to
// write its seeds to.
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "tests/fuzz/targets.h"

namespace {

const weir::fuzz::Target* chosen = nullptr;

}  // namespace

extern "C" [[gnu::visibility("default")]] int LLVMFuzzerInitialize(int* /*argc*/,
                                                                   char*** /*argv*/) {
  const char* name = std::getenv("WEIR_FUZZ_TARGET");
  for (const weir::fuzz::Target* target : weir::fuzz::kTargets) {
    if (!name) std::puts(std::string(target->name).c_str());
    if (name && target->name == name) chosen = target;
  }
  if (name && !chosen) std::fprintf(stderr, "there is no target %s\n", name);
  if (!chosen) std::exit(name ? 2 : 0);
  if (const char* folder = std::getenv("WEIR_FUZZ_SEEDS")) {
    int number = 0;
    for (const std::string& seed : chosen->seeds())
      std::ofstream(std::string(folder) + "/seed-" + std::to_string(++number)) << seed;
  }
  return 0;
}

extern "C" [[gnu::visibility("default")]] int LLVMFuzzerTestOneInput(const uint8_t* bytes,
                                                                     size_t size) {
  chosen->run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
