#include "tweets.h"

#include <charconv>
#include <memory>

namespace s4 {
namespace {

void add_token(std::string& text, std::string_view prefix, uint32_t rank) {
  char token[32] = " ";
  char* digits = std::ranges::copy(prefix, token + 1).out;
  text.append(token + text.empty(), std::to_chars(digits, std::end(token), rank).ptr);
}

}  // namespace

TweetMaker::TweetMaker(uint64_t seed, uint32_t vocabulary) : vocabulary_(vocabulary) {
  const Zipf counts(1'000'000, 1.2);
  for (uint64_t author = 0; author <= 100'000; ++author) {
    Draws draws(seed + 1, author);
    authors_.push_back(
        {counts(draws) - 1, counts(draws) - 1, counts(draws) - 1, draws.below(100) < 2});
  }
}

Tweet TweetMaker::make(uint64_t seed, int64_t id, weir::Time time) const {
  Draws draws(seed, id);
  Tweet tweet{id, id, time};
  const uint32_t language = draws.below(100);
  tweet.lang = language < 60   ? Language::English
               : language < 90 ? Language::Spanish
                               : Language::Other;
  tweet.retweet = draws.below(100) < 30;
  tweet.text.reserve(256);
  for (uint32_t left = 5 + draws.below(16); left > 0; --left) {
    add_token(tweet.text, code_of(tweet.lang),
              vocabulary_ > 0 ? 1 + draws.below(vocabulary_) : words_(draws));
  }
  for (uint32_t left = draws.below(4); left > 0; --left)
    add_token(tweet.text, "#t", hashtags_(draws));
  tweet.reception = {draws.below(86'400), reactions_(draws) - 1, reactions_(draws) - 1};
  tweet.author = authors_[author_ranks_(draws)];
  return tweet;
}

weir::Stream<Tweet> generate_tweets(weir::App& app, const Load& load, uint32_t vocabulary) {
  const auto maker = std::make_shared<const TweetMaker>(load.seed, vocabulary);
  return generate(app, "Collect", load, [maker, seed = load.seed](int64_t id, weir::Time time) {
    return maker->make(seed, id, time);
  });
}

}  // namespace s4
