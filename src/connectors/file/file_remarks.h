#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/format.h"

namespace weir {

// Tells the user what was assumed of a table's files, and which columns they lack. Each thing is
// said once, however many files there are.
class FileRemarks {
 public:
  explicit FileRemarks(std::function<void(const std::string&)> warn) : warn_(std::move(warn)) {}

  void expect_file() { ++unfinished_files_; }
  void saw_head(const std::string& file, const InputLayout& layout);
  void assumed(const std::string& file, Assumptions made);
  // `filled` is from filled_fields().
  void saw_rows(size_t count, const std::vector<std::string>& filled);
  void finished_file();
  // For input that may never end: all that there is for now has been read.
  void caught_up();

 private:
  void say_once(const std::string& topic, const std::string& message, const std::string& hint);
  void report_absent();

  std::function<void(const std::string&)> warn_;
  std::set<std::string> said_;
  size_t unfinished_files_ = 0;
  uint64_t rows_ = 0;
  std::optional<std::vector<AbsentField>> absent_;  // From every file so far.
};

// The names of the layout's absent fields that have a value in `batch` after all.
std::vector<std::string> filled_fields(const InputLayout& layout, const Batch& batch);

}  // namespace weir
