#include "cluster/member_state.h"

#include <algorithm>

namespace weir {
namespace {

constexpr int64_t kRetryNs = 100 * kNanosPerMilli;
constexpr int64_t kLeastReportNs = 10 * kNanosPerMilli;

// The query whose leader a message is for.
template <typename T>
int64_t serial_in(const T& message) {
  if constexpr (std::same_as<T, MarkRequest>) {
    return message.lender.serial;
  } else if constexpr (std::same_as<T, Loan>) {
    return message.borrower.serial;
  } else {
    return message.run.serial;
  }
}

}  // namespace

MemberState::MemberState(Scheduler& scheduler, Directory& directory, Network& network,
                         MemberSettings settings,
                         std::function<ReferralReply(const Referral&)> answer)
    : shelf{settings.store.storage, settings.store.folder + "/streams"},
      site{scheduler, settings.node, settings.store, settings.components, settings.least_shards},
      registry(directory),
      bell_(scheduler, [this] { tend(); }),
      memory_{settings.node.memory_bytes, bell_},
      switchboard_(scheduler.clock()),
      mesh_(network, bell_, errands_, std::bind_front(&Switchboard::carry, &switchboard_),
            settings.node.environment.warn, settings.link_trial_bytes),
      context{site,     registry, mesh_,   bell_,
              errands_, leavers_, memory_, Random(settings.node.environment.run_id)},
      directory_(directory),
      answer_(std::move(answer)),
      own_{0, network.address(), settings.url, scheduler.workers(), settings.components.names},
      sampled_ns_(scheduler.clock().steady_ns()) {
  site.settings.environment.shelf = &shelf;
  directory_.watch([this] {
    is_stale_ = true;
    bell_.wake();
  });
  bell_.wake();
}

void MemberState::catch_up() {
  context.now_ns = site.scheduler.clock().steady_ns();
  context.view = registry.view();
  board.tend();
}

void MemberState::tend() {
  const std::lock_guard lock(mutex);
  context.wake_ns = INT64_MAX;
  tend_view();
  tend_lease();
  context.wake_ns = std::min(context.wake_ns, mesh_.tend(*context.view, context.now_ns));
  for (const Mesh::Event& event : mesh_.take_events()) dispatch(event);
  host.tend();
  tend_leaders();
  if (is_member()) coordinator_.tend();
  intake.tend();
  relay.tend();
  leavers_.tend([](const Segment::Stored&) {});
  tend_reports();
  mesh_.flush();
  bell_.ring_at(std::min(context.wake_ns, errands_.unstick().value_or(INT64_MAX)));
  turns.count();
}

void MemberState::tend_view() {
  if (refreshing_ && refreshing_->ready()) {
    try {
      has_joined_ |= std::exchange(refreshing_, std::nullopt)->take();
      last_fault_.clear();
    } catch (const Error& error) {
      if (std::exchange(last_fault_, error.message) != error.message)
        site.settings.environment.warn(error.message);
      refresh_failed_ns_ = site.scheduler.clock().steady_ns();
      is_stale_ = true;
    }
  }
  catch_up();
}

// Others may have taken over all that it did, so it lets go of that and joins as a new node.
void MemberState::tend_lease() {
  const Directory::Lease lease = directory_.lease();
  is_in_touch_ = lease.is_in_touch;
  if (!is_in_touch_) context.has_passed(context.now_ns, kRetryNs);
  const MemberRecord* listed = context.view->member(context.self);
  if (listed) own_.is_draining = listed->is_draining || own_.is_leaving;
  if (std::exchange(lease_, lease.number) != lease.number || (has_joined_ && !listed)) {
    if (context.self != 0) {
      site.settings.environment.warn(
          "this node was out of touch for too long; it drops its work, and joins again");
    }
    past_selves_.insert(context.self);
    own_.id = context.self = context.random.next() | 1;
    has_joined_ = false;
    listed = nullptr;
    refreshing_.reset();
    leaderships_.clear();
    host.end_all();
    mesh_.become(context.self);
  }
  // A request to join may have outlived the lease that it was meant for.
  const bool joins = !has_joined_ || std::ranges::any_of(past_selves_, [&](NodeId past) {
    return context.view->member(past) != nullptr;
  });
  const bool must_write = joins || listed->is_leaving != own_.is_leaving;
  if (refreshing_ || !is_in_touch_ || (!is_stale_ && !must_write) ||
      !context.has_passed(refresh_failed_ns_, kRetryNs))
    return;
  is_stale_ = false;
  refreshing_ = errands_.start([this, own = own_, past = past_selves_, joins, must_write] {
    // It has the port, so whoever had its address before its start is gone.
    const auto is_ghost = [&](const MemberRecord& other) {
      return past.contains(other.id) || (past.size() == 1 && other.address == own.address);
    };
    joins ? registry.join(own, is_ghost) : void(registry.refresh());
    if (!joins && must_write)
      registry.edit_member(own.id, [](MemberRecord& member) {
        return member.is_leaving = member.is_draining = true;
      });
    return joins;
  });
}

void MemberState::dispatch(const Mesh::Event& event) {
  const NodeId from = event.from;
  if (event.message.empty()) {
    host.lose(from);
    for (const auto& [serial, leadership] : leaderships_) {
      if (leadership.leader) leadership.leader->lose(from);
    }
    return;
  }
  const auto deliver = [&]<typename T>(T&& message) {
    if constexpr (std::same_as<T, Orders>) {
      host.hear(from, std::forward<T>(message));
    } else if constexpr (std::same_as<T, Pulse>) {
      host.hear(std::forward<T>(message));
    } else if constexpr (std::same_as<T, NodeReport>) {
      board.hear(from, std::forward<T>(message));
    } else if constexpr (std::same_as<T, ProbeMessage>) {
      intake.hear(from, message);
    } else if constexpr (std::same_as<T, ResultsRequest> || std::same_as<T, ResultsReply>) {
      relay.hear(from, message);
    } else if constexpr (std::same_as<T, Referral>) {
      site.scheduler.submit_blocking([this, from, message] {
        mesh_.send(from, encode_message(answer_(message)));
        mesh_.flush();
      });
    } else if constexpr (std::same_as<T, ReferralReply>) {
      if (referrals.contains(message.id)) referrals[message.id] = message;
    } else {
      const auto found = leaderships_.find(serial_in(message));
      if (found != leaderships_.end() && found->second.leader)
        found->second.leader->hear(from, std::forward<T>(message));
    }
  };
  try {
    std::visit(deliver, decode_message(event.message));
  } catch (const RunError&) {
    if (const ConnectionPtr connection = mesh_.connection_to(from)) connection->close();
  }
}

void MemberState::tend_leaders() {
  constexpr int64_t kShortestPauseNs = 50 * kNanosPerMilli;
  constexpr int64_t kMostDoublings = 5;
  std::erase_if(leaderships_, [&](const auto& entry) {
    const RunRecord* record = context.view->query(entry.first);
    return !record || record->leader != context.self;
  });
  for (const auto& [serial, listed] : context.view->queries) {
    const RunRecord& record = *listed.record;
    if (record.leader != context.self) continue;
    auto& [standing, leader, ended_ns] = leaderships_[serial];
    if (leader) leader->tend(record);
    if (leader && !leader->is_over()) continue;
    if (std::exchange(leader, nullptr)) ended_ns = context.now_ns;
    if (standing.setbacks > 1 &&
        !context.has_passed(ended_ns,
                            kShortestPauseNs << std::min(standing.setbacks, kMostDoublings)))
      continue;
    leader = std::make_unique<Leader>(context, board, standing, host.warner_for(record), serial);
    leader->tend(record);
  }
}

void MemberState::tend_reports() {
  constexpr int64_t kSamplesPerWholeReport = 10;
  const int64_t interval_ns = site.settings.sample_interval_ms * kNanosPerMilli;
  has_new_links_ |= mesh_.take_news();
  const bool is_due = context.has_passed(sampled_ns_, interval_ns);
  if (is_due) {
    const double interval = in_seconds(context.now_ns - std::exchange(sampled_ns_, context.now_ns));
    host.sample(interval);
    board.sample(interval);
    coordinator_.balance();
    context.has_passed(sampled_ns_, interval_ns);
  }
  const bool has_news = context.has_news || has_new_links_;
  if (!is_due && (!has_news || !context.has_passed(reported_ns_, kLeastReportNs))) return;
  const bool is_whole = has_new_links_ || (is_due && ++samples_ % kSamplesPerWholeReport == 0);
  context.has_news = has_new_links_ = false;
  reported_ns_ = context.now_ns;
  const NodeReport report = host.report(is_whole);
  const std::string message = encode_message(report);
  for (const auto& [node, link] : report.links) mesh_.send(node, message);
  mesh_.send(context.self, message);
}

void MemberState::leave() {
  own_.is_leaving = own_.is_draining = true;
  bell_.wake();
}

bool MemberState::has_left() const {
  const MemberRecord* listed = context.view->member(context.self);
  return (!listed || listed->is_leaving) && host.is_empty() && !board.has_work(context.self);
}

}  // namespace weir
