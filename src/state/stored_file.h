#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/storage.h"

// What all files of a state folder share.
namespace weir {

// Each starts with eight letters that say what it is, and then the version of its format.
struct FileHeading {
  static constexpr size_t kBytes = 9;

  std::string_view letters;
  uint8_t version;

  std::string text() const { return std::string(letters) + static_cast<char>(version); }
  // Throws RunError unless `bytes` start with it.
  void check(std::string_view bytes, const std::string& path) const;
};

RunError damage_error(const std::string& path, std::string_view symptom);

// A small file is its heading, a body, and a checksum of both.
std::string seal(const FileHeading& heading, std::string_view body);
// Returns the body. Throws RunError.
std::string_view unseal(const FileHeading& heading, std::string_view bytes,
                        const std::string& path);

// These throw RunError. A file that is replaced is whole at all times, and durable in the end.
// Writers that may meet give different suffixes for what is unfinished.
std::string read_whole_file(Storage& storage, const std::string& path);
void replace_file(Storage& storage, const std::string& path, std::string_view bytes,
                  std::string_view suffix = ".new");

}  // namespace weir
