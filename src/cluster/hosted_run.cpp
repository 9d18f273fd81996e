#include "cluster/hosted_run.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/secrets.h"
#include "base/text.h"
#include "base/unavailable.h"
#include "cluster/step_sums.h"
#include "connectors/catalog.h"
#include "engine/node/inheritance.h"

namespace weir {
namespace {

constexpr int64_t kConfirmationNs = 10'000 * kNanosPerMilli;
constexpr int64_t kComparisonNs = 100 * kNanosPerMilli;

using Phase = Orders::Phase;

// A failure goes into the query's record, and a server may quote a whole value in it.
std::string abridged(std::string text) {
  constexpr size_t kEndBytes = 4 << 10;
  if (text.size() <= 2 * kEndBytes) return text;
  const size_t cut = character_start(text, kEndBytes);
  return text.replace(cut, character_start(text, text.size() - kEndBytes) - cut, "...");
}

}  // namespace

Trouble trouble_of(const std::exception_ptr& failure, bool is_outside) {
  Trouble trouble{Trouble::Kind::Fatal, abridged(hide_secrets(trim(render_failure(failure))))};
  try {
    std::rethrow_exception(failure);
  } catch (const LostStream& loss) {
    return {Trouble::Kind::CutOff, loss.message};
  } catch (const Unavailable& outage) {
    return {Trouble::Kind::CutOff, hide_secrets(outage.message)};
  } catch (const SqlError&) {
    return {Trouble::Kind::Unfit, trouble.text};
  } catch (const RunError&) {
    return is_outside ? Trouble{Trouble::Kind::Outside, trouble.text} : trouble;
  } catch (...) {
    return trouble;
  }
}

// The job goes first, and the lanes then.
struct HostedRun::Belongings {
  std::shared_ptr<const Kit> kit;
  std::shared_ptr<Logbook> logbook;
  std::shared_ptr<SlotWiring> wiring;
  Spread spread;
};

HostedRun::HostedRun(MemberContext& context, Switchboard& switchboard,
                     std::shared_ptr<Logbook> logbook, PickWorker pick_worker, RunKey key)
    : context_(context),
      switchboard_(switchboard),
      logbook_(std::move(logbook)),
      pick_worker_(std::move(pick_worker)),
      born_ns_(context.now_ns),
      progress_{key} {
  switchboard_.open(key);
}

void HostedRun::hear(NodeId leader, Orders orders) {
  if (std::exchange(leader_, leader) != leader) sent_.clear();
  orders_ = std::move(orders);
  std::erase_if(progress_.lost, [&](NodeId node) { return !orders_.hosts.contains(node); });
}

void HostedRun::lose(NodeId node) {
  if (orders_.hosts.contains(node)) progress_.lost.insert(node);
}

bool HostedRun::tend() {
  const RunRecord* record = context_.view->query(key().serial);
  if (record ? record->generation > key().generation : is_confirmed_) return false;
  is_confirmed_ |= record && record->key() == key();
  const bool is_forgotten = !is_confirmed_ && context_.has_passed(born_ns_, kConfirmationNs);
  if (is_forgotten)
    progress_.trouble = {Trouble::Kind::CutOff, "a node could not read its record in time"};
  for (const NodeId node : orders_.hosts) {
    if (!context_.reaches(node) && orders_.hosts.contains(context_.self)) lose(node);
  }
  if (is_confirmed_ && !progress_.trouble) {
    try {
      follow_pulse();
      bool is_done = prepare(*record) && open_slots();
      progress_.has_ended = true;
      for (auto& [number, slot] : slots_) is_done &= tend_slot(number, slot);
      if (is_done) progress_.step = orders_.step;
    } catch (...) {
      progress_.trouble = trouble_of(std::current_exception(), true);
    }
    std::erase_if(slots_, [](const auto& entry) { return !entry.second.segment; });
    compare_backlogs();
  }
  if (std::string news = encode_message(progress_); news != sent_)
    context_.mesh.send(leader_, sent_ = std::move(news));
  return !is_forgotten;
}

bool HostedRun::prepare(const RunRecord& record) {
  if (kit_) return true;
  if (!compiling_) {
    compiling_ = context_.errands.start([&site = context_.site, charter = record.charter,
                                         serial = record.serial, layout = orders_.layout,
                                         leads = leader_ == context_.self] {
      Draft draft(site, charter.spec, charter.components);
      if (!leads) draft.check_files(site, layout);
      return std::make_shared<const Kit>(std::move(draft), QueryStore(site.store, serial));
    });
  }
  if (!compiling_->ready()) return false;
  kit_ = compiling_->take();
  const PreparedQuery& query = *kit_->draft.query;
  feed_ = std::make_shared<ResultFeed>(*query.plan.sinks[0]);
  logbook_->latencies.target_ns =
      query.spec.latency_ms ? *query.spec.latency_ms * kNanosPerMilli : INT64_MAX;
  return true;
}

bool HostedRun::open_slots() {
  std::optional<Snapshot> origin;
  for (const auto& [number, seat] : orders_.layout.seats) {
    if (seat.node != context_.self || slots_.contains(number) || !orders_.may_open) continue;
    if (const auto arrival = orders_.arrivals.find(number); arrival != orders_.arrivals.end()) {
      slots_.emplace(number, make_slot(number)).first->second.loading = context_.errands.start(
          [kit = kit_, states = arrival->second] { return kit->store.load(states); });
    }
    if (seat.since != orders_.layout.start) continue;
    if (!loading_) {
      loading_ = context_.errands.start([kit = kit_, place = orders_.origin] {
        if (!place) return Snapshot();
        const PreparedQuery& query = *kit->draft.query;
        Snapshot state =
            inherit_state(query, kit->store.load(kit->store.read(*place).manifest.states),
                          [](const std::string&) {});
        // What sinks have prepared is the leader's business.
        for (const PlanPtr& sink : query.plan.sinks) {
          if (query.state_names.contains({sink.get(), 0}))
            state.erase(query.state_name(sink.get()));
        }
        return state;
      });
    }
    if (!origin && !loading_->ready()) return false;
    if (!origin) origin = loading_->take();
    slots_.emplace(number, make_slot(number)).first->second.segment->open(*origin, seat.since);
  }
  return true;
}

HostedRun::Slot HostedRun::make_slot(size_t number) {
  const NodeSettings& settings = context_.site.settings;
  const PreparedQuery& query = *kit_->draft.query;
  const RunLayout& layout = orders_.layout;
  Slot slot{layout.seats.at(number).since,
            std::make_shared<SlotWiring>(
                SlotWiring::Site{switchboard_, context_.mesh, context_.self, settings.quota_bytes},
                kit_->draft, orders_, number)};
  const auto belongings = std::make_shared<Belongings>(
      Belongings{kit_, logbook_, slot.wiring, kit_->draft.spread_in(layout)});
  belongings->spread.slot = number;
  belongings->spread.wiring = slot.wiring.get();

  std::vector<size_t> likes(context_.site.scheduler.workers());
  for (const auto& [other, known] : slots_) {
    if ((other < layout.shards) == (number < layout.shards))
      ++likes[known.segment->work.workers[0]];
  }
  Segment::Blueprint blueprint{
      key().serial,
      query.plan,
      {.state_names = query.state_names,
       .workers = {pick_worker_(likes)},
       .memory = &context_.memory,
       .spread = &belongings->spread},
      settings.environment,
      {.batch_rows = settings.batch_rows,
       .memory_bytes = settings.memory_bytes,
       .result_sink = make_discarding_sink,
       .latencies = &logbook_->latencies,
       .onlooker = feed_->onlooker()},
      settings.layers,
      fmt::format("query-{}", key().serial),
      QueryStore::layer_owner(key().generation, fmt::format("slot-{}", number)),
      belongings};
  for (const auto& [index, gate] : orders_.gates)
    blueprint.seams.gates[query.nodes.at(index).get()] = gate;
  blueprint.environment.run_id = context_.random.next();
  blueprint.environment.warn = warner_of(logbook_, query.spec.name, settings.environment.warn);
  blueprint.environment.generation = key().generation;
  blueprint.environment.not_before = orders_.not_before;
  slot.segment = std::make_shared<Segment>(
      Segment::Site{context_.bell, context_.errands, kit_->store.folder()}, std::move(blueprint));
  Work& work = slot.segment->work;
  work.workers = slot.segment->seams().workers;
  for (const auto& [step, period_ms] : query.periods_ms) {
    const double period = static_cast<double>(period_ms) / 1e3;
    work.cost.period = work.cost.period > 0 ? std::min(work.cost.period, period) : period;
  }
  slot.segment->set_urgency(query.spec.latency_ms);
  return slot;
}

bool HostedRun::is_leaving(size_t number, const Slot& slot) const {
  return orders_.layout.seats.at(number).since != slot.since;
}

bool HostedRun::tend_slot(size_t number, Slot& slot) {
  Segment& segment = *slot.segment;
  if (slot.loading && slot.loading->ready())
    segment.open(std::exchange(slot.loading, std::nullopt)->take(), slot.since);
  segment.tend();
  progress_.has_ended &= segment.has_ended();
  if (segment.failure() && !progress_.trouble)
    progress_.trouble = trouble_of(segment.failure(), segment.has_failed_in_errand());
  if (segment.failure() || !segment.is_open()) return false;
  if (!segment.is_running()) {
    if (fingerprint_of(segment.job()) != orders_.layout.fingerprint) {
      throw SqlError({}, "the nodes make different plans of this script",
                     "give all the same release of Weir, and the same files under --files");
    }
    if (!orders_.is_released) return true;
    segment.release();
    context_.has_news = true;
  }
  progress_.hurries += segment.control().take_hurry();
  return take_part(number, slot);
}

bool HostedRun::take_part(size_t number, Slot& slot) {
  Segment& segment = *slot.segment;
  if (orders_.phase != Phase::Announced && slot.confirmed < slot.announced) {
    slot.confirmed = slot.announced;
    slot.wiring->confirm_ways();
  }
  if (std::optional<Segment::Stored> stored = segment.take_stored()) {
    slot.after_commit = std::move(stored->written.after_commit);
    const Timestamp time = std::max(context_.site.scheduler.clock().now(), orders_.not_before);
    context_.send(leader_, SlotStored{key(), stored->epoch, number,
                                      std::move(stored->written.states), stored->is_final, time});
  }
  if (slot.committed < slot.begun && slot.begun <= orders_.committed) {
    slot.committed = slot.begun;
    segment.commit({}, std::exchange(slot.after_commit, {}));
  }
  if (slot.committed == slot.begun && !segment.is_idle()) return false;
  const int64_t epoch = orders_.epoch;
  const bool leaves = is_leaving(number, slot);
  if (leaves && slot.committed == epoch) retire(slot, true);
  if (slot.begun >= epoch) return true;

  if (std::exchange(slot.announced, epoch) != epoch) {
    if (leaves) segment.control().halt_at(epoch);
    slot.wiring->announce(epoch, orders_.layout);
  }
  // A shard starts no barrier, but its sinks must know that one is coming.
  if (orders_.phase == Phase::Announced && (number >= orders_.layout.shards || orders_.is_last))
    return true;
  if (std::exchange(slot.triggered, epoch) != epoch && !orders_.is_last)
    segment.control().request_barrier(epoch);
  if (orders_.phase != Phase::Writing && !leaves) return true;
  segment.begin_checkpoint(slot.begun = epoch,
                           orders_.is_last ? Segment::Then::Stop : Segment::Then::GoOn);
  return true;
}

void HostedRun::retire(Slot& slot, bool has_moved) {
  std::vector<Step> steps = steps_of(slot);
  bring_to_rest(steps);
  // A source that has moved is described where it is now.
  for (Step& step : steps) step.source = has_moved ? nullptr : step.source;
  merge_steps(past_steps_, steps);
  if (has_moved) feed_->outdate();
  slot.wiring->cut();
  context_.leavers.add(std::exchange(slot.segment, nullptr));
  context_.has_news = true;
  context_.bell.wake();
}

void HostedRun::end() {
  for (auto& [number, slot] : std::exchange(slots_, {})) retire(slot, false);
  switchboard_.close(key());
}

// It comes before the orders, so that a cycle which is over gets no more barriers.
void HostedRun::follow_pulse() {
  if (std::exchange(progress_.wave, pulse_.wave) == pulse_.wave) return;
  progress_.tallies.assign(pulse_.cues.size(), {});
  for (const auto& [number, slot] : slots_) {
    for (size_t i = 0; i < pulse_.cues.size(); ++i) {
      SpreadLoop& loop = *slot.wiring->loops().at(i);
      loop.follow(pulse_.cues[i]);
      progress_.tallies[i].add(loop.tally());
    }
  }
}

void HostedRun::compare_backlogs() {
  const RunLayout& layout = orders_.layout;
  const auto readers = slots_.lower_bound(layout.shards);
  if (readers == slots_.end()) return progress_.backlogs.clear();
  const Segment& first = *readers->second.segment;
  if (!first.is_running() || first.job().watermark_groups().empty() ||
      layout.seats.lower_bound(layout.shards)->first == layout.seats.rbegin()->first ||
      !context_.has_passed(compared_ns_, kComparisonNs))
    return;
  // On the same beat for all, so that one turn serves many.
  compared_ns_ = context_.now_ns / kComparisonNs * kComparisonNs;
  context_.has_passed(compared_ns_, kComparisonNs);
  std::vector<Timestamp>& lowest = progress_.backlogs;
  lowest.assign(first.job().watermark_groups().size(), kEndOfTime);
  pulse_.backlogs.resize(lowest.size(), kEndOfTime);
  for (auto reader = readers; reader != slots_.end(); ++reader) {
    const Segment& segment = *reader->second.segment;
    for (size_t i = 0; segment.is_running() && i < lowest.size(); ++i)
      lowest[i] =
          std::min(lowest[i], segment.job().watermark_groups()[i]->compare(pulse_.backlogs[i]));
  }
}

void HostedRun::for_each_segment(const std::function<void(Segment&)>& visit) const {
  for (const auto& [number, slot] : slots_) {
    if (slot.segment) visit(*slot.segment);
  }
}

std::vector<Step> HostedRun::steps_of(const Slot& slot) const {
  const Segment& segment = *slot.segment;
  return segment.is_open() ? segment.gauges.steps_of(segment.job(), key().serial)
                           : std::vector<Step>();
}

RunFigures HostedRun::figures() const {
  RunFigures figures{.run = key(), .steps = past_steps_};
  const size_t shards = orders_.layout.shards;
  const auto first_group = [&](size_t shard) { return (shard * kKeyGroups + shards - 1) / shards; };
  double steps[2] = {};
  double burst = 0;
  for (const auto& [number, slot] : slots_) {
    const Segment& segment = *slot.segment;
    if (!segment.is_open()) continue;
    const Cost& cost = segment.work.cost;
    merge_steps(figures.steps, steps_of(slot));
    figures.slots.push_back({number,
                             number < shards ? first_group(number + 1) - first_group(number) : 0,
                             cost.total_load(), segment.job().state_bytes(), cost.is_elastic});
    figures.cores += segment.cores;
    steps[number < shards] = std::max(steps[number < shards], cost.step);
    burst += cost.burst;
  }
  figures.turn = std::log(100) * (steps[0] + steps[1]) +
                 burst / static_cast<double>(context_.site.scheduler.workers());
  for (Step& step : figures.steps) {
    const QuerySpec& spec = kit_->draft.query->spec;
    const std::shared_ptr<const Script> script = std::exchange(step.span.script, nullptr);
    const int64_t index =
        script ? std::ranges::find(spec.preamble, script->text) - spec.preamble.begin() : -1;
    figures.definitions.push_back(
        index == std::ssize(spec.preamble) && script->text != spec.script.text ? -1 : index);
  }
  return figures;
}

}  // namespace weir
