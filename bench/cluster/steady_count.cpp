#include "bench/cluster/steady_count.h"

#include <charconv>
#include <stdexcept>

#include <fmt/core.h>

namespace weir::bench {
namespace {

constexpr int64_t kScatteredPerSecond = 50'000;
// A prime. Steps of this length visit every key in turn, far apart in memory.
constexpr int64_t kStride = 1'000'003;
// The keys that end in 999 are printed too.
constexpr int64_t kSampling = 1'000;
// What a key's first row adds to its sum. Any other adds 1.
constexpr int64_t kFillWeight = 1'000'000'000;

// A result holds the time or the number of its key's newest row, which says what its sum must be.
// The filter reads the sum too, or it would be tested before the aggregate.
std::string script(int64_t keys) {
  return fmt::format(
      R"(CREATE TABLE fill (id BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000000',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '{}');
CREATE TABLE scattered (id BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '{}',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '1000000000');
CREATE TABLE watched (`time` BIGINT, ticker STRING)
WITH ('connector' = 'trades', 'rows-per-second' = '{}', 'tickers' = '{}');
CREATE TABLE counts (k STRING, n BIGINT, newest BIGINT) WITH ('connector' = 'print');
INSERT INTO counts
SELECT k, SUM(weight), MAX(mark)
FROM (SELECT CAST(id AS STRING) AS k, CAST({} AS BIGINT) AS weight, CAST(-1 AS BIGINT) AS mark FROM fill
      UNION ALL SELECT CAST(MOD(id * {}, {}) AS STRING), 1, id FROM scattered
      UNION ALL SELECT ticker, 1, `time` FROM watched)
GROUP BY k HAVING k LIKE 'T-%' OR k LIKE '%999' OR SUM(weight) < 0;)",
      keys - 1, kScatteredPerSecond, SteadyCount::kWatchedKeys * 1000 / SteadyCount::kBeatMs,
      SteadyCount::kWatchedKeys, kFillWeight, kStride, keys);
}

bool skip(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

bool take_number(std::string_view& text, int64_t& number, std::string_view after) {
  const auto [end, status] = std::from_chars(text.begin(), text.end(), number);
  text = {end, text.end()};
  return status == std::errc() && skip(text, after);
}

double millis(int64_t micros) { return static_cast<double>(micros) / 1000; }

}  // namespace

SteadyCount::SteadyCount(const Settings& settings, const ZooKeeper& zookeeper, int nodes,
                         int64_t keys)
    : keys_(keys),
      is_filled_(keys / kSampling),
      cluster_(settings, &zookeeper, nodes,
               {.program = {settings.weir},
                .checkpoint_every = "1s",
                .on_line = [this](std::string_view line) { take(line); }}) {
  cluster_.submit(kQuery, script(keys));
  await("every key", [&] { return std::ranges::find(is_filled_, false) == is_filled_.end(); });
  // The next checkpoint may have begun already.
  for (int checkpoints = 0; checkpoints < 2; ++checkpoints) cluster_.await_even_spread(kQuery);
  const std::lock_guard lock(mutex_);
  is_fill_stored_ = true;
}

Gaps SteadyCount::gaps_during(const std::function<void()>& disturb) {
  await_present();
  std::unique_lock lock(mutex_);
  all_.longest_gap_us = 0;
  for (Watched& key : watched_) key.flow.longest_gap_us = 0;
  lock.unlock();
  const int64_t start_us = wall_clock_us();
  disturb();
  await_present();
  lock.lock();
  Gaps gaps{millis(all_.longest_gap_us)};
  for (const Watched& key : watched_) {
    gaps.of_one_key_ms = std::max(gaps.of_one_key_ms, millis(key.flow.longest_gap_us));
    gaps.over_after_ms =
        std::max(gaps.over_after_ms, millis(key.flow.longest_gap_end_us - start_us));
  }
  return gaps;
}

void SteadyCount::Flow::note_result(int64_t seen_us) {
  if (seen_us - last_us > longest_gap_us) {
    longest_gap_us = seen_us - last_us;
    longest_gap_end_us = seen_us;
  }
  last_us = std::max(last_us, seen_us);
}

// Takes "+I[T-1, 1, 1700000000000]", "+U[1999, 1000000001, 5]" or a "-U".
void SteadyCount::take(std::string_view line) {
  if (line.starts_with("-U[")) return;
  std::string_view rest = line;
  const bool is_added = skip(rest, "+U[") || skip(rest, "+I[");
  const bool is_watched = skip(rest, "T-");
  int64_t key = 0;
  int64_t sum = 0;
  int64_t newest = 0;
  const bool is_whole = is_added && take_number(rest, key, ", ") && take_number(rest, sum, ", ") &&
                        take_number(rest, newest, "]") && rest.empty() && key >= 0;
  const std::lock_guard lock(mutex_);
  const bool is_right =
      is_whole && (is_watched ? take_watched(key, sum, newest) : take_sampled(key, sum, newest));
  if (!is_right && wrong_line_.empty()) wrong_line_ = fmt::format("'{}'", line);
}

bool SteadyCount::take_watched(int64_t key, int64_t count, int64_t time_ms) {
  const int64_t start_ms = time_ms - (count - 1) * kBeatMs - key * kBeatMs / kWatchedKeys;
  if (start_ms_ == 0) start_ms_ = start_ms;
  if (key >= kWatchedKeys || start_ms != start_ms_ || start_ms % 1000 != 0) return false;
  Watched& watched = watched_[key];
  // After a crash, what came since the checkpoint is printed again.
  if (count <= watched.count) return true;
  watched.count = count;
  watched.time_ms = time_ms;
  watched.flow.note_result(line_arrival_us());
  all_.note_result(line_arrival_us());
  return true;
}

bool SteadyCount::take_sampled(int64_t key, int64_t sum, int64_t row) {
  if (key >= keys_ || key % kSampling != kSampling - 1) return false;
  if (row >= 0 && row * kStride % keys_ != key) return false;
  ++sampled_rows_;
  const int64_t visits = row < 0 ? 0 : row / keys_ + 1;
  if (sum == visits) return !is_fill_stored_;
  is_filled_[key / kSampling] = true;
  return sum == kFillWeight + visits;
}

void SteadyCount::await(std::string_view what, const std::function<bool()>& is_there) {
  cluster_.await(what, [&] {
    cluster_.look_at(kQuery);
    const std::lock_guard lock(mutex_);
    if (!wrong_line_.empty()) throw std::runtime_error("this row is wrong: " + wrong_line_);
    return is_there();
  });
}

void SteadyCount::await_present() {
  const int64_t now_ms = wall_clock_us() / 1000;
  int64_t sampled_rows = -1;
  await("results to flow", [&] {
    if (sampled_rows < 0) sampled_rows = sampled_rows_;
    return sampled_rows_ > sampled_rows &&
           std::ranges::all_of(watched_, [&](const Watched& key) { return key.time_ms > now_ms; });
  });
}

}  // namespace weir::bench
