#include "bench/input_file.h"

#include <unistd.h>

#include <filesystem>
#include <memory>
#include <system_error>

namespace weir::bench {

void write_input(const std::string& path, int64_t lines,
                 const std::function<void(FILE* file, int64_t line)>& write_line) {
  const auto require = [&](bool done) {
    if (!done) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  };
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "w"), std::fclose);
  require(file != nullptr);
  for (int64_t line = 0; line < lines; ++line) write_line(file.get(), line);
  require(std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0);
}

void link_many_times(const std::string& path, int times) {
  std::filesystem::create_directory(path + ".links");
  for (int i = 0; i < times; ++i)
    std::filesystem::create_hard_link(path, path + ".links/" + std::to_string(i));
}

}  // namespace weir::bench
