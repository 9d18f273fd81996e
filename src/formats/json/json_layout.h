#pragma once

#include <functional>
#include <memory>

#include "formats/format.h"
#include "formats/json/json_options.h"

namespace weir {

// A format whose records are JSON objects.
struct JsonRecords {
  Type declared;  // What a record holds, with all of the table's columns.
  std::span<const size_t> wanted;
  JsonReadOptions options;
  std::function<std::unique_ptr<Decoder>(const JsonReadOptions&)> make_decoder;
  std::vector<std::string> rows_at = {};  // The fields that lead from a record to the columns.
};

// As Format::inspect().
std::shared_ptr<const InputLayout> inspect_json(Head head, JsonRecords records);

}  // namespace weir
