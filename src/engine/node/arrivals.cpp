// The part of NodeGraph that gives queries their places in the graph.

#include <algorithm>

#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"
#include "compose/widening.h"
#include "connectors/catalog.h"
#include "engine/node/inheritance.h"
#include "engine/node/node_graph.h"
#include "plan/describe.h"
#include "plan/references.h"

namespace weir {
namespace {

constexpr int64_t kOpeningPatienceNs = 10'000 * kNanosPerMilli;
// Each query's checkpoint has its own copy of what is not in a file.
constexpr size_t kSharedInlineBytes = 2 << 10;

bool minds_watermarks(const PlanNode& node) {
  return waits_for_watermark(node) || is_a<WindowAssignNode, ElementNode>(node) ||
         std::ranges::any_of(expressions_of(node),
                             [](const ExprPtr& expr) { return !is_deterministic(*expr); });
}

// A server or a user's code may slow it with no sign of that.
bool may_dawdle(const PlanNode& node) { return is_a<LookupJoinNode, ElementNode>(node); }

}  // namespace

Snapshot NodeGraph::inherited_state(const PreparedQuery& query, const QueryCheckpoint& checkpoint,
                                    std::map<std::string, std::string>* names,
                                    const std::function<void(const std::string&)>& notify) const {
  return inherit_state(query, folder_.load("node", checkpoint.manifest), notify, names);
}

// `handover` is the checkpoint at which it takes over from a version that runs, or 0.
Composition NodeGraph::compose(Composer& composer, const Query* query, const Version& version,
                               int64_t handover,
                               const std::function<bool(PartId)>& can_join) const {
  const PreparedQuery& prepared = *version.query;
  SharingRequest request{prepared.plan, prepared.as_written,
                         settings_.shares ? version.company : Company::None};
  request.is_new = !query || !query->record.checkpoint;
  if (request.is_new || handover != 0) request.can_join = can_join;
  if (request.is_new) return composer.add(request);
  const QueryCheckpoint& checkpoint = *query->record.checkpoint;
  std::map<std::string, std::string> names;
  inherited_state(prepared, checkpoint, &names, [](const std::string&) {});
  for (const auto& [owner, name] : prepared.state_names) {
    if (!names.contains(name)) continue;
    // What was its own is no other query's history.
    const auto part = checkpoint.parts.find(names[name]);
    request.histories[owner.first] = {
        part != checkpoint.parts.end() ? part->second : -query->record.serial,
        handover != 0 ? handover : checkpoint.manifest.id.number};
  }
  return composer.add(request);
}

// One that is held up, or catching up, is not at the present.
bool NodeGraph::is_joinable(PartId id) const {
  const Part& part = parts_.at(id);
  return !part.successor && !part.segment->control().is_held_up() &&
         !part.segment->work.cost.is_elastic;
}

void NodeGraph::attach(const std::vector<Query*>& arrivals, const std::set<PartId>& open_parts,
                       int64_t epoch) {
  Composer composer(shared_, next_id_);
  std::vector<Query*> placed;
  for (Query* query : arrivals) {
    try {
      const auto can_join = [&](PartId id) { return open_parts.contains(id) && is_joinable(id); };
      query->next->composition =
          compose(composer, query, *query->next, query->live ? epoch : 0, can_join);
      placed.push_back(query);
    } catch (const Error& error) {
      warn(*query, "cannot start: " + error.message);
      query->next.reset();
      query->changes_catalog = false;
      if (!query->live) fail(*query, std::current_exception());
    }
  }
  next_id_ = composer.next_id();
  SharedParts fresh = composer.changes();
  std::erase_if(fresh, [&](const auto& entry) { return shared_.contains(entry.first); });
  for (const auto& [id, part] : composer.changes()) add_part(part, epoch, fresh);
  for (Query* query : placed) query->next->reservation.clear();

  std::map<PartId, size_t> indices;
  Workload load = workload(indices);
  std::vector<Segment*> unplaced;
  for (Query* query : placed) {
    Version& version = *query->next;
    add_tail(*query, version, epoch, fresh);
    std::vector<PartId> ids;
    for (size_t i = 0; Work & work : new_work(version, version.composition, fresh, ids)) {
      const PartId id = ids[i++];
      Segment* segment = id == 0 ? version.tail.get() : parts_.at(id).segment.get();
      if (std::ranges::count(unplaced, segment) > 0) continue;
      load.works.push_back(std::move(work));
      unplaced.push_back(segment);
    }
  }
  place(load);
  for (size_t i = 0; i < unplaced.size(); ++i) {
    unplaced[i]->work = load.works[load.works.size() - unplaced.size() + i];
    unplaced[i]->work.id = unplaced[i]->id();
    unplaced[i]->seams().workers = unplaced[i]->work.workers;
  }
  for (Query* query : placed) {
    query->next->tail->set_urgency(query->next->query->spec.latency_ms);
    for (const PartId id : query->next->composition.parts) set_urgency(parts_.at(id));
  }
  poke();
}

Segment::Blueprint NodeGraph::blueprint_for(PartId id, Plan plan,
                                            std::function<void(const std::string&)> warn) {
  Segment::Blueprint blueprint{
      id,
      std::move(plan),
      {.memory = &memory_},
      settings_.environment,
      {.batch_rows = settings_.batch_rows, .memory_bytes = settings_.memory_bytes},
      settings_.layers};
  blueprint.environment.run_id = mix(settings_.environment.run_id + id);
  blueprint.environment.warn = std::move(warn);
  return blueprint;
}

std::shared_ptr<Tap> NodeGraph::add_tap(const PartView& view, Tap::Settings settings, int64_t epoch,
                                        const SharedParts& fresh) {
  settings.columns = view.columns;
  settings.after_barrier = fresh.contains(view.part) ? 0 : epoch;
  settings.quota_bytes = settings_.quota_bytes;
  return std::make_shared<Tap>(parts_.at(view.part).hub, std::move(settings));
}

void NodeGraph::add_part(const SharedPart& shared, int64_t epoch, const SharedParts& fresh) {
  using Kind = SharedPart::Kind;
  Part& part = parts_[shared.id];
  if (!part.hub) part.hub = std::make_shared<Hub>(scheduler_.clock(), bell_);
  shared_[shared.id] = shared;
  const PlanPtr node =
      shared.kind == Kind::Scan ? share(over_needed_columns(*shared.node)) : shared.node;
  Segment::Blueprint blueprint =
      blueprint_for(part.segment ? next_id_++ : shared.id, {{node}}, settings_.environment.warn);
  Seams& seams = blueprint.seams;
  seams.outlet = part.hub;
  seams.half = shared.kind == Kind::Slices   ? Seams::Half::ToSlices
               : shared.kind == Kind::Window ? Seams::Half::FromSlices
                                             : Seams::Half::Whole;
  seams.state_names[{node.get(), 0}] = kSharedState;
  for (size_t port = 0; port < shared.inputs.size(); ++port)
    seams.inlets[node->inputs[port].get()] = add_tap(shared.inputs[port], {}, epoch, fresh);
  if (shared.kind != Kind::Scan)
    blueprint.layers.inline_bytes = std::min(blueprint.layers.inline_bytes, kSharedInlineBytes);
  auto segment =
      std::make_shared<Segment>(Segment::Site{bell_, errands_, folder_}, std::move(blueprint));
  segment->follows_window = std::ranges::any_of(
      shared.inputs, [&](const PartView& input) { return gives_windows(input.part); });
  if (!part.segment) {
    part.segment = std::move(segment);
    return;
  }
  segment->work = part.segment->work;
  segment->work.samples = 0;
  if (!part.next_workers.empty()) segment->work.workers = std::exchange(part.next_workers, {});
  segment->seams().workers = segment->work.workers;
  part.successor = std::move(segment);
  part.hub->hand_over_at(epoch);
}

bool NodeGraph::gives_windows(PartId id) const {
  const SharedPart& part = shared_.at(id);
  return waits_for_watermark(*part.node) || parts_.at(id).segment->follows_window;
}

void NodeGraph::add_tail(Query& query, Version& version, int64_t epoch, const SharedParts& fresh) {
  const PreparedQuery& prepared = *version.query;
  const Composition& composition = version.composition;
  Segment::Blueprint blueprint = blueprint_for(next_id_++, prepared.plan, warner_for(query));
  blueprint.lineage_owner = fmt::format("query-{}", query.record.serial);
  blueprint.belongings =
      std::make_shared<std::pair<std::shared_ptr<const PreparedQuery>, std::shared_ptr<Logbook>>>(
          version.query, query.logbook);
  blueprint.seams.state_names = prepared.state_names;
  blueprint.options.latencies = &query.logbook->latencies;

  const auto is_own = [&](const PlanPtr& node) { return !composition.views.contains(node.get()); };
  const auto any_own = [&](auto test) {
    return std::ranges::any_of(prepared.nodes,
                               [&](const PlanPtr& node) { return is_own(node) && test(*node); });
  };
  const Tap::Settings settings{.needs_watermarks = any_own(minds_watermarks),
                               .may_be_waited_for = !any_own(may_dawdle)};
  bool follows_window = false;
  for (const PlanPtr& node : prepared.nodes) {
    for (const PlanPtr& input : node->inputs) {
      if (!is_own(node) || is_own(input) || blueprint.seams.inlets.contains(input.get())) continue;
      const PartView& view = composition.views.at(input.get());
      blueprint.seams.inlets[input.get()] = add_tap(view, settings, epoch, fresh);
      follows_window |= gives_windows(view.part);
    }
  }
  version.feed = version.moved ? query.feed : std::make_shared<ResultFeed>(*prepared.plan.sinks[0]);
  blueprint.options.onlooker = version.feed->onlooker();
  blueprint.options.result_sink = make_discarding_sink;
  version.tail =
      std::make_shared<Segment>(Segment::Site{bell_, errands_, folder_}, std::move(blueprint));
  version.tail->follows_window = follows_window;
  for (const PartId id : composition.parts) {
    parts_.at(id).users[version.tail->id()] = {&query, &version};
    if (!query.record.checkpoint && !fresh.contains(id) &&
        shared_.at(id).kind == SharedPart::Kind::Scan)
      version.awaited_scans.insert(id);
  }
}

void NodeGraph::open(Query& query) {
  Version& version = *query.next;
  const PreparedQuery& prepared = *version.query;
  Snapshot state;
  int64_t from = 0;
  if (const std::optional<QueryCheckpoint>& checkpoint = query.record.checkpoint) {
    try {
      state = inherited_state(prepared, *checkpoint, nullptr, [](const std::string&) {});
    } catch (const Error&) {
      return fail(query, std::current_exception());
    }
    version.joining = checkpoint->joining;
    from = checkpoint->manifest.id.number;
  }
  std::map<PartId, Snapshot> shared_states;
  for (const auto& [node, id] : version.composition.states) {
    if (auto image = state.extract(prepared.state_name(node)))
      shared_states[id][kSharedState] = std::move(image.mapped());
  }
  for (const PartId id : version.composition.parts) {
    if (Segment& segment = *parts_.at(id).segment; segment.is_new())
      segment.open(std::move(shared_states[id]), from);
  }
  Seams& seams = version.tail->seams();
  seams.gates = window_gates(prepared, version.joining,
                             [&](const PlanNode* node) { return seams.inlets.contains(node); });
  version.tail->open(std::move(state), from);
  version.earlier.add(counts_of(version), -1);
  if (version.moved) version.earlier.add(query.last_counts);
  version.since_ns = now_ns_;
  query.logbook->latencies.target_ns =
      prepared.spec.latency_ms ? *prepared.spec.latency_ms * kNanosPerMilli : INT64_MAX;
  if (query.feed && query.feed != version.feed) query.feed->close("restarted");
  query.feed = version.feed;
  query.live = std::move(query.next);
  query.next.reset();
}

// A scan with a backlog would run away from readers that are still being restored.
void NodeGraph::release_when_open(Part& part) {
  Segment& segment = *part.segment;
  if (!segment.is_open() || segment.is_running()) return;
  const auto is_open = [&](const auto& user) {
    const Version& version = *user.second.second;
    return version.tail->is_open() &&
           std::ranges::all_of(version.composition.parts,
                               [&](PartId id) { return parts_.at(id).segment->is_open(); });
  };
  if (part.stored_epoch != 0 || !segment.seams().inlets.empty() ||
      std::ranges::all_of(part.users, is_open) ||
      has_passed(segment.busy_since_ns(), kOpeningPatienceNs)) {
    segment.release();
  }
}

}  // namespace weir
