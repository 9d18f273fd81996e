#include "formats/json/quick_values.h"

namespace weir {

const char* stage_scalar(const char* at, StagedColumn& column, uint32_t line) {
  JsonToken token;
  at = scan_json_scalar(at, token);
  if (!at || loses_fraction(column.type(), token)) return nullptr;
  if (token.kind == JsonKind::Null) {
    column.set_null(line);
    return at;
  }
  return convert_json_scalar(column.type(), token, column.value(line), column.arena()) ? at
                                                                                       : nullptr;
}

}  // namespace weir
