#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What /proc says of a process. Each gives nothing if that has ended, or may not be looked at.
namespace weir::probe {

std::string proc_path(pid_t process, std::string_view file);
std::string read_proc_file(pid_t process, std::string_view file);
// What follows "name:" in a file such as status or io, without the space around it.
std::string_view proc_field(std::string_view text, std::string_view name);

struct ProcessStatus {
  std::string name;
  pid_t parent = 0;
  bool is_zombie = false;
  int64_t threads = 0;
  // In clock ticks.
  int64_t user_time = 0;
  int64_t kernel_time = 0;
  int64_t start_time = 0;
};
std::optional<ProcessStatus> status_of(pid_t process);

std::vector<pid_t> all_processes();
std::vector<pid_t> threads_of(pid_t process);

// Memory that holds code.
struct Mapping {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  uint64_t inode = 0;  // 0 for code that was made at run time.
  std::string path;

  bool operator==(const Mapping&) const = default;
};
std::vector<Mapping> code_of(pid_t process);

}  // namespace weir::probe
