#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "base/memory_storage.h"

namespace weir {

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);
// Copies the folder, if there is one, under its own last name.
void load(const std::filesystem::path& folder, MemoryStorage& storage);
// But for "input".
std::set<std::filesystem::path> folders_in(const std::filesystem::path& folder);

}  // namespace weir
