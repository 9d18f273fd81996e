// The part of NodeGraph that decides whether a query may come in.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include <fmt/core.h>

#include "base/text.h"
#include "engine/node/node_graph.h"
#include "engine/node/trial.h"
#include "plan/describe.h"
#include "plan/references.h"

namespace weir {
namespace {

constexpr size_t kMostQueries = 10'000;

const PreparedQuery* newest_of(const Query& query) {
  return query.next ? query.next->query.get() : query.live ? query.live->query.get() : nullptr;
}

void add(Cost& sum, const Cost& more) {
  sum.load += more.load;
  sum.roaming_load += more.roaming_load;
  sum.step = std::max(sum.step, more.step);
  sum.burst += more.burst;
  if (more.period > 0)
    sum.period = sum.period > 0 ? std::min(sum.period, more.period) : more.period;
  sum.is_elastic |= more.is_elastic;
}

}  // namespace

void NodeGraph::check_fit(const Application& application,
                          const std::function<void(const std::string&)>& notify) {
  const PreparedQuery& prepared = *application.query;
  const std::string& name = prepared.spec.name;
  if (is_shutting_down_) throw Conflict("the node is shutting down", "ask again once it is back");
  if (prepared.plan.sinks.empty()) return;
  check_query_name(name);
  const auto known = queries_.find(name);
  if (known == queries_.end()) {
    if (application.intent == Intent::Resume) find(name);
    if (queries_.size() >= kMostQueries)
      throw Conflict("the node has 10,000 queries", "cancel some");
  } else {
    const Query& query = known->second;
    const bool is_starting =
        query.next && !query.next->moved && (query.live || application.intent == Intent::Resume);
    check_intent(name, application.intent, query.record.state,
                 query.wish != Query::Wish::None || is_starting, notify);
    if (query.record.checkpoint)
      inherited_state(prepared, *query.record.checkpoint, nullptr, notify);
  }

  for (const auto& [stream, scan] : prepared.subscriptions) {
    const auto writes_it = [&](const Query& query) {
      return newest_of(query) && newest_of(query)->publications.contains(stream);
    };
    if (std::ranges::none_of(queries_ | std::views::values, writes_it))
      notify(fmt::format("no query writes a stream {} with these columns now", quote(stream)));
  }

  // A reader's checkpoints wait for those of the writer.
  std::vector<const PreparedQuery*> writers = {&prepared};
  for (size_t i = 0; i < writers.size() && !prepared.publications.empty(); ++i) {
    for (const auto& [stream, sink] : prepared.publications) {
      if (writers[i]->subscriptions.contains(stream))
        throw SqlError(sink->span, "this stream would feed itself",
                       "a cycle is made of elements, within one query");
    }
    for (const auto& [other_name, other] : queries_) {
      const PreparedQuery* writer = newest_of(other);
      if (!writer || other_name == name) continue;
      for (const auto& [stream, sink] : writer->publications) {
        if (prepared.publications.contains(stream))
          throw Conflict(quote(other_name) + " publishes that stream already",
                         "a stream has one writer; unite the two in one query");
        if (writers[i]->subscriptions.contains(stream) && std::ranges::count(writers, writer) == 0)
          writers.push_back(writer);
      }
    }
  }
}

// With no target anywhere, there is none to keep.
bool NodeGraph::needs_trial(const Application& application) const {
  const PreparedQuery& prepared = *application.query;
  if (prepared.plan.sinks.empty() || !prepared.can_run_twice()) return false;
  if (application.is_dry_run) return true;
  const auto has_target = [](const Query& query) {
    return newest_of(query) && newest_of(query)->spec.latency_ms;
  };
  if (!prepared.spec.latency_ms && std::ranges::none_of(queries_ | std::views::values, has_target))
    return false;
  // Nor is there a sample to be had from streams that are known to be silent.
  Composer composer(shared_, next_id_);
  const Composition preview = compose(composer, nullptr, {application.query}, 0,
                                      [&](PartId id) { return is_joinable(id); });
  return std::ranges::any_of(prepared.nodes, [&](const PlanPtr& node) {
    const auto state = preview.states.find(node.get());
    if (!node->inputs.empty() || state == preview.states.end() || !parts_.contains(state->second))
      return node->inputs.empty();
    const Segment& scan = *parts_.at(state->second).segment;
    return !scan.is_running() || scan.work.samples < 2 ||
           now_ns_ - scan.job().operators()[0].meter.last_born_ns < kLongestTrialNs;
  });
}

void NodeGraph::consider(const std::shared_ptr<Application>& application) {
  now_ns_ = scheduler_.clock().steady_ns();
  check_fit(*application, [](const std::string&) {});
  if (!needs_trial(*application)) return;
  const PreparedQuery& prepared = *application->query;
  Segment::Blueprint blueprint =
      blueprint_for(next_id_++, prepared.plan, [](const std::string&) {});
  blueprint.options.mode = JobOptions::Mode::Rehearse;
  blueprint.seams.state_names = prepared.state_names;
  blueprint.belongings = application->query;
  if (application->is_dry_run) {
    application->preview = std::make_shared<ResultFeed>(*prepared.plan.sinks[0]);
    blueprint.options.onlooker = application->preview->onlooker();
  }
  Composer composer(shared_, next_id_);
  for (const auto& [node, id] : compose(composer, nullptr, {application->query}, 0, {}).slices)
    blueprint.seams.sliced.insert(node);
  std::map<PartId, size_t> indices;
  Workload load = workload(indices);
  load.works.emplace_back();
  place(load);
  blueprint.seams.workers = load.works.back().workers;
  application->trial =
      std::make_shared<Segment>(Segment::Site{bell_, errands_, folder_}, std::move(blueprint));
  application->trial_start_ns = now_ns_;
  application->trial->set_urgency(std::nullopt);
  application->trial->open({}, 0);
  trials_.push_back(application);
  poke();
}

void NodeGraph::tend_trials() {
  std::erase_if(trials_, [&](const std::shared_ptr<Application>& application) {
    if (!tend_trial(*application, now_ns_, is_shutting_down_))
      return has_passed(now_ns_, kTrialLookNs);
    retire(std::exchange(application->trial, nullptr));
    return true;
  });
}

// One for each of its parts among `fresh`, and last one for its tail, whose id is given as 0.
std::vector<Work> NodeGraph::new_work(const Version& version, const Composition& composition,
                                      const SharedParts& fresh, std::vector<PartId>& ids) const {
  const PreparedQuery& prepared = *version.query;
  const Estimates estimates = version.estimates.value_or(Estimates());
  std::map<PartId, Work> works = {{0, {}}};
  for (const PlanPtr& node : prepared.nodes) {
    const auto period = prepared.periods_ms.find(node.get());
    const auto cost_in = [&](const std::map<const PlanNode*, Cost>& costs) {
      Cost cost = costs.contains(node.get()) ? costs.at(node.get()) : Cost();
      if (period != prepared.periods_ms.end())
        cost.period = static_cast<double>(period->second) / 1e3;
      return cost;
    };
    Cost cost = cost_in(estimates.steps);
    const auto* scan = std::get_if<ScanNode>(&node->step);
    if (!version.estimates && scan && !scan->table->provider->is_endless()) cost.is_elastic = true;
    const auto slices = composition.slices.find(node.get());
    if (slices != composition.slices.end()) works[slices->second].can_spread = true;
    add(slices != composition.slices.end() ? works[slices->second].cost : cost,
        cost_in(estimates.slices));
    const auto view = composition.views.find(node.get());
    Work& work = works[view == composition.views.end() ? 0 : view->second.part];
    add(work.cost, cost);
    work.can_spread |= !is_a<ScanNode, CalcNode, SinkNode>(*node);
    const auto input =
        composition.views.find(node->inputs.empty() ? nullptr : node->inputs[0].get());
    if (view == composition.views.end() && input != composition.views.end())
      work.input = input->second.part;
  }
  // It cannot be spread later.
  if (!prepared.can_run_twice() && works[0].can_spread) {
    works[0].workers.resize(scheduler_.workers());
    std::iota(works[0].workers.begin(), works[0].workers.end(), 0);
  }
  if (version.moved) works[0] = *version.moved;
  std::vector<Work> added;
  const auto take = [&](PartId id) {
    ids.push_back(id);
    added.push_back(works[id]);
    added.back().id = id;
    if (id != 0 && !fresh.at(id).inputs.empty()) added.back().input = fresh.at(id).inputs[0].part;
    if (prepared.spec.latency_ms)
      added.back().target = static_cast<double>(*prepared.spec.latency_ms) / 1e3;
  };
  for (const PartId id : composition.parts) {
    if (fresh.contains(id)) take(id);
  }
  take(0);
  return added;
}

Verdict NodeGraph::decide(Application& application) {
  now_ns_ = scheduler_.clock().steady_ns();
  if (application.failure) std::rethrow_exception(application.failure);
  const PreparedQuery& prepared = *application.query;
  const std::string& name = prepared.spec.name;
  Verdict verdict{.notices = prepared.notices, .preview = application.preview};
  std::ranges::copy(application.notices, std::back_inserter(verdict.notices));
  check_fit(application, [&](const std::string& text) { verdict.notices.push_back(text); });
  if (!prepared.plan.sinks.empty()) {
    auto version = std::make_unique<Version>(
        Version{application.query, application.estimates, Company::Any, now_ns_});
    const auto known = queries_.find(name);
    weigh(*version, known == queries_.end() ? nullptr : &known->second, verdict);
    if (verdict.refusal || application.is_dry_run) return verdict;
    Query& query = queries_[name];
    if (query.record.serial == 0) query.record = {prepared.spec, next_id_++};
    unplace_next(query);
    query.next = std::move(version);
    query.changes_catalog = application.intent != Intent::Resume;
    query.wish_ns = now_ns_;
    query.record.error.clear();
    if (!query.live) {
      query.record.spec = prepared.spec;
      query.record.state = query.has_run ? QueryState::Recovering : QueryState::Running;
    }
  }
  if (application.is_dry_run) return verdict;
  if (prepared.plan.sinks.empty()) catalog_.apply(prepared.spec.script);
  note_change();
  return verdict;
}

void NodeGraph::weigh(Version& version, const Query* known, Verdict& verdict) const {
  const PreparedQuery& prepared = *version.query;
  Composer composer(shared_, next_id_);
  const Composition composition =
      compose(composer, known, version, known && known->live ? epoch_ + 1 : 0,
              [&](PartId id) { return is_joinable(id); });
  SharedParts fresh = composer.changes();
  std::erase_if(fresh, [&](const auto& entry) { return shared_.contains(entry.first); });
  const auto sharers = [&](const auto& parts, const PlanPtr& node, auto id_of) -> size_t {
    const auto entry = parts.find(node.get());
    return entry != parts.end() && parts_.contains(id_of(entry->second))
               ? parts_.at(id_of(entry->second)).users.size()
               : 0;
  };
  for (const PlanPtr& node : prepared.nodes) {
    if (composition.slices.contains(node.get())) {
      const PartId id = composition.slices.at(node.get());
      const SharedPart& slices = fresh.contains(id) ? fresh.at(id) : shared_.at(id);
      verdict.steps.push_back({"Slices",
                               "of " + format_duration(window_made_by(*slices.node)->size_ms),
                               sharers(composition.slices, node, std::identity())});
    }
    verdict.steps.push_back({node_name(*node), node_details(*node),
                             sharers(composition.views, node, std::mem_fn(&PartView::part))});
  }

  std::map<PartId, size_t> indices;
  Workload load = workload(indices, known, &composition.parts);
  const size_t first_new = load.works.size();
  Client& client = load.clients.emplace_back(Client{prepared.spec.name});
  if (prepared.spec.latency_ms)
    client.target = static_cast<double>(*prepared.spec.latency_ms) / 1e3;
  for (const PartId id : composition.parts) {
    if (indices.contains(id)) client.works.push_back(indices[id]);
  }
  // What it shares becomes as urgent as it is.
  for (const size_t index : client.works) {
    std::optional<double>& target = load.works[index].target;
    if (client.target) target = std::min(*client.target, target.value_or(*client.target));
  }
  std::vector<PartId> ids;
  double added = 0;
  bool has_backlog = false;
  for (Work& work : new_work(version, composition, fresh, ids)) {
    added += work.cost.total_load();
    has_backlog |= work.cost.is_elastic;
    client.works.push_back(load.works.size());
    load.works.push_back(std::move(work));
  }
  place(load);
  version.reservation.assign(load.works.begin() + static_cast<ptrdiff_t>(first_new),
                             load.works.end());
  const bool has_target =
      std::ranges::any_of(load.clients, [](const Client& one) { return one.target.has_value(); });
  if (!settings_.admits_all && has_target && (version.estimates || client.target))
    verdict.refusal = judge(load, first_new);
  if (client.target && !prepared.can_run_twice())
    verdict.notices.emplace_back(
        "a pipe or an element cannot be given a trial, so its cost is known only once it runs");
  if (!version.estimates) return;
  if (has_backlog)
    return verdict.notices.push_back(
        "its input has a backlog, which it works off with the CPU that is left");
  verdict.added_cores = added;
  if (const double p99 = Projection(load).p99_of(client); std::isfinite(p99))
    verdict.projected_p99_ms = 1e3 * p99;
}

}  // namespace weir
