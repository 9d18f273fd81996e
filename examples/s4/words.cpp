// Collect -> T -> L1 (Spanish) | L2 (English) -> W -> Res

#include <cstdio>

#include "apps.h"
#include "tweets.h"

namespace s4 {
namespace {

using namespace std::chrono_literals;

struct Text {
  int64_t id = 0;
  std::string_view text;
};

struct Discarded {
  int64_t tweets = 0;
};

struct Word {
  std::string_view lang;
  std::string_view word;
};

struct WordCount {
  std::string_view lang;
  std::string_view word;
  int64_t count = 0;
};

struct Separator {
  Discarded discarded;

  void on(const Tweet& tweet, weir::Context& context) {
    if (tweet.lang == Language::Other) {
      ++discarded.tweets;
    } else {
      context.emit(code_of(tweet.lang), Text{tweet.id, tweet.text});
    }
  }
  void on_end(weir::Context& context) const { context.emit(discarded); }
};

struct Splitter {
  const std::string_view lang;

  void on(const Text& tweet, weir::Context& context) const {
    for_each_word(tweet.text, [&](std::string_view word) { context.emit(Word{lang, word}); });
  }
};

// One for each word. A trigger comes only to those that have had events, and last at the end.
struct WordCounter {
  int64_t count = 0;

  void on(const Word&) { ++count; }
  void on_trigger(weir::Context& context) const {
    const auto [lang, word] = context.key<Word>();
    context.emit(WordCount{lang, word, count});
  }
};

struct LargestCounts {
  TextMap<TextMap<int64_t>> counts;  // By language and word.

  void on(const WordCount& news) {
    int64_t& count = entry_of(entry_of(counts, news.lang), news.word);
    count = std::max(count, news.count);
  }
  void on_end(weir::Context& context) const {
    for (const auto& [lang, words] : counts) {
      for (const auto& [word, count] : words) context.emit(WordCount{lang, word, count});
    }
  }
};

struct DiscardNotice {
  int64_t tweets = 0;

  void on(const Discarded& more) { tweets += more.tweets; }
  void on_end() const {
    std::fputs(("tweets in other languages: " + std::to_string(tweets) + "\n").c_str(), stderr);
  }
};

}  // namespace

void add_words(weir::App& app, Options& options) {
  const std::optional<TweetFile> file = TweetFile::from(options);
  const auto vocabulary =
      static_cast<uint32_t>(options.take_number("--vocabulary", 0, 1, INT32_MAX));
  const auto tweets =
      file ? file->read(app) : generate_tweets(app, Load::from(options), vocabulary);
  const auto separator = app.element<Separator>("T").from(tweets, kById);
  const auto spanish = app.element("L1", Splitter{"es"}).from(separator.output<Text>("es"), kById);
  const auto english = app.element("L2", Splitter{"en"}).from(separator.output<Text>("en"), kById);
  const auto by_word = weir::fields(&Word::lang, &Word::word);
  const auto counter = app.element<WordCounter>("W")
                           .from(spanish.output<Word>(), by_word)
                           .from(english.output<Word>(), by_word)
                           .trigger_every(1s);
  const auto result = app.element<LargestCounts>("Res").from(counter.output<WordCount>());
  app.table("results", result.output<WordCount>());
  app.sink("Discarded", separator.output<Discarded>(), DiscardNotice());
}

}  // namespace s4
