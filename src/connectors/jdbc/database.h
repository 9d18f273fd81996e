#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "connectors/jdbc/remote_table.h"
#include "connectors/outage.h"
#include "runtime/pending.h"

namespace weir {

struct PgSession {
  PgSession(const JdbcSettings& settings, PgConnection::Watch first_watch)
      : watch(std::move(first_watch)),
        connection(settings.address, [this](int64_t waited_ms) { watch(waited_ms); }),
        table(connection, settings) {}

  PgConnection::Watch watch;  // Of whoever has it now.
  PgConnection connection;
  PgTable table;
};

// The connections of one table, and the turns to use them. Safe for any thread.
class PgPool : public std::enable_shared_from_this<PgPool> {
 public:
  // Null if none is idle.
  std::unique_ptr<PgSession> take();
  void give_back(std::unique_ptr<PgSession> session);
  void drop_idle();
  // Only a few run at once, so a server that hangs takes few threads from the rest of the job, and
  // any number of workers use few connections.
  void enqueue(Scheduler& scheduler, Chore chore);

 private:
  Chore next_chore();

  std::mutex mutex_;
  std::vector<std::unique_ptr<PgSession>> idle_;
  std::deque<Chore> waiting_;
  size_t lanes_ = 0;
};

// One job's way to the server of one table, and its patience with it. Safe for any thread.
class PgDatabase {
 public:
  using Work = std::function<void(PgSession&)>;

  PgDatabase(std::shared_ptr<const JdbcSettings> settings, std::shared_ptr<PgPool> pool,
             const RunEnvironment& environment, const RunControl& control, const Clock& clock);

  const JdbcSettings& settings() const { return *settings_; }
  const RunControl& control() const { return control_; }

  // For before the start, so that a wrong script is a SqlError. If the server does not answer at
  // once this does nothing, and so whoever uses a session checks again.
  void check_early(const Work& check);

  // Blocks until `work` has succeeded, starting it again on a new connection for as long as the
  // server is away, and up to `retries` times after a refusal that may pass. Throws RunError.
  void run(int retries, const Work& work);
  // The same in a session that the caller keeps. It is made if null, and dropped at a fault.
  void run(std::unique_ptr<PgSession>& session, int retries, const Work& work);

  // Starts `make`, which may block, in its turn. It must keep this object alive.
  template <typename T, typename Make>
  Pending<T> submit(Runnable& owner, Meter& meter, Make make) {
    Pending<T> result(owner);
    pool_->enqueue(owner.scheduler(), [result, &meter, make = std::move(make)] {
      result.fulfil([&] {
        const MeteredIo io(meter);
        return make();
      });
    });
    return result;
  }

 private:
  std::unique_ptr<PgSession> open();
  void watch(int64_t waited_ms);
  RunError explain(const PgRefusal& refusal) const;

  std::shared_ptr<const JdbcSettings> settings_;
  std::shared_ptr<PgPool> pool_;
  const RunControl& control_;
  Outage outage_;
  std::atomic<int64_t> answer_timeout_ms_;
  bool is_checking_early_ = false;
  bool was_away_early_ = false;
};

}  // namespace weir
