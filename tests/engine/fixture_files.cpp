#include "tests/engine/fixture_files.h"

#include <fstream>
#include <sstream>

namespace weir {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void write_file(const fs::path& path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

void load(const fs::path& folder, MemoryStorage& storage) {
  if (!fs::exists(folder)) return;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    storage.write(entry.path().lexically_relative(folder.parent_path()), read_file(entry));
  }
}

std::set<fs::path> folders_in(const fs::path& folder) {
  std::set<fs::path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory() && entry.path().filename() != "input") folders.insert(entry);
  }
  return folders;
}

}  // namespace weir
