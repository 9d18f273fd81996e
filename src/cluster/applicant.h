#pragma once

#include "cluster/draft.h"
#include "cluster/registry.h"
#include "compose/probe.h"
#include "engine/node/members.h"

namespace weir {

// A query on its way into a cluster.
struct Applicant {
  // Compiles it, and checks it against the view. It blocks, and throws as Service::admit() does.
  Applicant(const MemberSite& site, const ClusterView& view, QuerySpec spec, Intent intent,
            bool is_dry_run, int64_t new_serial);

  // Writes it to the directory if it is admitted and is no dry run. It blocks, and throws the same.
  // Requires: it is ready.
  Verdict enrol(Registry& registry);

  Draft draft;
  Application application;
  int64_t serial;
  bool is_new = true;
  std::set<const PlanNode*> reader_steps;  // The others are in shards.
  bool has_one_reader = false;

  // The rest is the intake's, until it is ready.
  bool is_ready = false;
  Charter charter;
  Verdict verdict;

  struct Shape {
    size_t nodes = 1;
    bool borrows = false;
  };
  std::optional<std::deque<Shape>> shapes;  // Those that are left to try.
  uint64_t probe = 0;                       // That is out for the first.
};

}  // namespace weir
