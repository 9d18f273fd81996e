#pragma once

#include <string>
#include <string_view>

namespace weir {

// A file for the result of long work. A wrong path is refused before that, and what the file holds
// stays until the result is there.
class OutputFile {
 public:
  // Throws SqlError.
  explicit OutputFile(std::string path);
  // Throws RunError.
  void write(std::string_view content) const;

 private:
  std::string path_;
};

}  // namespace weir
