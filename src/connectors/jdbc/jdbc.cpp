#include <mutex>

#include "connectors/catalog.h"
#include "connectors/jdbc/roles.h"

namespace weir {
namespace {

class Jdbc final : public Connector {
 public:
  Jdbc(const TableDefinition& table, OptionReader& options)
      : settings_(std::make_shared<const JdbcSettings>(table, options)) {}

  std::string_view kind() const override { return "jdbc"; }
  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  bool takes_updates() const override { return !settings_->table.primary_key.empty(); }
  bool writes_upserts() const override { return takes_updates(); }
  bool can_be_looked_up() const override { return true; }

  std::unique_ptr<Source> open_source(const ReadRequest& request) const override {
    return make_pg_scan(database(request, request.context.task.scheduler().clock()), request);
  }

  std::unique_ptr<LookupTable> open_lookup(const LookupRequest& request) const override {
    return make_pg_lookup(database(request, request.task.scheduler().clock()), request);
  }

  std::unique_ptr<Committer> open_committer(const CommitRequest& request) const override {
    return make_pg_committer(database(request, request.clock), request);
  }

  std::unique_ptr<Sink> open_sink(const WriteRequest& request) const override {
    if (request.is_checkpointed && settings_->stages())
      return make_pg_staging_sink(*settings_, request);
    if (settings_->guarantee == JdbcSettings::Guarantee::ExactlyOnce) {
      throw SqlError(settings_->guarantee_span, "writing exactly once needs checkpoints",
                     "run with --state DIR, or leave this option out");
    }
    return make_pg_direct_sink(database(request, request.task.scheduler().clock()), request);
  }

 private:
  // All that one job does with the table speaks of an outage once. On a cluster a query is many
  // jobs, which share their connections.
  template <typename Request>
  std::shared_ptr<PgDatabase> database(const Request& request, const Clock& clock) const {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<PgDatabase> shared = latest_.lock();
    if (shared && &shared->control() == &request.control) return shared;
    std::shared_ptr<PgPool> pool = pool_.lock();
    if (!pool) pool_ = pool = std::make_shared<PgPool>();
    latest_ = shared =
        std::make_shared<PgDatabase>(settings_, pool, request.environment, request.control, clock);
    return shared;
  }

  std::shared_ptr<const JdbcSettings> settings_;
  mutable std::mutex mutex_;
  mutable std::weak_ptr<PgDatabase> latest_;
  mutable std::weak_ptr<PgPool> pool_;
};

}  // namespace

std::unique_ptr<Connector> make_jdbc(const TableDefinition& table, OptionReader& options) {
  return std::make_unique<Jdbc>(table, options);
}

}  // namespace weir
