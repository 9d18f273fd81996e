#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "tests/engine/checkpointed_job.h"

namespace weir {

// A query whose result no schedule or restart may change. Its tables are in recovery_inputs.h.
struct RecoveryCase {
  enum class Output {
    Appends,
    Changes,
    FinalTable,  // Printed at the end.
    Printed,     // At least once.
  };

  std::string name;
  Output output;
  std::string query;
  bool stores_changes = true;  // Its state is written in layers that build on one another.
  std::string settings;
  std::string sink_clause;  // What follows the name in the sink's CREATE TABLE.
  GraphPtr app;             // The query names, in a comment, the tables that this reads.

  // Writes the input too. The result goes to the folder "out".
  std::string script(MemoryStorage& storage, uint64_t seed, std::string_view source_options,
                     std::string_view sink_options) const;
  bool is_endless() const { return query.find("watched") != std::string::npos; }

  friend std::ostream& operator<<(std::ostream& out, const RecoveryCase& one) {
    return out << one.name;
  }
};

// At least one for each stateful operator, source and sink.
const std::vector<RecoveryCase>& recovery_cases();

// Those with C++ in them.
void add_app_cases(std::vector<RecoveryCase>& cases);

// The sorted rows that files of JSON or of changes stand for, each after its folder. Fails the test
// if, in the order of their names, one retracts a row that is not there.
Lines table_in(const FileContents& files);

}  // namespace weir
