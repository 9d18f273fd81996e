#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "bench/s4/measuring.h"

// A count by key, which is about the least that an element can do.
namespace weir::bench {

// Keys that are made before any clock starts. They are gone through `passes` times.
struct KeySequence {
  // Each is one of 10,000 at random: "key-123", or with `are_long` that filled out to 32 bytes.
  static KeySequence fixed(int64_t least_events, bool are_long = false);
  // Each is new.
  static KeySequence growing(int64_t events);

  int64_t events() const { return std::ssize(keys) * passes; }

  std::vector<std::string> keys;
  int64_t passes = 1;
};

// Totals by key, in any order. Two that differ compare equal by a chance of about one in 2^64.
struct Totals {
  // What a count of the sequence must give.
  static Totals of(const KeySequence& sequence);

  void add(std::string_view key, int64_t total);
  bool operator==(const Totals&) const = default;

  int64_t keys = 0;
  uint64_t digest = 0;
};

template <typename Text>
struct Word {
  Text text;
};

struct WordTotal {
  std::string_view text;
  int64_t total = 0;
};

struct WordCounter {
  int64_t count = 0;

  template <typename Text>
  void on(const Word<Text>&) {
    ++count;
  }
  void on_end(Context& context) { context.emit(WordTotal{context.key<std::string_view>(), count}); }
};

struct CounterForm {
  bool copies_text = false;  // Events have a std::string, and not a std::string_view.
  uint32_t events_per_read = 256;
};

// The adapter is node 0, "keys", and the WordCounter node 1, "count". Both references outlive it.
App counter_app(const KeySequence& sequence, const CounterForm& form, Totals& totals);
// Runs that on one thread, and checks the counts.
AppRun run_counter(const KeySequence& sequence, const CounterForm& form);

}  // namespace weir::bench
