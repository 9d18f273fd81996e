// Collect -> T -> RT | NRT -> Res

#include <algorithm>
#include <map>

#include "apps.h"
#include "tweets.h"

namespace s4 {
namespace {

using namespace std::chrono_literals;

struct Text {
  std::string_view text;
};

struct Report {
  std::string kind;
  int64_t tweets = 0;
  std::vector<std::pair<std::string, int64_t>> commonest;
};

// Place 0 has no hashtag, and counts the tweets.
struct Result {
  std::string_view kind;
  int32_t place = 0;
  std::optional<std::string_view> hashtag;
  int64_t count = 0;
};

struct Separator {
  void on(const Tweet& tweet, weir::Context& context) {
    context.emit(tweet.retweet ? "RT" : "NRT", Text{tweet.text});
  }
};

struct HashtagCounter {
  const std::string kind;
  int64_t tweets = 0;
  TextMap<int64_t> counts = {};

  void on(const Text& tweet) {
    ++tweets;
    for_each_token(tweet.text, [&](std::string_view token) {
      if (token[0] == '#') ++entry_of(counts, token);
    });
  }

  void on_trigger(weir::Context& context) const {
    Report report{kind, tweets, {}};
    report.commonest.resize(std::min<size_t>(counts.size(), 5));
    std::partial_sort_copy(counts.begin(), counts.end(), report.commonest.begin(),
                           report.commonest.end(), [](const auto& a, const auto& b) {
                             return a.second != b.second ? a.second > b.second : a.first < b.first;
                           });
    context.emit(report);
  }

  void on_end(weir::Context& context) const { on_trigger(context); }
};

struct NewestReports {
  std::map<std::string, Report> reports;

  void on(const Report& report) { reports[report.kind] = report; }

  void on_end(weir::Context& context) const {
    for (const auto& [kind, report] : reports) {
      context.emit(Result{kind, 0, std::nullopt, report.tweets});
      int32_t place = 0;
      for (const auto& [hashtag, count] : report.commonest)
        context.emit(Result{kind, ++place, hashtag, count});
    }
  }
};

}  // namespace

void add_hashtags(weir::App& app, Options& options) {
  const std::optional<TweetFile> file = TweetFile::from(options);
  const auto tweets = file ? file->read(app) : generate_tweets(app, Load::from(options));
  const auto separator = app.element<Separator>("T").from(tweets, kById);
  const auto result = app.element<NewestReports>("Res");
  for (const std::string kind : {"RT", "NRT"}) {
    const auto counter = app.element(kind, HashtagCounter{kind})
                             .from(separator.output<Text>(kind))
                             .trigger_every(1s);
    result.from(counter.output<Report>());
  }
  app.table("results", result.output<Result>());
}

}  // namespace s4
