// The part of QueryBinder that binds an App's graph.

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "base/source_place.h"
#include "base/text.h"
#include "data/packed_values.h"
#include "plan/app_parts.h"
#include "plan/projection.h"
#include "sql/bind/query_binder.h"
#include "sql/parse/parser.h"
#include "weir/detail/graph.h"

namespace weir {
namespace {

using detail::Shape;

ast::QueryPtr parse_query(const detail::GraphNode& query) {
  const std::string_view text = trim(query.name);
  const bool is_name = text.find_first_of(" \t\r\n(") == std::string_view::npos ||
                       text.starts_with('`') || text.starts_with('\'');
  const std::vector<ast::Statement> statements =
      parse_script(script_at(query.place, is_name ? "SELECT * FROM " + query.name : query.name));
  const auto* statement =
      statements.size() == 1 ? std::get_if<ast::QueryStatement>(statements.data()) : nullptr;
  if (statement && !statement->explain) return statement->query;
  refuse_at(query.place, "query() takes one SELECT, or the name of a table",
            "give other statements to sql()");
}

// Without regard to case, if that leaves no doubt.
std::optional<size_t> find_column(const std::vector<std::string>& names, const std::string& field) {
  const auto is_alike = [&](const std::string& name) { return equals_ignoring_case(name, field); };
  auto found = std::ranges::find(names, field);
  if (found == names.end() && std::ranges::count_if(names, is_alike) == 1) {
    found = std::ranges::find_if(names, is_alike);
  }
  if (found == names.end()) return std::nullopt;
  return found - names.begin();
}

// A column for each field of the query's events.
PlanPtr select_fields(const detail::GraphNode& query, const Relation& rows, const Span& span) {
  const detail::GraphOutput& event = query.outputs[0];
  std::vector<Shape> fields = event.shape.parts;
  if (event.shape.kind != Shape::Kind::Struct) (fields = {event.shape})[0].name = "f0";
  const size_t kinds =
      std::erase_if(fields, [](const Shape& field) { return field.kind == Shape::Kind::Change; });
  if (rows.plan->updates && kinds == 0) {
    refuse_at(query.place,
              fmt::format("this query takes rows back, which a {} cannot tell", event.type_name),
              "give the event a field of type weir::RowKind, or group by a window");
  }
  const std::vector<std::string> names = names_of(rows.columns);
  // The parts of a tuple, and a lone value, have no names.
  const bool by_position = !fields.empty() && fields[0].name == "f0" && !find_column(names, "f0");
  if (by_position && names.size() != fields.size()) {
    refuse_at(query.place,
              fmt::format("this query has {}, and its events have {}",
                          counted(names.size(), "column"), counted(fields.size(), "value")),
              "select just those, or read a struct, whose fields go by name");
  }
  CalcNode calc;
  std::vector<std::string> labels;
  for (const Shape& field : fields) {
    const std::optional<size_t> column =
        by_position ? labels.size() : find_column(names, field.name);
    if (!column) {
      refuse_at(query.place,
                fmt::format("this query has no column for the field {} of {}", quote(field.name),
                            event.type_name),
                suggest_name(field.name, names, "columns"));
    }
    if (!by_position && std::ranges::count(names, names[*column]) > 1) {
      refuse_at(query.place,
                fmt::format("this query has several columns {}", quote(names[*column])),
                "select only one of them");
    }
    const Type& type = rows.columns[*column].type;
    calc.outputs.push_back(cast_to_pack(make_column(*column, type, span), field, span));
    if (!calc.outputs.back()) {
      refuse_at(query.place,
                fmt::format("the column {} is {}, and its field takes {}", quote(names[*column]),
                            type.to_string(), sql_type_of(field).to_string()),
                "CAST it in the query, or change the field's type");
    }
    labels.push_back(field.name);
  }
  return make_calc(rows.plan, std::move(calc), labels, span);
}

}  // namespace

PlanPtr QueryBinder::bind_part(size_t index) {
  const AppGraph& app = *catalog_.app();
  const ElementNode& part = app.part(index);
  const detail::GraphNode& first = app.graph().nodes[part.members[0]];
  const auto [known, is_new] = catalog_.bound_parts().try_emplace(index);
  if (known->second) return known->second;
  if (!is_new) {
    refuse_at(first.place,
              fmt::format("{} reads its own output through SQL",
                          member_in_words(app.graph(), part.members[0])),
              "a cycle is made of elements only");
  }
  PlanNode node{part};
  if (is_query(part)) {
    const ast::QueryPtr query = parse_query(first);
    node.span = query->span;
    node.inputs = {select_fields(first, bind_alone(*query, {.keeps_order = true}), query->span)};
  }
  for (const size_t member : part.members) {
    for (const detail::GraphInput& input : app.graph().nodes[member].inputs) {
      const size_t from = app.part_of(input.stream.from.node);
      const PlanPtr plan = from == index ? nullptr : bind_part(from);
      if (plan && std::ranges::count(node.inputs, plan) == 0) node.inputs.push_back(plan);
    }
  }
  return known->second = share(std::move(node));
}

Relation QueryBinder::bind_published(const std::string& name) {
  const AppGraph& app = *catalog_.app();
  const auto table = std::ranges::find(app.graph().tables, name, &detail::GraphTable::name);
  const detail::OutputId from = table->stream.from;
  const Schema schema = schema_of(app.graph().output(from).shape);
  OutletNode outlet{from.node, from.output, std::vector<size_t>(schema.size()),
                    table->stream.sheds};
  std::iota(outlet.read.begin(), outlet.read.end(), 0);
  Relation rows{share({std::move(outlet), {bind_part(app.part_of(from.node))}, schema})};
  for (const Field& field : schema) {
    rows.columns.push_back({field.name, field.type});
    if (field.name == table->time_field) rows.columns.back().traits.time = TimeAttribute::Event;
  }
  return rows;
}

}  // namespace weir
