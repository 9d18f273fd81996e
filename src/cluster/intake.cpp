#include "cluster/intake.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "compose/placement.h"
#include "engine/node/trial.h"
#include "engine/watermark_flow.h"
#include "plan/describe.h"
#include "plan/references.h"

namespace weir {
namespace {

constexpr size_t kReaders = 0;
constexpr size_t kShards = 1;

// What the steps of one kind of slot are expected to take, all nodes together.
struct Demand {
  bool exists = false;
  Cost cost;
  double bits = 0;  // A second, that reach it from the readers.
};

// A guess from its types.
double bits_of(const PlanNode& step, double rows_per_second) {
  double bytes = 0;
  for (const Field& field : step.schema)
    bytes += field.type.layout() < Layout::String ? 8 : field.type.is_nested() ? 64 : 16;
  return 8 * bytes * rows_per_second;
}

template <typename Map>
auto value_in(const Map& map, const PlanNode* step) {
  return map.contains(step) ? map.at(step) : typename Map::mapped_type();
}

std::array<Demand, 2> demands_of(const Applicant& applicant) {
  const Draft& draft = applicant.draft;
  const Estimates estimates = applicant.application.estimates.value_or(Estimates());
  std::set<PlanPtr> borrowed;
  for (const Borrowing& borrowing : applicant.charter.borrowings) {
    for (const PlanPtr& step : upstream_of(draft.step_of(borrowing.stream))) borrowed.insert(step);
  }
  std::array<Demand, 2> demands{Demand{true}};
  const auto is_in_reader = [&](const PlanPtr& step) {
    return applicant.charter.is_small || applicant.reader_steps.contains(step.get());
  };
  for (const PlanPtr& step : draft.query->nodes) {
    if (borrowed.contains(step)) continue;
    Demand& demand = demands[is_in_reader(step) ? kReaders : kShards];
    const Cost cost = value_in(estimates.steps, step.get());
    demand.exists = true;
    demand.cost.load += cost.total_load();
    demand.cost.burst += cost.burst;
    demand.cost.is_elastic |= cost.is_elastic;
    for (const PlanPtr& input : step->inputs) {
      if (is_in_reader(step) || !is_in_reader(input)) continue;
      double rows = value_in(estimates.rows_per_second, input.get());
      // Its combiners send about as many rows as it gives.
      if (is_a<WindowAggregateNode>(*step))
        rows = std::min(rows, value_in(estimates.rows_per_second, step.get()));
      demand.bits += bits_of(*input, rows);
    }
  }
  const double step = value_in(estimates.steps, draft.query->plan.sinks[0].get()).step;
  for (Demand& demand : demands) demand.cost.step = step;
  return demands;
}

// Whether the lender's source shows its watermark wherever the borrower's steps could tell.
bool suits(const WatermarkGrain& lent, const WatermarkGrain& wanted) {
  return lent.kind == WatermarkGrain::Kind::Exact ||
         (lent.kind == wanted.kind && wanted.width_ms % lent.width_ms == 0);
}

}  // namespace

Intake::Intake(MemberContext& context, Board& board)
    : context_(context),
      board_(board),
      prober_(
          context.random.next(), [&board](const Probe&) { return board.site(); },
          [&context](NodeId to, ProbeMessage message) { context.send(to, std::move(message)); }),
      nowhere_(context.site.store, 0) {}

// With no target anywhere, there is none to keep.
bool Intake::has_target(const Applicant& applicant) const {
  return applicant.charter.spec.latency_ms ||
         std::ranges::any_of(context_.view->queries, [](const auto& entry) {
           const RunRecord& record = *entry.second.record;
           return is_active(record.state) && record.charter.spec.latency_ms;
         });
}

bool Intake::is_judged(const Applicant& applicant) const {
  return !context_.site.settings.admits_all && has_target(applicant);
}

void Intake::add(std::shared_ptr<Applicant> applicant) {
  if (applicant->is_ready) return;
  if (applicant->draft.query->can_run_twice() &&
      (applicant->application.is_dry_run || has_target(*applicant)))
    begin_trial(*applicant);
  applicants_.push_back(std::move(applicant));
  context_.bell.wake();
}

void Intake::begin_trial(Applicant& applicant) {
  Application& application = applicant.application;
  const PreparedQuery& query = *application.query;
  const NodeSettings& settings = context_.site.settings;
  Segment::Blueprint blueprint{
      .plan = query.plan,
      .seams = {.state_names = query.state_names,
                .workers = {context_.site.scheduler.workers() - 1},
                .memory = &context_.memory},
      .environment = settings.environment,
      .options = {JobOptions::Mode::Rehearse, settings.batch_rows, settings.memory_bytes},
      .belongings = application.query};
  blueprint.environment.warn = [](const std::string&) {};
  if (application.is_dry_run) {
    applicant.verdict.preview = std::make_shared<ResultFeed>(*query.plan.sinks[0]);
    blueprint.options.onlooker = applicant.verdict.preview->onlooker();
  }
  application.trial = std::make_shared<Segment>(
      Segment::Site{context_.bell, context_.errands, nowhere_.folder()}, std::move(blueprint));
  application.trial_start_ns = context_.site.scheduler.clock().steady_ns();
  application.trial->set_urgency(std::nullopt);
  application.trial->open({}, 0);
}

void Intake::tend() {
  prober_.tend(context_.now_ns);
  std::erase_if(applicants_,
                [&](const auto& applicant) { return applicant->is_ready = tend(*applicant); });
  if (const std::optional<int64_t> next_ns = prober_.tend(context_.now_ns))
    context_.has_passed(*next_ns, 0);
}

bool Intake::tend(Applicant& applicant) {
  Application& application = applicant.application;
  if (application.trial) {
    if (!tend_trial(application, context_.now_ns, false))
      return context_.has_passed(context_.now_ns, kTrialLookNs);
    context_.leavers.add(std::exchange(application.trial, nullptr));
    std::ranges::copy(application.notices, std::back_inserter(applicant.verdict.notices));
    if (application.failure) return true;
  }
  if (!applicant.shapes) {
    if (board_.awaits_newcomer()) return false;
    list_shapes(applicant);
    applicant.verdict.refusal = overload_of_reader(applicant);
    if (applicant.verdict.refusal) {
      describe(applicant);
      return true;
    }
  }
  if (applicant.probe != 0) {
    const std::optional<Prober::Outcome> outcome = prober_.take_outcome(applicant.probe);
    if (!outcome) return false;
    if (outcome->chosen) accept(applicant, *outcome->chosen);
    // The shape that it would like best says most.
    if (!applicant.verdict.refusal) applicant.verdict.refusal = outcome->refusal;
    applicant.shapes->pop_front();
    if (outcome->chosen || applicant.shapes->empty()) {
      describe(applicant);
      return true;
    }
  }
  const Probe probe = probe_for(applicant);
  applicant.probe = probe.id;
  prober_.compose(probe, context_.now_ns);
  return false;
}

// Only what starts at the present can join a stream.
std::vector<Borrowing> Intake::find_borrowings(const Applicant& applicant) const {
  if (!applicant.is_new || !context_.site.settings.shares) return {};
  const Draft& draft = applicant.draft;
  const std::optional<int64_t> target_ms = applicant.charter.spec.latency_ms;
  const WatermarkGrain grain = grain_of(draft.query->nodes);
  std::map<std::string, Borrowing> offered;
  for (const auto& [serial, listed] : context_.view->queries) {
    const RunRecord& lender = *listed.record;
    const bool is_steady = lender.state == QueryState::Running && !lender.next &&
                           lender.wish == RunRecord::Wish::None && lender.checkpoint &&
                           lender.checkpoint->generation == lender.generation;
    const double delay_ms = 1e3 * board_.p99_of(serial).value_or(0);
    if (!is_steady || !context_.reaches(lender.leader) ||
        (target_ms && delay_ms > static_cast<double>(*target_ms)))
      continue;
    for (const auto& [stream, offer] : lender.layout.offers) {
      if (suits(offer.grain, grain))
        offered.insert({stream, {lender.key(), lender.charter.spec.name, stream, offer.outflow}});
    }
  }
  std::vector<Borrowing> borrowings;
  for (const PlanPtr& cut :
       find_cuts(draft.query->plan, draft.streams,
                 [&](const std::string& name) { return offered.contains(name); }))
    borrowings.push_back(offered.at(draft.streams.at(cut.get())));
  return borrowings;
}

std::vector<NodeId> Intake::candidates_for(const Applicant& applicant) const {
  std::vector<NodeId> nodes;
  for (const Hand& hand :
       board_.hands_of(context_.view->takers(applicant.charter.components), applicant.serial)) {
    const auto is_linked = [&](NodeId other) { return board_.are_linked(hand.node, other); };
    if (context_.reaches(hand.node) && std::ranges::all_of(nodes, is_linked))
      nodes.push_back(hand.node);
  }
  return nodes;
}

// A query with a target gets as few nodes as it needs, since each costs it a hop. Others get all.
void Intake::list_shapes(Applicant& applicant) const {
  constexpr double kSmallLoad = 0.2;
  Charter& charter = applicant.charter;
  const size_t all = std::max<size_t>(candidates_for(applicant).size(), 1);
  const size_t most = charter.spec.most_nodes == 0 ? all : std::min(charter.spec.most_nodes, all);
  charter.borrowings = find_borrowings(applicant);
  const auto [readers, shards] = demands_of(applicant);
  const double load = readers.cost.load + shards.cost.load;
  const bool is_sized =
      charter.spec.latency_ms && applicant.application.estimates && !readers.cost.is_elastic;
  charter.is_small = is_sized && load < kSmallLoad;
  charter.takes_all_nodes = !is_sized && charter.spec.most_nodes == 0;
  const double per_node = kLoadToSpread * static_cast<double>(context_.site.scheduler.workers());
  const size_t needed =
      std::clamp<size_t>(static_cast<size_t>(std::ceil(load / per_node)), 1, most);
  std::vector<size_t> counts = {most, std::max<size_t>(most - 1, 1), (most + 1) / 2, 1};
  if (is_sized) counts = {needed, std::min(2 * needed, most), most};
  if (charter.is_small) counts = {1};
  counts.erase(std::ranges::unique(counts).begin(), counts.end());
  applicant.shapes.emplace();
  if (!charter.borrowings.empty()) applicant.shapes->push_back({counts[0], true});
  for (const size_t nodes : counts) applicant.shapes->push_back({nodes, false});
}

// Probes weigh whole nodes, and a reader runs on one worker.
std::optional<Refusal> Intake::overload_of_reader(const Applicant& applicant) const {
  const Cost cost = demands_of(applicant)[kReaders].cost;
  if (!is_judged(applicant) || !applicant.has_one_reader || cost.is_elastic ||
      cost.load <= kMostLoad)
    return std::nullopt;
  return Refusal{applicant.charter.spec.name,
                 fmt::format("its one reader would need {:.0f}% of a worker", 100 * cost.load),
                 "read less, or from a topic with several partitions"};
}

Probe Intake::probe_for(Applicant& applicant) const {
  Charter& charter = applicant.charter;
  const auto [count, borrows] = applicant.shapes->front();
  if (!borrows) charter.borrowings.clear();
  const bool is_judged = this->is_judged(applicant);
  Probe probe{context_.random.next(), context_.self, applicant.serial, charter.spec.name};
  if (charter.spec.latency_ms && is_judged)
    probe.target = static_cast<double>(*charter.spec.latency_ms) / 1e3;
  const Estimates estimates = applicant.application.estimates.value_or(Estimates());
  std::map<size_t, double> lent;
  for (const Borrowing& borrowing : charter.borrowings) {
    const PlanNode& step = *applicant.draft.step_of(borrowing.stream);
    const RunRecord* lender = context_.view->query(borrowing.lender.serial);
    lent[probe.steps.size()] =
        is_judged * bits_of(step, value_in(estimates.rows_per_second, &step));
    probe.steps.push_back({.candidates = {lender ? lender->leader : context_.self},
                           .needs = {borrowing.stream},
                           .layer = kShards + 1 + probe.steps.size(),
                           .delay_so_far = board_.p99_of(borrowing.lender.serial).value_or(1e-6)});
  }
  const std::array<Demand, 2> demands = demands_of(applicant);
  const auto nodes = static_cast<double>(count);
  const auto workers =
      static_cast<double>(charter.is_small ? 1 : context_.site.scheduler.workers());
  for (const size_t layer : {kReaders, kShards}) {
    const auto& [exists, cost, bits] = demands[layer];
    ProbeStep step{candidates_for(applicant), charter.components, layer};
    const bool counts = is_judged && !demands[kReaders].cost.is_elastic;
    const size_t readers = applicant.has_one_reader ? 1 : count;
    const bool is_alone = layer == kReaders && applicant.has_one_reader;
    for (size_t i = 0; layer == kShards && i < count; ++i)
      step.inputs[lent.size() + i] =
          (counts && i < readers) * bits / static_cast<double>(readers) / nodes;
    for (size_t i = 0; exists && i < count; ++i) {
      ProbeStep& added = probe.steps.emplace_back(step);
      if (counts && (!is_alone || i == 0)) {
        added.load = is_alone ? cost.load : cost.load / nodes;
        added.burst = is_alone ? cost.burst : cost.burst / nodes / workers;
        added.turn = std::log(100) * cost.step + added.burst;
      }
      if (layer == kReaders && i == 0) added.inputs = lent;
      // Its nodes are counted, so shards go where the readers are.
      if (layer == kShards && (charter.takes_all_nodes || charter.spec.most_nodes > 0))
        added.beside = lent.size() + i;
    }
  }
  return probe;
}

void Intake::accept(Applicant& applicant, const Probe& chosen) {
  Charter& charter = applicant.charter;
  Verdict& verdict = applicant.verdict;
  verdict.refusal.reset();
  if (applicant.application.is_dry_run) prober_.give_back(chosen);
  for (size_t i = 0; i < chosen.steps.size(); ++i) {
    if (chosen.steps[i].layer == kReaders) charter.reader_nodes.push_back(chosen.bindings[i].node);
    if (chosen.steps[i].layer == kShards) charter.shard_nodes.push_back(chosen.bindings[i].node);
  }
  charter.takes_all_nodes &= charter.reader_nodes.size() == chosen.steps.back().candidates.size();
  if (chosen.target && chosen.delay() > 0 && applicant.application.estimates)
    verdict.projected_p99_ms = 1e3 * chosen.delay();
}

void Intake::describe(Applicant& applicant) const {
  const Draft& draft = applicant.draft;
  Verdict& verdict = applicant.verdict;
  std::map<PlanPtr, size_t> sharers;
  for (const Borrowing& borrowing : applicant.charter.borrowings) {
    const RunRecord* lender = context_.view->query(borrowing.lender.serial);
    for (const PlanPtr& step : upstream_of(draft.step_of(borrowing.stream)))
      sharers[step] =
          1 + (lender ? std::ranges::count(lender->layout.grants, borrowing.stream, &Grant::stream)
                      : 0);
  }
  for (const PlanPtr& step : draft.query->nodes)
    verdict.steps.push_back({node_name(*step), node_details(*step), sharers[step]});
  if (applicant.charter.spec.latency_ms && !draft.query->can_run_twice())
    verdict.notices.emplace_back(
        "an element cannot be given a trial, so its cost is known only once it runs");
  if (!applicant.application.estimates) return;
  const auto [readers, shards] = demands_of(applicant);
  if (readers.cost.is_elastic)
    return verdict.notices.push_back(
        "its input has a backlog, which it works off with the CPU that is left");
  verdict.added_cores = readers.cost.load + shards.cost.load;
}

}  // namespace weir
