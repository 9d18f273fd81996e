#include "sql/listings.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/secrets.h"
#include "base/text.h"
#include "data/column_ops.h"
#include "sql/bind/query_binder.h"
#include "sql/function_list.h"
#include "sql/sql_text.h"

namespace weir {
namespace {

using What = ast::Show::What;
using Row = std::vector<std::string>;

struct TextTable {
  Row names;
  std::vector<Row> rows;
};

ExprPtr text_literal(std::string_view text) {
  return make_literal(string_column(Type::string(), text, 1));
}

Relation relation_of(const TextTable& table, const Span& span) {
  Relation relation;
  for (const std::string& name : table.names) relation.columns.push_back({name, Type::string()});
  ValuesNode values;
  for (const Row& row : table.rows) {
    std::vector<ExprPtr>& cells = values.rows.emplace_back();
    for (const std::string& text : row) cells.push_back(text_literal(text));
  }
  relation.plan = share({std::move(values), {}, schema_of(relation.columns), span});
  return relation;
}

ExprPtr name_filter(const ast::Show::Filter& filter, const BindContext& context) {
  const Span& span = filter.pattern.span;
  std::vector<ExprPtr> operands = {make_column(0, Type::string()),
                                   text_literal(filter.pattern.text)};
  for (ExprPtr& operand : operands) {
    if (filter.ignores_case) operand = make_call("UPPER", {operand}, context, span);
  }
  const ExprPtr like = make_call("LIKE", std::move(operands), context, span);
  return filter.negated ? make_call("NOT", {like}, context, span) : like;
}

TextTable list_names(const Catalog& catalog, bool only_views) {
  TextTable table{{only_views ? "view name" : "table name"}};
  for (const auto& [name, entry] : catalog.entries()) {
    if (!only_views || std::holds_alternative<Catalog::ViewEntry>(entry))
      table.rows.push_back({name});
  }
  return table;
}

TextTable list_functions(const UserFunctions& own) {
  TextTable table{{"function name", "usage", "description"}};
  for (const auto& [name, usage, description, family, other_name] : all_functions()) {
    table.rows.push_back({name, usage, description});
    if (!other_name.empty()) table.rows.push_back({std::string(other_name), usage, description});
  }
  for (const auto& [name, function] : own) {
    table.rows.push_back({name, function.usage(), "Written in C++, at " + function.place + "."});
  }
  std::ranges::sort(table.rows);
  return table;
}

// What follows a column's type, or stands in its place.
std::string extras_of(const ast::ColumnDefinition& column) {
  if (column.computed) return fmt::format("AS {}", column.computed->span.text());
  if (!column.metadata_key) return {};
  return fmt::format("METADATA FROM {}{}", string_sql(column.metadata_key->text),
                     column.is_virtual ? " VIRTUAL" : "");
}

// `table` is null for a view.
TextTable list_columns(const Relation& relation, const ast::CreateTable* table) {
  TextTable list{{"name", "type", "null", "key", "extras", "watermark"}};
  for (size_t i = 0; i < relation.columns.size(); ++i) {
    const RelationColumn& column = relation.columns[i];
    std::string type = column.type.to_string();
    if (column.traits.time == TimeAttribute::Event) type += " *ROWTIME*";
    if (column.traits.time == TimeAttribute::Processing) type += " *PROCTIME*";
    if (!table) {
      list.rows.push_back({column.name, type, "true", "", "", ""});
      continue;
    }
    const bool is_key = std::ranges::count(table->primary_key, column.name, &ast::Name::text) > 0;
    const bool is_watermarked = table->watermark && table->watermark->column.text == column.name;
    list.rows.push_back({column.name, type, is_key || table->columns[i].not_null ? "false" : "true",
                         is_key ? "PRI" : "", extras_of(table->columns[i]),
                         std::string(is_watermarked ? table->watermark->value->span.text() : "")});
  }
  return list;
}

std::string names_sql(std::span<const ast::Name> names) {
  std::string list;
  for (const ast::Name& name : names) list += (list.empty() ? "" : ", ") + quoted_name(name.text);
  return "(" + list + ")";
}

std::string table_sql(const ast::CreateTable& table) {
  TableText text{table.name.text};
  for (const ast::ColumnDefinition& column : table.columns) {
    std::string sql = column.computed ? quoted_name(column.name.text)
                                      : column_sql({column.name.text, column.type});
    if (column.not_null) sql += " NOT NULL";
    if (!column.is_physical()) sql += " " + extras_of(column);
    text.elements.push_back(std::move(sql));
  }
  if (table.watermark) {
    text.elements.push_back(fmt::format("WATERMARK FOR {} AS {}",
                                        quoted_name(table.watermark->column.text),
                                        table.watermark->value->span.text()));
  }
  if (!table.primary_key.empty()) {
    text.elements.push_back(
        fmt::format("PRIMARY KEY {} NOT ENFORCED", names_sql(table.primary_key)));
  }
  for (const Option& option : table.options) {
    text.options.emplace_back(option.key, shown_value(option.key, option.value));
  }
  if (!table.partitioned_by.empty()) text.partitioned_by = names_sql(table.partitioned_by);
  return create_table_sql(text);
}

class Lister {
 public:
  Lister(const ast::Show& show, Catalog& catalog, const Settings& settings)
      : show_(show),
        catalog_(catalog),
        settings_(settings),
        environment_(settings, catalog.functions()) {}

  Listing bind() {
    Listing listing;
    const TextTable table = answer();
    listing.rows = relation_of(table, show_.span);
    if (show_.what == What::CreateTable || show_.what == What::CreateView) {
      listing.text = table.rows[0][0];
    }
    if (show_.filter) {
      listing.rows =
          apply_filter(listing.rows, {name_filter(*show_.filter, environment_.context())});
    }
    return listing;
  }

 private:
  TextTable answer() {
    switch (show_.what) {
      case What::Tables: return list_names(catalog_, false);
      case What::Views: return list_names(catalog_, true);
      case What::Functions: return list_functions(environment_.user_functions());
      case What::Columns: return columns();
      case What::CreateTable: return {{"result"}, {{table_sql(table().definition)}}};
      case What::CreateView: return {{"result"}, {{view_sql()}}};
    }
    WEIR_UNREACHABLE();
  }

  const Catalog::ViewEntry* view() const {
    return show_.is_file ? nullptr
                         : std::get_if<Catalog::ViewEntry>(catalog_.find(show_.name.text));
  }

  Catalog::TableEntry& table() {
    return show_.is_file ? catalog_.file_table(show_.name, environment_)
                         : catalog_.table(show_.name);
  }

  TextTable columns() {
    if (view()) {
      return list_columns(QueryBinder(catalog_, settings_, environment_).bind(view()->definition),
                          nullptr);
    }
    Catalog::TableEntry& entry = table();
    return list_columns(catalog_.columns_of(entry, environment_), &entry.definition);
  }

  std::string view_sql() {
    if (!view()) {
      throw SqlError(show_.name.span,
                     fmt::format("{} is a table", quote(table().definition.name.text)),
                     "write SHOW CREATE TABLE");
    }
    const ast::CreateView& definition = view()->definition;
    if (!definition.query) {
      throw SqlError(show_.name.span,
                     fmt::format("{} comes from C++, and has no SQL", quote(show_.name.text)),
                     "DESCRIBE shows its columns");
    }
    return fmt::format("CREATE VIEW {}{} AS\n{};\n", quoted_name(definition.name.text),
                       definition.columns.empty() ? "" : " " + names_sql(definition.columns),
                       hide_secrets(definition.text.text()));
  }

  const ast::Show& show_;
  Catalog& catalog_;
  const Settings& settings_;
  Environment environment_;
};

}  // namespace

Listing bind_listing(const ast::Show& show, Catalog& catalog, const Settings& settings) {
  return Lister(show, catalog, settings).bind();
}

}  // namespace weir
