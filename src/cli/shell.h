#pragma once

#include "cli/arguments.h"
#include "cli/terminal.h"
#include "sql/compile.h"

namespace weir {

// `weir shell`. Goes on after errors. If the input is no terminal, the status is the last error's.
ExitStatus run_shell(const Arguments& arguments, Terminal& terminal, const GraphPtr& app);

}  // namespace weir
