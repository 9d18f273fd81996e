#include <array>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "bench/s4/answers.h"
#include "bench/zipf.h"

namespace weir::bench {
namespace {

constexpr const char* kLanguages[] = {"en", "es", "other"};

// Words and hashtags stay ranks, so no text is ever split here.
struct Tweet {
  int language = 0;
  bool is_retweet = false;
  std::vector<int64_t> words;
  std::vector<int64_t> hashtags;
  int64_t age_s = 0;
  int64_t retweets = 0;
  int64_t favorites = 0;
  int64_t author = 0;
};

Tweet tweet_at(int64_t id, uint64_t run_key = 1, int64_t vocabulary = 0) {
  static const Zipf words(50'000, 1.0), hashtags(10'000, 1.1), reactions(10'000, 1.5),
      authors(100'000, 1.0);
  Draws draws(id, run_key);
  Tweet tweet;
  const int64_t language = draws.below(100);
  tweet.language = (language >= 60) + (language >= 90);
  tweet.is_retweet = draws.below(100) < 30;
  tweet.words.resize(5 + draws.below(16));
  for (int64_t& word : tweet.words)
    word = vocabulary > 0 ? 1 + draws.below(vocabulary) : words.draw(draws);
  tweet.hashtags.resize(draws.below(4));
  for (int64_t& hashtag : tweet.hashtags) hashtag = hashtags.draw(draws);
  tweet.age_s = draws.below(86'400);
  tweet.retweets = reactions.draw(draws) - 1;
  tweet.favorites = reactions.draw(draws) - 1;
  tweet.author = authors.draw(draws);
  return tweet;
}

using Word = std::pair<int, int64_t>;  // Its language and rank.

int64_t words_in_bag(const Tweet& tweet, int remainder) {
  return std::ranges::count(tweet.words, remainder, [](int64_t rank) { return rank % 50; });
}

class Filter {
 public:
  Filter() {
    for (int64_t id = 0; id < kTrainingTweets; ++id) {
      const Tweet tweet = tweet_at(id, 3);
      const bool is_subjective = words_in_bag(tweet, 10) + words_in_bag(tweet, 35) > 0;
      ++tweets_[is_subjective];
      words_[is_subjective] += static_cast<double>(tweet.words.size());
      for (const int64_t rank : tweet.words) ++counts_[{tweet.language, rank}][is_subjective];
    }
  }

  // The class and its weight.
  std::pair<std::string_view, double> classify(const Tweet& tweet) const {
    if (score(tweet, true) <= score(tweet, false)) return {"objective", 1.0};
    if (words_in_bag(tweet, 10) >= words_in_bag(tweet, 35)) return {"positive", 0.6};
    return {"negative", 0.4};
  }

 private:
  static constexpr int64_t kTrainingTweets = 20'000;

  double score(const Tweet& tweet, bool is_subjective) const {
    double sum = std::log(tweets_[is_subjective] / kTrainingTweets);
    for (const int64_t rank : tweet.words) {
      const auto found = counts_.find({tweet.language, rank});
      if (found == counts_.end()) continue;
      sum += std::log((found->second[is_subjective] + 1) /
                      (words_[is_subjective] + static_cast<double>(counts_.size())));
    }
    return sum;
  }

  std::map<Word, std::array<double, 2>> counts_;
  std::array<double, 2> tweets_{};
  std::array<double, 2> words_{};
};

using Features = std::array<double, 7>;  // The author's four, and the tweet's three.

Features features_of(const Tweet& tweet) {
  static const Zipf counts(1'000'000, 1.2);
  Draws draws(tweet.author, 2);
  const auto tweets = static_cast<double>(counts.draw(draws) - 1);
  const auto followers = static_cast<double>(counts.draw(draws) - 1);
  const auto followees = static_cast<double>(counts.draw(draws) - 1);
  return {std::log(1 + tweets),
          std::log(1 + followers),
          std::log(1 + followers / (1 + followees)),
          draws.below(100) < 2 ? 1.0 : 0.0,
          std::log(1 + tweet.retweets),
          std::log(1 + tweet.favorites),
          std::pow(2, static_cast<double>(-tweet.age_s) / 3600)};
}

}  // namespace

Rows hashtags_answer(int64_t events) {
  std::map<int64_t, int64_t> counts[2];
  int64_t tweets[2] = {};
  for (int64_t id = 0; id < events; ++id) {
    const Tweet tweet = tweet_at(id);
    ++tweets[tweet.is_retweet];
    for (const int64_t hashtag : tweet.hashtags) ++counts[tweet.is_retweet][hashtag];
  }
  Rows rows;
  for (const bool is_retweet : {false, true}) {
    const char* kind = is_retweet ? "RT" : "NRT";
    rows.push_back(fmt::format("{},0,,{}", kind, tweets[is_retweet]));
    std::vector<std::pair<int64_t, std::string>> order;
    for (const auto& [rank, count] : counts[is_retweet])
      order.emplace_back(-count, fmt::format("#t{}", rank));
    std::ranges::sort(order);
    for (size_t i = 0; i < std::min<size_t>(order.size(), 5); ++i) {
      rows.push_back(fmt::format("{},{},{},{}", kind, i + 1, order[i].second, -order[i].first));
    }
  }
  return rows;
}

Rows words_answer(int64_t events, int64_t vocabulary) {
  std::vector<int64_t> counts[2];
  for (int64_t id = 0; id < events; ++id) {
    const Tweet tweet = tweet_at(id, 1, vocabulary);
    if (tweet.language == 2) continue;
    std::vector<int64_t>& own = counts[tweet.language];
    for (const size_t rank : tweet.words) {
      if (rank >= own.size()) own.resize(rank + 1);
      ++own[rank];
    }
  }
  Rows rows;
  for (const int language : {0, 1}) {
    for (size_t rank = 0; rank < counts[language].size(); ++rank) {
      if (const int64_t count = counts[language][rank])
        rows.push_back(fmt::format("{0},{0}{1},{2}", kLanguages[language], rank, count));
    }
  }
  return rows;
}

Rows classifier_answer(int64_t events) {
  const Filter filter;
  Rows rows;
  for (int64_t first = 0; first < events; first += 1000) {
    const int64_t end = std::min(first + 1000, events);
    Features most{};
    for (int64_t id = first; id < end; ++id) {
      const Features features = features_of(tweet_at(id));
      for (size_t i = 0; i < most.size(); ++i) most[i] = std::max(most[i], features[i]);
    }
    std::vector<std::tuple<double, int64_t, std::string_view>> order;
    for (int64_t id = first; id < end; ++id) {
      const Tweet tweet = tweet_at(id);
      Features f = features_of(tweet);
      for (size_t i = 0; i < most.size(); ++i) f[i] = most[i] == 0 ? 0 : f[i] / most[i];
      const auto [name, weight] = filter.classify(tweet);
      order.emplace_back(-weight * ((f[0] + f[1] + f[2] + f[3]) / 4 + (f[4] + f[5] + f[6]) / 3) / 2,
                         id, name);
    }
    std::ranges::sort(order);
    for (size_t i = 0; i < std::min<size_t>(order.size(), 10); ++i) {
      const auto [minus_score, id, name] = order[i];
      rows.push_back(fmt::format("{},{},{},{},{}", first / 1000, i + 1, id, name, -minus_score));
    }
  }
  return rows;
}

}  // namespace weir::bench
