// The part of NodeGraph that takes checkpoints, and changes the graph at their barriers.

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "connectors/stream/stream.h"
#include "engine/node/inheritance.h"
#include "engine/node/node_graph.h"
#include "plan/references.h"
#include "runtime/split_set.h"

namespace weir {

using Then = Segment::Then;

// Queries and parts that are joined by sharing.
struct NodeGraph::Round {
  std::set<PartId> parts;
  std::map<std::string, Query*> queries;
};

bool NodeGraph::wants_checkpoint(Query& query) {
  if (!query.live || query.taking || !query.live->tail->is_idle()) return false;
  Segment& tail = *query.live->tail;
  if (tail.control().take_hurry()) query.due_ns = now_ns_;
  return query.wish != Query::Wish::None || query.next || has_passed(query.due_ns, 0) ||
         tail.has_ended();
}

void NodeGraph::gather(Round& round, std::vector<Query*> queries, std::vector<PartId> parts) {
  while (!queries.empty() || !parts.empty()) {
    for (Query* query : std::exchange(queries, {})) {
      if (!round.queries.emplace(query->record.spec.name, query).second || !query->live) continue;
      parts.insert(parts.end(), query->live->composition.parts.begin(),
                   query->live->composition.parts.end());
    }
    for (const PartId id : std::exchange(parts, {})) {
      if (!round.parts.insert(id).second) continue;
      for (const auto& [tail, user] : parts_.at(id).users) queries.push_back(user.first);
    }
  }
}

// Sharers take their checkpoints together, so that they can go on together after a crash. One that
// is still busy with the last is waited for a moment, and then left out.
void NodeGraph::begin_epoch() {
  const auto is_arriving = [&](const Query& query) {
    return query.next && !query.next->tail && query.wish == Query::Wish::None;
  };
  const auto is_worth_a_wait = [&](const Segment& segment) {
    return !has_passed(segment.busy_since_ns(), kPatienceNs);
  };
  // Those that are to go on from one checkpoint can share only if they come at once.
  const bool awaits_returners =
      std::ranges::any_of(queries_ | std::views::values, [&](const Query& query) {
        return is_arriving(query) && !query.live && !query.is_vacant() &&
               !has_passed(query.next->since_ns, kPatienceNs);
      });
  Round seen, all;
  for (auto& [name, query] : queries_) {
    const bool arrives =
        is_arriving(query) && query.is_vacant() && !(awaits_returners && query.record.checkpoint);
    if (arrives ? all.queries.contains(name)
                : seen.queries.contains(name) || !wants_checkpoint(query))
      continue;
    std::vector<PartId> wanted;
    if (arrives && !query.record.checkpoint) {
      Composer composer(shared_, next_id_);
      const Composition preview =
          compose(composer, &query, *query.next, 0, [](PartId) { return true; });
      std::ranges::copy_if(preview.parts, std::back_inserter(wanted),
                           [&](PartId id) { return parts_.contains(id); });
    }
    Round round;
    gather(round, {&query}, std::move(wanted));
    seen.queries.insert(round.queries.begin(), round.queries.end());
    const bool is_busy =
        std::ranges::any_of(round.parts,
                            [&](PartId id) {
                              const Segment& segment = *parts_.at(id).segment;
                              return !segment.is_idle() && is_worth_a_wait(segment);
                            }) ||
        std::ranges::any_of(round.queries | std::views::values, [&](const Query* other) {
          if (!other->live)
            return other->next && other->next->tail && is_worth_a_wait(*other->next->tail);
          return (other->taking || !other->live->tail->is_idle()) &&
                 is_worth_a_wait(*other->live->tail);
        });
    if (is_busy) continue;
    all.parts.merge(round.parts);
    all.queries.merge(round.queries);
  }
  if (!all.queries.empty()) begin_epoch(all);
}

void NodeGraph::begin_epoch(const Round& round) {
  std::set<PartId> parts;
  const auto takes_part = [&](PartId id) { return parts.contains(id); };
  for (const PartId id : round.parts) {
    const Part& part = parts_.at(id);
    if (part.segment->is_idle() &&
        std::ranges::all_of(shared_.at(id).inputs, takes_part, &PartView::part))
      parts.insert(id);
  }
  std::vector<Query*> takers, arrivals;
  for (const auto& [name, query] : round.queries) {
    const Version* live = query->live.get();
    const bool takes = live && !query->taking && live->tail->is_idle() &&
                       std::ranges::all_of(live->composition.parts, takes_part);
    if (takes) takers.push_back(query);
    // A version is replaced at its second checkpoint at the earliest, when its states have names.
    if (query->next && !query->next->tail && query->wish == Query::Wish::None &&
        (takes ? live->has_checkpoint : query->is_vacant()))
      arrivals.push_back(query);
  }
  if (takers.empty() && arrivals.empty()) return;
  const int64_t epoch = ++epoch_;
  if (!arrivals.empty()) attach(arrivals, parts, epoch);
  for (Query* query : takers) begin_taking(*query, epoch);
  for (const PartId id : parts | std::views::reverse) {
    if (!parts_.contains(id)) continue;
    Part& part = parts_.at(id);
    if (!part.next_workers.empty() && !part.successor) add_part(shared_.at(id), epoch, {});
    part.segment->begin_checkpoint(epoch, part.successor ? Then::HandOver : Then::GoOn);
  }
}

void NodeGraph::begin_taking(Query& query, int64_t epoch) {
  const Version& version = *query.live;
  Taking& taking = query.taking.emplace(Taking{.since_ns = now_ns_});
  taking.checkpoint.manifest = {.id = {folder_.id(), epoch}, .time = scheduler_.clock().now()};
  taking.checkpoint.joining = version.joining;
  taking.awaited = version.composition.parts;
  taking.awaited.insert(version.tail->id());
  // On the same beat for all, so that one file serves many.
  const int64_t interval_ns =
      version.query->checkpoint_interval_ms.value_or(settings_.checkpoint_interval_ms) *
      kNanosPerMilli;
  query.due_ns = (now_ns_ / interval_ns + 1) * interval_ns;
  const bool is_last = query.wish != Query::Wish::None || (query.next && query.next->tail);
  version.tail->begin_checkpoint(epoch, is_last ? Then::Stop : Then::GoOn);
}

void NodeGraph::collect(PartId id, Part& part, Segment::Stored stored) {
  note_files(stored.written);
  const bool is_scan = shared_.at(id).kind == SharedPart::Kind::Scan;
  const auto scan = is_scan ? stored.images.find(kSharedState) : stored.images.end();
  for (const auto& [tail, user] : part.users) {
    const auto [query, version] = user;
    const bool joins = version->awaited_scans.erase(id) > 0;
    Taking* taking = query->taking && version == query->live.get() ? &*query->taking : nullptr;
    if (taking &&
        (taking->checkpoint.manifest.id.number != stored.epoch || taking->awaited.erase(id) == 0))
      taking = nullptr;
    for (const auto& [node, from] : version->composition.states) {
      if (from != id) continue;
      if (joins) note_joining(version->joining, *node, scan->second);
      if (!taking) continue;
      const std::string& name = version->query->state_name(node);
      taking->checkpoint.parts[name] = id;
      for (const Manifest::State& state : stored.written.states)
        taking->checkpoint.manifest.states.push_back({name, state.instances});
      if (scan != stored.images.end()) note_scan(*query, node, scan->second);
    }
  }
  part.stored_epoch = stored.epoch;
  part.after_commit = std::move(stored.written.after_commit);
  if (!part.successor) return;
  part.after_commit.clear();
  add_counts(part.earlier, *part.segment);
  retire(std::exchange(part.segment, std::move(part.successor)));
  part.successor.reset();
  part.segment->open(std::move(stored.images), stored.epoch);
  set_urgency(part);
}

void NodeGraph::note_scan(Query& query, const PlanNode* scan, const StateImage& image) {
  const Table& table = *std::get<ScanNode>(scan->step).table;
  if (!table.provider->is_live() || image.empty()) return;
  for (auto& [key, progress] : SplitSet::progress_in(image))
    query.taking->checkpoint.position.push_back({table.definition.name, key, std::move(progress)});
  for (const auto& [stream, node] : query.live->query->subscriptions) {
    if (node != scan) continue;
    for (const auto& [key, progress] : SplitSet::progress_in(image)) {
      query.taking->checkpoint.streams[stream] = progress.position.offset;
      query.taking->read_ends[stream] = progress.position.offset + progress.rows_past_position;
    }
  }
}

void NodeGraph::collect(Query& query, Segment::Stored stored) {
  note_files(stored.written);
  Taking& taking = *query.taking;
  Version& version = *query.live;
  taking.awaited.erase(version.tail->id());
  taking.is_final = stored.is_final;
  taking.after_commit = std::move(stored.written.after_commit);
  Manifest& manifest = taking.checkpoint.manifest;
  if (stored.is_final)
    manifest.moment =
        version.tail->control().stopping() ? Manifest::Moment::Stopped : Manifest::Moment::Finished;
  for (const auto& [owner, name] : version.query->state_names) {
    const auto image = stored.images.find(name);
    if (image != stored.images.end() && is_a<ScanNode>(*owner.first))
      note_scan(query, owner.first, image->second);
  }
  for (const auto& [stream, sink] : version.query->publications) {
    const auto image = stored.images.find(version.query->state_name(sink));
    if (image != stored.images.end())
      taking.checkpoint.published[stream] = saved_end(image->second);
  }
  std::ranges::move(stored.written.states, std::back_inserter(manifest.states));
}

bool NodeGraph::is_recordable(const Taking& taking) {
  if (taking.phase != Taking::Phase::Collecting || !taking.awaited.empty()) return false;
  bool is_covered = true;
  for (const auto& [stream, end] : taking.read_ends) {
    if (streams_.log_of(stream)->durable() >= end) continue;
    is_covered = false;
    for (auto& [name, writer] : queries_) {
      if (writer.live && !writer.taking && writer.live->query->publications.contains(stream))
        writer.due_ns = now_ns_;
    }
  }
  return is_covered;
}

void NodeGraph::record() {
  if (recording_ || (recording_failed_ns_ && !has_passed(*recording_failed_ns_, kPatienceNs)))
    return;
  std::set<int64_t> unfinished;
  for (const auto& [name, query] : queries_) {
    if (!query.taking || query.taking->awaited.empty() || query.live->composition.parts.empty())
      continue;
    if (!has_passed(query.taking->since_ns, kPatienceNs))
      unfinished.insert(query.taking->checkpoint.manifest.id.number);
  }
  bool has_news = recorded_changes_ != changes_;
  for (auto& [name, query] : queries_) {
    if (query.taking && is_recordable(*query.taking) &&
        !unfinished.contains(query.taking->checkpoint.manifest.id.number))
      query.taking->phase = Taking::Phase::Recording;
    has_news |= query.taking && query.taking->phase == Taking::Phase::Recording;
  }
  if (!has_news) return;
  auto node = std::make_shared<NodeRecord>(NodeRecord{next_id_, epoch_, catalog_});
  for (const auto& [stream, log] : streams_.all()) node->stream_ends[stream] = log->durable();
  for (const auto& [name, query] : queries_) {
    QueryRecord& record = node->queries.emplace_back(query.record);
    if (query.taking && query.taking->phase == Taking::Phase::Recording)
      record.checkpoint = query.taking->checkpoint;
  }
  recording_ = errands_.start([this, node, changes = changes_, has_new_files = has_new_files_] {
    folder_.write_node_file(encode_node(*node), has_new_files);
    return changes;
  });
  has_new_files_ = false;
}

void NodeGraph::finish_recording() {
  if (!recording_ || !recording_->ready()) return;
  try {
    recorded_changes_ = std::exchange(recording_, std::nullopt)->take();
  } catch (const Error& error) {
    if (trouble_.empty())
      settings_.environment.warn("no checkpoint can be committed for now: " + error.message);
    trouble_ = error.message;
    recording_failed_ns_ = now_ns_;
    has_new_files_ = true;
    return;
  }
  recording_failed_ns_.reset();
  trouble_.clear();
  std::set<int64_t> epochs;
  for (auto& [name, query] : queries_) {
    if (!query.taking || query.taking->phase != Taking::Phase::Recording) continue;
    const Manifest& manifest =
        query.record.checkpoint.emplace(std::move(query.taking->checkpoint)).manifest;
    epochs.insert(manifest.id.number);
    query.timeline.add({manifest.id.number, manifest.time, static_cast<int64_t>(manifest.bytes()),
                        static_cast<double>(now_ns_ - query.taking->since_ns) / 1e6});
    if (!query.live) {
      query.taking.reset();
      continue;
    }
    query.taking->phase = Taking::Phase::Committing;
    query.live->has_checkpoint = true;
  }
  pin_streams();
  for (auto& [name, query] : queries_) {
    if (!query.taking || query.taking->phase != Taking::Phase::Committing ||
        std::exchange(query.taking->has_begun_commit, true))
      continue;
    query.live->tail->commit(query.record.checkpoint->manifest,
                             std::move(query.taking->after_commit));
  }
  for (auto& [id, part] : parts_) {
    if (!epochs.contains(part.stored_epoch)) continue;
    for (const std::function<void()>& action : std::exchange(part.after_commit, {})) action();
  }
  if (recorded_changes_ != changes_) return;
  if (std::vector<std::string> unused = take_unused_files(); !unused.empty()) {
    errands_.start([this, unused = std::move(unused)] {
      for (const std::string& file : unused) folder_.remove_layer_file(file);
      return true;
    });
  }
}

void NodeGraph::pin_streams() {
  for (const auto& [stream, log] : streams_.all()) {
    std::vector<StreamLog::Pin> pins;
    for (const auto& [name, query] : queries_) {
      if (!query.record.checkpoint || query.record.state == QueryState::Finished) continue;
      const auto read = query.record.checkpoint->streams.find(stream);
      if (read != query.record.checkpoint->streams.end())
        pins.push_back({read->second, query.live || query.next});
    }
    log->pin(std::move(pins));
  }
}

void NodeGraph::note_files(const LayerChains::Written& written) {
  has_new_files_ |= written.new_files > 0;
  for (std::string& file : Manifest{.states = written.states}.files())
    files_.insert(std::move(file));
}

// Requires: the node's file is up to date.
std::vector<std::string> NodeGraph::take_unused_files() {
  std::set<std::string> used;
  const auto use = [&](std::vector<std::string> files) {
    std::ranges::move(files, std::inserter(used, used.end()));
  };
  for (const auto& [name, query] : queries_) {
    if (query.record.checkpoint) use(query.record.checkpoint->manifest.files());
    if (query.taking) use(query.taking->checkpoint.manifest.files());
    if (query.live) use(query.live->tail->files());
  }
  for (const auto& [id, part] : parts_) use(part.segment->files());
  std::vector<std::string> unused;
  std::ranges::set_difference(files_, used, std::back_inserter(unused));
  for (const std::string& file : unused) files_.erase(file);
  return unused;
}

}  // namespace weir
