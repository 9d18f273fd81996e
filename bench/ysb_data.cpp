#include "bench/ysb_data.h"

#include <vector>

#include <fmt/core.h>

#include "bench/draws.h"
#include "bench/input_file.h"

namespace weir::bench::ysb {
namespace {

constexpr int64_t kAdsPerCampaign = 10;
constexpr std::string_view kAdTypes[] = {"banner", "modal", "sponsored-search", "mail", "mobile"};
constexpr std::string_view kEventTypes[] = {"view", "click", "purchase"};

std::vector<std::string> uuids(int64_t count, uint64_t run_key) {
  std::vector<std::string> ids;
  for (int64_t i = 0; i < count; ++i) {
    Draws draws(i, run_key);
    std::string id = "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx";
    for (char& digit : id) {
      if (digit == 'x') digit = "0123456789abcdef"[draws.below(16)];
    }
    ids.push_back(id);
  }
  return ids;
}

struct Ids {
  std::vector<std::string> campaigns = uuids(100, 2);
  std::vector<std::string> ads = uuids(100 * kAdsPerCampaign, 3);
  std::vector<std::string> users = uuids(100, 4);
  std::vector<std::string> pages = uuids(100, 5);
};

const Ids& ids() {
  static const Ids all;
  return all;
}

struct Event {
  int64_t user, page, ad;
  std::string_view ad_type, event_type;
  int64_t time;
};

Event make_event(const Load& load, int64_t i) {
  Draws draws(i);
  Event event{.user = draws.below(std::ssize(ids().users)),
              .page = draws.below(std::ssize(ids().pages)),
              .ad = draws.below(std::ssize(ids().ads)),
              .ad_type = kAdTypes[draws.below(std::ssize(kAdTypes))],
              .event_type = kEventTypes[draws.below(std::ssize(kEventTypes))],
              .time = load.start_ms + i * 1000 / load.events_per_second};
  if (load.skewed) {
    event.time += 50 - draws.below(100);
    if (draws.below(100'000) == 0) event.time -= draws.below(60'000);
  }
  return event;
}

}  // namespace

void write_ads(const std::string& path) {
  write_input(path, std::ssize(ids().ads), [](FILE* file, int64_t ad) {
    fmt::print(file, "{},{},2000-01-01 00:00:00Z\n", ids().ads[ad],
               ids().campaigns[ad / kAdsPerCampaign]);
  });
}

void append_event(std::string& text, const Load& load, int64_t i) {
  const Event event = make_event(load, i);
  fmt::format_to(std::back_inserter(text),
                 R"({{"user_id":"{}","page_id":"{}","ad_id":"{}","ad_type":"{}","event_type":"{}",)"
                 R"("event_time":"{}","ip_address":"1.2.3.4"}})",
                 ids().users[event.user], ids().pages[event.page], ids().ads[event.ad],
                 event.ad_type, event.event_type, event.time);
}

void write_event(FILE* file, const Load& load, int64_t i) {
  std::string text;
  append_event(text, load, i);
  fmt::print(file, "{}\n", text);
}

Views count_views(const Load& load, int64_t events) {
  Views views;
  for (int64_t i = 0; i < events; ++i) {
    const Event event = make_event(load, i);
    if (event.event_type != "view") continue;
    ++views[{ids().campaigns[event.ad / kAdsPerCampaign], event.time / kWindowMs * kWindowMs}];
  }
  return views;
}

}  // namespace weir::bench::ysb
