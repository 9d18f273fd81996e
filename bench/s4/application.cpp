#include "bench/s4/application.h"

#include <cmath>
#include <map>

#include <fmt/core.h>

namespace weir::bench {
namespace {

using std::to_string;

void check_equal(const Rows& rows, const Rows& answer, const RunReport* = nullptr) {
  const auto [got, wanted] = std::ranges::mismatch(rows, answer);
  require(got == rows.end() && wanted == answer.end(),
          fmt::format("'{}' stands where '{}' should", got == rows.end() ? "" : *got,
                      wanted == answer.end() ? "" : *wanted));
}

// Rows whose scores are as good as equal may change places.
void check_ranking(const Rows& rows, const Rows& answer, const RunReport* report) {
  require(rows.size() == answer.size(), "there are not ten tweets for each batch");
  const auto tweet_of = [](const std::vector<std::string>& row) {
    return row.at(0) + ',' + row.at(2) + ',' + row.at(3);
  };
  std::map<std::string, double> unseen;
  for (const std::string& row : answer)
    unseen[tweet_of(fields_of(row))] = std::stod(fields_of(row)[4]);
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::vector<std::string> got = fields_of(rows[i]), wanted = fields_of(answer[i]);
    const auto is_near = [&](double score) {
      return std::abs(std::stod(got.at(4)) - score) <= 1e-9;
    };
    const auto own = unseen.extract(tweet_of(got));
    require(got[0] == wanted[0] && got[1] == wanted[1] && is_near(std::stod(wanted[4])) && own &&
                is_near(own.mapped()),
            fmt::format("'{}' stands where '{}' should", rows[i], answer[i]));
  }
  require(!report || meter_of(*report, "Rank").instances_left == 0, "an instance of Rank is left");
}

Rows without_hit_or_miss(Rows rows) {
  for (std::string& row : rows) row.erase(row.find(','), row.rfind(',') - row.find(','));
  return rows;
}

}  // namespace

std::vector<std::string> fields_of(std::string_view row) {
  std::vector<std::string> fields(1);
  for (const char c : row) c == ',' ? void(fields.emplace_back()) : fields.back().push_back(c);
  return fields;
}

// Player A fails if a ball is out of turn or has changed.
Application ping_pong(int64_t pairs, int64_t trips, int64_t size, int processes) {
  return {"ping-pong",
          {"ping-pong", "--pairs", to_string(pairs), "--trips", to_string(trips), "--size",
           to_string(size), "--processes", to_string(processes)},
          pairs * trips,
          [=] { return Rows{to_string(pairs * trips)}; },
          [](const Rows& rows, const Rows& answer, const RunReport*) {
            require(rows.size() == 1 && fields_of(rows[0])[0] == answer[0],
                    "not every ball came back once");
          }};
}

Application router(int64_t events) {
  return {"router",
          {"router", "--events", to_string(events)},
          events,
          [=] { return router_answer(events); },
          check_equal};
}

Application hashtags(int64_t events) {
  return {"hashtags",
          {"hashtags", "--events", to_string(events)},
          events,
          [=] { return hashtags_answer(events); },
          check_equal};
}

Application words(int64_t events, int64_t vocabulary) {
  Application words{"words", {"words", "--events", to_string(events)}, events, [=] {
                      return words_answer(events, vocabulary);
                    }};
  words.check = [](const Rows& rows, const Rows& answer, const RunReport* report) {
    check_equal(rows, answer);
    require(!report || meter_of(*report, "W").instances_created == std::ssize(answer),
            "there was not one W for each word");
  };
  if (vocabulary == 0) return words;
  words.name += ", growing";
  words.arguments.insert(words.arguments.end(), {"--vocabulary", to_string(vocabulary)});
  return words;
}

Application classifier(int64_t events) {
  return {"classifier",
          {"classifier", "--events", to_string(events)},
          events,
          [=] { return classifier_answer(events); },
          check_ranking};
}

Application search(int64_t events, int64_t documents, bool one_at_a_time) {
  Application search{"search",
                     {"search", "--events", to_string(events), "--documents", to_string(documents)},
                     events,
                     [=] { return search_answer(events, documents); }};
  search.check = [=](const Rows& rows, const Rows& answer, const RunReport* report) {
    one_at_a_time ? check_equal(rows, answer)
                  : check_equal(without_hit_or_miss(rows), without_hit_or_miss(answer));
    if (!report) return;
    const int64_t misses =
        std::ranges::count(rows, "miss", [](const std::string& row) { return fields_of(row)[1]; });
    require(meter_of(*report, "IS").rows_in == 4 * misses,
            "a miss did not ask each partition once");
    require(meter_of(*report, "FS3").instances_left == 0, "an instance of FS3 is left");
  };
  if (!one_at_a_time) return search;
  search.name += ", one at a time";
  search.arguments.emplace_back("--one-at-a-time");
  return search;
}

}  // namespace weir::bench
