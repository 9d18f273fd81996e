#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "apps.h"

namespace {

constexpr const char* kUsage = R"(Usage: weir-s4 APPLICATION [OPTIONS] [the options of weir run]
       weir-s4 APPLICATION [OPTIONS] serve [the options of weir serve]
       weir-s4 APPLICATION [OPTIONS] predict [the options of weir predict]

Applications, and their own options:
  ping-pong   --pairs 1, --trips 100000 (a pair), --size 64 (bytes), --processes 1|2
  router
  hashtags
  words       --vocabulary N (draws words evenly from that many)
  classifier  --positive FILE, --negative FILE (the word bags for real tweets, a word a line)
  search      --documents 100000, --one-at-a-time

For all:
  --output DIR         Write the results there as CSV, exactly once, in place of printing them
For all but ping-pong:
  --events 1000000     How many to generate
  --rate N             Events a second; by default flat out
  --seed 1
For hashtags, words and classifier:
  --tweets PATH        Read real tweets from CSV or JSON Lines
  --column FIELD=SQL   Where a tweet's field is in them. May be repeated. The fields are id, text,
                       lang, retweet, age_s, retweets, favorites, tweets, followers, followees and
                       verified

`weir-s4 router --help` lists the options of weir run.
)";

struct Application {
  std::string_view name;
  void (*add)(weir::App&, s4::Options&);
};

constexpr Application kApplications[] = {
    {"ping-pong", s4::add_ping_pong},   {"router", s4::add_router},
    {"hashtags", s4::add_hashtags},     {"words", s4::add_words},
    {"classifier", s4::add_classifier}, {"search", s4::add_search}};

int run(const Application& application, s4::Options options) {
  if (options.has("predict") && options.take_text("--rate"))
    throw std::invalid_argument("a forecast sets the pace itself, so put --rate after predict");
  weir::App app;
  application.add(app, options);
  if (const auto folder = options.take_text("--output")) {
    app.sql("CREATE TABLE output WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = " +
            s4::sql_string(*folder) + ") AS SELECT * FROM results");
  } else if (!options.has("-e") && !options.has("serve")) {
    app.sql("SELECT * FROM results");
  }
  std::vector<const char*> words = {"weir-s4"};
  for (const std::string& word : options.rest()) words.push_back(word.c_str());
  return weir::run_main(app, static_cast<int>(words.size()), words.data());
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view name = argc > 1 ? argv[1] : "";
  const auto* application = std::ranges::find(kApplications, name, &Application::name);
  if (application == std::end(kApplications)) {
    std::fputs(kUsage, name == "--help" ? stdout : stderr);
    return name == "--help" ? 0 : 2;
  }
  try {
    return run(*application, s4::Options({argv + 2, argv + argc}));
  } catch (const weir::Failure& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return failure.exit_status();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 2;
  }
}
