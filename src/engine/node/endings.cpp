// The part of NodeGraph that takes queries out of the graph, for good or to start them again.

#include <algorithm>

#include <fmt/core.h>

#include "base/secrets.h"
#include "base/text.h"
#include "engine/node/node_graph.h"

namespace weir {
namespace {

std::string in_one_piece(const std::exception_ptr& failure) {
  return hide_secrets(trim(render_failure(failure)));
}

}  // namespace

// A part that was widened may have failed by what only some of its queries need. So they go on in
// groups that need the same, and only a failure there is their own.
void NodeGraph::dissolve(PartId id) {
  const auto part = parts_.find(id);
  if (part == parts_.end()) return;
  const std::exception_ptr failure = part->second.segment->failure();
  const auto users = part->second.users;
  for (const auto& [tail, user] : users) {
    if (!parts_.contains(id) || !parts_.at(id).users.contains(tail)) continue;
    const auto [query, version] = user;
    if (!failure) {
      cut_off(*query, Company::None,
              fmt::format("it fell {} behind the work that it shared",
                          format_bytes(settings_.quota_bytes)));
    } else if (version->company == Company::Any && query->has_run) {
      cut_off(*query, Company::Alike, "work that it shared has failed: " + in_one_piece(failure));
    } else {
      fail(*query, failure);
    }
  }
}

// Those that are leaving will give theirs back, and nobody else is to pay for it.
void NodeGraph::enforce_memory_limit() {
  if (memory_.used.get() <= memory_.limit_bytes) return;
  int64_t held = 0;
  Segment* largest = nullptr;
  const auto count = [&](Segment& segment) {
    if (!segment.is_running() || segment.failure()) return;
    held += segment.job().state_bytes();
    if (!largest || segment.job().state_bytes() > largest->job().state_bytes()) largest = &segment;
  };
  for (const auto& [id, part] : parts_) count(*part.segment);
  for (const auto& [name, query] : queries_) {
    if (query.live) count(*query.live->tail);
  }
  for (const auto& application : trials_) count(*application->trial);
  if (held <= memory_.limit_bytes) return;
  largest->control().fail(std::make_exception_ptr(largest->job().memory_error(
      "the node's memory limit of " + format_bytes(memory_.limit_bytes), "raise --memory")));
}

void NodeGraph::cut_off(Query& query, Company company, const std::string& why) {
  const Version& newest = query.next ? *query.next : *query.live;
  if (!newest.query->pipe.empty()) {
    return fail(query, std::make_exception_ptr(RunError(
                           fmt::format("it would have to read the pipe {} again, since {}",
                                       quote(newest.query->pipe), why),
                           "resume it to go on without those rows; read a file or a topic")));
  }
  auto again = std::make_unique<Version>(Version{newest.query, newest.estimates, company, now_ns_});
  end_live(query);
  unplace_next(query);
  query.next = std::move(again);
  query.record.spec = query.next->query->spec;
  query.record.state = QueryState::Recovering;
  query.record.error = why;
  warn(query, "goes on from its last checkpoint, since " + why);
  note_change();
}

void NodeGraph::fail(Query& query, const std::exception_ptr& failure) {
  query.record.error = in_one_piece(failure);
  warn(query, "has failed\n" + query.record.error);
  end_live(query);
  unplace_next(query);
  query.next.reset();
  rest(query, QueryState::Failed);
}

// Its last checkpoint is committed.
void NodeGraph::come_to_end(Query& query) {
  const Version& version = *query.live;
  Manifest& manifest = query.record.checkpoint->manifest;
  // However long it then rests, the next run need not ask a sink what was committed.
  for (const std::string& output : version.tail->output_names()) {
    const auto is_it = [&](const auto& published) {
      return version.query->state_name(published.second) == output;
    };
    if (std::ranges::any_of(version.query->publications, is_it)) continue;
    std::ranges::find(manifest.states, output, &Manifest::State::name)->instances.clear();
  }
  const bool has_finished = manifest.moment == Manifest::Moment::Finished;
  query.taking.reset();
  end_live(query);
  if (query.next) {
    query.record.spec = query.next->query->spec;
    return note_change();
  }
  if (has_finished) rest(query, QueryState::Finished);
  note_change();
}

// For one that is wished to end, or to be replaced.
void NodeGraph::give_up(Query& query) {
  if (query.live && query.live->tail->is_running())
    warn(query, "did not reach a last checkpoint in time, and ends at the one before");
  end_live(query);
  unplace_next(query);
  if (query.next) query.record.spec = query.next->query->spec;
  if (query.wish == Query::Wish::None) return note_change();
  query.next.reset();
  if (query.wish == Query::Wish::Cancel) return rest(query, query.record.state);
  const bool was_running = is_active(query.record.state);
  const bool stops = std::exchange(query.wish, Query::Wish::None) == Query::Wish::Stop;
  rest(query, stops && was_running ? QueryState::Stopped : query.record.state);
}

void NodeGraph::rest(Query& query, QueryState state) {
  if (std::exchange(query.record.state, state) != state || query.wish != Query::Wish::Cancel)
    note_change();
  if (query.feed)
    query.feed->close(query.wish == Query::Wish::Cancel ? "cancelled"
                      : is_shutting_down_               ? "shut down"
                                                        : name_of(state));
}

void NodeGraph::end_live(Query& query) {
  if (!query.live) return;
  if (!is_shutting_down_ && query.wish != Query::Wish::Cancel) remember_steps(query);
  query.cores = query.cores_alone = 0;
  const std::unique_ptr<Version> version = std::move(query.live);
  if (query.taking && query.taking->phase != Taking::Phase::Recording) query.taking.reset();
  query.leaving = version->tail;
  query.left_ns = scheduler_.clock().steady_ns();
  query.last_counts = counts_of(*version);
  withdraw(*version);
  if (!version->query->publications.empty()) query.unsettled_streams = version->query;
}

// What it wrote after its last checkpoint will be written again, perhaps otherwise.
void NodeGraph::settle_streams(Query& query) {
  if (!query.unsettled_streams || query.taking || !query.leaving.expired()) return;
  const std::shared_ptr<const PreparedQuery> writer =
      std::exchange(query.unsettled_streams, nullptr);
  for (const auto& [stream, sink] : writer->publications) {
    const std::shared_ptr<StreamLog> log = streams_.log_of(stream);
    if (query.record.checkpoint) {
      const auto written = query.record.checkpoint->published.find(stream);
      if (written != query.record.checkpoint->published.end()) log->note_durable(written->second);
    }
    const bool has_taken_back = log->roll_back();
    for (auto& [name, reader] : queries_) {
      const Version* version = reader.live ? reader.live.get() : reader.next.get();
      if (!version || !version->tail || !version->query->subscriptions.contains(stream)) continue;
      // The rows are stored only as long as their writer is.
      reader.due_ns = now_ns_;
      if (!has_taken_back) continue;
      cut_off(reader, Company::Any,
              quote(writer->spec.name) + " has taken back rows of the stream that it reads");
    }
  }
}

void NodeGraph::unplace_next(Query& query) {
  if (!query.next || !query.next->tail) return;
  withdraw(*query.next);
  *query.next = {query.next->query, query.next->estimates, query.next->company, now_ns_};
}

void NodeGraph::withdraw(Version& version) {
  for (const PartId id : version.composition.parts) {
    Part& part = parts_.at(id);
    part.users.erase(version.tail->id());
    if (!part.users.empty()) {
      set_urgency(part);
      continue;
    }
    retire(std::move(part.segment));
    if (part.successor) retire(std::move(part.successor));
    parts_.erase(id);
    shared_.erase(id);
  }
  retire(std::move(version.tail));
}

}  // namespace weir
