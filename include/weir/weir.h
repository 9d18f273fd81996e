#pragma once

// Keyed processing elements and SQL in a C++ program. Start at app.h and context.h. What is in
// namespace weir::detail may change with any release.

#include "weir/app.h"
#include "weir/context.h"
#include "weir/plugin.h"
#include "weir/run.h"
#include "weir/stream.h"
#include "weir/types.h"
