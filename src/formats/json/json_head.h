#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/format.h"
#include "formats/json/json_tree.h"
#include "formats/saved/date_spelling.h"
#include "formats/saved/western_text.h"

namespace weir {

// Holds the first records of a file against the declared ROW: which fields are there, and how the
// dates are spelled. It stops once they have no more to tell, which is usually after one.
class JsonHead {
 public:
  JsonHead(const Type& declared, Western western);

  void read(std::string_view lines);

  DateOrders date_orders() const { return orders_.orders(); }
  // Of the `wanted` fields of the ROW at that path, and of those inside them. Nothing if no record
  // had that ROW.
  std::optional<std::vector<AbsentField>> absent(std::span<const std::string> row_path,
                                                 std::span<const size_t> wanted) const;

 private:
  // What was seen where a value of one type is declared.
  struct Place {
    explicit Place(const Type& type);

    Type type;
    std::vector<Place> inner;
    bool is_present = false;
    bool has_object = false;
    bool has_standard_date = false;
    std::vector<std::string> undeclared;  // Names in its objects.
  };

  void add(const JsonTreeNode& node, Place& place);
  void add_members(const JsonTreeNode& object, Place& row);
  static bool is_settled(const Place& place);
  static void add_absent(const Place& row, size_t field, AbsentField found,
                         std::vector<AbsentField>& absent);

  Place root_;
  Western western_;
  OrderEvidence orders_;
};

}  // namespace weir
