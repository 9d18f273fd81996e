#include "probe/rules.h"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "base/ascii.h"
#include "base/error.h"
#include "base/text.h"
#include "probe/embedded.h"

namespace weir::probe {
namespace {

using Side = Operation::Side;

Operation parse_heading(std::string_view line, const Span& span) {
  const size_t space = line.find(' ');
  for (const Side side : {Side::Application, Side::Engine}) {
    if (!line.ends_with(']') || space == line.npos || line.substr(1, space - 1) != side_name(side))
      continue;
    const std::string_view name = trim(line.substr(space, line.size() - space - 1));
    if (!name.empty()) return {side, std::string(name)};
  }
  throw SqlError(span, "this does not name an operation",
                 "write [application NAME] or [engine NAME]");
}

}  // namespace

std::string_view side_name(Side side) {
  return side == Side::Application ? "application" : side == Side::Engine ? "engine" : "unknown";
}

bool matches(std::string_view pattern, std::string_view text) {
  bool is_tied = pattern.starts_with('^');
  pattern.remove_prefix(is_tied);
  for (size_t star = pattern.find('*'); star != pattern.npos;
       star = pattern.find('*'), is_tied = false) {
    const size_t found = text.find(pattern.substr(0, star));
    if (found == text.npos || (is_tied && found != 0)) return false;
    text.remove_prefix(found + star);
    pattern.remove_prefix(star + 1);
  }
  if (!pattern.ends_with('$'))
    return is_tied ? text.starts_with(pattern) : text.find(pattern) != text.npos;
  pattern.remove_suffix(1);
  return is_tied ? text == pattern : text.ends_with(pattern);
}

Rules::Rules(std::string name, std::string_view text) : name_(std::move(name)) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  const auto script = std::make_shared<Script>(Script{name_, std::string(text)});
  std::optional<Operation> operation;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    const std::string_view line = trim(text.substr(start, end - start));
    if (line.empty() || line[0] == '#') continue;
    const auto begin = static_cast<uint32_t>(line.data() - text.data());
    const Span span{script, begin, begin + static_cast<uint32_t>(line.size())};
    if (line[0] == '[') {
      operation = parse_heading(line, span);
      continue;
    }
    const std::string word(line.substr(0, line.find_first_of(" \t")));
    const std::string rest(trim(line.substr(word.size())));
    const std::vector<std::string> words = {"frame", "fallback", "thread", "detect", "include"};
    if (std::ranges::count(words, word) == 0) {
      const std::string near = did_you_mean(word, words);
      throw SqlError(span, "there is no rule " + quote(word),
                     near.empty() ? "start a line with " + list_of(words) : near);
    }
    if (rest.empty())
      throw SqlError(span, fmt::format("nothing follows {}", quote(word)),
                     "add a part of a name, as in: frame com.example.");
    if (word == "detect") {
      signs_.push_back(rest);
    } else if (word == "include") {
      const Rules included = [&] {
        try {
          return shipped_rules_for(rest);
        } catch (const SqlError& error) {
          throw SqlError(span, error.message, error.hint);
        }
      }();
      for (const auto list : {&Rules::frames_, &Rules::fallbacks_, &Rules::threads_})
        (this->*list).insert((this->*list).end(), (included.*list).begin(), (included.*list).end());
    } else if (operation) {
      (word == "frame"    ? frames_
       : word == "thread" ? threads_
                          : fallbacks_)
          .push_back({rest, *operation});
    } else {
      throw SqlError(span, "this rule belongs to no operation",
                     "put [application NAME] or [engine NAME] above it");
    }
  }
}

bool Rules::detects(std::string_view frame) const {
  return std::ranges::any_of(signs_, [&](const std::string& sign) { return matches(sign, frame); });
}

const Operation* Rules::first_match(std::span<const Rule> rules, std::string_view text) {
  const auto found =
      std::ranges::find_if(rules, [&](const Rule& rule) { return matches(rule.pattern, text); });
  return found == rules.end() ? nullptr : &found->operation;
}

Rules shipped_rules_for(const std::string& name) {
  std::vector<std::string> names;
  for (const RuleText& shipped : shipped_rules()) {
    if (shipped.name == name) return {name, shipped.text};
    names.emplace_back(shipped.name);
  }
  throw SqlError({}, "there are no rules for " + quote(name), "use " + list_of(names));
}

}  // namespace weir::probe
