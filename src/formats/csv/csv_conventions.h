#pragma once

#include <vector>

#include "formats/csv/csv_start.h"

namespace weir {

// The conventions of each declared column, from the options and the rows in the head. All columns
// are looked at, so that a value does not depend on which others a query reads.
// `found_delimiter` says that the table does not give the delimiter.
// Requires: Buffer::kPadding bytes can be read after the head's text.
std::vector<Conventions> find_csv_conventions(const Head& head, const Schema& columns,
                                              const CsvStart& start, bool found_delimiter);

}  // namespace weir
