// What an instance takes in resident memory, and whether expiry gives that back.
#include <array>

#include <fmt/core.h>

#include "bench/draws.h"
#include "bench/s4/measuring.h"
#include "bench/s4/parts.h"

namespace weir::bench {
namespace {

using namespace std::chrono_literals;

// Too long to be kept inside a string view.
constexpr size_t kTextKeyBytes = 16;

struct Deposit {
  uint64_t account = 0;
  uint64_t amount = 0;
};

uint64_t amount_for(uint64_t account) { return mix(account) >> 32; }

// Each event has a new key.
struct Opener {
  static constexpr bool never_blocks = true;

  const uint64_t accounts;
  uint64_t next = 0;

  Flow read(AdapterContext& context) {
    for (const uint64_t end = std::min(next + 256, accounts); next < end; ++next)
      context.emit(Deposit{next, amount_for(next)});
    return next < accounts ? Flow::More : Flow::End;
  }
};

// An account's number in hexadecimal, with letters for digits.
struct TextKey {
  explicit TextKey(uint64_t account) {
    for (size_t i = 0; i < text.size(); ++i)
      text[i] = static_cast<char>('a' + (account >> 4 * i) % 16);
  }
  operator std::string_view() const { return {text.data(), text.size()}; }

  std::array<char, kTextKeyBytes> text{};
};

struct Closing {
  uint64_t digest = 0;
};

uint64_t digest_of(uint64_t account, uint64_t balance) { return mix(mix(account) + balance); }
uint64_t digest_of(std::string_view account, uint64_t balance) {
  return digest_of(std::hash<std::string_view>()(account), balance);
}

template <typename Key>
struct Account {
  uint64_t balance = 0;

  void on(const Deposit& deposit) { balance += deposit.amount; }
  void on_remove(Context& context) { on_end(context); }
  void on_end(Context& context) { context.emit(Closing{digest_of(context.key<Key>(), balance)}); }
};

struct Load {
  int64_t keys = 0;
  bool has_text_keys = false;
  uint64_t most_instances = 0;  // These two are 0 for no limit.
  Duration idle_limit{};
};

struct Footprint {
  double before_mb = 0;
  Cost cost;
  int64_t instances_left = 0;

  double peak_mb() const { return cost.peak_mb; }
};

template <typename Key, typename KeyOf>
Footprint open_accounts(const Load& load, KeyOf key_of) {
  App app;
  const Producer deposits = app.adapter("deposits", Opener{static_cast<uint64_t>(load.keys)});
  const auto accounts =
      app.element<Account<Key>>("account").from(deposits.output<Deposit>(), key_of);
  if (load.most_instances > 0) accounts.keep_at_most(load.most_instances);
  if (load.idle_limit > 0ms) accounts.expire_after(load.idle_limit);
  uint64_t digest = 0;
  app.sink("closed", accounts.template output<Closing>(),
           [&](const Closing& closing) { digest += closing.digest; });

  const double before_mb = resident_mb();
  const AppRun run = run_app(app, 1);
  for (uint64_t account = 0; account < static_cast<uint64_t>(load.keys); ++account)
    digest -= digest_of(Key(std::invoke(key_of, Deposit{account})), amount_for(account));
  const RunReport::Operator& meter = meter_of(run.report, "account");
  require(digest == 0 && meter.instances_created == load.keys,
          "not every instance was made once, and gave its state once");
  return {before_mb, run.cost, meter.instances_left};
}

Footprint footprint_of(const Load& load) {
  return in_child([&] {
    if (!load.has_text_keys) return open_accounts<uint64_t>(load, &Deposit::account);
    return open_accounts<std::string_view>(
        load, [](const Deposit& deposit) { return TextKey(deposit.account); });
  });
}

}  // namespace

void measure_instances(const Settings& settings, Report& report) {
  const int64_t keys = size_for(settings, 10'000'000, 1'000'000);
  std::vector<Load> loads = {{keys}, {keys, false, 0, 24h}};
  if (!settings.quick) loads.insert(loads.end(), {{keys, true}, {keys, true, 0, 24h}});
  Sheet sheet{fmt::format("The memory of {} instances", keys),
              {"keys", "key bytes", "state bytes", "MB before", "peak MB", "bytes each",
               "beyond key and state", "M created/s"}};
  sheet.note =
      "All the growth of the process's resident memory is counted, the engine's start too.";
  for (size_t i = 0; i < loads.size(); ++i) {
    const Footprint footprint = footprint_of(loads[i]);
    require(footprint.instances_left == keys, "instances were removed before their time");
    const std::string name = fmt::format("{}{}", loads[i].has_text_keys ? "text" : "integer",
                                         loads[i].idle_limit > 0ms ? ", expiry on" : "");
    const int64_t key_bytes = loads[i].has_text_keys ? kTextKeyBytes : sizeof(uint64_t);
    const int64_t state_bytes = sizeof(Account<uint64_t>);
    const double each = per((footprint.peak_mb() - footprint.before_mb) * 1e6, keys);
    const double beyond = each - static_cast<double>(key_bytes + state_bytes);
    sheet.rows.push_back({name, key_bytes, state_bytes, footprint.before_mb, footprint.peak_mb(),
                          each, beyond, static_cast<double>(keys) / footprint.cost.wall_s / 1e6});
    report.figures.push_back({"bytes beyond key and state: " + name, beyond, 64});
  }
  report.sheets.push_back(std::move(sheet));
}

void measure_expiry(const Settings& settings, Report& report) {
  const int64_t keys = size_for(settings, 1'000'000, 200'000);
  const std::pair<std::string, Load> policies[] = {
      {fmt::format("keep_at_most({})", keys / 20), {keys, true, static_cast<uint64_t>(keys / 20)}},
      {"expire_after(10ms)", {keys, true, 0, 10ms}}};
  Sheet sheet{"Endless new keys, with expiry",
              {"limit", "keys", "peak MB", "instances left", "M keys/s"}};
  for (const auto& [name, few] : policies) {
    Load loads[] = {few, few};
    loads[1].keys *= 10;
    double peaks_mb[2] = {};
    for (const int i : {0, 1}) {
      const Footprint footprint = footprint_of(loads[i]);
      require(few.most_instances == 0 ||
                  footprint.instances_left == static_cast<int64_t>(few.most_instances),
              "the instances left are not as many as the limit");
      peaks_mb[i] = footprint.peak_mb();
      sheet.rows.push_back({name, loads[i].keys, peaks_mb[i], footprint.instances_left,
                            static_cast<double>(loads[i].keys) / footprint.cost.wall_s / 1e6});
    }
    report.figures.push_back(
        {"peak memory at 10x the keys: " + name, peaks_mb[1] / peaks_mb[0], 1.2});
  }
  report.sheets.push_back(std::move(sheet));
}

}  // namespace weir::bench
