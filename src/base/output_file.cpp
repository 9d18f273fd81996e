#include "base/output_file.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "base/io_error.h"

namespace weir {
namespace {

void check(bool is_fine, const std::string& path) {
  if (!is_fine) throw io_error("write", path, std::system_error(errno, std::generic_category()));
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  std::error_code unknown;
  const std::filesystem::file_status status = std::filesystem::symlink_status(path_, unknown);
  // Opening a pipe would end its reader's input.
  if (std::filesystem::is_fifo(path_, unknown)) return;
  before_start({}, [&] { check(std::ofstream(path_, std::ios::app).is_open(), path_); });
  if (!std::filesystem::exists(status)) unlink(path_.c_str());
}

void OutputFile::write(std::string_view content) const {
  check((std::ofstream(path_) << content << std::flush).good(), path_);
}

}  // namespace weir
