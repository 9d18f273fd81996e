// Tweets from files, which SQL reads. An element fills in the fields that they lack.

#include <algorithm>
#include <map>
#include <stdexcept>

#include "tweets.h"

namespace s4 {
namespace {

using Count = std::optional<int64_t>;

struct Row {
  Count id;
  std::optional<std::string_view> text, lang;
  std::optional<bool> retweet, verified;
  Count age_s, retweets, favorites, tweets, followers, followees;
};

// By which language has more of its commonest words in the text.
Language guess_language(std::string_view text) {
  constexpr std::string_view kEnglish[] = {"the", "of",  "and",  "to",   "in",  "is",   "for",
                                           "on",  "at",  "with", "from", "are", "this", "that",
                                           "it",  "you", "was",  "by",   "my",  "after"};
  constexpr std::string_view kSpanish[] = {"de",  "la",  "el",  "en", "que", "y",   "los",
                                           "del", "las", "por", "un", "una", "con", "para",
                                           "se",  "es",  "al",  "lo", "su",  "tras"};
  int64_t lead = 0;
  for_each_word(text, [&](std::string_view word) {
    lead += std::ranges::count(kEnglish, word) - std::ranges::count(kSpanish, word);
  });
  return lead > 0 ? Language::English : lead < 0 ? Language::Spanish : Language::Other;
}

Language language_of(std::string_view code) {
  code = code.substr(0, code.find('-'));
  return code == "en" ? Language::English : code == "es" ? Language::Spanish : Language::Other;
}

struct Collect {
  int64_t next_id = 0;
  TextMap<int64_t> copies;    // Of each text so far.
  TextMap<int64_t> mentions;  // How often each account has been retweeted so far.

  void on(const Row& row, weir::Context& context) {
    const std::string_view text = row.text.value_or("");
    const bool is_quoted = text.starts_with("RT @");
    const size_t account_end = is_quoted ? std::min(text.find_first_of(": ", 4), text.size()) : 0;
    const size_t own_start = std::min(text.find_first_not_of(": ", account_end), text.size());

    Tweet tweet{next_id, row.id.value_or(next_id), context.now()};
    ++next_id;
    tweet.lang = row.lang ? language_of(*row.lang) : guess_language(text);
    tweet.retweet = row.retweet.value_or(is_quoted);
    tweet.text = text;
    tweet.reception = {count_of(row.age_s), count_of(row.retweets), count_of(row.favorites)};
    if (!row.retweets) tweet.reception.retweets = entry_of(copies, text.substr(own_start))++;
    tweet.author = {count_of(row.tweets), count_of(row.followers), count_of(row.followees),
                    row.verified.value_or(false)};
    if (!row.followers && is_quoted)
      tweet.author.followers = entry_of(mentions, text.substr(0, account_end))++;
    context.emit(tweet);
  }

  static int64_t count_of(Count count) { return std::max<int64_t>(count.value_or(0), 0); }
};

}  // namespace

std::optional<TweetFile> TweetFile::from(Options& options) {
  const std::optional<std::string> path = options.take_text("--tweets");
  if (!path) return std::nullopt;
  struct Column {
    std::string_view type = "BIGINT";
    std::string value = "NULL";
  };
  std::map<std::string, Column> columns = {{"id", {"BIGINT", "id"}},
                                           {"text", {"STRING", "`text`"}},
                                           {"lang", {"STRING"}},
                                           {"retweet", {"BOOLEAN"}},
                                           {"verified", {"BOOLEAN"}},
                                           {"age_s", {}},
                                           {"retweets", {}},
                                           {"favorites", {}},
                                           {"tweets", {}},
                                           {"followers", {}},
                                           {"followees", {}}};
  while (const std::optional<std::string> choice = options.take_text("--column")) {
    const size_t equals = choice->find('=');
    const auto column = columns.find(choice->substr(0, equals));
    if (equals == std::string::npos || column == columns.end()) {
      throw std::invalid_argument("--column takes FIELD=SQL; weir-s4 --help lists the fields");
    }
    column->second.value = choice->substr(equals + 1);
  }
  std::string query;
  for (const auto& [field, column] : columns) {
    query += query.empty() ? "SELECT" : ",";
    query +=
        "\n  CAST(" + column.value + " AS " + std::string(column.type) + ") AS `" + field + "`";
  }
  return TweetFile{query + "\nFROM " + sql_string(*path)};
}

weir::Stream<Tweet> TweetFile::read(weir::App& app) const {
  return app.element<Collect>("Collect").from(app.query<Row>(query)).output<Tweet>();
}

}  // namespace s4
