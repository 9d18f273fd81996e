#include "cluster/host.h"

#include <algorithm>

#include <fmt/core.h>
#include <ranges>

#include "base/text.h"

namespace weir {

void Host::hear(NodeId leader, Orders orders) {
  Guest& guest = guests_[orders.run.serial];
  const int64_t known = (guest.run ? guest.run->key() : guest.past.run).generation;
  if (orders.run.generation < known + !guest.run) return;
  if (orders.run.generation > known) {
    end_run(guest);
    const auto pick_worker = [this](const std::vector<size_t>& likes) {
      const std::vector<double> loads = worker_loads();
      std::vector<size_t> jobs(likes.size());
      for_each_segment([&](Segment& segment) { ++jobs[segment.work.workers[0]]; });
      return std::ranges::min(std::views::iota(size_t{0}, likes.size()), {}, [&](size_t worker) {
        return std::pair(likes[worker], loads[worker] + 1e-3 * static_cast<double>(jobs[worker]));
      });
    };
    guest.run =
        std::make_unique<HostedRun>(context_, switchboard_, guest.logbook, pick_worker, orders.run);
  }
  guest.run->hear(leader, std::move(orders));
}

void Host::hear(Pulse pulse) {
  const auto guest = guests_.find(pulse.run.serial);
  if (guest != guests_.end() && guest->second.run && guest->second.run->key() == pulse.run)
    guest->second.run->hear(std::move(pulse));
}

void Host::lose(NodeId node) {
  for (const auto& [serial, guest] : guests_) {
    if (guest.run) guest.run->lose(node);
  }
}

void Host::tend() {
  enforce_memory_limit();
  for (auto& [serial, guest] : guests_) {
    if (guest.run && !guest.run->tend()) end_run(guest);
  }
  std::erase_if(guests_, [&](const auto& entry) {
    return !entry.second.run && !context_.view->query(entry.first);
  });
}

void Host::end_run(Guest& guest) {
  if (!guest.run) return;
  const std::unique_ptr<HostedRun> run = std::move(guest.run);
  run->end();
  guest.past = run->figures();
  guest.past_feed = run->feed();
  guest.is_past_reported = false;
  context_.has_news = true;
}

void Host::end_all() {
  for (auto& [serial, guest] : guests_) end_run(guest);
  guests_.clear();
}

void Host::for_each_segment(const std::function<void(Segment&)>& visit) const {
  for (const auto& [serial, guest] : guests_) {
    if (guest.run) guest.run->for_each_segment(visit);
  }
}

bool Host::is_empty() const {
  bool is_empty = true;
  for_each_segment([&](Segment&) { is_empty = false; });
  return is_empty;
}

// Chores go to whichever worker is idle.
std::vector<double> Host::worker_loads() const {
  std::vector<double> loads(context_.site.scheduler.workers());
  double roaming = 0;
  for_each_segment([&](Segment& segment) {
    loads[segment.work.workers[0]] += segment.work.cost.load;
    roaming += segment.work.cost.roaming_load;
  });
  for (double& load : loads) load += roaming / static_cast<double>(loads.size());
  return loads;
}

// The query with the most state here fails, in its largest slot.
void Host::enforce_memory_limit() {
  const int64_t limit = context_.memory.limit_bytes;
  if (context_.memory.used.get() <= limit) return;
  int64_t all = 0;
  std::pair<int64_t, Segment*> worst;
  for (const auto& [serial, guest] : guests_) {
    if (!guest.run) continue;
    std::pair<int64_t, Segment*> own;
    bool has_failed = false;
    guest.run->for_each_segment([&](Segment& segment) {
      has_failed |= segment.failure() != nullptr;
      if (!segment.is_running()) return;
      own.first += segment.job().state_bytes();
      if (!own.second || segment.job().state_bytes() > own.second->job().state_bytes())
        own.second = &segment;
    });
    if (has_failed) continue;
    all += own.first;
    if (own.first > worst.first) worst = own;
  }
  if (all <= limit) return;
  worst.second->control().fail(std::make_exception_ptr(worst.second->job().memory_error(
      fmt::format("the memory limit of {} on {}, where this query's slots hold {} in all,",
                  format_bytes(limit), context_.view->name_of(context_.self),
                  format_bytes(worst.first)),
      "raise --memory, or add a node and run it without --latency and --nodes")));
}

void Host::sample(double interval) {
  metered_cores_ = 0;
  for_each_segment([&](Segment& segment) {
    busy_seconds_ += interval * segment.sample(interval, context_.now_ns);
    metered_cores_ += segment.cores;
  });
  const auto& look = context_.site.settings.cpu_use;
  const CpuUse use = look ? look() : CpuUse{metered_cores_, cpu_.spare};
  cpu_.own += kWeightOfNews * (use.own - cpu_.own);
  cpu_.spare += kWeightOfNews * (use.spare - cpu_.spare);
  for (auto& [serial, guest] : guests_) {
    if (!guest.run || metered_cores_ <= 0) continue;
    guest.run->for_each_segment([&, &seconds = guest.cpu_seconds](Segment& segment) {
      seconds += segment.cores / metered_cores_ * use.own * interval;
    });
  }
}

NodeReport Host::report(bool is_whole) {
  NodeReport report{context_.now_ns,
                    context_.mesh.links(),
                    cpu_.own,
                    cpu_.spare,
                    busy_seconds_,
                    worker_loads(),
                    context_.memory.used.get(),
                    context_.memory.limit_bytes,
                    context_.leavers.size()};
  for (auto& [serial, guest] : guests_) {
    if (!guest.run && std::exchange(guest.is_past_reported, true) && !is_whole) continue;
    RunFigures& figures = report.runs.emplace_back(guest.run ? guest.run->figures() : guest.past);
    figures.run.serial = serial;
    // What no meter has seen is billed in proportion.
    figures.cores *= metered_cores_ > 0 ? cpu_.own / metered_cores_ : 0;
    report.jobs += figures.slots.size();
    add_news(guest, figures);
  }
  return report;
}

void Host::add_news(Guest& guest, RunFigures& figures) {
  Logbook& logbook = *guest.logbook;
  figures.cpu_seconds = std::exchange(guest.cpu_seconds, 0);
  const int64_t over_target = logbook.latencies.over_target.get();
  figures.over_target = over_target - std::exchange(guest.over_target, over_target);
  if (!guest.latencies) guest.latencies = std::make_unique<Latencies::Counts>();
  const Latencies::Counts before = std::exchange(*guest.latencies, logbook.latencies.counts());
  for (size_t bucket = 0; bucket < before.size(); ++bucket) {
    if (const int64_t more = (*guest.latencies)[bucket] - before[bucket])
      figures.latencies[bucket] = more;
  }
  const std::lock_guard lock(logbook.mutex);
  figures.warnings.assign(logbook.warnings.begin(), logbook.warnings.end());
}

Warner Host::warner_for(const RunRecord& record) {
  return warner_of(guests_[record.serial].logbook, record.charter.spec.name,
                   context_.site.settings.environment.warn);
}

std::pair<int64_t, std::shared_ptr<ResultFeed>> Host::feed_of(int64_t serial) const {
  const auto found = guests_.find(serial);
  if (found == guests_.end()) return {};
  const Guest& guest = found->second;
  const auto& feed = guest.run ? guest.run->feed() : guest.past_feed;
  return {feed ? (guest.run ? guest.run->key() : guest.past.run).generation : 0, feed};
}

}  // namespace weir
