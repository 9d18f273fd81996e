#include "probe/proc_files.h"

#include <fcntl.h>

#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <sstream>

#include <fmt/core.h>

#include "base/text.h"
#include "probe/descriptor.h"

namespace weir::probe {
namespace {

std::vector<pid_t> numbers_in(const std::string& folder) {
  std::vector<pid_t> numbers;
  std::error_code ended;
  for (std::filesystem::directory_iterator entry(folder, ended), end; !ended && entry != end;
       entry.increment(ended)) {
    const std::string name = entry->path().filename();
    if (name.find_first_not_of("0123456789") == name.npos) numbers.push_back(std::stoi(name));
  }
  return numbers;
}

}  // namespace

std::string proc_path(pid_t process, std::string_view file) {
  return fmt::format("/proc/{}/{}", process, file);
}

std::string read_proc_file(pid_t process, std::string_view file) {
  const Descriptor opened(open(proc_path(process, file).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  char block[16 << 10];
  for (ssize_t count = 0; (count = read(opened.number(), block, sizeof block)) > 0;)
    text.append(block, count);
  return text;
}

std::string_view proc_field(std::string_view text, std::string_view name) {
  const std::string label = fmt::format("\n{}:", name);
  const size_t start = text.starts_with(label.substr(1)) ? 0 : text.find(label);
  if (start == text.npos) return {};
  text.remove_prefix(text.find(':', start) + 1);
  return trim(text.substr(0, text.find('\n')));
}

std::optional<ProcessStatus> status_of(pid_t process) {
  const std::string text = read_proc_file(process, "stat");
  // The name may hold any character.
  const size_t open = text.find('('), close = text.rfind(')');
  if (close == text.npos) return std::nullopt;
  std::istringstream rest(text.substr(close + 1));
  std::vector<std::string> fields(3);  // Numbered as proc(5) has them.
  for (std::string field; rest >> field;) fields.push_back(field);
  if (fields.size() <= 22) return std::nullopt;
  const int64_t threads = std::stoll(fields[20]);
  return ProcessStatus{text.substr(open + 1, close - open - 1),
                       std::stoi(fields[4]),
                       fields[3] == "Z" && threads <= 1,
                       threads,
                       std::stoll(fields[14]),
                       std::stoll(fields[15]),
                       std::stoll(fields[22])};
}

std::vector<pid_t> all_processes() { return numbers_in("/proc"); }
std::vector<pid_t> threads_of(pid_t process) { return numbers_in(proc_path(process, "task")); }

std::vector<Mapping> code_of(pid_t process) {
  std::vector<Mapping> code;
  std::istringstream lines(read_proc_file(process, "maps"));
  for (std::string line; std::getline(lines, line);) {
    Mapping mapping;
    char rights[5] = {};
    int path_start = 0;
    if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
                    &mapping.begin, &mapping.end, rights, &mapping.offset, &mapping.inode,
                    &path_start) != 5 ||
        rights[2] != 'x')
      continue;
    mapping.path = line.substr(path_start);
    code.push_back(std::move(mapping));
  }
  return code;
}

}  // namespace weir::probe
