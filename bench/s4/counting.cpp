#include "bench/s4/counting.h"

#include <algorithm>

#include "bench/draws.h"

namespace weir::bench {
namespace {

template <typename Text>
struct KeyReader {
  static constexpr bool never_blocks = true;

  const KeySequence* sequence;
  const uint32_t events_per_read;
  uint64_t next = 0;
  int64_t pass = 0;

  Flow read(AdapterContext& context) {
    const std::vector<std::string>& keys = sequence->keys;
    const uint64_t end = std::min<uint64_t>(next + events_per_read, keys.size());
    for (uint64_t i = next; i < end; ++i) context.emit(Word<Text>{keys[i]});
    next = end == keys.size() ? 0 : end;
    return next == 0 && ++pass == sequence->passes ? Flow::End : Flow::More;
  }
};

template <typename Text>
App app_with(const KeySequence& sequence, uint32_t events_per_read, Totals& totals) {
  App app;
  const Producer keys = app.adapter("keys", KeyReader<Text>{&sequence, events_per_read});
  const Producer count =
      app.element<WordCounter>("count").from(keys.output<Word<Text>>(), &Word<Text>::text);
  app.sink("totals", count.output<WordTotal>(),
           [&totals](const WordTotal& word) { totals.add(word.text, word.total); });
  return app;
}

}  // namespace

KeySequence KeySequence::fixed(int64_t least_events, bool are_long) {
  // Too many for a processor to learn the branches, and few enough to cost little to read.
  constexpr int64_t kLength = 200'000;
  KeySequence sequence{.passes = (least_events + kLength - 1) / kLength};
  sequence.keys.reserve(kLength);
  for (int64_t i = 0; i < kLength; ++i) {
    std::string& key = sequence.keys.emplace_back("key-" + std::to_string(Draws(i).below(10'000)));
    if (are_long) key.insert(0, 32 - key.size(), '.');
  }
  return sequence;
}

KeySequence KeySequence::growing(int64_t events) {
  KeySequence sequence;
  sequence.keys.reserve(events);
  for (int64_t i = 0; i < events; ++i) sequence.keys.push_back("key-" + std::to_string(i));
  return sequence;
}

Totals Totals::of(const KeySequence& sequence) {
  std::vector<std::string_view> keys(sequence.keys.begin(), sequence.keys.end());
  std::ranges::sort(keys);
  Totals totals;
  for (auto first = keys.begin(); first != keys.end();) {
    const auto end = std::find_if(first, keys.end(), [&](auto key) { return key != *first; });
    totals.add(*first, (end - first) * sequence.passes);
    first = end;
  }
  return totals;
}

void Totals::add(std::string_view key, int64_t total) {
  ++keys;
  digest += mix(mix(std::hash<std::string_view>()(key)) + total);
}

App counter_app(const KeySequence& sequence, const CounterForm& form, Totals& totals) {
  return (form.copies_text ? app_with<std::string>
                           : app_with<std::string_view>)(sequence, form.events_per_read, totals);
}

AppRun run_counter(const KeySequence& sequence, const CounterForm& form) {
  Totals totals;
  AppRun run = run_app(counter_app(sequence, form, totals), 1);
  require(totals == Totals::of(sequence), "Weir's counts by key are not those of the input");
  return run;
}

}  // namespace weir::bench
