// One message to and fro between two threads, beside two threads that sleep on a futex.
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <system_error>
#include <thread>

#include <fmt/core.h>

#include "bench/s4/measuring.h"
#include "bench/s4/parts.h"

namespace weir::bench {
namespace {

constexpr size_t kPayloadBytes = 64;

// Byte k is 'a' + (seq + k) mod 26.
std::string_view payload_of(int64_t seq) {
  static const std::string letters = [] {
    std::string text;
    for (size_t k = 0; k < kPayloadBytes + 26; ++k) text += static_cast<char>('a' + k % 26);
    return text;
  }();
  return std::string_view(letters).substr(seq % 26, kPayloadBytes);
}

// Where the far side handled a ball.
struct Seat {
  uint64_t thread = 0;
  int32_t core = 0;

  static Seat here() { return {pthread_self(), sched_getcpu()}; }
};

// What the near side has seen.
struct Rally {
  int64_t trips = 0;
  int64_t faults = 0;  // A ball was not the one sent, or had not left the thread.
  int64_t trips_across_cores = 0;
  int64_t elapsed_ns = 0;

  void take(int64_t seq, std::string_view payload, const Seat& far) {
    const Seat near = Seat::here();
    faults += seq != trips || payload != payload_of(trips) || far.thread == near.thread;
    trips_across_cores += far.core != near.core;
    ++trips;
  }
};

struct Outcome {
  Rally rally;
  double cpu_s = 0;

  double trip_us() const { return per(static_cast<double>(rally.elapsed_ns) / 1e3, rally.trips); }
};

struct Serve {
  int64_t pair = 0;
};

struct Ball {
  int64_t pair = 0;
  int64_t seq = 0;
  std::string_view payload;
  Seat seat;
};

struct Starter {
  bool has_served = false;

  Flow read(AdapterContext& context) {
    if (!has_served) context.emit(Serve{});
    has_served = true;
    return Flow::End;
  }
};

struct Near {
  const int64_t trips;
  Rally rally = {};
  int64_t start_ns = 0;

  void on(const Serve& serve, Context& context) {
    start_ns = steady_ns();
    context.emit(Ball{serve.pair, 0, payload_of(0)});
  }
  void on(const Ball& ball, Context& context) {
    rally.take(ball.seq, ball.payload, ball.seat);
    if (rally.trips < trips)
      return context.emit(Ball{ball.pair, rally.trips, payload_of(rally.trips)});
    rally.elapsed_ns = steady_ns() - start_ns;
    context.emit(rally);
  }
};

struct Far {
  void on(const Ball& ball, Context& context) {
    context.emit(Ball{ball.pair, ball.seq, ball.payload, Seat::here()});
  }
};

Outcome play_in_weir(int64_t trips) {
  App app;
  const Producer start = app.adapter<Starter>("start");
  const auto near = app.element("A", Near{trips}).on_one_thread();
  const auto far = app.element<Far>("B").on_one_thread();
  near.from(start.output<Serve>(), &Serve::pair).from(far.output<Ball>().feedback(), &Ball::pair);
  far.from(near.output<Ball>(), &Ball::pair);
  Outcome outcome;
  app.sink("result", near.output<Rally>(), [&](const Rally& rally) { outcome.rally = rally; });
  outcome.cpu_s = run_app(app, 2).cost.cpu_s;
  return outcome;
}

// Holds one ball, for a thread that sleeps until there is one.
class alignas(64) Mailbox {
 public:
  void put(int64_t seq, std::string_view payload) {
    seq_ = seq;
    payload.copy(payload_, kPayloadBytes);
    seat_ = Seat::here();
    is_full_.store(1, std::memory_order_release);
    futex(FUTEX_WAKE_PRIVATE, 1);
  }

  // Valid until it is answered.
  Ball take() {
    while (is_full_.exchange(0, std::memory_order_acquire) == 0) futex(FUTEX_WAIT_PRIVATE, 0);
    return {0, seq_, {payload_, kPayloadBytes}, seat_};
  }

 private:
  void futex(int operation, int value) {
    syscall(SYS_futex, &is_full_, operation, value, nullptr, nullptr, 0);
  }

  std::atomic<uint32_t> is_full_ = 0;
  int64_t seq_ = 0;
  Seat seat_;
  char payload_[kPayloadBytes] = {};
};

std::vector<int> usable_cores() {
  cpu_set_t set;
  CPU_ZERO(&set);
  sched_getaffinity(0, sizeof set, &set);
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  return cores;
}

// A thread that is started afterwards inherits it.
void move_to(int core) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(core, &set);
  if (sched_setaffinity(0, sizeof set, &set) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot pin a thread");
}

Outcome play_on_futex(int64_t trips, bool is_pinned) {
  const std::vector<int> cores = usable_cores();
  Mailbox to_far;
  Mailbox to_near;
  Rally rally;
  const Cost cost = cost_of([&] {
    if (is_pinned) move_to(cores[1 % cores.size()]);
    const std::jthread far([&] {
      for (int64_t trip = 0; trip < trips; ++trip) {
        const Ball ball = to_far.take();
        to_near.put(ball.seq, ball.payload);
      }
    });
    if (is_pinned) move_to(cores[0]);
    const int64_t start_ns = steady_ns();
    while (rally.trips < trips) {
      to_far.put(rally.trips, payload_of(rally.trips));
      const Ball ball = to_near.take();
      rally.take(ball.seq, ball.payload, ball.seat);
    }
    rally.elapsed_ns = steady_ns() - start_ns;
  });
  return {rally, cost.cpu_s};
}

struct Player {
  std::string name;
  int64_t trips;
  Outcome (*play)(int64_t trips);
  std::vector<Outcome> rounds = {};

  double trip_us() const { return median_of(rounds, &Outcome::trip_us); }
};

}  // namespace

void compare_round_trips(const Settings& settings, Report& report) {
  const int64_t trips = size_for(settings, 50'000, 10'000);
  Player players[] = {
      {"Weir", 4 * trips, play_in_weir},
      {"futex, pinned to two cores", trips, [](int64_t n) { return play_on_futex(n, true); }},
      {"futex, not pinned", trips, [](int64_t n) { return play_on_futex(n, false); }}};
  for (int round = 0; round < rounds_for(settings, 5, 3); ++round) {
    for (Player& player : players) {
      const Outcome outcome = in_child([&] { return player.play(player.trips); });
      require(outcome.rally.trips == player.trips && outcome.rally.faults == 0,
              player.name + ": a ball was lost, was changed, or stayed on one thread");
      player.rounds.push_back(outcome);
    }
  }

  Sheet sheet{fmt::format("Round trips of one pair between two threads, with {} bytes of payload",
                          kPayloadBytes),
              {"player", "trips", "mean us", "least", "most", "CPU us", "% across cores"}};
  sheet.note = "Of the median round, with the range of all. CPU includes spinning.";
  for (const Player& player : players) {
    const Outcome median = median_round(player.rounds, &Outcome::trip_us);
    const auto [least, most] = std::ranges::minmax(player.rounds, {}, &Outcome::trip_us);
    sheet.rows.push_back(
        {player.name, player.trips, median.trip_us(), least.trip_us(), most.trip_us(),
         per(median.cpu_s * 1e6, player.trips),
         per(100.0 * static_cast<double>(median.rally.trips_across_cores), player.trips)});
  }
  report.sheets.push_back(std::move(sheet));
  const double weir_us = players[0].trip_us();
  report.figures.push_back(
      {"round trip over a futex's on two cores", weir_us / players[1].trip_us()});
  // With one core there is nothing to hold it to.
  if (usable_cores().size() > 1) report.figures.back().bound = 0.25;
  report.figures.push_back({"round trip over an unpinned futex's", weir_us / players[2].trip_us()});
}

}  // namespace weir::bench
