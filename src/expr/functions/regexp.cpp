#include "expr/catalog.h"
#include "expr/functions/families.h"
#include "expr/pattern_cache.h"
#include "expr/regex.h"
#include "expr/utf16.h"

namespace weir {
namespace {

constexpr RowError kBadRegex{"cannot use {1} as a regular expression",
                             "Weir takes Java's syntax; put a backslash before a sign to match it"};
constexpr RowError kGaveUp{
    "matching {1} takes too many steps on {0}, or that is not UTF-8",
    "without lookaround, backreferences and possessive quantifiers, any text can be matched"};

using Text = std::string_view;

// `logic` takes the text, the compiled pattern, and then any further parameters.
template <typename Result, typename... More, typename Logic>
BoundFunction with_regex(const Call& call, Logic logic) {
  return per_row([logic, cache = PatternCache<Regex>(call.constant(1).has_value())](
                     Text text, Text pattern, More... more) mutable -> RowResult<Result> {
    const Regex& regex = cache.get(pattern);
    if (!regex.problem().empty()) return kBadRegex;
    const RowResult<Result> result = logic(text, regex, more...);
    return regex.take_gave_up() ? kGaveUp : result;
  });
}

// Binds a function of a text and a pattern.
ExprPtr finish(Call& call, Type type, BoundFunction bound) {
  bound.can_fail = !call.check_pattern<Regex>(1, kBadRegex.hint) ||
                   Regex(call.constant(1)->text()).can_give_up();
  return call.returns(std::move(type), std::move(bound));
}

template <typename Result, typename Logic>
Binder of_text_and_pattern(Type type, Logic logic) {
  return [type = std::move(type), logic](Call& call) {
    call.take({Takes::Text, Takes::Text});
    return finish(call, type, with_regex<Result>(call, logic));
  };
}

std::optional<Text> extract(Text text, const Regex& regex, std::optional<int64_t> given_group) {
  const int64_t group = given_group.value_or(0);
  if (group < 0 || group > regex.group_count()) return std::nullopt;
  Regex::Search search(regex, text, group);
  return search.next() ? search.captured() : std::nullopt;
}

ExprPtr bind_extract(Call& call) {
  call.take({Takes::Text, Takes::Text, Takes::Integer}, 1);
  return finish(call, Type::string(), with_regex<Text, std::optional<int64_t>>(call, extract));
}

ExprPtr bind_extract_all(Call& call) {
  call.take({Takes::Text, Takes::Text, Takes::Integer}, 1);
  auto add_row = [cache = PatternCache<Regex>()](RowArguments row, ColumnBuilder& out) mutable {
    const Regex& regex = cache.get(row[1].text());
    const int64_t group = row.size() > 2 ? row[2].integer() : 1;
    if (!regex.problem().empty()) row.fail(kBadRegex);
    if (!regex.problem().empty() || group < 0 || group > regex.group_count()) {
      return out.append_null();
    }
    for (Regex::Search search(regex, row[0].text(), group); search.next();) {
      if (const auto captured = search.captured()) {
        out.child(0).append_string(*captured);
      } else {
        out.child(0).append_null();
      }
    }
    out.close_row();
    if (!regex.take_gave_up()) return;
    row.fail(kGaveUp);
    out.set_null(row.row);
  };
  return finish(call, Type::array(Type::string()), build_rows(call.size(), std::move(add_row)));
}

RowResult<Text> replace(Text text, const Regex& regex, Text replacement, std::string& out) {
  size_t copied = 0;
  for (Regex::Search search(regex, text); out.size() <= kLongestString && search.next();) {
    out.append(text, copied, search.begin() - copied).append(replacement);
    copied = search.end();
  }
  return within_limit(out.append(text, copied));
}

ExprPtr bind_replace(Call& call) {
  call.take({Takes::Text, Takes::Text, Takes::Text});
  call.check_pattern<Regex>(1, kBadRegex.hint);
  return call.returns(Type::string(), with_regex<Text, Text, std::string&>(call, replace));
}

}  // namespace

void add_regular_expressions(FunctionCatalog& catalog) {
  catalog.add("REGEXP(s STRING, regex STRING)",
              "Whether any part of s matches. FALSE for the regex ''.",
              of_text_and_pattern<bool>(Type::boolean(), [](Text text, const Regex& regex) {
                return !regex.is_empty() && regex.found_in(text);
              }));
  catalog.add("REGEXP_COUNT(s STRING, regex STRING)", "The number of matches.",
              of_text_and_pattern<int64_t>(Type::integer(), [](Text text, const Regex& regex) {
                int64_t count = 0;
                for (Regex::Search search(regex, text); search.next();) ++count;
                return count;
              }));
  catalog.add("REGEXP_INSTR(s STRING, regex STRING)",
              "The position of the first match, from 1, or 0.",
              of_text_and_pattern<int64_t>(Type::integer(), [](Text text, const Regex& regex) {
                Regex::Search search(regex, text);
                return search.next() ? utf16_length(text.substr(0, search.begin())) + 1 : 0;
              }));
  catalog.add("REGEXP_SUBSTR(s STRING, regex STRING)", "The first match, or NULL.",
              of_text_and_pattern<Text>(Type::string(), [](Text text, const Regex& regex) {
                return extract(text, regex, 0);
              }));
  catalog.add("REGEXP_EXTRACT(s STRING, regex STRING[, group INT])",
              "That group of the first match, or NULL. Group 0, the default, is the whole match.",
              bind_extract);
  catalog.add("REGEXP_EXTRACT_ALL(s STRING, regex STRING[, group INT])",
              "That group of every match, as an array. The default is group 1.", bind_extract_all);
  catalog.add("REGEXP_REPLACE(s STRING, regex STRING, replacement STRING)",
              "s with every match replaced. `$1` in the replacement is plain text.", bind_replace);
}

}  // namespace weir
