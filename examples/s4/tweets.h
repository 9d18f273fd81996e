#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <weir/weir.h>

#include "generator.h"

namespace s4 {

enum class Language : uint8_t { English, Spanish, Other };

inline std::string_view code_of(Language language) {
  return language == Language::English ? "en" : language == Language::Spanish ? "es" : "other";
}

struct Author {
  int64_t tweets = 0;
  int64_t followers = 0;
  int64_t followees = 0;
  bool verified = false;
};

struct Reception {
  int64_t age_s = 0;
  int64_t retweets = 0;
  int64_t favorites = 0;
};

struct Tweet {
  int64_t id = 0;         // Counts from 0.
  int64_t source_id = 0;  // What a file calls it.
  weir::Time time;
  Language lang = Language::Other;
  bool retweet = false;
  std::string text;
  Reception reception;
  Author author;
};

// Makes up tweets. Any thread may use it.
class TweetMaker {
 public:
  // With a vocabulary, words are drawn evenly from that many.
  explicit TweetMaker(uint64_t seed, uint32_t vocabulary = 0);
  Tweet make(uint64_t seed, int64_t id, weir::Time time) const;

  static constexpr uint32_t kWords = 50'000;

 private:
  uint32_t vocabulary_;
  Zipf words_{kWords, 1.0};
  Zipf hashtags_{10'000, 1.1};
  Zipf reactions_{10'000, 1.5};
  Zipf author_ranks_{100'000, 1.0};
  std::vector<Author> authors_;
};

// Real tweets in a file or a folder.
struct TweetFile {
  // Absent without --tweets.
  static std::optional<TweetFile> from(Options& options);
  weir::Stream<Tweet> read(weir::App& app) const;

  std::string query;
};

weir::Stream<Tweet> generate_tweets(weir::App& app, const Load& load, uint32_t vocabulary = 0);

// Splits at ASCII white space, and lower-cases ASCII letters.
template <typename Visit>
void for_each_token(std::string_view text, Visit visit) {
  std::string lower(text);
  for (char& c : lower) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c + 'a' - 'A') : c >= '\t' && c <= '\r' ? ' ' : c;
  }
  for (size_t start = 0, end = 0; start < lower.size(); start = end + 1) {
    end = std::min(lower.find(' ', start), lower.size());
    if (end > start) visit(std::string_view(lower).substr(start, end - start));
  }
}

template <typename Visit>
void for_each_word(std::string_view text, Visit visit) {
  for_each_token(text, [&](std::string_view token) {
    if (token[0] != '#') visit(token);
  });
}

// Lets a map of strings be searched with a view.
struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};
template <typename Value>
using TextMap = std::unordered_map<std::string, Value, TextHash, std::equal_to<>>;

template <typename Value>
Value& entry_of(TextMap<Value>& map, std::string_view key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : map[std::string(key)];
}

}  // namespace s4
