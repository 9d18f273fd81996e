#include "engine/describe_file.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/ascii.h"
#include "base/io_error.h"
#include "base/text.h"
#include "connectors/file/sample.h"
#include "formats/infer/event_time.h"
#include "sql/limits.h"
#include "sql/sql_text.h"

namespace weir {
namespace {

// "logs/web-2024.csv.gz" gives web_2024, and "logs/*.csv" gives logs.
std::string table_name_for(std::string_view path) {
  while (!path.empty()) {
    const size_t slash = path.rfind('/');
    const std::string_view last = path.substr(slash + 1);
    std::string name;
    for (const char c : last.substr(0, last.find_first_of(".*?[$"))) {
      if (is_plain_name_character(c)) {
        name += c;
      } else if (!name.empty() && !name.ends_with('_')) {
        name += '_';
      }
    }
    while (name.ends_with('_')) name.pop_back();
    if (!name.empty()) return is_digit(name[0]) ? "t_" + name : name;
    path = path.substr(0, slash == path.npos ? 0 : slash);
  }
  return "events";
}

// The shortest round interval that is longer than `millis`.
std::string interval_beyond(int64_t millis) {
  struct Unit {
    std::string_view name;
    int64_t millis;
    std::vector<int64_t> counts;
  };
  const Unit units[] = {{"SECOND", kMillisPerSecond, {1, 2, 5, 10, 15, 30}},
                        {"MINUTE", kMillisPerMinute, {1, 2, 5, 10, 15, 30}},
                        {"HOUR", kMillisPerHour, {1, 2, 3, 6, 12}}};
  for (const Unit& unit : units) {
    for (const int64_t count : unit.counts) {
      if (count * unit.millis > millis) return fmt::format("INTERVAL '{}' {}", count, unit.name);
    }
  }
  constexpr int64_t kMostDays = 999'999;
  const std::string days = std::to_string(std::min(millis / kMillisPerDay + 1, kMostDays));
  return fmt::format("INTERVAL '{}' DAY{}", days,
                     days.size() > 2 ? fmt::format("({})", days.size()) : "");
}

std::string duration_text(int64_t millis) {
  constexpr std::pair<int64_t, std::string_view> kUnits[] = {
      {kMillisPerDay, "days"}, {kMillisPerHour, "hours"}, {kMillisPerMinute, "minutes"}};
  const auto span = static_cast<double>(millis);
  for (const auto& [unit, name] : kUnits) {
    if (millis >= unit) return fmt::format("{:.1f} {}", span / static_cast<double>(unit), name);
  }
  return fmt::format("{} s", span / 1e3);
}

std::string path_sql(const TimeCandidate& time) {
  std::string sql;
  for (const std::string& name : time.path) sql += (sql.empty() ? "" : ".") + quoted_name(name);
  return sql;
}

std::string as_timestamp_sql(const EventTime& time) {
  const std::string value = path_sql(*time.source);
  const Type& type = time.source->type;
  if (!time.epoch_precision) {
    const bool is_instant = type.kind() == TypeKind::TimestampLtz;
    return fmt::format("CAST({} AS TIMESTAMP{}(3))", value, is_instant ? "_LTZ" : "");
  }
  const int precision = *time.epoch_precision;
  if (precision == 0 && type.is_integer()) return fmt::format("TO_TIMESTAMP_LTZ({}, 0)", value);
  constexpr std::string_view kToMillis[] = {" * 1000", "", " / 1000", " / 1000000"};
  const std::string millis = value + std::string(kToMillis[precision / 3]);
  return fmt::format("TO_TIMESTAMP_LTZ({}, 3)",
                     type.is_integer() ? millis : fmt::format("CAST(ROUND({}) AS BIGINT)", millis));
}

class Description {
 public:
  Description(const std::string& path, const TableGuess& guess, bool is_whole)
      : guess_(guess), is_whole_(is_whole) {
    table_.name = table_name_for(path);
    table_.options = {{"connector", "filesystem"}, {"path", path}};
    table_.options.insert(table_.options.end(), guess.options.begin(), guess.options.end());
    notes_ = guess.notes;
    notes_.insert(notes_.begin(),
                  fmt::format("Inferred from {} {}.", is_whole ? "all" : "a sample of",
                              counted(guess.records, "record")));
    for (const Field& column : guess.columns) table_.elements.push_back(column_sql(column));
    if (const std::optional<EventTime> time = choose_event_time(guess)) add_watermark(*time);
  }

  std::string text() const {
    std::string text;
    for (const std::string& note : notes_) text += fmt::format("-- {}\n", printable(note));
    return text + create_table_sql(table_);
  }

 private:
  void add_watermark(const EventTime& time) {
    const std::string source = path_sql(*time.source);
    if (time.source->has_nulls) {
      notes_.push_back(fmt::format("There is no watermark, as some rows have no {}.", source));
      return;
    }
    const std::string column = quoted_name(declare_time_column(time));
    notes_.push_back(time.disorder_ms == 0 ? fmt::format("They are in order of {}.", source)
                                           : fmt::format("They are out of order by up to {} in {}.",
                                                         duration_text(time.disorder_ms), source));
    // Rows that were not seen may well be further behind.
    table_.elements.push_back(fmt::format("WATERMARK FOR {0} AS {0} - {1}", column,
                                          interval_beyond(time.disorder_ms * (is_whole_ ? 1 : 2))));
  }

  std::string declare_time_column(const EventTime& time) {
    const TimeCandidate& source = *time.source;
    if (source.path.size() == 1 && source.type.is_timestamp()) {
      const std::string& name = source.path[0];
      table_.elements[*find_field(guess_.columns, name)] =
          column_sql({name, Type(source.type.kind(), 3)});
      if (source.type.precision() > 3) {
        notes_.push_back(quoted_name(name) + " is cut to milliseconds, as a watermark needs.");
      }
      return name;
    }
    std::string name = "event_time";
    while (find_field(guess_.columns, name)) name += '_';
    table_.elements.push_back(fmt::format("{} AS {}", quoted_name(name), as_timestamp_sql(time)));
    return name;
  }

  const TableGuess& guess_;
  bool is_whole_;
  TableText table_;
  std::vector<std::string> notes_;
};

struct Inference {
  TableGuess guess;
  bool is_whole;
};

Inference infer(const std::string& path, const Span& span, Storage& storage, bool may_consume) {
  return before_start(span, [&] {
    OptionReader options({{"path", path, span, span}}, span);
    const Samples samples = sample_files(PathPattern(options), storage, may_consume);
    TableGuess guess = guess_table(samples.files, samples.is_whole);
    check_column_count(guess.columns.size() + 1, span);
    return Inference{std::move(guess), samples.is_whole};
  });
}

}  // namespace

std::string describe_file(const std::string& path, Storage& storage) {
  const Inference found = infer(path, {}, storage, true);
  return Description(path, found.guess, found.is_whole).text();
}

FileDescriber describer_of_files(Storage& storage, std::function<void(const std::string&)> notice) {
  return [&storage, notice = std::move(notice)](const std::string& path, const Span& span) {
    const Inference found = infer(path, span, storage, false);
    for (const std::string& note : found.guess.notes) notice(quote(path) + ": " + note);
    return Description(path, found.guess, found.is_whole).text();
  };
}

}  // namespace weir
