// The part of Leader that lends streams to other queries, and borrows theirs.

#include <algorithm>

#include "base/text.h"
#include "cluster/leader.h"

namespace weir {
namespace {

constexpr int64_t kAskAgainNs = 500 * kNanosPerMilli;
// A lender that is held up must not hold up its borrowers for good.
constexpr int64_t kLoanPatienceNs = 10'000 * kNanosPerMilli;

std::pair<RunKey, size_t> key_of(const Grant& grant) { return {grant.borrower, grant.borrowing}; }

}  // namespace

bool Leader::has_lost_lender() {
  const bool awaits = phase_ == Phase::Borrowing || phase_ == Phase::Moving ||
                      (phase_ == Phase::Collecting && !running_ && !insisted_);
  for (const Borrowing& borrowing : orders_.layout.borrowings) {
    const RunRecord* lender = context_.view->query(borrowing.lender.serial);
    const bool is_gone = !lender || lender->key() != borrowing.lender;
    if (!is_gone && !(awaits && context_.has_passed(epoch_ns_, kLoanPatienceNs))) continue;
    suffer({Trouble::Kind::CutOff, quote(borrowing.lender_name) + ", whose work it shared, " +
                                       (is_gone ? "has stopped" : "is not in step with it")});
    return true;
  }
  return false;
}

// Asks for those that it lacks. A lender may have changed its leader, so it asks again.
bool Leader::await_loans() {
  const std::vector<Borrowing>& borrowings = orders_.layout.borrowings;
  const bool joins = phase_ == Phase::Borrowing;
  if (collected_.loans.size() == borrowings.size() || (joins && inherits_)) return true;
  if (asked_ns_ != 0 && !context_.has_passed(asked_ns_, kAskAgainNs)) return false;
  context_.has_passed(asked_ns_ = context_.now_ns, kAskAgainNs);
  for (size_t i = 0; i < borrowings.size(); ++i) {
    const auto& [lender, name, stream, outflow] = borrowings[i];
    const size_t slot = survey_.first_slots.at(ledger_->draft().step_of(stream).get());
    const Grant grant{.borrower = orders_.run,
                      .borrowing = i,
                      .stream = stream,
                      .reader = orders_.layout.seats.at(slot).node,
                      .mark = joins             ? 0
                              : orders_.is_last ? -orders_.epoch
                                                : orders_.epoch};
    if (!collected_.loans.contains(i))
      context_.send(context_.view->query(lender.serial)->leader, MarkRequest{lender, grant});
  }
  return false;
}

void Leader::hear(NodeId, Loan loan) {
  if (loan.borrower != orders_.run || std::abs(loan.mark) != collected_.number) return;
  orders_.tap_legs[loan.borrowing] = loan.leg;
  collected_.loans[loan.borrowing] = std::move(loan);
}

void Leader::hear(NodeId from, const MarkRequest& request) {
  const std::vector<Grant>& grants = orders_.layout.grants;
  const auto key = key_of(request.grant);
  const auto known = std::ranges::find(grants, key, key_of);
  const bool is_new = known == grants.end() ? request.grant.mark == 0
                                            : std::abs(request.grant.mark) > std::abs(known->mark);
  if (request.lender != orders_.run || !is_new ||
      !orders_.layout.offers.contains(request.grant.stream))
    return;
  requests_[key] = request.grant;
  borrowers_[key] = from;
}

// Returns whether a barrier is wanted for them.
bool Leader::review_grants() {
  // The view may not yet show a borrower that has just asked.
  const auto has_left = [&](const Grant& grant) {
    const RunRecord* borrower = context_.view->query(grant.borrower.serial);
    constexpr int64_t kLongAgo = 5;
    return borrower ? borrower->generation > grant.borrower.generation
                    : grant.mark != 0 || orders_.epoch > grant.since + kLongAgo;
  };
  const bool has_shrunk = std::erase_if(orders_.layout.grants, has_left) > 0;
  std::erase_if(borrowers_, [&](const auto& entry) {
    return !requests_.contains(entry.first) &&
           std::ranges::count(orders_.layout.grants, entry.first, key_of) == 0;
  });
  return has_shrunk || !requests_.empty();
}

// A last checkpoint has no barrier to give.
void Leader::make_grants() {
  if (ending_ != Ending::None) return;
  std::vector<Grant>& grants = orders_.layout.grants;
  for (auto& [key, asked] : std::exchange(requests_, {})) {
    auto grant = std::ranges::find(grants, key, key_of);
    asked.since = grant == grants.end() ? orders_.epoch : grant->since;
    asked.marked = orders_.epoch;
    grant == grants.end() ? grants.push_back(asked) : void(*grant = asked);
  }
}

}  // namespace weir
