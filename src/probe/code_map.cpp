#include "probe/code_map.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

namespace weir::probe {
namespace {

// The first way is root's alone. It and the last also reach a file that was deleted.
Descriptor open_mapped(pid_t process, const Mapping& mapping) {
  for (const std::string& way : {fmt::format("map_files/{:x}-{:x}", mapping.begin, mapping.end),
                                 "root" + mapping.path, std::string("exe")}) {
    const std::string path = proc_path(process, way);
    struct stat file{};
    if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode) ||
        (way == "exe" && file.st_ino != mapping.inode))
      continue;
    if (Descriptor opened{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)}) return opened;
  }
  return Descriptor();
}

}  // namespace

void CodeMap::refresh() {
  const std::vector<Mapping> code = code_of(process_);
  if (!code.empty())
    is_jvm_ = std::ranges::any_of(
        code, [](const Mapping& one) { return one.path.find("/libjvm.so") != one.path.npos; });
  for (const Mapping& mapping : code) {
    if (std::ranges::count(mappings_, mapping) > 0) continue;
    mappings_.push_back(mapping);
    if (mapping.inode == 0) continue;
    CodeFile& file = files_[{mapping.inode, mapping.path}];
    if (!file.descriptor) file = {open_mapped(process_, mapping), proc_path(process_, "root")};
  }
}

const Frame* CodeMap::find(uint64_t address) {
  const auto [entry, is_new] = frames_.try_emplace(address);
  if (is_new) entry->second = resolve(address);
  return entry->second ? &*entry->second : nullptr;
}

std::optional<Frame> CodeMap::resolve(uint64_t address) {
  for (const Mapping& mapping : mappings_ | std::views::reverse) {
    if (address < mapping.begin || address >= mapping.end) continue;
    if (mapping.path.starts_with("[v")) return Frame{mapping.path};
    if (mapping.inode != 0) {
      CodeFile& file = files_.at({mapping.inode, mapping.path});
      if (!file.symbols) file.symbols = read_elf_symbols(file.descriptor.number(), file.root);
      const std::string* symbol = file.symbols->find(address - mapping.begin + mapping.offset);
      if (symbol) return Frame{function_name(*symbol), true};
      return Frame{"[" + mapping.path.substr(mapping.path.rfind('/') + 1) + "]"};
    }
    for (const SymbolTable& map : perf_maps_ | std::views::reverse) {
      if (const std::string* symbol = map.find(address))
        return Frame{function_name(*symbol), true, true};
    }
    return Frame{"[compiled at run time]", false, true};
  }
  return std::nullopt;
}

}  // namespace weir::probe
