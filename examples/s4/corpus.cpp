#include "corpus.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "generator.h"

namespace s4 {
namespace {

constexpr uint32_t kTerms = 50'000;
constexpr uint32_t kStopWords = 50;  // No query has these.

}  // namespace

Corpus::Corpus(uint64_t seed, uint32_t documents, uint32_t partitions)
    : postings_(partitions, std::vector<std::vector<Posting>>(kTerms + 1)),
      weights_(kTerms + 1),
      queries_(100'000) {
  const Zipf zipf(kTerms, 1.0);
  for (uint32_t document = 0; document < documents; ++document) {
    Draws draws(seed + 3, document);
    for (int i = 0; i < 100; ++i) {
      const uint32_t term = zipf(draws);
      if (term <= kStopWords) continue;
      std::vector<Posting>& list = postings_[document % partitions][term];
      if (list.empty() || list.back().document != document) list.push_back({document, 0});
      ++list.back().occurrences;
    }
  }
  for (uint32_t term = 1; term <= kTerms; ++term) {
    double holders = 0;
    for (const auto& partition : postings_) holders += static_cast<double>(partition[term].size());
    if (holders > 0)
      weights_[term] = static_cast<int64_t>(1000 * std::log(1 + documents / holders));
  }
  for (size_t entry = 0; entry < queries_.size(); ++entry) {
    Draws draws(seed + 4, entry);
    Terms& terms = queries_[entry];
    for (const size_t count = 1 + draws.below(3); terms.size() < count;) {
      if (const uint32_t term = zipf(draws); term > kStopWords) terms.push_back(term);
    }
    std::ranges::sort(terms);
    terms.erase(std::unique(terms.begin(), terms.end()), terms.end());
  }
}

// Adds up scores a term at a time, and then visits each document that has one.
std::vector<Match> Corpus::search(uint32_t partition, const Terms& terms, size_t count) const {
  thread_local std::vector<int64_t> scores;
  const auto& index = postings_[partition];
  for (const uint32_t term : terms) {
    if (!index[term].empty() && scores.size() <= index[term].back().document) {
      scores.resize(index[term].back().document + size_t{1});
    }
    for (const auto& [document, occurrences] : index[term])
      scores[document] += occurrences * weights_[term];
  }
  std::vector<Match> best;
  for (const uint32_t term : terms) {
    for (const Posting& posting : index[term]) {
      const Match match{std::exchange(scores[posting.document], 0), posting.document};
      if (match.score == 0 || (best.size() == count && !is_better(match, best.back()))) continue;
      best.insert(std::ranges::upper_bound(best, match, is_better), match);
      if (best.size() > count) best.pop_back();
    }
  }
  return best;
}

}  // namespace s4
