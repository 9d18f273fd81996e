#include "engine/state_fit.h"

#include <algorithm>

#include <fmt/format.h>

#include "plan/references.h"

namespace weir {
namespace {

using Texts = std::vector<std::string>;

bool holds_digests(std::string_view trait) {
  return trait == "path" || trait == "topic" || trait == "topic-pattern" || trait == "table-name";
}

// Each is a key, a space and a digest.
std::string changed_option(const Texts& before, const Texts& now) {
  Texts changed;
  std::ranges::set_symmetric_difference(before, now, std::back_inserter(changed));
  return changed[0].substr(0, changed[0].rfind(' '));
}

std::vector<std::string_view> changed_traits(const StateIdentity& saved,
                                             const StateIdentity& wanted) {
  std::vector<std::string_view> changed;
  for (const auto& [name, before] : saved.traits) {
    const Texts& now = wanted.values_of(name);
    // A source has an event time only while some query needs it.
    if (name == "event time" && now.empty()) continue;
    // A topic that joins the list is read as a new partition would be.
    const bool may_grow = saved.kind == StateIdentity::kSource && name == "topic";
    if (may_grow ? !std::ranges::includes(now, before) : now != before) changed.push_back(name);
  }
  for (const auto& [name, now] : wanted.traits) {
    if (name != "event time" && saved.values_of(name).empty()) changed.push_back(name);
  }
  return changed;
}

std::string listed(const Texts& values, bool with_types) {
  std::vector<std::string_view> shown;
  for (const std::string_view value : values) {
    shown.push_back(with_types ? value : value.substr(0, value.rfind("::")));
  }
  if (shown.empty()) return "none";
  return fmt::format("{}{}{}", shown.size() > 1 ? "(" : "", fmt::join(shown, ", "),
                     shown.size() > 1 ? ")" : "");
}

}  // namespace

Texts differences(const StateIdentity& saved, const StateIdentity& wanted) {
  if (saved.kind != wanted.kind) {
    return {fmt::format("its kind changed from {} to {}", saved.kind, wanted.kind)};
  }
  Texts words;
  for (const std::string_view trait : changed_traits(saved, wanted)) {
    if (holds_digests(trait)) {
      words.push_back(fmt::format("its '{}' changed", trait));
      continue;
    }
    const Texts& before = saved.values_of(trait);
    const Texts& now = wanted.values_of(trait);
    if (trait == "options") {
      words.push_back(fmt::format("its '{}' changed", changed_option(before, now)));
      continue;
    }
    const bool with_types = listed(before, false) == listed(now, false);
    words.push_back(fmt::format("its {} changed from {} to {}", trait, listed(before, with_types),
                                listed(now, with_types)));
  }
  return words;
}

bool fits(const StateIdentity& saved, const StateIdentity& wanted) {
  return saved.kind == wanted.kind && changed_traits(saved, wanted).empty();
}

bool heeds_end_of_input(const PlanNode& node) {
  if (const auto* rank = std::get_if<RankNode>(&node.step)) return rank->window.has_value();
  if (const auto* over = std::get_if<OverNode>(&node.step)) return over->time_column.has_value();
  const auto* unique = std::get_if<DeduplicateNode>(&node.step);
  if (unique) return unique->time_column && !unique->keeps_last;
  return is_a<WindowAssignNode, WindowAggregateNode, JoinNode, TimeSortNode, ElementNode>(node);
}

// Its state starts with a version and the watermark.
std::string_view caution_on_dropping(const StateIdentity& saved) {
  if (saved.kind == StateIdentity::kSink) {
    return ". After a crash, run the old script first: it may have output left to commit";
  }
  if (saved.kind == "limit") return ". The sources of a LIMIT that was full start over";
  if (saved.changelogs.empty()) return "";
  return ". The rows that it wrote to a changelog will not be taken back: write to a new place";
}

}  // namespace weir
