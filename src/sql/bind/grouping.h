#pragma once

#include <string_view>
#include <vector>

#include "sql/bind/aggregation.h"
#include "sql/bind/scope.h"

namespace weir {

// The GROUP BY of one SELECT, and the aggregates that its other clauses call.
//
// Those clauses are first bound over the input's columns, with each aggregate standing as a column
// of Origin::Group. Once all are known, regroup() moves them onto the result of the aggregation.
class Grouping {
 public:
  // Binds the keys. Throws SqlError, as the methods do.
  Grouping(const ast::Select& select, const Scope& scope, Environment& environment);

  // Whether the function is an aggregate, GROUPING, or one like TUMBLE_START.
  static bool handles(std::string_view function, const Environment& environment);
  ExprPtr bind_call(const ast::Call& call, const ast::Expression& expression);

  // Whether the SELECT groups at all.
  bool is_needed() const { return is_needed_; }
  const Aggregation& aggregation() const { return aggregation_; }
  // `key_count` is that of the aggregation as planned, which may have more keys after these. Throws
  // if the expression reads a column that is not grouped.
  ExprPtr regroup(const ExprPtr& expr, size_t key_count) const;

 private:
  using KeySet = std::vector<size_t>;

  std::vector<KeySet> bind_item(const ast::GroupItem& item, bool is_outermost);
  KeySet bind_keys(const ast::GroupItem& item, bool is_outermost);
  std::optional<size_t> find_key(const Expr& expr) const;

  ExprPtr add_aggregate(const ast::Expression& expression);
  ExprPtr bind_grouping(const ast::Call& call, const ast::Expression& expression) const;
  ExprPtr bind_window_bound(const ast::Call& call, const ast::Expression& expression) const;

  const Scope& scope_;
  Environment& environment_;
  Aggregation aggregation_;
  bool is_needed_;
};

}  // namespace weir
