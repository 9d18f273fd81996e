#pragma once

#include "cli/runner.h"

namespace weir {

// `weir predict`. Throws SqlError, and what the job fails with.
ExitStatus run_predict(const Arguments& arguments, Terminal& terminal, const Runner& runner,
                       const CompiledScript& script);

}  // namespace weir
