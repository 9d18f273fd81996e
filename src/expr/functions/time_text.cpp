#include <algorithm>
#include <limits>

#include "data/column_ops.h"
#include "expr/casts/casts.h"
#include "expr/catalog.h"
#include "expr/functions/families.h"
#include "expr/pattern_cache.h"
#include "expr/time_pattern.h"

namespace weir {
namespace {

using Text = std::string_view;
using Dialect = TimePattern::Dialect;
using Use = TimePattern::Use;

constexpr Text kPlainPattern = "yyyy-MM-dd HH:mm:ss";
constexpr RowError kBadPattern{
    "cannot use {1} as a date pattern",
    "write one like 'yyyy-MM-dd HH:mm:ss.SSS', with other letters in quotes: ''T''"};
constexpr RowError kBadZone{"{2} is not a time zone", "write one like 'Asia/Tokyo' or 'GMT+09:00'"};
constexpr RowError kBadZones{"{1} or {2} is not a time zone", kBadZone.hint};

// Also by the abbreviations that Java knows and the time zone database does not.
std::optional<TimeZone> find_zone(Text name) {
  constexpr std::pair<Text, Text> kShortNames[] = {
      {"AET", "Australia/Sydney"}, {"BET", "America/Sao_Paulo"},  {"CST", "America/Chicago"},
      {"CTT", "Asia/Shanghai"},    {"ECT", "Europe/Paris"},       {"IST", "Asia/Kolkata"},
      {"JST", "Asia/Tokyo"},       {"PST", "America/Los_Angeles"}};
  const auto* known = std::ranges::find(kShortNames, name, &std::pair<Text, Text>::first);
  return TimeZone::find(known == std::end(kShortNames) ? name : known->second);
}

struct NamedZone {
  explicit NamedZone(Text name) : zone(find_zone(name)) {}

  std::optional<TimeZone> zone;
};

void check_zone(const Call& call, size_t index) {
  const auto name = call.constant(index);
  if (name && !find_zone(name->text())) {
    call.reject(index, cell_to_sql(*name) + " is not a time zone", std::string(kBadZone.hint));
  }
}

// Adapts `logic`, which takes the first argument, and the second as a compiled pattern.
// A call without a second argument gets the plain pattern.
template <typename Result, typename First, typename Logic>
BoundFunction with_pattern(const Call& call, Dialect dialect, Use use, const Logic& logic) {
  BoundFunction bound =
      per_row([=, cache = PatternCache<TimePattern>(call.size() < 2 || call.constant(1))](
                  First first, std::optional<Text> text) mutable -> RowResult<Result> {
        const TimePattern& pattern = cache.get(text.value_or(kPlainPattern), dialect, use);
        if (!pattern.problem().empty()) return kBadPattern;
        return logic(first, pattern);
      });
  bound.can_fail =
      call.size() > 1 && !call.check_pattern<TimePattern>(1, kBadPattern.hint, dialect, use);
  return bound;
}

Text format_instant(Moment time, const TimeZone& zone, const TimePattern& pattern) {
  const int64_t local = zone.is_utc() ? time.millis : zone.to_local(time.millis);
  return pattern.format({local, time.nanos_of_milli}, local - time.millis);
}

ExprPtr reformat_text(Call& call) {
  const auto reformat = [plain = TimePattern(kPlainPattern, Dialect::Simple, Use::Parse)](
                            Text text, const TimePattern& pattern) {
    const auto parsed = plain.parse(text);
    return parsed ? std::optional(pattern.format(parsed->local, 0)) : std::nullopt;
  };
  return call.returns(Type::string(),
                      with_pattern<Text, Text>(call, Dialect::Simple, Use::Format, reformat));
}

ExprPtr bind_date_format(Call& call) {
  call.require_size(2);
  call.take(1, Takes::Text);
  if (call.type(0).is_text()) return reformat_text(call);
  if (call.kind(0) == TypeKind::Date || call.kind(0) == TypeKind::Null) {
    call.cast(0, Type::timestamp(3));
  }
  call.require(call.type(0).is_timestamp());
  const TimeZone zone = call.kind(0) == TypeKind::TimestampLtz ? call.zone() : TimeZone();
  const auto format = [zone](Moment time, const TimePattern& pattern) {
    return format_instant(time, zone, pattern);
  };
  return call.returns(Type::string(),
                      with_pattern<Text, Moment>(call, Dialect::Formatter, Use::Format, format));
}

ExprPtr bind_from_unixtime(Call& call) {
  call.require_size(1, 2);
  call.require(call.type(0).is_numeric() || call.kind(0) == TypeKind::Null);
  if (call.size() == 2) call.take(1, Takes::Text);
  const ExprPtr seconds = call.nested_cast(call.argument(0), Type::bigint());
  call.set_argument(0,
                    call.nested_call("TO_TIMESTAMP_LTZ",
                                     {seconds, make_literal(int64_column(Type::integer(), 0, 1))}));
  const auto format = [zone = call.zone()](Moment time, const TimePattern& pattern) {
    return format_instant(time, zone, pattern);
  };
  return call.returns(Type::string(),
                      with_pattern<Text, Moment>(call, Dialect::Simple, Use::Format, format));
}

ExprPtr bind_to_timestamp(Call& call) {
  call.take({Takes::Text, Takes::Text}, 1);
  if (call.size() == 1) {
    return call.returns(Type::timestamp(3),
                        per_row([](Text text) { return text_to_timestamp(text); }));
  }
  // As in Flink, the plain form is taken whatever the pattern, and an offset is ignored.
  const auto parse = [](Text text, const TimePattern& pattern) {
    const auto parsed = pattern.parse(text);
    return parsed ? parsed->local : text_to_timestamp(text);
  };
  return call.returns(Type::timestamp(3),
                      with_pattern<Moment, Text>(call, Dialect::Formatter, Use::Parse, parse));
}

ExprPtr bind_to_date(Call& call) {
  call.take({Takes::Text, Takes::Text}, 1);
  if (call.size() == 1) {
    return call.returns(Type::date(), per_row([](Text text) { return text_to_date(text); }));
  }
  const auto parse = [](Text text, const TimePattern& pattern) {
    const auto parsed = pattern.parse(text);
    return parsed ? std::optional(parsed->local.days()) : std::nullopt;
  };
  return call.returns(Type::date(),
                      with_pattern<int64_t, Text>(call, Dialect::Simple, Use::Parse, parse));
}

// As Java's SimpleDateFormat has it, a repeated time is its second occurrence.
Timestamp latest_instant(const TimeZone& zone, Timestamp local) {
  const Timestamp first = zone.to_instant(local);
  const Timestamp second = local - zone.period_at(first + kMillisPerDay).offset_ms;
  return second > first && zone.to_local(second) == local ? second : first;
}

ExprPtr bind_unix_timestamp(Call& call) {
  if (call.size() == 0) {
    return call.nested_call("EXTRACT", {make_literal(string_column(Type::string(), "EPOCH", 1)),
                                        call.nested_call("NOW", {})});
  }
  call.take({Takes::Text, Takes::Text}, 1);
  const auto parse = [zone = call.zone()](Text text, const TimePattern& pattern) {
    const auto parsed = pattern.parse(text);
    if (!parsed) return std::numeric_limits<int64_t>::min();
    const int64_t local = parsed->local.millis;
    return (parsed->offset_ms ? local - *parsed->offset_ms : latest_instant(zone, local)) /
           kMillisPerSecond;
  };
  return call.returns(Type::bigint(),
                      with_pattern<int64_t, Text>(call, Dialect::Simple, Use::Parse, parse));
}

ExprPtr bind_convert_tz(Call& call) {
  call.take({Takes::Text, Takes::Text, Takes::Text});
  check_zone(call, 1);
  check_zone(call, 2);
  return call.returns(
      Type::string(),
      per_row([pattern = TimePattern(kPlainPattern, Dialect::Simple, Use::Parse),
               sources = PatternCache<NamedZone>(), targets = PatternCache<NamedZone>()](
                  Text text, Text from, Text to) mutable -> RowResult<Text> {
        const auto& source = sources.get(from).zone;
        const auto& target = targets.get(to).zone;
        if (!source || !target) return kBadZones;
        const auto parsed = pattern.parse(text);
        if (!parsed) return std::nullopt;
        return format_instant({latest_instant(*source, parsed->local.millis)}, *target, pattern);
      }));
}

ExprPtr instant_from_text(Call& call) {
  call.take({Takes::Text, Takes::Text, Takes::Text}, 2);
  if (call.size() > 1) {
    call.check_pattern<TimePattern>(1, kBadPattern.hint, Dialect::Formatter, Use::Parse);
  }
  if (call.size() > 2) check_zone(call, 2);
  return call.returns(
      Type::timestamp_ltz(3),
      per_row([patterns = PatternCache<TimePattern>(), zones = PatternCache<NamedZone>()](
                  Text text, std::optional<Text> format,
                  std::optional<Text> zone_name) mutable -> RowResult<int64_t> {
        std::optional<Moment> local;
        if (format) {
          const TimePattern& pattern = patterns.get(*format, Dialect::Formatter, Use::Parse);
          if (!pattern.problem().empty()) return kBadPattern;
          if (const auto parsed = pattern.parse(text)) local = parsed->local;
        }
        if (!local) local = text_to_timestamp(text);
        const auto& zone = zones.get(zone_name.value_or("UTC")).zone;
        if (!zone) return kBadZone;
        if (!local) return std::nullopt;
        return zone->to_instant(local->millis);
      }));
}

std::optional<int64_t> instant_from_count(int64_t count, int64_t unit_ms) {
  int64_t millis = 0;
  if (__builtin_mul_overflow(count, unit_ms, &millis) || !Moment{millis}.in_range()) {
    return std::nullopt;
  }
  return millis;
}

bool all_in_range(std::span<const uint64_t> millis) {
  uint64_t outside = 0;
  for (const uint64_t time : millis) {
    outside |= (time - kEarliestTimestamp) | (kLatestTimestamp - time);
  }
  return outside >> 63 == 0;
}

BoundFunction instant_from_integer(int64_t unit_ms) {
  BoundFunction convert =
      per_row([=](int64_t count) { return instant_from_count(count, unit_ms); });
  if (unit_ms != 1) return convert;
  return {[careful = std::move(convert.kernel)](const Frame& frame) {
    const ColumnPtr& millis = frame.arguments[0];
    return all_in_range(millis->values<uint64_t>()) ? retype(millis, frame.type) : careful(frame);
  }};
}

int64_t take_epoch_unit(Call& call) {
  if (call.size() == 1) return 1;
  call.take(1, Takes::Integer);
  const auto precision = call.constant(1);
  if (!precision || (precision->integer() != 0 && precision->integer() != 3)) {
    call.reject(1, "the precision of TO_TIMESTAMP_LTZ must be the number 0 or 3",
                "use 0 for seconds and 3 for milliseconds; divide microseconds by 1000");
  }
  return precision->integer() == 0 ? kMillisPerSecond : 1;
}

ExprPtr bind_to_timestamp_ltz(Call& call) {
  if (call.size() > 0 && call.type(0).is_text()) return instant_from_text(call);
  call.require_size(1, 2);
  call.type_null_as(0, Type::bigint());
  call.require(call.type(0).is_numeric());
  const int64_t unit_ms = take_epoch_unit(call);
  const Type type = Type::timestamp_ltz(3);
  if (call.type(0).is_integer()) return call.returns(type, instant_from_integer(unit_ms));
  // Flink drops the decimals of a DECIMAL, but not those of a DOUBLE.
  const bool whole = call.kind(0) == TypeKind::Decimal;
  call.cast(0, Type::float64());
  return call.returns(type, per_row([=](double count) -> std::optional<int64_t> {
                        if (!(count > -1e15 && count < 1e15)) return std::nullopt;
                        if (whole) return instant_from_count(static_cast<int64_t>(count), unit_ms);
                        return instant_from_count(static_cast<int64_t>(count * unit_ms), 1);
                      }));
}

}  // namespace

void add_time_conversions(FunctionCatalog& catalog) {
  catalog.add("DATE_FORMAT(t TIMESTAMP or STRING, pattern STRING)",
              "t as text. A STRING is read with the default pattern.", bind_date_format);
  catalog.add("TO_DATE(s STRING[, pattern STRING])", "The DATE in s, or NULL.", bind_to_date);
  catalog.add("TO_TIMESTAMP(s STRING[, pattern STRING])", "The TIMESTAMP(3) in s, or NULL.",
              bind_to_timestamp);
  catalog.add(
      "TO_TIMESTAMP_LTZ(epoch number[, 0 or 3]) or (s STRING[, pattern STRING[, zone STRING]])",
      "The instant at these seconds (0) or milliseconds (3, the default) since 1970, or in s, "
      "which is UTC by default. NULL if there is none.",
      bind_to_timestamp_ltz);
  catalog.add("FROM_UNIXTIME(seconds BIGINT[, pattern STRING])",
              "Seconds since 1970 as text, in the local time zone.", bind_from_unixtime);
  catalog.add(
      "UNIX_TIMESTAMP([s STRING[, pattern STRING]])",
      "Seconds since 1970, of now or of the local time in s. The least BIGINT if s holds none.",
      bind_unix_timestamp);
  catalog.add("CONVERT_TZ(s STRING, from_zone STRING, to_zone STRING)",
              "The time in s, such as '2024-01-31 07:08:09', as another zone writes it.",
              bind_convert_tz);
}

}  // namespace weir
