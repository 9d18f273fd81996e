// Collect -> Filter -> Relevance -> Rank -> Res

#include <algorithm>
#include <fstream>
#include <memory>
#include <span>
#include <sstream>

#include "apps.h"
#include "naive_bayes.h"

namespace s4 {
namespace {

constexpr int64_t kBatchTweets = 1000;
constexpr size_t kAuthorFeatures = 4;
constexpr size_t kTweetFeatures = 3;
using Features = std::array<double, kAuthorFeatures + kTweetFeatures>;

struct Filtered {
  int64_t id = 0;
  int64_t source_id = 0;
  Reception reception;
  Author author;
  Tone tone = Tone::Objective;
};

struct Rated {
  int64_t batch = 0;
  int64_t id = 0;
  Tone tone = Tone::Objective;
  Features features = {};
};

struct Ranked {
  int64_t batch = 0;
  int32_t place = 0;
  int64_t id = 0;
  std::string_view tone;
  double score = 0;
};

struct Filter {
  std::shared_ptr<const NaiveBayes> model;

  void on(const Tweet& tweet, weir::Context& context) const {
    context.emit(Filtered{tweet.id, tweet.source_id, tweet.reception, tweet.author,
                          model->classify(tweet.text)});
  }
};

struct Relevance {
  void on(const Filtered& filtered, weir::Context& context) {
    const auto& [id, source_id, tweet, author, tone] = filtered;
    const auto real = [](int64_t count) { return static_cast<double>(count); };
    context.emit(Rated{id / kBatchTweets,
                       source_id,
                       tone,
                       {std::log1p(real(author.tweets)), std::log1p(real(author.followers)),
                        std::log1p(real(author.followers) / (1 + real(author.followees))),
                        real(author.verified), std::log1p(real(tweet.retweets)),
                        std::log1p(real(tweet.favorites)), std::exp2(-real(tweet.age_s) / 3600)}});
  }
};

// One for each batch.
struct Rank {
  std::vector<Rated> tweets;

  void on(const Rated& tweet, weir::Context& context) {
    tweets.push_back(tweet);
    if (tweets.size() == kBatchTweets) on_end(context);
  }

  void on_end(weir::Context& context) const {
    Features most = {};
    for (const Rated& tweet : tweets) {
      std::ranges::transform(most, tweet.features, most.begin(), std::ranges::max);
    }
    std::vector<Ranked> ranked;
    ranked.reserve(tweets.size());
    for (const Rated& tweet : tweets) ranked.push_back(score(tweet, most));
    const auto best = std::span(ranked).first(std::min<size_t>(ranked.size(), 10));
    std::ranges::partial_sort(
        ranked, ranked.begin() + std::ssize(best), {},
        [](const Ranked& tweet) { return std::pair(-tweet.score, tweet.id); });
    for (int32_t place = 0; Ranked & tweet : best) {
      tweet.place = ++place;
      context.emit(tweet);
    }
    context.remove();
  }

  static Ranked score(const Rated& tweet, const Features& most) {
    constexpr std::string_view kNames[] = {"objective", "positive", "negative"};
    constexpr double kWeights[] = {1.0, 0.6, 0.4};
    double author = 0;
    double own = 0;
    for (size_t i = 0; i < most.size(); ++i) {
      if (most[i] > 0) (i < kAuthorFeatures ? author : own) += tweet.features[i] / most[i];
    }
    const auto tone = static_cast<size_t>(tweet.tone);
    return {tweet.batch, 0, tweet.id, kNames[tone],
            kWeights[tone] * (author / kAuthorFeatures + own / kTweetFeatures) / 2};
  }
};

void train_on_made_up_tweets(NaiveBayes& model, uint64_t seed) {
  for (const std::string language : {"en", "es", "other"}) {
    for (uint32_t rank = 0; rank < TweetMaker::kWords; rank += 50) {
      model.add_to_bag(language + std::to_string(rank + 10), Tone::Positive);
      model.add_to_bag(language + std::to_string(rank + 35), Tone::Negative);
    }
  }
  const TweetMaker maker(seed);
  for (int64_t id = 0; id < 20'000; ++id) model.train(maker.make(seed + 2, id, {}).text);
}

void fill_bag(NaiveBayes& model, Tone tone, const std::optional<std::string>& path,
              std::string words) {
  if (path) {
    const std::ifstream file(*path);
    if (!file) throw std::invalid_argument("cannot read " + *path);
    words = (std::ostringstream() << file.rdbuf()).str();
  }
  for_each_word(words, [&](std::string_view word) { model.add_to_bag(word, tone); });
}

// A job of its own, before the one that classifies.
void train_on_file(NaiveBayes& model, const TweetFile& file, Options& options) {
  fill_bag(
      model, Tone::Positive, options.take_text("--positive"),
      "love hope thanks thank good great amazing beautiful proud happy bless blessed pray praying "
      "prayers wow awesome best gracias dios amor fuerza esperanza bien bueno feliz orgullo "
      "bendiga");
  fill_bag(
      model, Tone::Negative, options.take_text("--negative"),
      "sad terrible horrible awful hate scary crazy tragic heartbreaking bad worst sick damn omg "
      "sorry triste horror miedo dolor pena susto tristeza mal peor vergüenza");
  weir::App training;
  training.sink("Train", file.read(training), [&](const Tweet& tweet) { model.train(tweet.text); });
  weir::run(training, {.tell = [](const std::string&) {}});
}

}  // namespace

void add_classifier(weir::App& app, Options& options) {
  const std::optional<TweetFile> file = TweetFile::from(options);
  const Load load = file ? Load() : Load::from(options);
  const auto model = std::make_shared<NaiveBayes>();
  file ? train_on_file(*model, *file, options) : train_on_made_up_tweets(*model, load.seed);
  model->finish_training();

  const auto tweets = file ? file->read(app) : generate_tweets(app, load);
  const auto filter = app.element("Filter", Filter{model}).from(tweets, kById);
  const auto relevance = app.element<Relevance>("Relevance").from(filter.output<Filtered>(), kById);
  const auto rank = app.element<Rank>("Rank").from(relevance.output<Rated>(), &Rated::batch);
  const auto result = app.element<Collector>("Res").from(rank.output<Ranked>());
  app.table("results", result.output<Ranked>());
}

}  // namespace s4
