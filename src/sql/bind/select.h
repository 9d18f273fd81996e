#pragma once

#include "sql/bind/subqueries.h"

namespace weir {

// What FROM gives a SELECT: the rows, and the names for their columns.
struct SelectSource {
  JoinTreePtr tree;
  Scope scope;
  std::string name;  // If it is one table.
  // Conditions from FROM that read a subquery or the outer query, and so wait for WHERE.
  Conjuncts deferred;
};

// Where a query stands.
struct QueryPlace {
  OuterQuery* outer = nullptr;
  bool keeps_order = false;  // Only a statement's own result has one, and an app's query.
};

// Binds everything of a SELECT but its FROM, and then the ORDER BY and limits of `query`. Throws
// SqlError.
Correlated bind_select(const ast::Select& select, const ast::Query& query, SelectSource source,
                       const QueryPlace& place, Subqueries& subqueries, Environment& environment);

}  // namespace weir
