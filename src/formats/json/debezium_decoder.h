#pragma once

#include <memory>

#include "formats/json/json_options.h"

namespace weir {

// What a line holds. If it `has_schema`, the event is the "payload" of an outer object.
Type debezium_envelope(const Type& row, bool has_schema);

// Decodes Debezium's change events, one a line, into changes to the fields of `row`. An update
// gives two rows. Every batch has its `changes`, even if all are inserts.
std::unique_ptr<Decoder> make_debezium_decoder(const Type& row, bool has_schema,
                                               const JsonReadOptions& options);

}  // namespace weir
