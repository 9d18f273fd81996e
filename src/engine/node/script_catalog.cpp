#include "engine/node/script_catalog.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "base/text.h"
#include "sql/parse/lexer.h"
#include "sql/parse/parser.h"

namespace weir {
namespace {

struct Definition {
  std::string name;
  std::string statement;  // Empty for a DROP.
  bool yields = false;    // To one that exists.
  bool is_kept = true;
};

std::vector<Token> tokens_of(std::string_view text) {
  return tokenize(std::make_shared<Script>(Script{"", std::string(text)}));
}

std::vector<Definition> definitions_in(const Script& script) {
  const auto whole = std::make_shared<Script>(script);
  parse_script(whole);  // So that a mistake is shown in its place.
  std::vector<Definition> found;
  const std::vector<Token> tokens = tokenize(whole);
  for (size_t first = 0, end = 0; end < tokens.size(); ++end) {
    if (tokens[end].kind != TokenKind::End &&
        (tokens[end].kind != TokenKind::Symbol || tokens[end].text != ";"))
      continue;
    const Token& verb = tokens[std::exchange(first, end + 1)];
    if (!equals_ignoring_case(verb.text, "CREATE") && !equals_ignoring_case(verb.text, "DROP"))
      continue;
    const std::string text(verb.span.through(tokens[end - 1].span).text());
    const ast::Statement statement = parse_script(std::make_shared<Script>(Script{"", text})).at(0);
    if (const auto* table = std::get_if<ast::CreateTable>(&statement)) {
      found.push_back(
          {table->name.text, text, table->if_not_exists, !table->is_temporary && !table->query});
    } else if (const auto* view = std::get_if<ast::CreateView>(&statement)) {
      found.push_back({view->name.text, text, view->if_not_exists, !view->is_temporary});
    } else if (const auto* drop = std::get_if<ast::Drop>(&statement)) {
      found.push_back({drop->name.text, "", true, !drop->is_temporary});
    }
  }
  return found;
}

}  // namespace

std::vector<std::string> ScriptCatalog::preamble_for(const Script& script) const {
  std::set<std::string> seen, left_out;
  std::vector<std::string> preamble;
  for (const Definition& own : definitions_in(script)) {
    if (seen.insert(own.name).second && !own.yields) left_out.insert(own.name);
  }
  // A column that is named as a table brings that in too, which does no harm.
  const std::function<void(std::string_view)> add_named_in = [&](std::string_view text) {
    const std::vector<Token> tokens = tokens_of(text);
    for (size_t i = 1; i < tokens.size(); ++i) {
      const auto named = statements.find(tokens[i].text);
      if (named == statements.end() || tokens[i].kind == TokenKind::String ||
          !left_out.insert(named->first).second)
        continue;
      add_named_in(named->second);
      preamble.push_back(named->second);
    }
  };
  add_named_in(script.text);
  return preamble;
}

std::optional<std::string> stand_in_to_drop(const std::string& statement, const Script& script) {
  const auto parse = [](const Script& text) {
    return parse_script(std::make_shared<Script>(text));
  };
  const auto is_drop = [](const auto& one) { return std::holds_alternative<ast::Drop>(one); };
  const ast::Statement made = parse({"", statement}).at(0);
  const auto* view = std::get_if<ast::CreateView>(&made);
  if (!view || !std::ranges::all_of(parse(script), is_drop)) return std::nullopt;
  return "CREATE VIEW " + std::string(view->name.span.text()) + " AS SELECT 1";
}

void ScriptCatalog::apply(const Script& script) {
  for (Definition& own : definitions_in(script)) {
    if (!own.is_kept) continue;
    if (own.statement.empty()) {
      statements.erase(own.name);
    } else if (!own.yields || !statements.contains(own.name)) {
      statements[own.name] = std::move(own.statement);
    }
  }
}

}  // namespace weir
