#pragma once

#include <variant>

#include "cluster/records.h"
#include "compose/prober.h"
#include "engine/node/service.h"
#include "engine/seams.h"
#include "runtime/spread_loop.h"

// What nodes tell each other, but for rows. A change to any of these needs a new kWireVersion.
namespace weir {

constexpr uint8_t kWireVersion = 1;

// A message's first byte.
enum class WireKind : uint8_t { Hello, Ping, Pong, Control, Lane, Credit };

// All that a query's leader wants of its hosts. Each set takes the place of the one before.
struct Orders {
  enum class Phase {
    Announced,  // Its moves and grants are to be known everywhere before any barrier starts.
    Triggered,  // Only the slots that move write, so that they are soon on their way.
    Writing,
  };

  RunKey run;
  int64_t step = 0;  // Differs from that of the last.
  RunLayout layout;
  std::set<NodeId> hosts;  // With those that slots are still leaving.
  std::optional<CheckpointRef> origin;
  std::map<size_t, Seams::WindowGate> gates;
  std::map<size_t, int64_t> tap_legs;  // By borrowing: the lender's barrier that rows follow.
  Timestamp not_before = 0;
  bool may_open = false;
  bool is_released = false;

  int64_t epoch = 0;
  Phase phase = Phase::Writing;
  bool is_last = false;
  int64_t committed = 0;
  std::map<size_t, std::vector<Manifest::State>> arrivals;  // What moved slots go on from.
};

// From a leader, for what slots decide together.
struct Pulse {
  RunKey run;
  int64_t wave = 0;
  std::vector<LoopCue> cues;
  std::vector<Timestamp> backlogs;  // By watermark group.
};

struct Trouble {
  enum class Kind {
    Fatal,
    Outside,  // A server or the shared folder failed, and may not next time.
    CutOff,   // It must start again, and nothing is wrong with it.
    Unfit,    // Its script does not work on this node, and may on others.
  };

  Kind kind = Kind::Fatal;
  std::string text;
};

// A host's answer to both, sent whenever it changes.
struct Progress {
  RunKey run;
  int64_t step = 0;  // Of the last orders that are carried out.
  bool has_ended = false;
  int64_t hurries = 0;
  std::set<NodeId> lost;  // Hosts that messages to or from may have been lost.
  std::optional<Trouble> trouble;
  int64_t wave = 0;
  std::vector<LoopTally> tallies;
  std::vector<Timestamp> backlogs;
};

struct SlotStored {
  RunKey run;
  int64_t epoch = 0;
  size_t slot = 0;
  std::vector<Manifest::State> states;
  bool is_final = false;
  Timestamp time = 0;
};

// Asks a lender's leader for a barrier, as a Grant has it. The first has the mark 0.
struct MarkRequest {
  RunKey lender;
  Grant grant;
};

// The states behind a stream at that barrier, by their streams' names.
struct Loan {
  RunKey borrower;
  size_t borrowing = 0;
  int64_t mark = 0;
  int64_t leg = 0;
  std::map<std::string, Manifest::State> states;
};

// From the coordinator to a leader.
struct ShedRequest {
  RunKey run;
  size_t slot = 0;
  NodeId to = 0;
  bool is_whole_share = false;  // With all the other slots on that one's node.
};

struct SlotFigures {
  size_t slot = 0;
  size_t key_groups = 0;  // 0 for a reader.
  double load = 0;
  int64_t state_bytes = 0;
  bool has_backlog = false;
};

// What one node has done for one generation.
struct RunFigures {
  RunKey run;
  std::vector<SlotFigures> slots;
  std::vector<Step> steps;           // Their spans have no script,
  std::vector<int64_t> definitions;  // but an index into the preamble, or its size, or -1 for none.
  double cores = 0;
  double turn = 0;  // As a probe's.
  std::vector<std::string> warnings;

  // Since the last report.
  double cpu_seconds = 0;
  std::map<size_t, int64_t> latencies;
  int64_t over_target = 0;
};

// From each node to all, every second.
struct NodeReport {
  int64_t now_ns = 0;
  std::map<NodeId, LinkFigures> links;
  double cores = 0;
  double spare_cores = 0;
  double busy_seconds = 0;
  std::vector<double> worker_loads;
  int64_t state_bytes = 0;
  int64_t memory_bytes = 0;
  size_t jobs = 0;
  std::vector<RunFigures> runs;
};

struct ResultsRequest {
  int64_t serial = 0;
  uint64_t watch = 0;
  std::optional<uint64_t> from;
};

struct ResultsReply {
  ResultsRequest request;
  int64_t generation = 0;  // 0 if it has none.
  std::string row_type;
  bool updates = false;
  std::string table;
  std::vector<std::string> key;
  uint64_t skipped = 0;
  std::vector<std::string> batches;
  uint64_t next = 0;
};

// A request that the node which took it lacks the plugins for.
struct Referral {
  uint64_t id = 0;
  QuerySpec spec;
  std::optional<Intent> intent;  // With none, it is only checked.
  bool is_dry_run = false;
};

struct ReferralReply {
  enum class Kind { Verdict, BadScript, Conflict, Failure };

  uint64_t id = 0;
  Kind kind = Kind::Verdict;
  std::optional<Refusal> refusal;
  std::vector<Verdict::Step> steps;
  std::optional<double> added_cores;
  std::optional<double> projected_p99_ms;
  std::vector<std::string> notices;
  std::string message;
  std::string hint;
  Span span;
};

using Message =
    std::variant<Orders, Pulse, Progress, SlotStored, MarkRequest, Loan, ShedRequest, NodeReport,
                 ProbeMessage, ResultsRequest, ResultsReply, Referral, ReferralReply>;

// With its kind. The second throws RunError.
std::string encode_message(const Message& message);
Message decode_message(std::string_view bytes);

}  // namespace weir
