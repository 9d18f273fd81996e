#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/assert.h"
#include "base/storage.h"
#include "plan/table.h"
#include "runtime/committer.h"
#include "runtime/lookup.h"
#include "runtime/run_control.h"
#include "runtime/sink.h"
#include "runtime/source.h"

namespace weir {

class NamedStreams;

// Where the nodes of a cluster keep their named streams.
struct StreamShelf {
  Storage& storage;
  std::string folder;
};

// The world outside a job. All of it outlives the job, and may be used from any thread.
struct RunEnvironment {
  Storage& storage;
  // Where SELECT and the print connector write. Each append is kept in one piece.
  WritableFile& output;
  std::function<void(const std::string& message)> warn;
  // Differs from run to run. It names output files, and seeds what is random.
  uint64_t run_id = 0;
  // How much of a file is decoded at a time.
  size_t chunk_bytes = 256 << 10;
  // The job resumes, and `output` is a file that it has written to before, so it needs no header.
  bool continues_output = false;
  NamedStreams* streams = nullptr;  // Null but on a node that is by itself.

  // These are for a cluster. A query's runs are numbered from 1, and one that was given up for lost
  // may still be writing. Names that go by the clock must be later than `not_before`.
  const StreamShelf* shelf = nullptr;
  int64_t generation = 0;
  Timestamp not_before = 0;
};

struct ReadRequest {
  const TableDefinition& table;
  std::span<const size_t> columns;  // Rising indices into the table's stored columns.
  const RunEnvironment& environment;
  const SourceContext& context;
  RunControl& control;
  bool is_checkpointed = false;
  bool is_rehearsal = false;  // It must leave no trace, such as a group's offsets.
};

struct LookupRequest {
  const TableDefinition& table;
  // Both are indices into the table's stored columns.
  std::span<const size_t> keys;
  std::span<const size_t> columns;
  const RunEnvironment& environment;
  Runnable& task;
  Meter& meter;
  const RunControl& control;
};

struct CommitRequest {
  const TableDefinition& table;
  const RunEnvironment& environment;
  const Clock& clock;
  Meter& meter;
  RunControl& control;
  // The same for this sink in every run from one state folder, and for no other sink anywhere.
  uint64_t lineage;
};

// A sink's batches hold the table's stored columns, without those that are virtual.
struct WriteRequest {
  const RunEnvironment& environment;
  Runnable& task;
  Meter& meter;
  std::string writer;  // Unique among the job's sinks and their instances.
  RunControl& control;
  const TableDefinition* table = nullptr;  // Null for a SELECT.
  bool is_checkpointed = false;
  Committer* committer = nullptr;  // What open_committer() gave, unless that is on another node.
  size_t instance = 0;
  size_t instances = 1;
  uint64_t lineage = 0;  // As CommitRequest has it, if it is checkpointed.
};

// A table's connector with its options checked. To add one, write a make_ function for it and
// list that in catalog.cpp.
class Connector : public TableProvider {
 public:
  // Each throws SqlError if what the options name cannot be used. The first changes nothing.
  virtual void check_source(const RunEnvironment&) const {}
  virtual std::unique_ptr<Source> open_source(const ReadRequest&) const { WEIR_UNREACHABLE(); }
  virtual std::unique_ptr<Sink> open_sink(const WriteRequest&) const { WEIR_UNREACHABLE(); }
  // In a job with checkpoints, called before a sink's instances are opened. It outlives them.
  virtual std::unique_ptr<Committer> open_committer(const CommitRequest&) const { return nullptr; }
  virtual std::unique_ptr<LookupTable> open_lookup(const LookupRequest&) const {
    WEIR_UNREACHABLE();
  }

  // False for a pipe, whose rows are gone once read. Requires: check_source() has passed.
  virtual bool can_replay(const RunEnvironment&) const { return true; }
  // Nothing unless several readers can share out its splits. Then their keys, if those are known.
  virtual std::optional<std::vector<std::string>> splits_to_share(const RunEnvironment&) const {
    return std::nullopt;
  }
  // Whether one reader would give all its rows in one order, whatever their times.
  virtual bool is_one_sequence() const { return false; }
  virtual bool reads_standard_input() const { return false; }
  virtual bool writes_standard_output() const { return false; }
  virtual bool has_one_writer() const { return writes_standard_output(); }
  // Whether its sink touches nothing but the environment's storage and output.
  virtual bool writes_through_environment() const { return writes_standard_output(); }
  // In rows a second, for a generator that makes them as time passes.
  virtual std::optional<double> own_pace() const { return std::nullopt; }

  ReadPolicy read_policy;
};

inline const Connector& connector_of(const Table& table) {
  return static_cast<const Connector&>(*table.provider);
}

}  // namespace weir
