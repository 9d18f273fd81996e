#pragma once

#include "cli/arguments.h"
#include "sql/compile.h"

namespace weir {

// Does what the arguments say. Reports every error itself. `app` is that of the program, if it has
// one.
ExitStatus run_command(const Arguments& arguments, GraphPtr app = {});

}  // namespace weir
