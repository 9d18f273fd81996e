#include "connectors/file/file_remarks.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace weir {

void FileRemarks::saw_head(const std::string& file, const InputLayout& layout) {
  if (layout.title_lines > 0) {
    say_once(
        "title",
        fmt::format("{} has {} above its header, which {} skipped", quote(file),
                    counted(layout.title_lines, "line"), layout.title_lines == 1 ? "is" : "are"),
        "");
  }
  if (!layout.absent) return;
  for (const AbsentField& field : *layout.absent) {
    if (!field.has_near_miss) continue;
    say_once("field " + field.name,
             fmt::format("the first rows of {} have no field {}, so it is NULL there", quote(file),
                         quote(field.name)),
             field.hint);
  }
  if (!absent_) absent_ = layout.absent;
  std::erase_if(*absent_, [&](const AbsentField& field) {
    return std::ranges::count(*layout.absent, field.name, &AbsentField::name) == 0;
  });
}

void FileRemarks::assumed(const std::string& file, Assumptions made) {
  if (made.western_text && !said_.contains("charset")) {
    say_once(
        "charset",
        fmt::format("{} has text that is not UTF-8, which is read as Windows-1252", quote(file)),
        "to confirm that or name another encoding, set 'source.charset'");
  }
  if (made.blank_rows && !said_.contains("blank rows")) {
    say_once("blank rows", fmt::format("{} has blank rows, which are skipped", quote(file)),
             "set 'csv.skip-blank-rows' = 'true' to confirm that, or 'false' to read them");
  }
}

void FileRemarks::saw_rows(size_t count, const std::vector<std::string>& filled) {
  rows_ += count;
  if (!absent_) return;
  std::erase_if(*absent_, [&](const AbsentField& field) {
    return std::ranges::count(filled, field.name) > 0;
  });
}

void FileRemarks::finished_file() {
  if (--unfinished_files_ == 0) report_absent();
}

void FileRemarks::caught_up() {
  constexpr uint64_t kEnoughRows = 100;
  if (rows_ >= kEnoughRows) report_absent();
}

void FileRemarks::report_absent() {
  if (!absent_ || rows_ == 0) return;
  for (const AbsentField& field : std::exchange(*absent_, {})) {
    say_once("field " + field.name,
             fmt::format("no row has the field {}, so it is NULL in all {} read", quote(field.name),
                         counted(rows_, "row")),
             field.hint);
  }
}

void FileRemarks::say_once(const std::string& topic, const std::string& message,
                           const std::string& hint) {
  if (said_.insert(topic).second)
    warn_(printable(message) + (hint.empty() ? "" : "\n  hint: " + hint));
}

std::vector<std::string> filled_fields(const InputLayout& layout, const Batch& batch) {
  std::vector<std::string> filled;
  if (!layout.absent || batch.rows == 0) return filled;
  for (const AbsentField& field : *layout.absent) {
    const Column* column = batch.columns[field.path[0]].get();
    for (const size_t child : std::span(field.path).subspan(1)) column = column->child(child).get();
    size_t row = 0;
    while (row < batch.rows && column->is_null(row)) ++row;
    if (row < batch.rows) filled.push_back(field.name);
  }
  return filled;
}

}  // namespace weir
