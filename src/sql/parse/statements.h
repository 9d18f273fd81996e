#pragma once

#include "sql/parse/ast.h"

namespace weir::ast {

struct ColumnDefinition {
  Name name;
  Type type;
  bool not_null = false;
  ExpressionPtr computed;
  std::optional<Name> metadata_key;
  bool is_virtual = false;

  bool is_physical() const { return !computed && !metadata_key; }
};

struct WatermarkDefinition {
  Name column;
  ExpressionPtr value;
};

// What LIKE does with each part of the other table.
struct LikeClause {
  enum class Merge { Include, Exclude, Overwrite };
  Name table;
  Merge constraints = Merge::Include;
  Merge generated = Merge::Include;
  Merge metadata = Merge::Include;
  Merge options = Merge::Overwrite;
  Merge partitions = Merge::Include;
  Merge watermarks = Merge::Include;
};

struct CreateTable {
  Name name;
  bool if_not_exists = false;
  bool is_temporary = false;
  std::vector<ColumnDefinition> columns;
  std::optional<WatermarkDefinition> watermark;
  std::vector<Name> primary_key;
  std::vector<Name> partitioned_by;
  std::vector<Option> options;
  std::optional<LikeClause> like;
  QueryPtr query;  // After AS.
};

struct CreateView {
  Name name;
  bool if_not_exists = false;
  bool is_temporary = false;
  std::vector<Name> columns;
  QueryPtr query;  // Null for a stream that an App has published.
  Span text;       // Of the whole query.
};

struct Drop {
  Name name;
  bool is_view = false;
  bool is_temporary = false;
  bool if_exists = false;
};

struct Set {
  Option setting;
};

struct Reset {
  std::optional<Name> key;  // Absent for all settings.
};

struct Insert {
  // PARTITION (column = value).
  struct Constant {
    Name column;
    ExpressionPtr value;
  };

  NamedTable target;
  std::vector<Constant> partition;
  std::vector<Name> columns;
  QueryPtr query;
};

// A statement set, or one INSERT.
struct Inserts {
  std::vector<Insert> inserts;
  bool explain = false;
};

struct QueryStatement {
  QueryPtr query;
  bool explain = false;
};

// SHOW or DESCRIBE.
struct Show {
  enum class What { Tables, Views, Functions, Columns, CreateTable, CreateView };
  struct Filter {
    Name pattern;
    bool negated = false;
    bool ignores_case = false;
  };

  What what = What::Tables;
  Name name;             // Of the table or view, where it is about one.
  bool is_file = false;  // The name is a path.
  std::optional<Filter> filter;
  Span span;
};

using Statement =
    std::variant<CreateTable, CreateView, Drop, Set, Reset, Inserts, QueryStatement, Show>;

}  // namespace weir::ast
