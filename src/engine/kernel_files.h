#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/storage.h"

// What /proc and /sys say.
namespace weir {

std::vector<std::string> split(const std::string& text, char separator);
// Empty if it cannot be read.
std::string read_small_file(Storage& storage, const std::string& path);
// The number that follows `label` at the start of a line. Nothing for "max" or "unlimited".
std::optional<int64_t> number_after(const std::string& text, std::string_view label);
// The folders of the process's cgroup and of those above it, from the top. `controller` is empty
// where all share one hierarchy.
std::vector<std::string> cgroup_folders(Storage& storage, std::string_view file_system,
                                        std::string_view controller);

}  // namespace weir
