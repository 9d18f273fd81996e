#pragma once

#include <functional>
#include <variant>

#include "base/hash.h"
#include "base/time.h"
#include "compose/probe.h"

namespace weir {

struct ProbeReturn {
  Probe probe;
  std::optional<Refusal> refusal;
};

// To the chosen nodes, and to the keepers of the queries that they would slow.
struct ProbeConfirmation {
  Probe probe;
  int64_t attempt = 0;
};

struct ProbeVote {
  uint64_t id = 0;
  int64_t attempt = 0;
  std::optional<Refusal> refusal;
};

struct ProbeRelease {
  uint64_t id = 0;
  bool keeps_confirmed = false;
};

using ProbeMessage = std::variant<Probe, ProbeReturn, ProbeConfirmation, ProbeVote, ProbeRelease>;

// To how many of a step's candidates a probe goes, as far as its budget allows.
struct FanOut {
  double ratio = 0.6;
  size_t least = 4;  // A few are all worth a probe.
};

// One node's part in composing queries, with no view of the whole.
//
// Probes fan out from step to step, and each node that passes one reserves its share for a while.
// The owner then has the returned probe with the least balance score confirmed, or the next best.
// Any message may be lost, since what it would have ended also expires.
class Prober {
 public:
  static constexpr int64_t kReservationNs = 10'000 * kNanosPerMilli;

  struct Outcome {
    std::optional<Probe> chosen;
    std::optional<Refusal> refusal;
  };

  // `look` needs to give only the links from the nodes that the probe has bound. `send` may not
  // call back.
  Prober(uint64_t seed, std::function<ProbedSite(const Probe&)> look,
         std::function<void(NodeId, ProbeMessage)> send, FanOut fan_out = {})
      : random_(seed), look_(std::move(look)), send_(std::move(send)), fan_out_(fan_out) {}

  // Requires: it has steps, and an id that is new.
  void compose(const Probe& request, int64_t now_ns);
  // Once there is one. After a choice, its share stays reserved until the meters show it.
  std::optional<Outcome> take_outcome(uint64_t id);
  // For a choice that is not used.
  void give_back(const Probe& chosen) { release(chosen, false); }

  void hear(NodeId from, ProbeMessage message, int64_t now_ns);
  // Returns when to call it again.
  std::optional<int64_t> tend(int64_t now_ns);

  size_t reservations() const { return holds_.size(); }

 private:
  // A step's share of this node or, with kSlack, a request's share of the slack that is kept here.
  struct Hold {
    int64_t query = 0;
    int64_t until_ns = 0;
    bool is_confirmed = false;
    double load = 0;
    std::map<NodeId, double> traffic = {};
    std::map<int64_t, double> delays = {};
  };
  static constexpr size_t kSlack = SIZE_MAX;

  struct Request {
    Probe probe;  // Its budget is what has not come back.
    int64_t until_ns = 0;
    std::vector<Probe> whole = {};  // The best last, once it has chosen.
    std::optional<ProbeReturn> furthest_refusal = {};
    int64_t attempt = 0;
    std::set<NodeId> voters = {};
    std::optional<Outcome> outcome = {};
  };

  void handle(NodeId from, Probe probe);
  void handle(NodeId from, ProbeReturn back);
  void handle(NodeId from, const ProbeConfirmation& confirmation);
  void handle(NodeId from, const ProbeVote& vote);
  void handle(NodeId from, const ProbeRelease& release);

  ProbedSite site_for(const Probe& probe) const;
  void reserve(const Probe& probe, size_t step, bool is_confirmed);
  void fan_out(Probe probe);
  void try_next(Request& request);
  void release(const Probe& probe, bool keeps_confirmed);

  Random random_;
  std::function<ProbedSite(const Probe&)> look_;
  std::function<void(NodeId, ProbeMessage)> send_;
  FanOut fan_out_;
  int64_t now_ns_ = 0;
  std::map<std::pair<uint64_t, size_t>, Hold> holds_;
  std::map<uint64_t, Request> requests_;
};

}  // namespace weir
