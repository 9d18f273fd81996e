#pragma once

#include <cstdint>
#include <string>
#include <vector>

// What the S4 applications must give on generated input, by plain loops that share no code with
// them or with the engine. A row is its values joined by commas.
namespace weir::bench {

using Rows = std::vector<std::string>;

Rows router_answer(int64_t events);
Rows hashtags_answer(int64_t events);
// With a vocabulary, words are drawn evenly from that many.
Rows words_answer(int64_t events, int64_t vocabulary);
Rows classifier_answer(int64_t events);
// Hits and misses are those of one query in flight at a time.
Rows search_answer(int64_t events, int64_t documents);

}  // namespace weir::bench
