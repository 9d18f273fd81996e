#include "cluster/applicant.h"

#include <fmt/core.h>

#include "base/text.h"
#include "engine/node/inheritance.h"

namespace weir {
namespace {

QuerySpec completed(const ClusterView& view, QuerySpec spec, Intent intent) {
  if (intent == Intent::Resume) return view.find(spec.name).charter.spec;
  spec.preamble = view.catalog.record->preamble_for(spec.script);
  return spec;
}

bool is_changing(const RunRecord& record) {
  return record.wish != RunRecord::Wish::None || record.next.has_value();
}

void check_streams(const ClusterView& view, const PreparedQuery& query, const Warner& notify) {
  std::set<std::string> published;
  for (const auto& [serial, listed] : view.queries) {
    const auto& [other, next] = std::tie(listed.record->charter, listed.record->next);
    if (!is_active(listed.record->state) || other.spec.name == query.spec.name) continue;
    std::set<std::string> streams = other.publications;
    if (next) streams.insert(next->publications.begin(), next->publications.end());
    for (const std::string& stream : streams) {
      published.insert(stream);
      if (!query.publications.contains(stream)) continue;
      throw Conflict(quote(other.spec.name) + " publishes that stream already",
                     "a stream has one writer; unite the two in one query");
    }
  }
  for (const auto& [stream, scan] : query.subscriptions) {
    if (query.publications.contains(stream))
      throw SqlError(scan->span, "this stream would feed itself",
                     "a cycle is made of elements, within one query");
    if (!published.contains(stream))
      notify(fmt::format("no query writes a stream {} with these columns now", quote(stream)));
  }
}

void check_state(const MemberSite& site, const RunRecord& record, const PreparedQuery& query,
                 const Warner& notify) {
  if (!record.checkpoint) return;
  const QueryStore store(site.store, record.serial);
  inherit_state(query, store.load(store.read(*record.checkpoint).manifest.states), notify);
}

}  // namespace

Applicant::Applicant(const MemberSite& site, const ClusterView& view, QuerySpec spec, Intent intent,
                     bool is_dry_run, int64_t new_serial)
    : draft(Draft::of_new(site, completed(view, std::move(spec), intent))),
      application{draft.query, intent, is_dry_run},
      serial(new_serial),
      charter{draft.query->spec, draft.components},
      verdict{.notices = draft.query->notices} {
  const PreparedQuery& query = *draft.query;
  is_ready = query.plan.sinks.empty();
  if (is_ready) return;
  check_query_name(query.spec.name);
  if (!query.pipe.empty()) {
    throw SqlError(
        {},
        fmt::format("the table {} is a pipe, which no other node could read", quote(query.pipe)),
        "read a file or a topic");
  }
  if (encode_record(RunRecord{.charter = charter}).size() > kMostRecordedBytes)
    throw SqlError({}, "the script is too long for a cluster's directory",
                   "keep it under 400 kB, with the definitions that it uses");
  const Warner notify = [&](const std::string& text) { verdict.notices.push_back(text); };
  if (const RunRecord* known = view.query(query.spec.name)) {
    serial = known->serial;
    is_new = false;
    check_intent(query.spec.name, intent, known->state, is_changing(*known), notify);
    check_state(site, *known, query, notify);
  }
  check_streams(view, query, notify);
  for (const auto& [stream, sink] : query.publications) charter.publications.insert(stream);
  RunLayout layout{.shards = 2, .readers = 2};
  for (const auto& [step, slot] : draft.survey(site, layout).first_slots) {
    if (slot >= layout.shards) reader_steps.insert(step);
  }
  draft.share_out_tables(site, layout);
  has_one_reader =
      std::ranges::all_of(layout.shares, [](const auto& entry) { return entry.second.count == 1; });
}

Verdict Applicant::enrol(Registry& registry) {
  if (application.failure) std::rethrow_exception(application.failure);
  if (verdict.refusal || application.is_dry_run) return verdict;
  const QuerySpec& spec = charter.spec;
  if (draft.query->plan.sinks.empty()) {
    registry.edit_catalog([&](ScriptCatalog& catalog) { catalog.apply(spec.script); });
    return verdict;
  }
  const Warner ignore = [](const std::string&) {};
  const auto check = [&](const ClusterView& view) { check_streams(view, *draft.query, ignore); };
  if (!is_new) check(*registry.refresh());
  const NodeId leader =
      (charter.shard_nodes.empty() ? charter.reader_nodes : charter.shard_nodes)[0];
  if (is_new &&
      !registry.add_query({.serial = serial, .charter = charter, .leader = leader}, check))
    check_intent(spec.name, Intent::Add, QueryState::Running, true, ignore);
  const auto renew = [&](RunRecord& record) {
    check_intent(spec.name, application.intent, record.state, is_changing(record), ignore);
    record.next = charter;
    record.error.clear();
    if (is_active(record.state)) return true;
    record.state = QueryState::Recovering;
    record.leader = leader;
    return true;
  };
  if (!is_new && !registry.edit_query(serial, renew)) throw no_such_query(spec.name, {});
  return verdict;
}

}  // namespace weir
