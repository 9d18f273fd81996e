#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "plan/plan.h"
#include "plan/signatures.h"

// Maximum sharing discovery: which of a query's steps a node's graph already computes.
namespace weir {

using PartId = int64_t;  // From 1.

// Some columns of a part's rows.
struct PartView {
  PartId part = 0;
  std::vector<size_t> columns;

  bool operator==(const PartView&) const = default;
};

// Where a state was saved. All zeros for one that starts empty.
struct History {
  PartId part = 0;
  int64_t checkpoint = 0;

  bool operator==(const History&) const = default;
};

// A step that any number of queries can read. The first three kinds can be widened: they get more
// columns after those that they have.
struct SharedPart {
  enum class Kind {
    Scan,
    Calc,
    Slices,  // A tumbling aggregate's first half: keys, slices and states, for any window of those.
    Window,  // The second half, for one window.
    Step,
  };

  PartId id = 0;
  Kind kind = Kind::Step;
  PlanPtr node;  // Its inputs are placeholders, with the columns of `inputs`.
  std::vector<PartView> inputs;
  History history;

  bool is_stateful() const;
};
using SharedParts = std::map<PartId, SharedPart>;

// How far a query is to be kept from the others.
enum class Company {
  Any,
  Alike,  // It shares only what it would compute just so by itself, and can fail by nothing else.
  None,
};

struct SharingRequest {
  const Plan& plan;
  const Plan& as_written;  // Whose scans have not lost their watermarks.
  Company company = Company::Any;
  bool is_new = true;  // Otherwise it goes on from saved state.
  std::map<const PlanNode*, History> histories = {};
  // The running parts that it may join. It has the same history as those whose id is in one.
  std::function<bool(PartId)> can_join = {};
};

struct Composition {
  std::map<const PlanNode*, PartView> views;  // For each node that a shared part computes.
  std::map<const PlanNode*, PartId> states;   // For those of them with state.
  std::map<const PlanNode*, PartId> slices;   // For the window aggregates that are cut in two.
  std::set<PartId> parts;                     // All that it relies on, each after its inputs.
};

// A query that comes late may share only what keeps nothing of the rows before it, or keeps that in
// windows which it can tell from its own.
std::set<PlanPtr> worth_sharing(const Plan& plan);

// Adds queries to a graph, as a difference that is yet to be applied.
class Composer {
 public:
  // The running parts outlive it.
  Composer(const SharedParts& running, PartId next_id) : running_(running), next_id_(next_id) {}

  Composition add(const SharingRequest& request);

  // The parts that are new, and the running ones that are widened.
  const SharedParts& changes() const { return changes_; }
  PartId next_id() const { return next_id_; }

 private:
  class Walk;

  const SharedParts& running_;
  PartId next_id_;
  SharedParts changes_;
  Signatures signatures_;
};

}  // namespace weir
