#pragma once

#include "cluster/coordinator.h"
#include "cluster/host.h"
#include "cluster/intake.h"
#include "cluster/leader.h"
#include "cluster/member.h"
#include "cluster/result_relay.h"

namespace weir {

// A Member's state, and the state machine on it. All is under `mutex`, but for the registry and the
// site. tend() runs on a blocking thread whenever something has woken it.
class MemberState {
 public:
  // `answer` may block.
  MemberState(Scheduler& scheduler, Directory& directory, Network& network, MemberSettings settings,
              std::function<ReferralReply(const Referral&)> answer);

  // For a caller that has just taken the lock.
  void catch_up();
  bool is_member() const { return is_in_touch_ && context.view->member(context.self); }
  void leave();
  bool has_left() const;
  const std::string& address() const { return own_.address; }

  std::mutex mutex;
  Turns turns;
  StreamShelf shelf;
  MemberSite site;
  Registry registry;

 private:
  Bell bell_;
  MemoryPool memory_;
  Switchboard switchboard_;
  Errands errands_{bell_};  // They may hold jobs, which use those.
  Mesh mesh_;
  Leavers leavers_{errands_};

 public:
  MemberContext context;
  Board board{context};
  Host host{context, switchboard_};
  Intake intake{context, board};
  ResultRelay relay{context, host};
  std::map<uint64_t, std::optional<ReferralReply>> referrals;  // That this node waits for.

 private:
  struct Leadership {
    Leader::Standing standing;
    std::unique_ptr<Leader> leader;
    int64_t ended_ns = 0;
  };

  void tend();
  void tend_lease();
  void tend_view();
  void dispatch(const Mesh::Event& event);
  void tend_leaders();
  void tend_reports();

  Directory& directory_;
  std::function<ReferralReply(const Referral&)> answer_;
  MemberRecord own_;
  std::set<NodeId> past_selves_;
  int64_t lease_ = 0;
  bool is_in_touch_ = false;
  bool has_joined_ = false;  // Under this lease.
  std::atomic<bool> is_stale_ = true;
  std::optional<Pending<bool>> refreshing_;
  int64_t refresh_failed_ns_ = INT64_MIN / 2;
  std::string last_fault_;

  Coordinator coordinator_{context, board};
  std::map<int64_t, Leadership> leaderships_;
  int64_t sampled_ns_ = 0;
  int64_t reported_ns_ = 0;
  int64_t samples_ = 0;
  bool has_new_links_ = false;
};

}  // namespace weir
