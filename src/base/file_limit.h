#pragma once

namespace weir {

// As far as the process may, since the usual soft limit is only 1,024.
void raise_open_file_limit();

}  // namespace weir
