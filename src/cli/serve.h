#pragma once

#include "cli/arguments.h"
#include "cli/terminal.h"
#include "sql/compile.h"

namespace weir {

// `weir serve`, until SIGINT or SIGTERM. Throws SqlError or RunError.
ExitStatus run_node(const Arguments& arguments, Terminal& terminal, GraphPtr app);

}  // namespace weir
