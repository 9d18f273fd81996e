#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weir::probe {

struct Operation {
  enum class Side { Application, Engine, Unknown };

  Side side = Side::Unknown;
  std::string name;

  auto operator<=>(const Operation&) const = default;
};
std::string_view side_name(Operation::Side side);

// Whether `text` holds the pattern, in which * stands for any characters. ^ and $ tie it to an end.
bool matches(std::string_view pattern, std::string_view text);

// A file that puts stacks to operations, as docs/probe.md describes it.
class Rules {
 public:
  // Throws SqlError, which points at the line.
  Rules(std::string name, std::string_view text);

  const std::string& name() const { return name_; }
  // Whether that function shows that a process is this engine.
  bool detects(std::string_view frame) const;

  // Each gives that of the first rule that matches, or null.
  const Operation* of_frame(std::string_view frame) const { return first_match(frames_, frame); }
  const Operation* of_fallback(std::string_view frame) const {
    return first_match(fallbacks_, frame);
  }
  const Operation* of_thread(std::string_view thread) const {
    return first_match(threads_, thread);
  }

 private:
  struct Rule {
    std::string pattern;
    Operation operation;
  };

  static const Operation* first_match(std::span<const Rule> rules, std::string_view text);

  std::string name_;
  std::vector<std::string> signs_;
  std::vector<Rule> frames_, fallbacks_, threads_;
};

// Throws SqlError if there are none of that name.
Rules shipped_rules_for(const std::string& name);

}  // namespace weir::probe
