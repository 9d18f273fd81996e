#include "base/io_error.h"

#include <cerrno>

#include <fmt/core.h>

#include "base/text.h"

namespace weir {
namespace {

std::string hint_for(int code) {
  switch (code) {
    case EACCES:
    case EPERM: return "check its permissions, and those of the folders above it";
    case EROFS: return "choose a path on a file system that can be written";
    case ENOSPC:
    case EDQUOT: return "free some space, or write to another disk";
    case EMFILE: return "raise the limit on open files: ulimit -n";
    case ENOENT: return "check the path, and that no other program is moving it";
    case ENOTDIR:
    case EEXIST: return "a file is in the way; choose another path";
    default: return "";
  }
}

}  // namespace

RunError io_error(std::string_view verb, std::string_view name, const std::system_error& cause) {
  const bool is_of_the_system =
      cause.code().default_error_condition().category() == std::generic_category();
  return RunError(
      fmt::format("cannot {} {}: {}", verb, quote(name), ascii_lower(cause.code().message())),
      is_of_the_system ? hint_for(cause.code().value()) : "");
}

}  // namespace weir
