#include "bench/hand_loops.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstring>
#include <functional>
#include <memory>
#include <stdexcept>
#include <vector>

#include <simdjson.h>

namespace weir::bench {
namespace {

// Tickers are at most eight bytes long, so each is one word.
class Tickers {
 public:
  static constexpr int kBits = 15;

  uint32_t number_of(std::string_view ticker) {
    if (ticker.empty() || ticker.size() > 8) throw std::runtime_error("an odd ticker");
    uint64_t word = 0;
    std::memcpy(&word, ticker.data(), sizeof word);  // The parser's strings are padded.
    word &= ~uint64_t{0} >> (64 - 8 * ticker.size());
    size_t at = word * 0x9E3779B97F4A7C15 >> (64 - kBits);
    while (entries_[at].word != word && entries_[at].word != 0) at = (at + 1) % entries_.size();
    if (entries_[at].word == 0) entries_[at] = {word, size_++};
    return entries_[at].number;
  }

 private:
  struct Entry {
    uint64_t word;
    uint32_t number;
  };
  std::vector<Entry> entries_ = std::vector<Entry>(size_t{1} << kBits);
  uint32_t size_ = 0;
};

class Windows {
 public:
  void add(int64_t time_ms, uint32_t ticker) {
    const int64_t second = time_ms / 1000;
    Window& window = open_[second % open_.size()];
    if (window.second != second) {
      fire(window);
      window.second = second;
    }
    if (ticker >= window.counts.size()) window.counts.resize(ticker + 1);
    ++window.counts[ticker];
  }

  LoopTotals finish() {
    for (Window& window : open_) fire(window);
    return totals_;
  }

 private:
  struct Window {
    int64_t second = 0;
    std::vector<uint32_t> counts;
  };

  void fire(Window& window) {
    for (uint32_t& count : window.counts) {
      totals_.rows += count != 0;
      totals_.trades += std::exchange(count, 0);
    }
  }

  std::array<Window, 4> open_;
  LoopTotals totals_;
};

constexpr size_t kBlockBytes = 128 << 10;

// Hands over whole lines, after which there is padding.
void for_each_block(const std::string& path, const std::function<void(std::string_view)>& visit) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "r"), std::fclose);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::setvbuf(file.get(), nullptr, _IONBF, 0);
  std::vector<char> block(kBlockBytes + simdjson::SIMDJSON_PADDING);
  size_t kept = 0;
  while (const size_t count = std::fread(&block[kept], 1, kBlockBytes - kept, file.get())) {
    const size_t whole = std::string_view(block.data(), kept + count).rfind('\n') + 1;
    visit({block.data(), whole});
    kept = kept + count - whole;
    std::memmove(block.data(), &block[whole], kept);
  }
}

uint64_t word_at(const char* text) {
  uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return word;
}

int64_t value_of_digits(uint64_t word) {
  word = (word & 0x0F0F0F0F0F0F0F0F) * (10 << 8 | 1) >> 8;
  word = (word & 0x00FF00FF00FF00FF) * (100 << 16 | 1) >> 16;
  return static_cast<int64_t>((word & 0x0000FFFF0000FFFF) * (uint64_t{10'000} << 32 | 1) >> 32);
}

size_t bytes_before_quote(uint64_t word) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  word ^= kOnes * '"';
  return std::countr_zero((word - kOnes) & ~word & kOnes << 7) / 8;
}

}  // namespace

LoopTotals count_with_simdjson(const std::string& path) {
  simdjson::ondemand::parser parser;
  Tickers tickers;
  Windows windows;
  for_each_block(path, [&](std::string_view lines) {
    simdjson::ondemand::document_stream trades =
        parser.iterate_many(lines.data(), lines.size(), kBlockBytes);
    for (auto trade : trades) {
      const int64_t time_ms = trade["time"].get_int64();
      windows.add(time_ms, tickers.number_of(trade["ticker"].get_string()));
    }
  });
  return windows.finish();
}

LoopTotals count_trusting_the_layout(const std::string& path) {
  constexpr size_t kTimeAt = std::string_view(R"({"time":)").size();
  constexpr size_t kTickerAt = kTimeAt + 13 + std::string_view(R"(,"ticker":")").size();
  Tickers tickers;
  Windows windows;
  for_each_block(path, [&](std::string_view lines) {
    for (const char* line = lines.begin(); line != lines.end();) {
      const int64_t time_ms = value_of_digits(word_at(line + kTimeAt) << 24) * 100'000'000 +
                              value_of_digits(word_at(line + kTimeAt + 5));
      const char* ticker = line + kTickerAt;
      windows.add(time_ms, tickers.number_of({ticker, bytes_before_quote(word_at(ticker))}));
      line = static_cast<const char*>(std::memchr(ticker, '\n', lines.end() - ticker)) + 1;
    }
  });
  return windows.finish();
}

}  // namespace weir::bench
