#include "formats/csv/csv_header.h"

#include <algorithm>
#include <unordered_map>

#include <fmt/core.h>

#include "base/text.h"
#include "formats/saved/names.h"

namespace weir {

HeaderMatch::HeaderMatch(const std::vector<std::string>& fields, const Schema& columns)
    : fields_(fields), columns_(columns), found_(columns.size()), is_taken_(fields.size()) {
  match_by([](std::string_view name) { return std::string(name); });
  match_by(ascii_lower);
  match_by(skeleton_of);
}

// A field that a stricter rule has matched is not offered again.
template <typename Fold>
void HeaderMatch::match_by(Fold fold) {
  if (named() == columns_.size()) return;
  std::unordered_map<std::string, std::vector<size_t>> by_name;
  for (size_t field = 0; field < fields_.size(); ++field) {
    if (!is_taken_[field]) by_name[fold(fields_[field])].push_back(field);
  }
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (!found_[column].empty()) continue;
    auto entry = by_name.extract(fold(trim(columns_[column].name)));
    if (entry) found_[column] = std::move(entry.mapped());
    for (const size_t field : found_[column]) is_taken_[field] = true;
  }
}

size_t HeaderMatch::named() const {
  return found_.size() - std::ranges::count_if(found_, &std::vector<size_t>::empty);
}

std::optional<size_t> HeaderMatch::position(size_t column) const {
  return found_[column].size() == 1 ? std::optional(found_[column][0]) : std::nullopt;
}

std::vector<size_t> HeaderMatch::positions(const CsvOptions& options) const {
  std::vector<size_t> positions;
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (const std::optional<size_t> field = position(column)) {
      positions.push_back(*field);
      continue;
    }
    const std::string& name = columns_[column].name;
    if (!found_[column].empty()) {
      throw RunError(fmt::format("the header has more than one column {}", quote(name)),
                     "give each column of the input a name of its own");
    }
    std::vector<std::string> spare;
    for (size_t field = 0; field < fields_.size(); ++field) {
      if (!is_taken_[field]) spare.push_back(fields_[field]);
    }
    std::string hint = near_miss(name, spare);
    if (hint.empty()) hint = fmt::format("it has {}.", list_names(fields_));
    hint += " Name the table's columns as the header does";
    if (options.header == CsvOptions::Header::Auto)
      hint += ", or set 'csv.header' = 'false' if the first line is data";
    throw RunError(fmt::format("the header has no column {}", quote(name)), hint);
  }
  return positions;
}

}  // namespace weir
