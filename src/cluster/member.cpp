#include "cluster/member.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "base/unavailable.h"
#include "cluster/member_state.h"

namespace weir {
namespace {

using Wish = RunRecord::Wish;

// The state under its lock, and up to date.
class Locked {
 public:
  explicit Locked(MemberState& state) : state_(state), lock_(state.mutex) { state.catch_up(); }
  MemberState* operator->() const { return &state_; }

 private:
  MemberState& state_;
  std::lock_guard<std::mutex> lock_;
};

void make_wish(MemberState& state, const std::string& name, Wish wish) {
  const NodeId self = Locked(state)->context.self;
  state.registry.edit_query(state.registry.refresh()->find(name).serial, [&](RunRecord& record) {
    if (record.wish >= wish || (wish == Wish::Stop && !is_active(record.state))) return false;
    record.wish = wish;
    if (record.leader == 0) record.leader = self;
    return true;
  });
}

Verdict verdict_in(ReferralReply reply) {
  using Kind = ReferralReply::Kind;
  if (reply.kind == Kind::BadScript) throw SqlError(reply.span, reply.message, reply.hint);
  if (reply.kind == Kind::Conflict) throw Conflict(reply.message, reply.hint);
  if (reply.kind == Kind::Failure) throw RunError(reply.message, reply.hint, {}, reply.span);
  return {std::move(reply.refusal), std::move(reply.steps), reply.added_cores,
          reply.projected_p99_ms, std::move(reply.notices)};
}

}  // namespace

Member::Member(Scheduler& scheduler, Directory& directory, Network& network,
               MemberSettings settings)
    : state_(std::make_unique<MemberState>(
          scheduler, directory, network, std::move(settings),
          [this](const Referral& request) { return answer(request); })) {}

Member::~Member() = default;

std::shared_ptr<const ClusterView> Member::fresh_view() const {
  try {
    if (is_member()) return state_->registry.refresh();
  } catch (const Unavailable&) {  // NOLINT(bugprone-empty-catch): the last will do for looking.
  }
  return state_->registry.view();
}

std::shared_ptr<Applicant> Member::apply(const QuerySpec& spec, Intent intent, bool is_dry_run) {
  if (!is_member())
    throw Unavailable("this node is out of touch with ZooKeeper", "ask again, or ask another node");
  const auto serial = static_cast<int64_t>(Locked(*state_)->context.random.next() / 2);
  std::shared_ptr<Applicant> applicant;
  // The checkpoint that it is checked against may be removed meanwhile, for a later one.
  for (int tries = 3; !applicant;) {
    try {
      applicant = std::make_shared<Applicant>(state_->site, *state_->registry.refresh(), spec,
                                              intent, is_dry_run, serial);
    } catch (const RunError&) {
      if (--tries == 0) throw;
    }
  }
  Locked(*state_)->intake.add(applicant);
  return applicant;
}

bool Member::is_ready(const Applicant& applicant) const {
  const Locked lock(*state_);
  return applicant.is_ready;
}

Verdict Member::decide(Applicant& applicant) { return applicant.enrol(state_->registry); }

Verdict Member::serve(const Referral& request) {
  if (!request.intent) {
    QuerySpec spec = request.spec;
    spec.preamble = state_->registry.view()->catalog.record->preamble_for(spec.script);
    Draft::of_new(state_->site, spec);
    return {};
  }
  const std::shared_ptr<Applicant> applicant =
      apply(request.spec, *request.intent, request.is_dry_run);
  if (!await([&] { return is_ready(*applicant); }, kLongestWaitMs))
    throw RunError("the query's trial has not ended", "ask again");
  Verdict verdict = decide(*applicant);
  if (verdict.refusal || verdict.steps.empty() || request.is_dry_run ||
      request.intent == Intent::Resume)
    return verdict;
  // Its definitions count once it has been seen to start.
  await([&] { return is_settled(request.spec.name); }, kLongestWaitMs / 2);
  const std::shared_ptr<const ClusterView> view = state_->registry.view();
  if (const RunRecord* record = view->query(applicant->serial); record && record->has_run)
    state_->registry.edit_catalog(
        [&](ScriptCatalog& catalog) { catalog.apply(request.spec.script); });
  return verdict;
}

ReferralReply Member::answer(const Referral& request) {
  using Kind = ReferralReply::Kind;
  const auto failed = [&](Kind kind, const Error& error) {
    return ReferralReply{.id = request.id,
                         .kind = kind,
                         .message = error.message,
                         .hint = error.hint,
                         .span = error.span};
  };
  try {
    Verdict verdict = serve(request);
    return {request.id,
            Kind::Verdict,
            std::move(verdict.refusal),
            std::move(verdict.steps),
            verdict.added_cores,
            verdict.projected_p99_ms,
            std::move(verdict.notices)};
  } catch (const SqlError& error) {
    return failed(Kind::BadScript, error);
  } catch (const Conflict& error) {
    return failed(Kind::Conflict, error);
  } catch (const Error& error) {
    return failed(Kind::Failure, error);
  } catch (const std::exception& error) {
    return failed(Kind::Failure, RunError(error.what()));
  }
}

// A script that does not compile here is tried on one node with each other set of plugins.
Verdict Member::serve_or_refer(Referral request) {
  std::exception_ptr refusal;
  try {
    return serve(request);
  } catch (const SqlError&) {
    refusal = std::current_exception();
  }
  std::vector<std::map<std::string, std::string>> tried = {state_->site.components.names};
  const std::shared_ptr<const ClusterView> view = state_->registry.view();
  for (const auto& [node, listed] : view->members) {
    const auto& components = listed.record->components;
    const auto has_them = [&](const auto& others) {
      return std::ranges::includes(others, components);
    };
    if (std::ranges::any_of(tried, has_them) || !Locked(*state_)->context.reaches(node)) continue;
    tried.push_back(components);
    if (const Locked state(*state_); true) {
      state->referrals[request.id = state->context.random.next()];
      state->context.send(node, request);
      state->context.mesh.flush();
    }
    await(
        [&, node = node] {
          const Locked state(*state_);
          return state->referrals[request.id] || !state->context.reaches(node);
        },
        2 * kLongestWaitMs);
    auto reply = std::move(Locked(*state_)->referrals.extract(request.id).mapped());
    if (!reply)
      throw Unavailable(view->name_of(node) + ", which has other plugins, did not answer",
                        "`weir ls` shows whether it has taken the query");
    try {
      Verdict verdict = verdict_in(std::move(*reply));
      fresh_view();
      return verdict;
    } catch (const SqlError&) {
      refusal = std::current_exception();
    }
  }
  std::rethrow_exception(refusal);
}

void Member::check(Script script) { serve_or_refer({.spec = {.script = std::move(script)}}); }

Verdict Member::admit(QuerySpec spec, Intent intent, bool is_dry_run) {
  return serve_or_refer({0, std::move(spec), intent, is_dry_run});
}

void Member::stop(const std::string& name) { make_wish(*state_, name, Wish::Stop); }
void Member::cancel(const std::string& name) { make_wish(*state_, name, Wish::Cancel); }

void Member::drain(const std::string& node, bool is_undone) {
  const std::shared_ptr<const ClusterView> view = state_->registry.refresh();
  std::vector<std::string> names;
  NodeId id = 0;
  for (const auto& [member, listed] : view->members) {
    if (names.emplace_back(listed.record->address) == node) id = member;
  }
  if (id == 0)
    throw Conflict("there is no node " + quote(node), "the nodes are " + list_of(names, "and"));
  for (const auto& [serial, listed] : view->queries) {
    const Charter& charter = listed.record->charter;
    const auto takes_it = [&](NodeId other) {
      return other != id && !view->member(other)->is_draining &&
             Locked(*state_)->context.reaches(other);
    };
    if (is_undone || !is_active(listed.record->state) ||
        std::ranges::any_of(view->takers(charter.components), takes_it))
      continue;
    throw Conflict(fmt::format("no other node could run {}", quote(charter.spec.name)),
                   charter.components.empty()
                       ? "add a node, or stop the query"
                       : "add a node with the same plugins, or stop the query");
  }
  state_->registry.edit_member(id, [&](MemberRecord& member) {
    member.is_draining = !is_undone;
    return !member.is_leaving;
  });
}

void Member::leave() { Locked(*state_)->leave(); }
bool Member::has_left() const { return Locked(*state_)->has_left(); }
bool Member::is_member() const { return Locked(*state_)->is_member(); }
size_t Member::reservations() const { return Locked(*state_)->intake.reservations(); }

// One that cannot take its first checkpoint yet has still started.
bool Member::is_settled(const std::string& name) const {
  constexpr int64_t kPatienceNs = 2'000 * kNanosPerMilli;
  const Locked state(*state_);
  const RunRecord* record = state->context.view->query(name);
  if (!record) return true;
  if (record->next || record->wish != Wish::None) return false;
  if (record->state != QueryState::Running) return !is_active(record->state);
  return (record->checkpoint && record->checkpoint->generation == record->generation) ||
         state->board.age_ns_of(*record) > kPatienceNs;
}

bool Member::await(const std::function<bool()>& done, int64_t millis) const {
  return state_->turns.await(done, millis);
}

std::map<std::string, std::string> Member::catalog() const {
  return fresh_view()->catalog.record->statements;
}

NodeStatus Member::status() const {
  const Locked state(*state_);
  NodeStatus status = state->board.status();
  status.cluster->node = state->address();
  if (!state->is_member()) status.trouble = "this node is out of touch with ZooKeeper";
  return status;
}

std::vector<QueryStatus> Member::queries() const {
  const Locked state(*state_);
  const ClusterView& view = *state->context.view;
  std::vector<QueryStatus> all;
  all.reserve(view.serials.size());
  for (const auto& [name, serial] : view.serials)
    all.emplace_back(state->board.status_of(*view.query(serial), false)).steps.clear();
  return all;
}

std::vector<GraphStep> Member::graph() const {
  const Locked state(*state_);
  const ClusterView& view = *state->context.view;
  std::vector<GraphStep> graph;
  for (const auto& [name, serial] : view.serials) {
    if (!is_active(view.query(serial)->state)) continue;
    for (Step& step : state->board.steps_of(*view.query(serial)))
      graph.push_back({std::move(step), {name}});
  }
  return graph;
}

QueryStatus Member::query(const std::string& name) const {
  if (!state_->registry.view()->query(name)) fresh_view();
  const Locked state(*state_);
  return state->board.status_of(state->context.view->find(name), true);
}

std::shared_ptr<ResultFeed> Member::results(const std::string& name) const {
  const int64_t serial = fresh_view()->find(name).serial;
  std::shared_ptr<ResultFeed> feed;
  await(
      [&] {
        const Locked state(*state_);
        const RunRecord* record = state->context.view->query(serial);
        feed = state->relay.watch(serial);
        return feed || !record || (!is_active(record->state) && state->relay.has_heard(serial));
      },
      kLongestWaitMs / 4);
  return feed;
}

}  // namespace weir
