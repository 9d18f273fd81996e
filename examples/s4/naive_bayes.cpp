#include "naive_bayes.h"

#include <cmath>

namespace s4 {

void NaiveBayes::add_to_bag(std::string_view word, Tone tone) {
  entry_of(words_, word).lean = tone == Tone::Positive ? 1 : -1;
}

void NaiveBayes::train(std::string_view text) {
  bool is_subjective = false;
  for_each_word(text,
                [&](std::string_view word) { is_subjective |= entry_of(words_, word).lean != 0; });
  for_each_word(text,
                [&](std::string_view word) { ++entry_of(words_, word).counts[is_subjective]; });
  ++texts_[is_subjective];
}

void NaiveBayes::finish_training() {
  const auto is_seen = [](const Word& word) { return word.counts[0] + word.counts[1] > 0; };
  const auto log_of = [](int64_t part, int64_t whole) {
    return std::log(static_cast<double>(part) / static_cast<double>(whole));
  };
  for (const size_t kind : {0, 1}) {
    int64_t words_and_vocabulary = 0;
    for (const auto& [text, word] : words_)
      words_and_vocabulary += word.counts[kind] + is_seen(word);
    for (auto& [text, word] : words_) {
      if (is_seen(word)) word.scores[kind] = log_of(word.counts[kind] + 1, words_and_vocabulary);
    }
    priors_[kind] = log_of(texts_[kind], texts_[0] + texts_[1]);
  }
}

Tone NaiveBayes::classify(std::string_view text) const {
  ByClass<double> scores = priors_;
  int lean = 0;
  for_each_word(text, [&](std::string_view token) {
    const auto found = words_.find(token);
    if (found == words_.end()) return;
    for (const size_t kind : {0, 1}) scores[kind] += found->second.scores[kind];
    lean += found->second.lean;
  });
  if (scores[1] > scores[0]) return lean >= 0 ? Tone::Positive : Tone::Negative;
  return Tone::Objective;
}

}  // namespace s4
