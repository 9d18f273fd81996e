#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "formats/infer/spelling_survey.h"

namespace weir {

// Finds the narrowest type that the readers can make of every value of a column.
class ScalarSurvey {
 public:
  // A value that may be of any type, as a CSV field or a JSON number is. Without `spelling`, only
  // the standard ones count.
  void add_bare(std::string_view text, SpellingSurvey* spelling = nullptr);
  // A JSON string, which is a time or text.
  void add_string(std::string_view text, SpellingSurvey& spelling);
  // The values from now on are from another file, whose order is its own.
  void start_file() { highest_in_file_ = -kInfinity; }

  uint64_t values() const { return values_; }
  bool is_text() const { return type().is_text(); }
  const MarkEvidence& marks() const { return marks_; }
  // STRING if there were no values.
  Type type() const;
  // A value that makes the column a STRING although most have another type, if there is one.
  std::optional<std::string> stray_text() const;
  // Adds the column to `times` if its type could be that of an event time.
  void offer_as_time(std::vector<std::string> path, uint64_t records,
                     std::vector<TimeCandidate>& times) const;

 private:
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();
  enum Kind : unsigned {
    kBoolean = 1,
    kInteger = 2,
    kWideInteger = 4,
    kReal = 8,
    kDate = 16,
    kTime = 32,
    kLocalTimestamp = 64,
    kInstant = 128,
    kText = 256,
    kDecimal = 512,  // As kReal, but written without an exponent.
  };

  bool is_plainly_text() const;
  void add(Kind kind, std::string_view text);
  Kind read_number(std::string_view text);
  Kind read_time(std::string_view text);
  void note_digits(std::string_view digits);
  void note(double value);

  unsigned kinds_ = 0;
  uint64_t values_ = 0;
  uint64_t texts_ = 0;
  std::string first_text_;
  MarkEvidence marks_;
  int precision_ = 3;  // Of timestamps.
  // The most digits before and after a point, and in one number.
  size_t whole_digits_ = 0;
  size_t decimals_ = 0;
  size_t significant_digits_ = 0;
  ValueRange range_{kInfinity, -kInfinity};
  double highest_in_file_ = -kInfinity;
};

// The note for such a value.
std::string stray_text_note(std::string_view column, std::string_view text);

}  // namespace weir
