#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "connectors/jdbc/roles.h"
#include "connectors/jdbc/statement.h"
#include "data/parse_value.h"

namespace weir {
namespace {

// Each sink's last committed checkpoint, in the schema of its table. The columns are a stored
// format.
constexpr const char* kMarkerTable = "weir_commits";
constexpr const char* kMarkerColumns = "(sink text PRIMARY KEY, checkpoint bigint NOT NULL)";
constexpr int64_t kNoCheckpoint = -1;

std::string marker_name(uint64_t lineage) { return fmt::format("{:016x}", lineage); }

std::string marker_table(const PgSession& session) {
  return fmt::format("{}.{}", session.table.schema_sql(), kMarkerTable);
}

// Returns whether the table of markers is there and may be used, and makes it if it can.
bool provide_markers(PgSession& session) {
  const std::string names[] = {marker_table(session), session.table.schema_sql()};
  const PgResult found = session.connection.run(
      "SELECT has_table_privilege(t, 'SELECT') AND has_table_privilege(t, 'INSERT') AND "
      "has_table_privilege(t, 'UPDATE'), has_schema_privilege(to_regnamespace($2), 'CREATE') "
      "FROM to_regclass($1) AS t",
      names);
  if (!found.is_null(0, 0)) return found.text(0, 0) == "t";
  if (found.text(0, 1) != "t") return false;
  // Two jobs that start together would collide in spite of IF NOT EXISTS.
  session.connection.run(
      fmt::format("SELECT pg_advisory_xact_lock(hashtext('{}')); CREATE TABLE IF NOT EXISTS {} {}",
                  kMarkerTable, names[0], kMarkerColumns));
  return true;
}

// A checkpoint's changes and its marker go in one transaction, so a marker tells whether they are
// in. Upserts do without one if they must: nothing follows them until they are in, so they can be
// repeated. That does not hold in a cluster.
class PgCommitter final : public Committer {
 public:
  PgCommitter(std::shared_ptr<PgDatabase> database, const CommitRequest& request)
      : database_(std::move(database)),
        settings_(database_->settings()),
        meter_(request.meter),
        lineage_(request.lineage),
        generation_(request.environment.generation) {
    if (settings_.stages()) database_->check_early([&](PgSession& session) { prepare(session); });
  }

  // The run before may have staged rows even if this one does not.
  void recover(const Saved* saved) override {
    if (!settings_.stages() && (!saved || saved->prepared.common.empty())) return;
    const MeteredIo io(meter_);
    database_->run(settings_.sink_retries, [&](PgSession& session) {
      prepare(session);
      if (has_markers_) settle_own_marker(session, saved);
    });
    if (saved) apply(saved->lineage, saved->checkpoint, saved->prepared, true);
  }

  void commit(int64_t checkpoint, const StateImage& prepared) override {
    const MeteredIo io(meter_);
    apply(lineage_, checkpoint, prepared, false);
  }

 private:
  void prepare(PgSession& session) {
    session.table.check_writable();
    has_markers_ = provide_markers(session);
    if (has_markers_ || (!settings_.table.primary_key.empty() && generation_ == 0)) return;
    throw SqlError(
        settings_.table.span,
        fmt::format("to {} exactly once, the user must be able to write a table '{}' beside {}",
                    generation_ == 0 ? "append" : "write from a cluster", kMarkerTable,
                    settings_.shown_table),
        fmt::format("in that schema, CREATE TABLE {} {} and GRANT SELECT, INSERT, UPDATE on it; or "
                    "set 'sink.delivery-guarantee' = 'at-least-once'",
                    kMarkerTable, kMarkerColumns));
  }

  // In a cluster, one more row has the latest generation, and bars those before it.
  void begin(PgSession& session) const {
    session.connection.begin();
    if (generation_ == 0 || !has_markers_) return;
    const std::string values[] = {marker_name(lineage_) + " generation",
                                  std::to_string(generation_)};
    const PgResult latest = session.connection.run(
        fmt::format("INSERT INTO {} AS m (sink, checkpoint) VALUES ($1, $2) ON CONFLICT (sink) DO "
                    "UPDATE SET checkpoint = GREATEST(m.checkpoint, $2) RETURNING m.checkpoint",
                    marker_table(session)),
        values);
    if (latest.text(0, 0) != values[1])
      throw RunError("another node has taken over writing " + settings_.shown_table);
  }

  // The marker must be below every checkpoint to come, or their rows would be taken for written.
  void settle_own_marker(PgSession& session, const Saved* saved) {
    begin(session);
    int64_t last = take_marker(session, lineage_);
    if (!saved || saved->lineage != lineage_) {
      last = kNoCheckpoint;
      set_marker(session, lineage_, last);
    } else if (last > saved->checkpoint) {
      refuse_older_state(last, saved->checkpoint);
    }
    session.connection.commit();
    committed_ = last;
  }

  void apply(uint64_t lineage, int64_t checkpoint, const StateImage& prepared, bool was_tried) {
    if (prepared.common.empty()) return;
    std::vector<PgStatement> statements(prepared.common.size());
    std::ranges::transform(prepared.common, statements.begin(), PgStatement::load);
    database_->run(settings_.sink_retries, [&](PgSession& session) {
      begin(session);
      const int64_t last = has_markers_ ? take_marker(session, lineage) : kNoCheckpoint;
      const int64_t highest_own = was_tried ? checkpoint : checkpoint - 1;
      if (lineage == lineage_ && last > highest_own) refuse_older_state(last, highest_own);
      if (last < committed_ && lineage == lineage_) refuse_lost_commits();
      if (last < checkpoint) {
        if (has_markers_) set_marker(session, lineage, checkpoint);
        write(session, statements, lineage, checkpoint);
      }
      was_tried = true;
      session.connection.commit();
    });
    if (has_markers_ && lineage == lineage_) committed_ = checkpoint;
  }

  // Returns its checkpoint. Taking its row waits for any earlier try to end.
  static int64_t take_marker(PgSession& session, uint64_t lineage) {
    const std::string values[] = {marker_name(lineage), std::to_string(kNoCheckpoint)};
    const PgResult held = session.connection.run(
        fmt::format("INSERT INTO {} AS m (sink, checkpoint) VALUES ($1, $2) ON CONFLICT (sink) DO "
                    "UPDATE SET checkpoint = m.checkpoint RETURNING m.checkpoint",
                    marker_table(session)),
        values);
    return parse_integer(held.text(0, 0)).value_or(kNoCheckpoint);
  }

  static void set_marker(PgSession& session, uint64_t lineage, int64_t checkpoint) {
    const std::string values[] = {marker_name(lineage), std::to_string(checkpoint)};
    session.connection.run(
        fmt::format("UPDATE {} SET checkpoint = $2 WHERE sink = $1", marker_table(session)),
        values);
  }

  [[noreturn]] void refuse_older_state(int64_t committed, int64_t checkpoint) const {
    throw RunError(
        fmt::format("PostgreSQL's table {} has the rows of checkpoint {}, but the state is at {}",
                    settings_.shown_table, committed, checkpoint),
        "the state folder is an old copy, or another copy is running; to go back on purpose, start "
        "a new folder with --from-savepoint",
        {}, settings_.table.span);
  }

  [[noreturn]] void refuse_lost_commits() const {
    throw RunError(
        fmt::format("PostgreSQL's table {} has lost the rows of checkpoint {}, which it had "
                    "committed, and perhaps more",
                    settings_.shown_table, committed_),
        "a standby that was behind has taken over, or a backup was restored; run again to go on "
        "without those rows, or fill the table anew",
        {}, settings_.table.span);
  }

  void write(PgSession& session, std::span<const PgStatement> statements, uint64_t lineage,
             int64_t checkpoint) const {
    try {
      apply_statements(session, statements);
    } catch (PgRefusal& refusal) {
      if (!refusal.sqlstate.starts_with("2")) throw;
      refusal.hint =
          "the checkpoint holds these rows: change the table to take them, and run again";
      if (!has_markers_) throw;
      refusal.hint += fmt::format(
          "; or give up all of that checkpoint's rows with INSERT INTO {3}.{0} VALUES ('{1}', {2}) "
          "ON CONFLICT (sink) DO UPDATE SET checkpoint = {2}",
          kMarkerTable, marker_name(lineage), checkpoint,
          settings_.fit_to_show(session.table.schema_sql()));
      throw;
    }
  }

  std::shared_ptr<PgDatabase> database_;
  const JdbcSettings& settings_;
  Meter& meter_;
  uint64_t lineage_;
  int64_t generation_;
  bool has_markers_ = false;
  int64_t committed_ = kNoCheckpoint;  // Its own marker, as the server last confirmed it.
};

}  // namespace

std::unique_ptr<Committer> make_pg_committer(std::shared_ptr<PgDatabase> database,
                                             const CommitRequest& request) {
  return std::make_unique<PgCommitter>(std::move(database), request);
}

}  // namespace weir
