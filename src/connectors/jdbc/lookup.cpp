#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "connectors/jdbc/roles.h"
#include "connectors/jdbc/statement.h"
#include "connectors/jdbc/values.h"
#include "data/parse_value.h"

namespace weir {
namespace {

// A key as the column's index can take it. Text that is no UUID, or no label of an enum, matches
// nothing and is no error.
std::string comparable(const std::string& key, const Type& type, const PgColumn& column) {
  // The server would compare these as float8, in which a real's 1.1 is not the 1.1 that is read.
  if (type.kind() == TypeKind::Float && column.scalar_name == "numeric")
    return key + "::text::numeric";
  if (type.is_numeric() && type.kind() != TypeKind::Float && column.scalar_name == "float4") {
    return fmt::format(
        "CASE WHEN abs({0}::float8) NOT BETWEEN 1e-45 AND 3.4028235e38 THEN {0}::float8 "
        "WHEN {0}::float4::text::float8 = {0}::float8 THEN {0}::float4 END",
        key);
  }
  if (!type.is_text() && !type.is_nested()) return key;
  std::string cast = fmt::format("{}::{}", key, column.type);
  if (column.is_array) return cast;
  if (column.scalar_name == "uuid") {
    return fmt::format("CASE WHEN {} ~* '^[0-9a-f]{{4}}(-?[0-9a-f]{{4}}){{7}}$' THEN {} END", key,
                       cast);
  }
  if (column.category != 'E') return cast;
  return fmt::format("CASE WHEN {} = ANY (enum_range(NULL::{})::text[]) THEN {} END", key,
                     column.type, cast);
}

// Asks for all the keys of a batch in one statement, which joins them with the table.
struct Question {
  void check(const PgTable& table) const {
    table.check_readable(keys);
    table.check_readable(columns);
  }

  std::string sql(const PgTable& table) const {
    std::string wanted, arrays, tests;
    for (const size_t stored : columns) wanted += fmt::format("t.{}, ", table.column(stored).sql);
    for (size_t i = 0; i < keys.size(); ++i) {
      const Type& type = database->settings().table.columns[keys[i]].type;
      const PgColumn& column = table.column(keys[i]);
      arrays += pg_unnest(i, pg_type_of(type)) + ", ";
      tests += fmt::format("{}t.{} = {}", i == 0 ? "" : " AND ", column.sql,
                           comparable(pg_unnested(i, pg_type_of(type)), type, column));
    }
    return fmt::format(
        "SELECT {}given.n FROM (SELECT {}unnest(${}::int4[]) AS n) AS given JOIN {} AS t ON {}",
        wanted, arrays, keys.size() + 1, table.sql(), tests);
  }

  // A key that PostgreSQL cannot hold is not in the table.
  static std::vector<std::string> parameters(const Batch& keys) {
    std::vector<uint32_t> rows;
    std::string numbers;
    for (uint32_t row = 0; row < keys.rows; ++row) {
      const auto has_fault = [&](const ColumnPtr& key) { return pg_value_fault(*key, row); };
      if (std::ranges::any_of(keys.columns, has_fault)) continue;
      numbers.append(rows.empty() ? "" : ",").append(std::to_string(row));
      rows.push_back(row);
    }
    std::vector<std::string> arrays;
    arrays.reserve(keys.columns.size() + 1);
    for (const ColumnPtr& key : keys.columns) arrays.push_back(pg_array_of(*key, rows));
    arrays.push_back("{" + numbers + "}");
    return arrays;
  }

  LookupTable::Matches ask(const Batch& wanted) const {
    const JdbcSettings& settings = database->settings();
    const std::vector<std::string> arrays = parameters(wanted);
    PgResult result(nullptr);
    database->run(settings.lookup_retries, [&](PgSession& session) {
      check(session.table);
      result = session.connection.run(sql(session.table), arrays);
    });

    LookupTable::Matches matches{.keys = std::vector<uint32_t>(result.rows())};
    PgRowReader reader(settings.table, columns, result.rows());
    for (size_t row = 0; row < matches.keys.size(); ++row) {
      if (const std::optional<BadRow> bad = reader.add(result, row)) {
        throw RunError(bad->message, bad->hint, "PostgreSQL's table " + settings.shown_table,
                       settings.table.span);
      }
      const auto key = parse_integer(result.text(row, columns.size())).value_or(-1);
      if (key < 0 || key >= std::ssize(*wanted.columns[0])) {
        throw RunError(settings.shown_server + " answered for a key that it was not asked about");
      }
      matches.keys[row] = key;
    }
    matches.rows = reader.finish();
    return matches;
  }

  std::shared_ptr<PgDatabase> database;
  std::vector<size_t> keys;
  std::vector<size_t> columns;
};

class PgLookup final : public LookupTable {
 public:
  PgLookup(Question question, const LookupRequest& request)
      : question_(std::make_shared<const Question>(std::move(question))),
        task_(request.task),
        meter_(request.meter) {}

  Pending<Matches> look_up(const Batch& keys) override {
    return question_->database->submit<Matches>(
        task_, meter_, [question = question_, keys] { return question->ask(keys); });
  }

  std::optional<LookupCachePolicy> cache_policy() const override {
    return question_->database->settings().cache;
  }

 private:
  std::shared_ptr<const Question> question_;
  Runnable& task_;
  Meter& meter_;
};

}  // namespace

std::unique_ptr<LookupTable> make_pg_lookup(std::shared_ptr<PgDatabase> database,
                                            const LookupRequest& request) {
  Question question{std::move(database),
                    {request.keys.begin(), request.keys.end()},
                    {request.columns.begin(), request.columns.end()}};
  question.database->check_early([&](PgSession& session) { question.check(session.table); });
  return std::make_unique<PgLookup>(std::move(question), request);
}

}  // namespace weir
