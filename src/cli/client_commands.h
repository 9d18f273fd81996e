#pragma once

#include "cli/arguments.h"
#include "cli/terminal.h"

namespace weir {

// `weir submit` and the other commands that call a node. Throws SqlError or RunError.
ExitStatus run_client(const Arguments& arguments, Terminal& terminal);

}  // namespace weir
