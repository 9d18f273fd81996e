#pragma once

#include <string>
#include <vector>

#include "sql/bind/select.h"
#include "sql/bind/unnest.h"
#include "sql/catalog.h"

namespace weir {

// Binds the queries of one statement, and the tables and views that they read. Throws SqlError.
class QueryBinder {
 public:
  QueryBinder(Catalog& catalog, const Settings& settings, Environment& environment)
      : catalog_(catalog), settings_(settings), environment_(environment) {}

  Relation bind(const ast::Query& query);
  Relation bind(const ast::CreateView& view);
  // The ElementNode of a part of the catalog's App. In app.cpp, as is bind_published().
  PlanPtr bind_part(size_t index);

 private:
  struct CommonTable {
    std::string name;
    Relation relation;
  };

  // What the conditions of a FROM can reach besides its tables.
  struct Surroundings {
    Subqueries& subqueries;
    OuterQuery* outer;
  };

  Correlated bind(const ast::Query& query, const QueryPlace& place);
  // Out of sight of the query that is being bound.
  Relation bind_alone(const ast::Query& query, const QueryPlace& place = {});
  Relation bind_published(const std::string& name);
  Correlated bind_subquery(const ast::Query& query, OuterQuery& outer);
  Correlated bind_body(const ast::Query& query, const QueryPlace& place);
  Correlated bind_select_query(const ast::Select& select, const ast::Query& query,
                               const QueryPlace& place, std::optional<SelectSource> source);
  void note_hints(std::span<const ast::Name> ignored);
  Relation bind_named(const ast::NamedTable& table);
  const Relation* find_common_table(std::string_view name) const;

  // from.cpp
  // `around` is null but for the outermost joins of a FROM.
  SelectSource bind_table(const ast::TableReference& table, const Surroundings* around = nullptr);
  SelectSource bind_single_table(const ast::TableReference& table);
  Unnesting bind_unnest(const ast::TableReference& table, const Scope& left);
  SelectSource bind_correlated_unnest(const ast::TableReference& table, const Surroundings& around);
  SelectSource bind_correlated(const ast::TableReference& table, OuterQuery& outer);
  Conjuncts bind_on(const ast::Join& join, SelectSource& right, SelectSource& result,
                    const Surroundings* around);
  SelectSource bind_join(const SelectSource& left, const ast::Join& join,
                         const Surroundings* around);

  Catalog& catalog_;
  const Settings& settings_;
  Environment& environment_;
  std::vector<CommonTable> common_tables_;  // Those in sight, the innermost last.
  // How far binding has descended, which through views can be further than parsing did.
  int query_depth_ = 0;
  int table_depth_ = 0;
  size_t column_uses_ = 0;
};

}  // namespace weir
