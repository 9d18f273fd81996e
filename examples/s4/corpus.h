#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace s4 {

using Terms = std::vector<uint32_t>;  // Rising.

struct Match {
  int64_t score = 0;
  uint32_t document = 0;
};

inline bool is_better(const Match& a, const Match& b) {
  return a.score != b.score ? a.score > b.score : a.document < b.document;
}

// Made-up documents with an inverted index for each partition, and queries for them. Immutable.
class Corpus {
 public:
  Corpus(uint64_t seed, uint32_t documents, uint32_t partitions);

  // The best `count`, best first.
  std::vector<Match> search(uint32_t partition, const Terms& terms, size_t count) const;
  const std::vector<Terms>& queries() const { return queries_; }

 private:
  struct Posting {
    uint32_t document;
    uint32_t occurrences;
  };

  std::vector<std::vector<std::vector<Posting>>> postings_;  // By partition and term.
  std::vector<int64_t> weights_;                             // By term.
  std::vector<Terms> queries_;
};

}  // namespace s4
