#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/csv/csv_head.h"

namespace weir {

// Finds declared columns among the fields of a header: by their exact names, or else whatever their
// case, or else whatever their spaces and punctuation.
class HeaderMatch {
 public:
  HeaderMatch(const std::vector<std::string>& fields, const Schema& columns);

  // How many of the columns the fields name.
  size_t named() const;
  // Nothing if no field has the column's name, or several do.
  std::optional<size_t> position(size_t column) const;
  // Of every column. Throws RunError for one that has none.
  std::vector<size_t> positions(const CsvOptions& options) const;

 private:
  template <typename Fold>
  void match_by(Fold fold);

  const std::vector<std::string>& fields_;
  const Schema& columns_;
  std::vector<std::vector<size_t>> found_;  // By column.
  std::vector<bool> is_taken_;              // By field.
};

}  // namespace weir
