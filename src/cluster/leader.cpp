#include "cluster/leader.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/unavailable.h"

namespace weir {
namespace {

constexpr int64_t kRetryNs = 100 * kNanosPerMilli;
constexpr int64_t kStopPatienceNs = 10'000 * kNanosPerMilli;
constexpr int64_t kCancelPatienceNs = 5'000 * kNanosPerMilli;
constexpr int64_t kMostFailures = 5;

using Wish = RunRecord::Wish;

struct Deposed {};

// Ends the generation, which its hosts see.
void give_up_lead(RunRecord& record) {
  record.leader = 0;
  ++record.generation;
}

}  // namespace

Leader::Leader(MemberContext& context, Board& board, Standing& standing, Warner warn,
               int64_t serial)
    : context_(context), board_(board), standing_(standing), warn_(std::move(warn)) {
  claimed_.serial = serial;
  orders_.step = static_cast<int64_t>(context_.random.next() / 4);
}

// It may wait for a server as it goes.
Leader::~Leader() {
  if (!ledger_) return;
  ledger_->abort();
  context_.errands.start([last = std::make_shared<std::shared_ptr<Ledger>>(std::move(ledger_))] {
    last->reset();
    return true;
  });
}

void Leader::start(Errand errand) {
  insisted_ = nullptr;
  running_ = context_.errands.start(std::move(errand));
}

void Leader::insist(Errand errand) {
  running_ = context_.errands.start(insisted_ = std::move(errand));
}

void Leader::record(std::function<void(RunRecord&)> edit,
                    std::function<void(const RunRecord&)> then) {
  insist([&registry = context_.registry, self = context_.self, key = claimed_.key(),
          edit = std::move(edit), then = std::move(then)]() -> Sequel {
    const auto written = registry.edit_query(key.serial, [&](RunRecord& record) {
      const bool leads = record.leader == self && record.needs_leader() &&
                         (key.generation == 0 || record.generation == key.generation);
      if (leads) edit(record);
      return leads;
    });
    if (!written) throw Deposed();
    return [written, then] { then(*written); };
  });
}

// Returns whether none is under way any more.
bool Leader::await_errand() {
  while (running_ || insisted_) {
    if (!running_ && context_.has_passed(failed_ns_, kRetryNs)) insist(std::move(insisted_));
    if (!running_ || !running_->ready()) return false;
    Errand again = std::exchange(insisted_, nullptr);
    try {
      const Sequel sequel = std::exchange(running_, std::nullopt)->take();
      sequel();
    } catch (const Unavailable&) {
      failed_ns_ = context_.now_ns;
      insisted_ = std::move(again);
      if (!insisted_) suffer(trouble_of(std::current_exception(), true));
    } catch (const Deposed&) {
      phase_ = Phase::Over;
    } catch (...) {
      suffer(trouble_of(std::current_exception(), true));
    }
  }
  return true;
}

void Leader::tend(const RunRecord& record) {
  for (Phase before = Phase::Over; phase_ != Phase::Over;) {
    const bool is_free = await_errand();
    if (phase_ == Phase::Over || (phase_ != Phase::Leaving && is_in_trouble(record))) return;
    conduct();
    if (!is_free || std::exchange(before, phase_) == phase_) return;
    advance(record);
  }
}

bool Leader::is_in_trouble(const RunRecord& record) {
  if (phase_ == Phase::New) return false;
  if (record.generation > claimed_.generation) {
    phase_ = Phase::Over;
    return true;
  }
  if (record.wish == Wish::None && !record.next) {
    wish_ns_.reset();
  } else if (!wish_ns_) {
    wish_ns_ = context_.now_ns;
  }
  const int64_t patience_ns = record.wish == Wish::Cancel ? kCancelPatienceNs : kStopPatienceNs;
  // One that cannot take a last checkpoint ends at the one before.
  const bool is_hopeless = record.wish != Wish::None && standing_.setbacks > 1;
  if (wish_ns_ && (is_hopeless || context_.has_passed(*wish_ns_, patience_ns))) {
    warn_("did not reach a last checkpoint in time, and ends at the one before");
    record.wish == Wish::None ? void(phase_ = Phase::Over) : grant_wish(false);
    return true;
  }
  for (const NodeId host : orders_.hosts) {
    const Progress& progress = progress_[host];
    std::optional<Trouble> trouble = progress.trouble;
    const auto is_host = [&](NodeId node) { return orders_.hosts.contains(node); };
    if (const auto other = std::ranges::find_if(progress.lost, is_host);
        other != progress.lost.end())
      trouble = {Trouble::Kind::CutOff, context_.view->name_of(*other) + " could not be reached"};
    if (lost_.contains(host) || !context_.reaches(host) || !context_.view->member(host))
      trouble = {Trouble::Kind::CutOff, context_.view->name_of(host) + " was lost"};
    if (!trouble) continue;
    if (trouble->kind == Trouble::Kind::Unfit && host != context_.self) {
      standing_.unfit.insert(host);
      trouble = {Trouble::Kind::CutOff, fmt::format("it must do without {}:\n{}",
                                                    context_.view->name_of(host), trouble->text)};
    }
    suffer(*trouble);
    return true;
  }
  return has_lost_lender();
}

void Leader::advance(const RunRecord& record) {
  if (phase_ == Phase::New) return claim();
  if (phase_ == Phase::Claimed) return prepare();
  if (phase_ == Phase::Moving && !dispatch_arrivals(false)) return;
  if (phase_ == Phase::Collecting) return write_checkpoint();
  if (!are_orders_carried_out()) return;
  switch (phase_) {
    case Phase::Gathering:
      epoch_ns_ = context_.now_ns;
      phase_ = Phase::Borrowing;
      break;
    case Phase::Borrowing:
      if (!await_loans()) return;
      start(
          [this, ledger = ledger_, layout = orders_.layout, loans = collected_.loans]() -> Sequel {
            ledger->join(layout.borrowings, loans);
            return [this, gates = ledger->gates(layout.borrowings)] {
              orders_.gates = gates;
              orders_.may_open = true;
              give_orders();
              phase_ = Phase::Opening;
              // The slots are restored meanwhile.
              start([ledger = ledger_]() -> Sequel {
                ledger->recover();
                return [] {};
              });
            };
          });
      break;
    case Phase::Opening:
      orders_.is_released = true;
      give_orders();
      phase_ = Phase::Releasing;
      break;
    case Phase::Releasing:
      this->record(
          [](RunRecord& started) {
            started.state = QueryState::Running;
            started.has_run = true;
          },
          [this](const RunRecord&) {
            claimed_.has_run = true;
            phase_ = Phase::Resting;
          });
      break;
    case Phase::Resting: return rest(record);
    case Phase::Announcing: return trigger();
    case Phase::Moving:
      orders_.phase = Orders::Phase::Writing;
      give_orders();
      phase_ = Phase::Collecting;
      break;
    case Phase::Settling: return settle();
    default: break;
  }
}

void Leader::claim() {
  const auto inherits = std::make_shared<bool>();
  record(
      [inherits, reason = standing_.reason](RunRecord& record) {
        *inherits = std::exchange(record.is_handed_over, false);
        if (*inherits) return;
        ++record.generation;
        if (!reason.empty()) record.error = reason;
        if (is_active(record.state)) record.state = QueryState::Recovering;
        if (!record.next) return;
        record.charter = *std::exchange(record.next, std::nullopt);
        record.layout = {};
      },
      [this, inherits](const RunRecord& record) {
        claimed_ = record;
        inherits_ = *inherits;
        orders_.run = pulse_.run = record.key();
        standing_.reason.clear();
        phase_ = Phase::Claimed;
      });
}

void Leader::prepare() {
  const std::set<NodeId> takers = context_.view->takers(claimed_.charter.components);
  const auto has = [&](const std::string& hash) {
    return context_.site.components.names.contains(hash);
  };
  const bool is_able = std::ranges::all_of(claimed_.charter.components, has);
  if (claimed_.wish != Wish::None && (!is_active(claimed_.state) || !is_able || takers.empty()))
    return grant_wish(false);
  if (!inherits_ && !takers.contains(context_.self)) return part();
  if (!inherits_ && board_.awaits_newcomer()) return;
  const std::vector<Hand> hands =
      hands_for(claimed_.layout.seats.empty() ? claimed_.charter.nodes() : claimed_.layout.nodes());
  start([this, &site = context_.site, &bell = context_.bell, record = claimed_, warn = warn_, hands,
         inherits = inherits_, run_id = context_.random.next(), shaped = shape(hands)]() -> Sequel {
    const auto ledger = std::make_shared<Ledger>(site, bell, record, warn, run_id);
    RunLayout layout = inherits ? record.layout : shaped;
    if (!inherits) ledger->draft().share_out_tables(site, layout);
    const Survey survey = ledger->draft().survey(site, layout);
    return [this, ledger, layout, survey, hands] {
      // A node may only have lacked files that are gone everywhere.
      for (const auto& [table, before] : claimed_.layout.shares) {
        if (layout.shares.contains(table) && layout.shares.at(table).listed != before.listed)
          standing_.unfit.clear();
      }
      ledger_ = ledger;
      survey_ = survey;
      conductors_.resize(survey.cycles);
      orders_.layout = layout;
      orders_.origin = claimed_.checkpoint;
      if (orders_.origin) {
        orders_.epoch = orders_.committed = orders_.origin->number;
        orders_.not_before = orders_.origin->time + 1;
      }
      if (!inherits_) deal_slots(hands);
      orders_.may_open = orders_.is_released = inherits_;
      if (inherits_) orders_.gates = ledger->gates(layout.borrowings);
      orders_.hosts = orders_.layout.nodes();
      give_orders();
      phase_ = Phase::Gathering;
    };
  });
}

// This node gets them too, so that it reports on the query.
void Leader::give_orders() {
  ++orders_.step;
  orders_.hosts.insert(context_.self);
  const std::string message = encode_message(orders_);
  for (const NodeId host : orders_.hosts) context_.mesh.send(host, message);
}

bool Leader::are_orders_carried_out() const {
  return std::ranges::all_of(orders_.hosts, [&](NodeId host) {
    return progress_.contains(host) && progress_.at(host).step == orders_.step;
  });
}

void Leader::hear(NodeId from, Progress progress) {
  if (progress.run != orders_.run) return;
  is_hurried_ |= progress.hurries != progress_[from].hurries;
  progress_[from] = std::move(progress);
}

void Leader::lose(NodeId node) {
  if (orders_.hosts.contains(node)) lost_.insert(node);
}

void Leader::suffer(const Trouble& trouble) {
  using enum Trouble::Kind;
  const bool may_pass =
      trouble.kind == Outside && claimed_.has_run && ++standing_.failures < kMostFailures;
  // A fault in ending it is tried again by the next leader.
  if (trouble.kind != CutOff && !may_pass && phase_ != Phase::Leaving && phase_ != Phase::New) {
    warn_("has failed\n" + trouble.text);
    return rest_as(QueryState::Failed, trouble.text);
  }
  ++standing_.setbacks;
  standing_.reason = trouble.text;
  warn_(fmt::format("goes on from its last checkpoint{}{}",
                    trouble.kind == CutOff ? ", since " : " after this:\n", trouble.text));
  phase_ = Phase::Over;
}

// What was admitted meanwhile is then tried.
void Leader::rest_as(QueryState state, const std::string& error) {
  phase_ = Phase::Leaving;
  if (ledger_) ledger_->abort();
  record(
      [state, error](RunRecord& record) {
        if (state == QueryState::Finished) record.checkpoint->is_published = true;
        if (record.next) return;
        record.state = state;
        if (state == QueryState::Failed) record.error = error;
        if (record.wish == Wish::Cancel) return;
        record.wish = Wish::None;
        give_up_lead(record);
      },
      [this](const RunRecord&) { phase_ = Phase::Over; });
}

// Its files go before its record, so that none is ever forgotten.
void Leader::grant_wish(bool is_published) {
  phase_ = Phase::Leaving;
  if (ledger_) ledger_->abort();
  record(
      [is_published](RunRecord& record) {
        if (is_published) record.checkpoint->is_published = true;
        if (record.next) record.charter = *std::exchange(record.next, std::nullopt);
        if (is_active(record.state)) record.state = QueryState::Stopped;
        if (record.wish == Wish::Cancel) return void(++record.generation);
        record.wish = Wish::None;
        give_up_lead(record);
      },
      [this](const RunRecord& written) {
        if (written.wish != Wish::Cancel) return void(phase_ = Phase::Over);
        insist([this, &site = context_.site, &registry = context_.registry,
                serial = written.serial]() -> Sequel {
          QueryStore(site.store, serial).remove_all();
          registry.remove_query(serial);
          return [this] { phase_ = Phase::Over; };
        });
      });
}

// The coordinator finds it another leader, once there is a node that can run it.
void Leader::part() {
  phase_ = Phase::Leaving;
  record(
      [is_published = ending_ != Ending::None](RunRecord& record) {
        if (is_published) record.checkpoint->is_published = true;
        record.state = QueryState::Recovering;
        give_up_lead(record);
      },
      [this](const RunRecord&) { phase_ = Phase::Over; });
}

}  // namespace weir
