#pragma once

#include <string>

#include "engine/job.h"

namespace weir {

// What the user should know of late, bad and shed rows: their counts, their causes and what would
// help. Each line ends in a newline. Empty if there were none. Requires: the job has finished.
std::string describe_losses(const Job& job);

}  // namespace weir
