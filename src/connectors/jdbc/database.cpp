#include "connectors/jdbc/database.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "runtime/crew.h"

namespace weir {
namespace {

constexpr size_t kMostLanes = 4;
constexpr int64_t kEarlyPatienceMs = 2'000;
constexpr int64_t kSlowMs = 4'000;

const char* hint_for(const PgRefusal& refusal) {
  const std::string& code = refusal.sqlstate;
  if (refusal.may_pass()) {
    return "see what else locks the table, or raise 'sink.max-retries' or 'lookup.max-retries'";
  }
  if (code == "42501") return "GRANT that to the user";
  if (code == "42P01" || code == "42703") return "if the table has just been changed, run again";
  if (code == "23505") {
    return "to replace rows, declare those columns as the PRIMARY KEY ... NOT ENFORCED";
  }
  if (code == "21000") {
    return "two keys that differ here are equal there; give them one spelling and precision";
  }
  if (code.starts_with("22") || code.starts_with("23")) {
    return "filter or convert such rows in the query, or change the table to take them";
  }
  return "";
}

}  // namespace

std::unique_ptr<PgSession> PgPool::take() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return nullptr;
  std::unique_ptr<PgSession> session = std::move(idle_.back());
  idle_.pop_back();
  return session;
}

void PgPool::give_back(std::unique_ptr<PgSession> session) {
  const std::lock_guard lock(mutex_);
  if (idle_.size() <= kMostLanes) idle_.push_back(std::move(session));
}

void PgPool::drop_idle() {
  const std::lock_guard lock(mutex_);
  idle_.clear();
}

void PgPool::enqueue(Scheduler& scheduler, Chore chore) {
  {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(Crew::enlist(std::move(chore)));
    if (lanes_ == kMostLanes) return;
    ++lanes_;
  }
  // A lane serves many jobs, so it is part of none.
  const Crew::Scope outside(nullptr);
  scheduler.submit_blocking([self = shared_from_this()] {
    while (const Chore next = self->next_chore()) next();
  });
}

Chore PgPool::next_chore() {
  const std::lock_guard lock(mutex_);
  if (waiting_.empty()) {
    --lanes_;
    return nullptr;
  }
  Chore next = std::move(waiting_.front());
  waiting_.pop_front();
  return next;
}

PgDatabase::PgDatabase(std::shared_ptr<const JdbcSettings> settings, std::shared_ptr<PgPool> pool,
                       const RunEnvironment& environment, const RunControl& control,
                       const Clock& clock)
    : settings_(std::move(settings)),
      pool_(std::move(pool)),
      control_(control),
      outage_(fmt::format("{} for table {}", settings_->shown_server, quote(settings_->table.name)),
              environment, control, clock),
      answer_timeout_ms_(settings_->answer_timeout_ms) {}

std::unique_ptr<PgSession> PgDatabase::open() {
  const auto own_watch = [this](int64_t waited_ms) { watch(waited_ms); };
  std::unique_ptr<PgSession> session = pool_->take();
  if (!session) return std::make_unique<PgSession>(*settings_, own_watch);
  session->watch = own_watch;
  return session;
}

// A slow statement is reported as an outage is, but left to run. One that is dropped gets twice as
// long the next time, so that it does end if it is only slow.
void PgDatabase::watch(int64_t waited_ms) {
  const auto silence = [&] {
    return Unavailable(fmt::format("no answer for {} s", waited_ms / kMillisPerSecond),
                       "it may be overloaded, or another session may hold a lock on the table");
  };
  if (is_checking_early_) {
    if (waited_ms >= kEarlyPatienceMs) throw silence();
    return;
  }
  if (control_.finished()) throw silence();
  if (waited_ms >= kSlowMs || control_.is_aborted() || control_.failure()) {
    outage_.note_failure(silence());
  }
  if (int64_t limit_ms = answer_timeout_ms_; limit_ms > 0 && waited_ms >= limit_ms) {
    answer_timeout_ms_.compare_exchange_strong(limit_ms, 2 * limit_ms);
    throw silence();
  }
}

void PgDatabase::check_early(const Work& check) {
  if (was_away_early_) return;
  is_checking_early_ = true;
  try {
    std::unique_ptr<PgSession> session = open();
    check(*session);
    pool_->give_back(std::move(session));
  } catch (const Unavailable&) {
    was_away_early_ = true;
  } catch (const PgRefusal& refusal) {
    const RunError error = explain(refusal);
    throw SqlError(error.span, error.message, error.hint);
  }
  is_checking_early_ = false;
}

void PgDatabase::run(int retries, const Work& work) {
  std::unique_ptr<PgSession> session;
  run(session, retries, work);
  pool_->give_back(std::move(session));
}

void PgDatabase::run(std::unique_ptr<PgSession>& session, int retries, const Work& work) {
  for (int refusals = 0;;) {
    try {
      if (!session) session = open();
      work(*session);
      return outage_.note_success();
    } catch (const Unavailable& cause) {
      session.reset();
      pool_->drop_idle();  // They are likely to be as dead.
      // What a LIMIT left behind must not keep the process alive.
      if (control_.finished()) throw;
      outage_.pause(
          outage_.note_failure(Unavailable(settings_->fit_to_show(cause.message), cause.hint)));
    } catch (const PgRefusal& refusal) {
      session.reset();
      if (!refusal.may_pass() || refusals++ >= retries) throw explain(refusal);
      outage_.pause(int64_t{50} << std::min(refusals, 5));
    } catch (const SqlError& error) {
      throw RunError(error.message, error.hint, {}, error.span);
    }
  }
}

RunError PgDatabase::explain(const PgRefusal& refusal) const {
  std::string hint = refusal.hint.empty() ? hint_for(refusal) : refusal.hint;
  if (hint.empty() && !refusal.servers_hint.empty())
    hint = "the server says: " + settings_->fit_to_show(refusal.servers_hint);
  return RunError(
      fmt::format("{}, for table {}: {}", settings_->shown_server, quote(settings_->table.name),
                  settings_->fit_to_show(refusal.message)),
      std::move(hint), {}, settings_->table.span);
}

}  // namespace weir
