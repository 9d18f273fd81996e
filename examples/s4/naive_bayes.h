#pragma once

#include <array>
#include <string_view>

#include "tweets.h"

namespace s4 {

enum class Tone : uint8_t { Objective, Positive, Negative };

// Tells objective from subjective text by multinomial naive Bayes. A training text counts as
// subjective if it has a word from either bag.
class NaiveBayes {
 public:
  // In this order.
  void add_to_bag(std::string_view word, Tone tone);
  void train(std::string_view text);
  void finish_training();
  Tone classify(std::string_view text) const;

 private:
  template <typename T>
  using ByClass = std::array<T, 2>;  // Objective, and then subjective.

  struct Word {
    ByClass<int64_t> counts = {};
    ByClass<double> scores = {};  // 0 if training has not seen it.
    int lean = 0;                 // 1 in the positive bag, -1 in the negative one.
  };

  TextMap<Word> words_;
  ByClass<int64_t> texts_ = {};
  ByClass<double> priors_ = {};
};

}  // namespace s4
