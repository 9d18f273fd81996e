#include "engine/node/node_graph.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "connectors/stream/stream.h"

namespace weir {
namespace {

constexpr int64_t kStopPatienceNs = 10'000 * kNanosPerMilli;
constexpr int64_t kCancelPatienceNs = 2'000 * kNanosPerMilli;

}  // namespace

NodeGraph::NodeGraph(Scheduler& scheduler, StateFolder& folder, NodeSettings settings)
    : scheduler_(scheduler),
      folder_(folder),
      settings_(std::move(settings)),
      bell_(scheduler, [this] { tend(); }),
      memory_{settings_.memory_bytes, bell_},
      streams_(settings_.quota_bytes),
      now_ns_(scheduler.clock().steady_ns()),
      sampled_ns_(now_ns_),
      cpu_{0, static_cast<double>(scheduler.workers())} {
  settings_.environment.streams = &streams_;
  if (!folder_.queries().empty()) {
    throw SqlError({}, quote(folder_.path()) + " holds the checkpoints of `weir run`",
                   "give the node a folder of its own");
  }
  recover();
  poke();
}

void NodeGraph::recover() {
  const std::optional<std::string> bytes = folder_.read_node_file();
  if (!bytes && !folder_.layer_files().empty()) {
    throw RunError(fmt::format("{} is missing, but the states that it lists are there",
                               quote(folder_.node_file_path())),
                   "put it back; or to start with nothing, empty the folder");
  }
  if (!bytes) folder_.write_node_file(encode_node({}), false);
  NodeRecord node = bytes ? decode_node(*bytes, folder_.node_file_path()) : NodeRecord();
  next_id_ = node.next_id;
  epoch_ = node.epoch;
  catalog_ = std::move(node.catalog);
  for (QueryRecord& record : node.queries) {
    Query& query = queries_[record.spec.name];
    query.record = std::move(record);
    query.has_run = true;
    const bool goes_on = is_active(query.record.state);
    try {
      const auto prepared = prepare_query(query.record.spec, settings_.connectors, settings_.app,
                                          settings_.environment);
      if (query.record.checkpoint && !prepared->publications.empty()) {
        const Snapshot state = inherited_state(*prepared, *query.record.checkpoint, nullptr,
                                               [](const std::string&) {});
        for (const auto& [stream, sink] : prepared->publications) {
          const auto image = state.find(prepared->state_name(sink));
          if (image != state.end())
            streams_.log_of(stream)->restore(
                saved_tail(image->second, std::get<SinkNode>(sink->step).table->definition));
        }
      }
      if (!goes_on) continue;
      query.next = std::make_unique<Version>(Version{.query = prepared, .since_ns = now_ns_});
      query.record.state = QueryState::Recovering;
    } catch (const Error&) {
      if (goes_on) fail(query, std::current_exception());
    }
  }
  for (const auto& [stream, end] : node.stream_ends) streams_.log_of(stream)->restore({{}, end});
  pin_streams();
  for (std::string& file : folder_.layer_files()) files_.insert(std::move(file));
  // Their names may be given out again.
  for (const std::string& file : take_unused_files()) folder_.remove_layer_file(file);
}

void NodeGraph::tend() {
  const std::lock_guard lock(mutex);
  now_ns_ = scheduler_.clock().steady_ns();
  wake_ns_ = INT64_MAX;
  finish_recording();
  tend_parts();
  enforce_memory_limit();
  for (auto& [name, query] : queries_) tend_query(query);
  for (auto& [id, part] : parts_) release_when_open(part);
  std::erase_if(queries_, [&](auto& entry) {
    const Query& query = entry.second;
    if (query.wish != Query::Wish::Cancel || query.live || query.next || query.taking ||
        query.unsettled_streams)
      return false;
    note_change();
    return true;
  });
  tend_trials();
  leavers_.tend([&](const Segment::Stored& stored) { note_files(stored.written); });
  record();
  begin_epoch();
  tend_accounts();
  bell_.ring_at(std::min(wake_ns_, errands_.unstick().value_or(INT64_MAX)));
  turns.count();
}

bool NodeGraph::has_passed(int64_t since_ns, int64_t wait_ns) {
  if (now_ns_ >= since_ns + wait_ns) return true;
  wake_ns_ = std::min(wake_ns_, since_ns + wait_ns);
  return false;
}

void NodeGraph::note_change() {
  ++changes_;
  poke();
}

void NodeGraph::tend_parts() {
  std::vector<PartId> broken;
  for (auto& [id, part] : parts_) {
    part.segment->tend();
    if (std::optional<Segment::Stored> stored = part.segment->take_stored())
      collect(id, part, std::move(*stored));
    if (part.segment->control().take_hurry()) {
      for (const auto& [tail, user] : part.users) user.first->due_ns = now_ns_;
    }
    if (part.segment->failure() || part.segment->has_lagged()) broken.push_back(id);
  }
  for (const PartId id : broken) dissolve(id);
}

void NodeGraph::tend_query(Query& query) {
  if (query.live) {
    Segment& tail = *query.live->tail;
    tail.tend();
    if (std::optional<Segment::Stored> stored = tail.take_stored())
      collect(query, std::move(*stored));
    if (tail.is_open() && !tail.is_running()) {
      tail.release();
      query.record.state = QueryState::Running;
      query.has_run = true;
      query.due_ns = now_ns_;
      if (!query.next && std::exchange(query.changes_catalog, false)) {
        catalog_.apply(query.live->query->spec.script);
        note_change();
      }
    }
    const bool is_committed =
        query.taking && query.taking->phase == Taking::Phase::Committing && tail.is_idle();
    if (tail.failure()) {
      fail(query, tail.failure());
    } else if (tail.has_lagged()) {
      cut_off(query, Company::None,
              fmt::format("it fell {} behind the work that it shared",
                          format_bytes(settings_.quota_bytes)));
    } else if (is_committed) {
      query.taking->is_final ? come_to_end(query) : query.taking.reset();
    }
  }
  settle_streams(query);
  // One that cannot take a last checkpoint ends at the one before.
  const bool must_end = query.wish != Query::Wish::None || (query.next && query.live);
  const int64_t patience_ns =
      query.wish == Query::Wish::Cancel ? kCancelPatienceNs : kStopPatienceNs;
  if (must_end &&
      (!query.live || !query.live->tail->is_running() || has_passed(query.wish_ns, patience_ns)))
    give_up(query);
  if (query.next && query.next->tail && query.next->tail->has_lagged()) {
    cut_off(query, Company::None, "it fell behind the work that it shared before it could start");
  }
  if (!query.next || !query.next->tail || !query.is_vacant() || !query.next->awaited_scans.empty())
    return;
  // Files are named by the millisecond, and those of the next version must sort after the last's.
  if (!query.left_ns || has_passed(*query.left_ns, kNanosPerMilli)) open(query);
}

void NodeGraph::retire(std::shared_ptr<Segment> segment) {
  leavers_.add(std::move(segment));
  poke();
}

void NodeGraph::warn(const Query& query, const std::string& text) const { warner_for(query)(text); }

std::function<void(const std::string&)> NodeGraph::warner_for(const Query& query) const {
  return warner_of(query.logbook, query.record.spec.name, settings_.environment.warn);
}

Query& NodeGraph::find(const std::string& name) {
  if (const auto found = queries_.find(name); found != queries_.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(queries_.size());
  for (const auto& [known, query] : queries_) names.push_back(known);
  throw no_such_query(name, names);
}

void NodeGraph::wish(Query& query, Query::Wish wish) {
  if (query.wish == Query::Wish::Cancel ||
      (query.wish == Query::Wish::Stop && wish == Query::Wish::ShutDown))
    return;
  query.wish = wish;
  query.wish_ns = scheduler_.clock().steady_ns();
  poke();
}

void NodeGraph::shut_down() {
  is_shutting_down_ = true;
  for (auto& [name, query] : queries_) wish(query, Query::Wish::ShutDown);
  poke();
}

bool NodeGraph::is_settled(const std::string& name) {
  const auto found = queries_.find(name);
  if (found == queries_.end()) return recorded_changes_ == changes_;
  const Query& query = found->second;
  if (query.next || query.wish != Query::Wish::None) return false;
  if (!query.live) return recorded_changes_ == changes_;
  if (query.live->has_checkpoint) return true;
  return recorded_changes_ == changes_ &&
         scheduler_.clock().steady_ns() > query.live->since_ns + 2 * kPatienceNs;
}

bool NodeGraph::is_at_rest() const {
  const auto is_busy = [](const auto& entry) {
    return entry.second.live || entry.second.next || entry.second.taking;
  };
  return std::ranges::none_of(queries_, is_busy) && recorded_changes_ == changes_ && !recording_;
}

}  // namespace weir
