#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <string>

namespace weir::bench {

// Has `write_line` write lines 0 to `lines` - 1, and waits until they are on disk.
void write_input(const std::string& path, int64_t lines,
                 const std::function<void(FILE* file, int64_t line)>& write_line);

// Makes the folder PATH.links, with that many links to the file: a long input that takes no more
// disk or cache.
void link_many_times(const std::string& path, int times);

}  // namespace weir::bench
