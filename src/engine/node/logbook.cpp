#include "engine/node/logbook.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/secrets.h"
#include "base/text.h"

namespace weir {

Warner warner_of(std::shared_ptr<Logbook> logbook, std::string query, const Warner& warn) {
  return [logbook = std::move(logbook), name = std::move(query), &warn](const std::string& text) {
    constexpr size_t kKept = 5;
    warn(fmt::format("query {}: {}", quote(name), text));
    const std::lock_guard lock(logbook->mutex);
    logbook->warnings.push_back(hide_secrets(text));
    if (logbook->warnings.size() > kKept) logbook->warnings.pop_front();
  };
}

void RecentLatencies::look(const Latencies& all, int64_t now_ns) {
  const int64_t period = now_ns / (10'000 * kNanosPerMilli);
  const int64_t before = std::exchange(period_, period);
  if (before == -1 || before == period || all.results.get() == 0) return;
  if (!earlier_) earlier_ = std::make_unique<std::array<Latencies::Counts, 2>>();
  (*earlier_)[0] = std::exchange((*earlier_)[1], all.counts());
}

Latencies::Counts RecentLatencies::among(const Latencies& all) const {
  Latencies::Counts counts = all.counts();
  if (earlier_) std::ranges::transform(counts, (*earlier_)[0], counts.begin(), std::minus());
  return counts;
}

}  // namespace weir
