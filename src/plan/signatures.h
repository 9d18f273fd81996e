#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "plan/plan.h"

namespace weir {

// Gives equal signatures to things that compute the same. Names, places in the script and the order
// of operands that commute are no part of one. What is not deterministic equals nothing, not even
// itself. Signatures are exact, not hashed, and compare only with others from the same object.
class Signatures {
 public:
  // Spells a table or an input. With one, signatures of what is deterministic are the same in every
  // process, and those of expressions are hashes.
  using Namer = std::function<std::string(const void* object)>;

  explicit Signatures(Namer namer = {}) : namer_(std::move(namer)) {}
  const Namer& namer() const { return namer_; }

  // `expr` may be null.
  size_t of(const ExprPtr& expr);
  std::string of(const AggregateCall& call);
  // Nodes with the same signature have the same columns in the same order, and the very same nodes
  // as inputs.
  std::string of(const PlanNode& node);

 private:
  std::string spell(const Expr& expr);

  Namer namer_;
  std::unordered_map<ExprPtr, size_t> by_address_;
  std::unordered_map<std::string, size_t> by_spelling_;
  size_t last_ = 0;
};

}  // namespace weir
