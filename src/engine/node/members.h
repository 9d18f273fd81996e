#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "engine/node/logbook.h"
#include "engine/node/node.h"
#include "engine/node/node_record.h"
#include "engine/node/segment.h"

// What a node's graph is made of.
namespace weir {

// What each step of a plan is expected to take.
struct Estimates {
  std::map<const PlanNode*, Cost> steps;
  std::map<const PlanNode*, Cost> slices;  // The first halves of those that are cut in two.
  std::map<const PlanNode*, double> rows_per_second;  // That each gives.
};

struct Application {
  std::shared_ptr<const PreparedQuery> query;
  Intent intent = Intent::Add;
  bool is_dry_run = false;
  std::shared_ptr<Segment> trial;  // While it runs.
  std::shared_ptr<ResultFeed> preview;
  int64_t trial_start_ns = 0;
  double sampled_seconds = 0;
  std::optional<Estimates> estimates;
  std::exception_ptr failure;
  std::vector<std::string> notices;
};

// One run of a query, from before it has a place in the graph.
struct Version {
  std::shared_ptr<const PreparedQuery> query;
  std::optional<Estimates> estimates;
  Company company = Company::Any;
  int64_t since_ns = 0;
  std::vector<Work> reservation;  // Until it is placed.
  std::optional<Work> moved;      // Its tail's, if it only takes the last one's to other workers.

  // Once it is.
  Composition composition;
  std::shared_ptr<Segment> tail;
  std::shared_ptr<ResultFeed> feed;
  std::set<PartId> awaited_scans;  // Running ones that have yet to say where it joins them.
  Joining joining;
  bool has_checkpoint = false;
  RowCounts earlier;  // Added to the meters of its jobs, which may be older or younger than it.
};

// A checkpoint of one query, until its output is committed.
struct Taking {
  enum class Phase { Collecting, Recording, Committing };

  Phase phase = Phase::Collecting;
  QueryCheckpoint checkpoint;
  std::set<PartId> awaited;
  std::vector<std::function<void()>> after_commit;
  std::map<std::string, uint64_t> read_ends;  // Of named streams, whose writers must be as far.
  bool is_final = false;
  bool has_begun_commit = false;
  int64_t since_ns = 0;
};

struct Query {
  enum class Wish { None, Stop, Cancel, ShutDown };

  // Whether nothing of its last version can touch its sinks or its checkpoint any more.
  bool is_vacant() const { return !live && !taking && leaving.expired() && !unsettled_streams; }

  QueryRecord record;
  std::unique_ptr<Version> live;
  std::unique_ptr<Version> next;  // It starts once `live` and `leaving` are gone.
  std::weak_ptr<Segment> leaving;
  std::optional<int64_t> left_ns;
  std::optional<Taking> taking;
  Wish wish = Wish::None;
  int64_t wish_ns = 0;
  int64_t due_ns = 0;  // Of its next checkpoint.
  bool has_run = false;
  bool changes_catalog = false;  // Once its newest version has been seen to start.
  RowCounts last_counts;         // These two are of the last version that ran.
  std::vector<Step> last_steps;
  // Set from the end of a version that publishes until its streams are as its checkpoint has them.
  std::shared_ptr<const PreparedQuery> unsettled_streams;

  std::shared_ptr<Logbook> logbook = std::make_shared<Logbook>();
  std::shared_ptr<ResultFeed> feed;
  RecentLatencies recent;
  Timeline timeline;
  double cores = 0;
  double cores_alone = 0;
  double cpu_seconds = 0;
};

// A SharedPart as it runs.
struct Part {
  std::shared_ptr<Hub> hub;
  std::shared_ptr<Segment> segment;
  // A wider one, or one on other workers, which takes over at the barrier in hand.
  std::shared_ptr<Segment> successor;
  std::vector<size_t> next_workers;  // Empty unless it is to move at its next barrier.
  std::map<int64_t, std::pair<Query*, Version*>> users;  // By the id of the version's tail.
  RowCounts earlier;                                     // Of those that it has taken over from.
  int64_t stored_epoch = 0;
  std::vector<std::function<void()>> after_commit;  // Of that checkpoint.
};

}  // namespace weir
