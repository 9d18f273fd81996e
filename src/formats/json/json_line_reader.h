#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/chunk_builder.h"
#include "formats/json/json_options.h"
#include "formats/json/json_tree.h"

namespace weir {

// Reads any line into any types, and explains what is wrong with a bad one. It defines what a line
// means: JsonShape and JsonWalker may only be faster.
class JsonLineReader {
 public:
  explicit JsonLineReader(JsonReadOptions options) : options_(std::move(options)) {}

  // Adds a row for an object, one for each object of an array, and none for a blank line.
  // Requires: Buffer::kPadding bytes can be read after `line`, which leaves out its newline.
  void read(std::string_view line, RecordStart start, ChunkBuilder& out);
  // Whether a line since the last call was read as Windows-1252.
  bool take_western_use() { return std::exchange(saw_western_text_, false); }

 private:
  struct Path;

  void read_records(const JsonTreeNode* begin, const JsonTreeNode* end, RecordStart start,
                    ChunkBuilder& out);
  // Each adds one row to `column`, which is NULL if the value is bad.
  void read_value(const JsonTreeNode& node, ColumnBuilder& column, const Path& path);
  void read_scalar(const JsonTreeNode& node, ColumnBuilder& column, const Path& path);
  void read_array(const JsonTreeNode& array, ColumnBuilder& column, const Path& path);
  void read_map(const JsonTreeNode& object, ColumnBuilder& column, const Path& path);
  void read_row(const JsonTreeNode& object, ColumnBuilder& column, const Path* path);

  BadRow describe_bad_node(const JsonTreeNode& node, std::string_view path, const Type& type) const;
  template <typename Describe>
  void note_bad_field(Describe describe);

  JsonReadOptions options_;
  JsonTree tree_;
  std::vector<const JsonTreeNode*> members_;  // A stack, with a run for each ROW being read.
  std::string scratch_;
  std::string converted_line_;
  bool saw_western_text_ = false;
  bool row_is_bad_ = false;
  bool needs_reason_ = false;
  BadRow reason_;
};

}  // namespace weir
