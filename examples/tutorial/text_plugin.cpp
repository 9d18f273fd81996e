#include <algorithm>

#include <weir/weir.h>

struct Longest {
  std::string word;

  void add(std::string_view other) {
    if (other.size() > word.size() || (other.size() == word.size() && other < word)) word = other;
  }
  void merge(const Longest& other) { add(other.word); }
  std::string result() const { return word; }
};

WEIR_PLUGIN(app) {
  app.function("sort_letters", [](std::string word) {
    std::ranges::sort(word);
    return word;
  });
  app.aggregate<Longest>("longest");
}
