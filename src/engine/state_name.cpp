#include "engine/state_name.h"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "base/hash.h"
#include "base/text.h"

// A name is a version, a kind and then fields, as in "1|aggregate|keys=k::INT|@sink=1 totals".
// A field comes once for each value, in which a backslash guards "|" and itself.
namespace weir {
namespace {

constexpr std::string_view kVersion = "1";

void put_field(std::string& out, std::string_view field, std::string_view value) {
  out += fmt::format("|{}=", field);
  for (const char c : value) {
    if (c == '|' || c == '\\') out += '\\';
    out += c;
  }
}

std::vector<std::string> split_fields(std::string_view name) {
  std::vector<std::string> fields(1);
  for (size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '|') {
      fields.emplace_back();
      continue;
    }
    if (name[i] == '\\' && i + 1 < name.size()) ++i;
    fields.back() += name[i];
  }
  return fields;
}

// The values of a trait without their types.
std::string brief(const StateIdentity& state, std::string_view trait) {
  std::vector<std::string_view> values;
  for (const std::string_view value : state.values_of(trait)) {
    values.push_back(value.substr(0, value.rfind("::")));
  }
  return fmt::format("{}", fmt::join(values, ", "));
}

std::string describe_operator(const StateIdentity& state) {
  std::string words = state.kind;
  std::ranges::replace(words, '-', ' ');
  const auto append = [&](std::string_view lead, std::string_view trait) {
    if (const std::string text = brief(state, trait); !text.empty()) words.append(lead) += text;
  };
  append(" of ", "aggregates");
  append(" of ", "left tables");
  append(" with ", "right tables");
  append(" in ", "window");
  append(" by ", "keys");
  append(" to ", "count");
  return words;
}

}  // namespace

void StateIdentity::add(std::string name, std::vector<std::string> values) {
  if (!values.empty()) traits.push_back({std::move(name), std::move(values)});
}

const std::vector<std::string>& StateIdentity::values_of(std::string_view name) const {
  static const std::vector<std::string> kNone;
  const auto trait = std::ranges::find(traits, name, &Trait::name);
  return trait == traits.end() ? kNone : trait->values;
}

std::string StateIdentity::spell() const {
  std::string out = fmt::format("{}|{}", kVersion, kind);
  for (const auto& [name, values] : traits) {
    for (const std::string& value : values) put_field(out, name, value);
  }
  if (!table.empty()) put_field(out, "@table", table);
  for (const auto& [sink, ways] : sinks) put_field(out, "@sink", fmt::format("{} {}", ways, sink));
  for (const auto& [label, ways] : producers) {
    put_field(out, "@producer", fmt::format("{} {}", ways, label));
  }
  for (const std::string& digest : changelogs) put_field(out, "@changelog", digest);
  if (!input.empty()) put_field(out, "@input", input);
  return out;
}

std::optional<StateIdentity> StateIdentity::parse(std::string_view name) {
  const std::vector<std::string> fields = split_fields(name);
  if (fields.size() < 2 || fields[0] != kVersion) return std::nullopt;
  StateIdentity state{.kind = fields[1]};
  for (const std::string& field : std::span(fields).subspan(2)) {
    const size_t equals = field.find('=');
    if (equals == std::string::npos) return std::nullopt;
    const std::string key = field.substr(0, equals);
    std::string value = field.substr(equals + 1);
    if (key == "@table") {
      state.table = std::move(value);
    } else if (key == "@sink" || key == "@producer") {
      const size_t space = value.find(' ');
      if (space == std::string::npos) return std::nullopt;
      auto& ways = key == "@sink" ? state.sinks : state.producers;
      std::from_chars(value.data(), value.data() + space, ways[value.substr(space + 1)]);
    } else if (key == "@changelog") {
      state.changelogs.push_back(std::move(value));
    } else if (key == "@input") {
      state.input = std::move(value);
    } else {
      if (state.traits.empty() || state.traits.back().name != key) state.traits.push_back({key});
      state.traits.back().values.push_back(std::move(value));
    }
  }
  return state;
}

std::string describe_state(std::string_view name) {
  constexpr size_t kMostBytes = 110;
  const std::optional<StateIdentity> state = StateIdentity::parse(name);
  if (!state) return "state of an unknown kind";
  if (state->kind == StateIdentity::kSink) {
    return "output to " + quote(brief(*state, "table"));
  }
  if (state->kind == StateIdentity::kResult) return "result of the SELECT";
  std::string words = describe_operator(*state);
  if (const std::vector<std::string>& own = state->values_of("name"); !own.empty()) {
    return printable(words + " " + quote(own[0]));
  }
  if (state->kind == StateIdentity::kSource) {
    words = "position in " + (state->table.empty() ? "VALUES" : quote(state->table));
  }
  if (words.size() > kMostBytes) {
    words.replace(character_start(words, kMostBytes), std::string::npos, "...");
  }
  std::vector<std::string> sinks;
  for (const auto& [sink, ways] : state->sinks) {
    sinks.push_back(sink.empty() ? "the SELECT" : quote(sink));
  }
  if (sinks.size() > 3) sinks = {sinks[0], sinks[1], fmt::format("{} more", sinks.size() - 2)};
  return printable(fmt::format("{}, for {}", words, list_of(sinks, "and")));
}

std::string state_label(std::string_view name) {
  const std::optional<StateIdentity> state = StateIdentity::parse(name);
  return fmt::format("{}-{}", state ? state->kind : "state", digest_of(name).substr(0, 8));
}

std::string digest_of(std::string_view text) { return fmt::format("{:016x}", stable_hash(text)); }

}  // namespace weir
