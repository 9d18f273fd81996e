#include "base/time_zone.h"

#include <algorithm>
#include <charconv>

#include <cctz/time_zone.h>
#include "base/ascii.h"

namespace weir {

struct TimeZone::Rules {
  std::string name;
  cctz::time_zone zone;
};

namespace {

using Second = cctz::time_point<cctz::seconds>;

Second second_of(Timestamp instant) {
  return Second(cctz::seconds(floor_div(instant, kMillisPerSecond)));
}

Timestamp millis_of(Second second) { return second.time_since_epoch().count() * kMillisPerSecond; }

std::optional<int> parse_two_digits(std::string_view text) {
  unsigned value = 0;
  const auto [end, status] = std::from_chars(text.begin(), text.end(), value);
  if (text.size() > 2 || status != std::errc() || end != text.end()) return std::nullopt;
  return static_cast<int>(value);
}

// Seconds east of Greenwich, from "+8", "-05:30" or "+0545".
std::optional<int> parse_offset(std::string_view text) {
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  const int sign = text[0] == '-' ? -1 : 1;
  text.remove_prefix(1);
  const size_t colon = text.find(':');
  const bool has_colon = colon != std::string_view::npos;
  const size_t hour_digits = has_colon ? colon : std::min<size_t>(text.size(), 2);
  const auto hours = parse_two_digits(text.substr(0, hour_digits));
  const auto minutes =
      hour_digits == text.size() ? 0 : parse_two_digits(text.substr(hour_digits + has_colon));
  if (!hours || !minutes || *hours > 18 || *minutes > 59) return std::nullopt;
  return sign * (*hours * 3600 + *minutes * 60);
}

// The loader takes any path, and "localtime" would make results depend on the machine.
bool is_region_name(std::string_view name) {
  const auto allowed = [](char c) {
    return is_letter_or_digit(c) || c == '/' || c == '_' || c == '-' || c == '+';
  };
  return !name.empty() && name[0] >= 'A' && name[0] <= 'Z' && std::ranges::all_of(name, allowed);
}

}  // namespace

std::optional<TimeZone> TimeZone::find(std::string_view name) {
  if (name == "UTC" || name == "GMT" || name == "Z") return TimeZone();
  const bool prefixed = name.starts_with("GMT") || name.starts_with("UTC");
  Rules rules{.name = std::string(name)};
  if (const auto offset = parse_offset(name.substr(prefixed ? 3 : 0))) {
    rules.zone = cctz::fixed_time_zone(cctz::seconds(*offset));
  } else if (!is_region_name(name) || !cctz::load_time_zone(rules.name, &rules.zone)) {
    return std::nullopt;
  }
  TimeZone zone;
  zone.rules_ = std::make_shared<const Rules>(std::move(rules));
  return zone;
}

std::string_view TimeZone::name() const { return rules_ ? std::string_view(rules_->name) : "UTC"; }

Timestamp TimeZone::to_local(Timestamp instant) const {
  if (!rules_) return instant;
  return instant + rules_->zone.lookup(second_of(instant)).offset * kMillisPerSecond;
}

Timestamp TimeZone::to_instant(Timestamp local) const {
  if (!rules_) return local;
  const auto civil = cctz::civil_second() + floor_div(local, kMillisPerSecond);
  return millis_of(rules_->zone.lookup(civil).pre) + floor_mod(local, kMillisPerSecond);
}

TimeZone::Period TimeZone::period_at(Timestamp instant) const {
  if (!rules_) return {kNoWatermark, kEndOfTime, 0};
  // Offsets change on whole seconds and never twice within an hour, so the surrounding hour is
  // safe if both its ends agree.
  const int64_t offset = to_local(instant) - instant;
  const Timestamp hour = instant - floor_mod(instant, kMillisPerHour);
  const Timestamp last = hour + kMillisPerHour - 1;
  if (to_local(hour) - hour == offset && to_local(last) - last == offset) {
    return {hour, last + 1, offset};
  }
  const Timestamp second = millis_of(second_of(instant));
  return {second, second + kMillisPerSecond, offset};
}

Timestamp TimeZone::settled_local(Timestamp instant) const {
  if (!rules_ || instant < kEarliestTimestamp || instant > kLatestTimestamp) return instant;
  const Timestamp local = to_local(instant);
  const auto found = rules_->zone.lookup(cctz::civil_second() + floor_div(local, kMillisPerSecond));
  const bool comes_again =
      found.kind == cctz::time_zone::civil_lookup::REPEATED && instant < millis_of(found.trans);
  return comes_again ? to_local(millis_of(found.trans)) - 1 : local;
}

}  // namespace weir
