#include "base/options.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <span>

#include <fmt/core.h>

#include "base/secrets.h"
#include "base/text.h"
#include "base/time.h"

namespace weir {
namespace {

struct Unit {
  std::string_view names;  // Each between spaces.
  int64_t factor;
};

constexpr Unit kTimeUnits[] = {
    {"  ms milli millis millisecond milliseconds ", 1},
    {" s sec secs second seconds ", kMillisPerSecond},
    {" m min mins minute minutes ", kMillisPerMinute},
    {" h hour hours ", kMillisPerHour},
    {" d day days ", kMillisPerDay},
};

constexpr Unit kByteUnits[] = {
    {"  b bytes ", 1},
    {" k kb kib kibibytes ", int64_t{1} << 10},
    {" m mb mib mebibytes ", int64_t{1} << 20},
    {" g gb gib gibibytes ", int64_t{1} << 30},
    {" t tb tib tebibytes ", int64_t{1} << 40},
};

// Gives INT64_MAX for any that is larger.
std::optional<int64_t> parse_quantity(std::string_view text, std::span<const Unit> units) {
  text = trim(text);
  int64_t count = 0;
  const auto [end, status] = std::from_chars(text.begin(), text.end(), count);
  if (status == std::errc::invalid_argument || text.starts_with('-')) return std::nullopt;
  if (status == std::errc::result_out_of_range) count = INT64_MAX;
  const std::string name = ascii_lower(trim({end, text.end()}));
  if (name.find(' ') != std::string::npos) return std::nullopt;
  for (const Unit& unit : units) {
    if (unit.names.find(" " + name + " ") == std::string_view::npos) continue;
    return count <= INT64_MAX / unit.factor ? count * unit.factor : INT64_MAX;
  }
  return std::nullopt;
}

template <typename T>
std::optional<T> parse_whole(std::string_view text) {
  text = trim(text);
  T value{};
  const auto [end, status] = std::from_chars(text.begin(), text.end(), value);
  if (status != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

std::optional<std::vector<std::string>> allowed_variables;

std::string expand_variables(const Option& option) {
  std::string out;
  std::string_view rest = option.value;
  while (true) {
    const size_t open = rest.find("${");
    const size_t close = rest.find('}', open);
    if (close == std::string_view::npos) return out.append(rest);
    const std::string name(rest.substr(open + 2, close - open - 2));
    if (allowed_variables && std::ranges::count(*allowed_variables, name) == 0) {
      throw SqlError(option.value_span,
                     fmt::format("this node lets no query read the variable {}", name),
                     fmt::format("its operator can start it with --allow-env {}", name));
    }
    const char* value = std::getenv(name.c_str());
    if (!value) {
      throw SqlError(option.value_span, fmt::format("the environment has no variable {}", name),
                     fmt::format("set it before the run: export {}=...", name));
    }
    out.append(rest.substr(0, open)).append(value);
    rest.remove_prefix(close + 1);
  }
}

}  // namespace

void restrict_variables(std::vector<std::string> names) { allowed_variables = std::move(names); }

OptionReader::OptionReader(std::vector<Option> options, Span owner)
    : options_(std::move(options)), owner_(std::move(owner)) {}

OptionReader::Prefix::Prefix(OptionReader& reader, std::string_view prefix)
    : reader_(reader), outer_size_(reader.prefix_.size()) {
  reader_.prefix_ += prefix;
}

std::vector<std::string> OptionReader::keys_under(std::string_view prefix) const {
  const std::string start = full_key(prefix);
  std::vector<std::string> keys;
  for (const Option& option : options_) {
    if (option.key.starts_with(start)) keys.push_back(option.key.substr(start.size()));
  }
  return keys;
}

const Option* OptionReader::find(std::string_view short_key) {
  const std::string key = full_key(short_key);
  if (std::ranges::find(known_keys_, key) == known_keys_.end()) known_keys_.emplace_back(key);
  const auto last = std::find_if(options_.rbegin(), options_.rend(),
                                 [&](const Option& option) { return option.key == key; });
  return last == options_.rend() ? nullptr : &*last;
}

std::optional<std::string> OptionReader::text(std::string_view key) {
  const Option* option = find(key);
  if (!option) return std::nullopt;
  return expand_variables(*option);
}

std::string OptionReader::required_text(std::string_view key, std::string_view example) {
  if (auto value = text(key)) return *value;
  const std::string wanted[] = {full_key(key)};
  for (const Option& option : options_) {
    if (std::string hint = did_you_mean(option.key, wanted); !hint.empty()) {
      throw SqlError(option.key_span, fmt::format("there is no option {}", quote(option.key)),
                     hint);
    }
  }
  throw SqlError(owner_, fmt::format("the option '{}' is missing", wanted[0]),
                 fmt::format("add it to the WITH clause, as in '{}' = '{}'", wanted[0], example));
}

std::optional<bool> OptionReader::boolean(std::string_view key) {
  const auto index = choice(key, {"true", "false"});
  if (!index) return std::nullopt;
  return *index == 0;
}

std::optional<int64_t> OptionReader::integer(std::string_view key, int64_t least, int64_t most) {
  const auto value = text(key);
  if (!value) return std::nullopt;
  const auto parsed = parse_whole<int64_t>(*value);
  if (parsed && *parsed >= least && *parsed <= most) return parsed;
  reject(key, fmt::format("give a whole number from {} to {}", least, most));
}

std::optional<double> OptionReader::number(std::string_view key) {
  const auto value = text(key);
  if (!value) return std::nullopt;
  if (const auto parsed = parse_whole<double>(*value); parsed && std::isfinite(*parsed)) {
    return parsed;
  }
  reject(key, "give a number, such as '0.5'");
}

std::optional<int64_t> OptionReader::duration_ms(std::string_view key) {
  constexpr int64_t kLongest = 36'500 * kMillisPerDay;  // Still fits when counted in nanoseconds.
  const auto value = text(key);
  if (!value) return std::nullopt;
  const auto millis = parse_quantity(*value, kTimeUnits);
  if (millis > kLongest) reject(key, "give at most '36500 d'");
  if (millis) return millis;
  reject(key, "give a whole number and a unit, such as '500 ms', '10 s', '5 min', '1 h' or '2 d'");
}

std::optional<int64_t> OptionReader::byte_size(std::string_view key) {
  const auto value = text(key);
  if (!value) return std::nullopt;
  const auto bytes = parse_quantity(*value, kByteUnits);
  if (bytes > int64_t{1} << 60) reject(key, "give at most '1048576 tb'");
  if (bytes) return bytes;
  reject(key, "give a whole number and a unit, such as '64 kb' or '128 mb'");
}

std::optional<size_t> OptionReader::choice(std::string_view key,
                                           const std::vector<std::string>& choices) {
  const auto value = text(key);
  if (!value) return std::nullopt;
  std::vector<std::string> quoted;
  for (size_t i = 0; i < choices.size(); ++i) {
    if (equals_ignoring_case(trim(*value), choices[i])) return i;
    quoted.push_back(quote(choices[i]));
  }
  const std::string near = did_you_mean(*value, choices);
  reject(key, near.empty() ? "use " + list_of(quoted) : near);
}

void OptionReader::reject(std::string_view key, std::string hint) {
  const Option& option = *find(key);
  throw SqlError(option.value_span,
                 fmt::format("{} is no valid value for '{}'",
                             quote(shown_value(option.key, option.value)), option.key),
                 std::move(hint));
}

void OptionReader::reject_unknown() const {
  for (const Option& option : options_) {
    if (std::ranges::find(known_keys_, option.key) != known_keys_.end()) continue;
    std::string hint = did_you_mean(option.key, known_keys_);
    for (const std::string& known : known_keys_) {
      const bool lacks_prefix = known.ends_with("." + option.key);
      if (hint.empty() && lacks_prefix) hint = fmt::format("did you mean '{}'?", known);
    }
    if (hint.empty()) hint = "the options here are " + list_of(known_keys_, "and");
    throw SqlError(option.key_span, fmt::format("there is no option {}", quote(option.key)), hint);
  }
}

}  // namespace weir
