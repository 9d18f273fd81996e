#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/infer/scalar_survey.h"
#include "formats/json/json_tree.h"

namespace weir {

// Finds the type of all the JSON values that stand in one place, such as under one key.
class JsonSurvey {
 public:
  // Returns false if the value holds text that no STRING can.
  bool add(const JsonTreeNode& node, SpellingSurvey& spelling, int depth = 0);
  void start_file();

  // Objects are a ROW, or a MAP if their keys are data. Values of mixed kinds are a STRING.
  Type type() const;
  // Those of the objects, in the order first seen, but for any that cannot be declared.
  Schema fields() const;
  bool leaves_out_fields() const;
  // Adds to the table's times and notes what the fields, and those of ROWs within them, suggest.
  void report(const std::vector<std::string>& path, uint64_t records, TableGuess& table) const;

 private:
  uint64_t values() const { return scalars_.values() + objects_ + arrays_; }
  // Null if there are too many.
  JsonSurvey* member(std::string_view name, size_t& likely);
  bool has_keys_as_data() const;
  Type common_member_type() const;

  ScalarSurvey scalars_;
  uint64_t objects_ = 0;
  uint64_t arrays_ = 0;
  std::vector<JsonSurvey> elements_;  // At most one.
  std::vector<JsonSurvey> members_;
  std::vector<std::string> names_;
  std::map<std::string, size_t, std::less<>> places_;
  bool has_more_members_ = false;
};

}  // namespace weir
