#include "bench/s4/answers.h"

#include <list>
#include <map>
#include <set>

#include <fmt/format.h>

#include "bench/zipf.h"

namespace weir::bench {
namespace {

using Query = std::set<int64_t>;

// The whole corpus, with no partitions.
class Library {
 public:
  explicit Library(int64_t documents) : documents_(documents) {
    for (int64_t document = 0; document < documents; ++document) {
      Draws draws(document, 4);
      for (int i = 0; i < 100; ++i) occurrences_[terms_.draw(draws)].push_back(document);
    }
  }

  Query query(int64_t entry) const {
    Draws draws(entry, 5);
    Query query;
    for (int64_t left = 1 + draws.below(3); left > 0; --left) {
      int64_t term = 0;
      while (term <= 50) term = terms_.draw(draws);
      query.insert(term);
    }
    return query;
  }

  std::string best_ten(const Query& query) const {
    std::map<int64_t, int64_t> scores;
    for (const int64_t term : query) {
      const std::vector<int64_t>& places = occurrences_[term];
      if (places.empty()) continue;
      const auto holders = static_cast<double>(std::set(places.begin(), places.end()).size());
      const auto weight = static_cast<int64_t>(
          std::floor(1000 * std::log(1 + static_cast<double>(documents_) / holders)));
      for (const int64_t document : places) scores[document] += weight;
    }
    std::vector<std::pair<int64_t, int64_t>> order;
    order.reserve(scores.size());
    for (const auto& [document, score] : scores) order.emplace_back(-score, document);
    std::ranges::sort(order);
    std::vector<int64_t> best;
    for (size_t i = 0; i < std::min<size_t>(order.size(), 10); ++i) best.push_back(order[i].second);
    return fmt::to_string(fmt::join(best, " "));
  }

 private:
  int64_t documents_;
  Zipf terms_{50'000, 1.0};
  std::vector<std::vector<int64_t>> occurrences_{50'001};
};

class Cache {
 public:
  bool has(const Query& query) const { return places_.contains(query); }

  void use(const Query& query) {
    if (has(query)) newest_first_.erase(places_[query]);
    places_[query] = newest_first_.insert(newest_first_.begin(), query);
    if (newest_first_.size() <= 2500) return;
    places_.erase(newest_first_.back());
    newest_first_.pop_back();
  }

 private:
  std::list<Query> newest_first_;
  std::map<Query, std::list<Query>::iterator> places_;
};

}  // namespace

Rows router_answer(int64_t events) {
  uint64_t counts[2] = {};
  uint64_t sums[2] = {};
  for (int64_t id = 0; id < events; ++id) {
    const uint64_t value = Draws(id).next() >> 32;
    ++counts[value % 2];
    sums[value % 2] += value;
  }
  return {fmt::format("even,{},{}", counts[0], sums[0]),
          fmt::format("odd,{},{}", counts[1], sums[1])};
}

Rows search_answer(int64_t events, int64_t documents) {
  const Library library(documents);
  const Zipf popularity(100'000, 0.9);
  std::map<Query, std::string> results;
  Cache caches[4][2];
  Rows rows;
  for (int64_t qid = 0; qid < events; ++qid) {
    Draws draws(qid);
    const Query query = library.query(popularity.draw(draws) - 1);
    if (!results.contains(query)) results[query] = library.best_ten(query);
    uint64_t hash = 0;
    for (const int64_t term : query) hash = mix(hash + term);
    Cache& asked = caches[hash % 4][qid / 4 % 2];
    const bool is_hit = asked.has(query);
    for (Cache& replica : caches[hash % 4]) {
      if (!is_hit || &replica == &asked) replica.use(query);
    }
    rows.push_back(fmt::format("{},{},{}", qid, is_hit ? "hit" : "miss", results[query]));
  }
  return rows;
}

}  // namespace weir::bench
