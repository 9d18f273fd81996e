#pragma once

#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <tuple>

// For tests that run through many seeds.
namespace weir {

inline uint64_t from_environment(const char* name, uint64_t otherwise) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value ? std::stoull(value) : otherwise;
}

// Printed if a broken invariant ends the process while this lives.
class LastWords {
 public:
  explicit LastWords(const std::string& text) {
    text_ = &text;
    for (const int signal : kSignals) std::signal(signal, say);
  }
  ~LastWords() {
    for (const int signal : kSignals) std::signal(signal, SIG_DFL);
  }

 private:
  static constexpr int kSignals[] = {SIGABRT, SIGSEGV};

  static void say(int signal) {
    std::ignore = write(STDERR_FILENO, text_->data(), text_->size());
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }

  static inline const std::string* text_ = nullptr;
};

}  // namespace weir
