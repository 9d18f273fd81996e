// Serve -> A -> B -> A -> Res

#include <chrono>
#include <cmath>
#include <map>
#include <stdexcept>

#include "apps.h"
#include "wire.h"

namespace s4 {
namespace {

struct Serve {
  int32_t pair = 0;
};

// A percentile with fewer than ten trips above it is left out.
struct Summary {
  int64_t trips = 0;
  double trips_per_s = 0;
  double min_us = 0;
  double mean_us = 0;
  std::optional<double> p50_us, p90_us, p99_us, p999_us, p9999_us;
  double max_us = 0;
};

int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

int64_t to_three_digits(int64_t number) {
  return number < 1000 ? number : 10 * to_three_digits(number / 10);
}

// Byte k is 'a' + (seq + k) mod 26.
std::string_view payload_of(int64_t seq, size_t size) {
  static const std::string kLetters = [] {
    std::string letters;
    while (letters.size() < kLongestPayload + 26)
      letters += static_cast<char>('a' + letters.size() % 26);
    return letters;
  }();
  return std::string_view(kLetters).substr(seq % 26, size);
}

struct Server {
  const int32_t pairs;

  weir::Flow read(weir::AdapterContext& context) const {
    for (int32_t pair = 0; pair < pairs; ++pair) context.emit(Serve{pair});
    return weir::Flow::End;
  }
};

struct Rally {
  int64_t first_ns = 0;
  int64_t last_ns = 0;
  std::map<int64_t, int64_t> counts;  // Of round trips by their nanoseconds, to three digits.
};

struct PlayerA {
  const int64_t trips;
  const size_t size;
  int64_t seq = 0;
  Rally rally = {};

  void on(const Serve& serve, weir::Context& context) {
    rally.first_ns = now_ns();
    context.emit(Ball{serve.pair, 0, rally.first_ns, payload_of(0, size)});
  }

  void on(const Ball& ball, weir::Context& context) {
    if (ball.seq != seq || ball.payload != payload_of(seq, size)) {
      throw std::runtime_error("ball " + std::to_string(seq) + " did not come back as it was sent");
    }
    rally.last_ns = now_ns();
    ++rally.counts[to_three_digits(rally.last_ns - ball.sent_ns)];
    ++seq < trips ? context.emit(Ball{ball.pair, seq, rally.last_ns, payload_of(seq, size)})
                  : context.emit(rally);
  }
};

using PlayerB = Collector;

struct Umpire {
  Rally all = {INT64_MAX, 0, {}};

  void on(const Rally& rally) {
    all.first_ns = std::min(all.first_ns, rally.first_ns);
    all.last_ns = std::max(all.last_ns, rally.last_ns);
    for (const auto& [ns, count] : rally.counts) all.counts[ns] += count;
  }

  void on_end(weir::Context& context) const {
    const auto& counts = all.counts;
    if (counts.empty()) return;
    const auto us = [](int64_t ns) { return static_cast<double>(ns) / 1e3; };
    int64_t trips = 0;
    int64_t total_ns = 0;
    for (const auto& [ns, count] : counts) {
      trips += count;
      total_ns += ns * count;
    }
    const auto one_in = [&](int64_t share) -> std::optional<double> {
      int64_t slower = 0;
      for (auto next = counts.rbegin(); trips / share >= 10; ++next) {
        slower += next->second;
        if (slower > trips / share) return us(next->first);
      }
      return std::nullopt;
    };
    context.emit(Summary{
        trips, std::round(1e6 * static_cast<double>(trips) / us(all.last_ns - all.first_ns)),
        us(counts.begin()->first), us(total_ns / trips), one_in(2), one_in(10), one_in(100),
        one_in(1000), one_in(10'000), us(counts.rbegin()->first)});
  }
};

// In the other process.
void play_b(int socket, int64_t balls_in_all) {
  weir::App app;
  const auto balls = app.adapter("In", WireReader{socket, balls_in_all}).output<Ball>();
  const auto b = app.element<PlayerB>("B").from(balls, &Ball::pair);
  app.sink("Out", b.output<Ball>(), WireWriter{socket});
  weir::run(app, {.threads = 1});
}

}  // namespace

void add_ping_pong(weir::App& app, Options& options) {
  const auto pairs = static_cast<int32_t>(options.take_number("--pairs", 1, 1, 1024));
  const int64_t trips = options.take_number("--trips", 100'000);
  const auto size = static_cast<size_t>(options.take_number("--size", 64, 0, kLongestPayload));

  // Each has one thread, and they get different ones if there are two.
  const auto a = app.element("A", PlayerA{trips, size}).on_one_thread();
  a.from(app.adapter("Serve", Server{pairs}).output<Serve>(), &Serve::pair);
  if (options.take_number("--processes", 1, 1, 2) == 1) {
    const auto b = app.element<PlayerB>("B").on_one_thread().from(a.output<Ball>(), &Ball::pair);
    a.from(b.output<Ball>().feedback(), &Ball::pair);
  } else {
    if (options.has("--state")) throw std::invalid_argument("no checkpoint covers two processes");
    const int socket = start_other_process([&](int far_end) { play_b(far_end, pairs * trips); });
    app.sink("Out", a.output<Ball>(), WireWriter{socket});
    a.from(app.adapter("In", WireReader{socket, pairs * trips}).output<Ball>(), &Ball::pair);
  }
  app.table("results", app.element<Umpire>("Res").from(a.output<Rally>()).output<Summary>());
}

}  // namespace s4
