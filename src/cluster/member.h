#pragma once

#include "base/network.h"
#include "cluster/draft.h"

namespace weir {

struct Applicant;
struct ClusterView;
class MemberState;
struct Referral;
struct ReferralReply;

struct MemberSettings {
  NodeSettings node;
  ClusterStore store;
  Components components = {};
  std::string url = {};
  size_t least_shards = 24;
  size_t link_trial_bytes = 2 << 20;
};

// One node of a cluster, which takes any request for all of it. docs/architecture.md says how.
// It must outlive the scheduler's run, as must the directory and the network.
class Member final : public Service {
 public:
  Member(Scheduler& scheduler, Directory& directory, Network& network, MemberSettings settings);
  ~Member();

  void check(Script script) override;
  Verdict admit(QuerySpec spec, Intent intent, bool is_dry_run) override;
  // The same in steps, which do not wait for other nodes. Both throw as that does.
  std::shared_ptr<Applicant> apply(const QuerySpec& spec, Intent intent, bool is_dry_run);
  bool is_ready(const Applicant& applicant) const;
  Verdict decide(Applicant& applicant);

  void stop(const std::string& name) override;
  void cancel(const std::string& name) override;
  void drain(const std::string& node, bool is_undone) override;
  // Hands its work to others or, if there are none, stops that at a checkpoint.
  void leave();
  bool has_left() const;

  bool is_member() const;
  size_t reservations() const;
  bool is_settled(const std::string& name) const override;
  bool await(const std::function<bool()>& done, int64_t millis) const override;
  std::map<std::string, std::string> catalog() const override;
  NodeStatus status() const override;
  std::vector<QueryStatus> queries() const override;
  std::vector<GraphStep> graph() const override;
  QueryStatus query(const std::string& name) const override;
  std::shared_ptr<ResultFeed> results(const std::string& name) const override;

 private:
  // The latest, if the directory can be reached.
  std::shared_ptr<const ClusterView> fresh_view() const;
  // Without asking a node that has other plugins.
  Verdict serve(const Referral& request);
  Verdict serve_or_refer(Referral request);
  ReferralReply answer(const Referral& request);

  std::unique_ptr<MemberState> state_;
};

}  // namespace weir
