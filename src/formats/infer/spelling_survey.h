#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/infer/table_guess.h"
#include "formats/saved/conventions.h"

namespace weir {

// Finds how the samples of a table spell numbers and dates. That takes two passes over them: the
// first gathers evidence and gives each value any reading that it has. If all is standard, it is
// also the last.
//
// No column is declared yet, so it leaves as text what the readers would take but may be a code:
// "555 123", "(12)", "1.2.24".
class SpellingSurvey {
 public:
  // The standard spelling of a CSV field, which lasts until the next call. It is empty for a number
  // with the wrong decimal mark. `column` gathers what is later given to add_column().
  std::string_view of_field(std::string_view text, MarkEvidence& column);
  // The same for a JSON string, which is never taken for a number.
  std::string_view of_string(std::string_view text);

  void set_delimiter(char delimiter) { delimiter_ = delimiter; }

  // One that is text can only raise a doubt.
  void add_column(const MarkEvidence& marks, bool is_text);

  // Ends the first pass, and returns whether a second would differ.
  bool settle();
  // Adds the options and notes that say what was found.
  void report(TableGuess& table) const;

 private:
  std::optional<char> decimal_mark() const;
  std::string_view respelt(std::optional<std::string> standard, std::string_view text);

  bool is_settled_ = false;
  char delimiter_ = ',';
  MarkEvidence marks_;
  bool has_commas_in_text_ = false;
  bool has_thousands_ = false;  // For certain, as in 1.234,5 or 1,234,567.
  std::string number_with_comma_;
  std::string doubted_number_;  // Such as 1.234 between semicolons, if nothing settles it.
  std::optional<char> mark_;
  OrderEvidence orders_;
  bool has_respelt_ = false;
  std::string ambiguous_date_;
  std::string scratch_;
};

}  // namespace weir
