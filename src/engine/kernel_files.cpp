#include "engine/kernel_files.h"

#include <algorithm>
#include <sstream>

#include "base/text.h"
#include "data/parse_value.h"

namespace weir {
namespace {

using Words = std::vector<std::string>;

bool lists(const std::string& list, std::string_view controller) {
  return controller.empty() || std::ranges::count(split(list, ','), controller) > 0;
}

}  // namespace

Words split(const std::string& text, char separator) {
  Words parts;
  std::istringstream in(text);
  for (std::string part; std::getline(in, part, separator);) parts.push_back(part);
  return parts;
}

std::string read_small_file(Storage& storage, const std::string& path) {
  constexpr size_t kBlockBytes = 16 << 10;
  std::string text;
  try {
    const std::unique_ptr<ReadableFile> file = storage.open_file(path);
    for (size_t size = 0; size == text.size();) {
      text.resize(size + kBlockBytes);
      size += file->read_at(size, std::span(text).subspan(size));
      if (size < text.size()) return text.substr(0, size);
    }
  } catch (const std::system_error&) {
    text.clear();
  }
  return text;
}

std::optional<int64_t> number_after(const std::string& text, std::string_view label) {
  for (const std::string& line : split(text, '\n')) {
    if (!line.starts_with(label)) continue;
    const std::string_view rest = trim(std::string_view(line).substr(label.size()));
    const std::optional<int64_t> number = parse_integer(rest.substr(0, rest.find(' ')));
    return number && rest.ends_with(" kB") ? *number * 1024 : number;
  }
  return std::nullopt;
}

Words cgroup_folders(Storage& storage, std::string_view file_system, std::string_view controller) {
  std::optional<std::string> own;
  for (const std::string& line : split(read_small_file(storage, "/proc/self/cgroup"), '\n')) {
    const Words parts = split(line, ':');
    if (parts.size() < 3 || parts[1].empty() != controller.empty()) continue;
    if (lists(parts[1], controller)) own = line.substr(line.find(":/") + 1);
  }
  Words folders;
  for (const std::string& line : split(read_small_file(storage, "/proc/self/mountinfo"), '\n')) {
    const Words fields = split(line, ' ');
    const auto dash = std::ranges::find(fields, "-");
    if (!own || dash - fields.begin() < 5 || fields.end() - dash < 4) continue;
    if (dash[1] != file_system || !lists(dash[3], controller)) continue;
    // In a container, what is mounted is the part of the hierarchy from `root` down.
    const std::string& root = fields[3];
    folders.push_back(fields[4]);
    for (const std::string& name :
         split(own->starts_with(root) ? own->substr(root.size()) : "", '/')) {
      if (!name.empty()) folders.push_back(folders.back() + "/" + name);
    }
  }
  return folders;
}

}  // namespace weir
