#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "expr/cell.h"
#include "expr/json/document.h"

namespace weir {

// Builds JSON text as Flink's functions write it: no spaces, keys in order, and numbers as Java's
// BigDecimal prints them. Reuses its memory.
class JsonWriter {
 public:
  std::string_view text() const { return text_; }
  void clear() { text_.clear(); }

  void add_verbatim(std::string_view text) { text_ += text; }
  void add_node(const JsonNode& node);
  // As add_node(), but a string has no quotes or escapes.
  void add_unquoted(const JsonNode& node);
  // Requires: can_write(value.type()).
  void add_cell(Cell value);
  static bool can_write(const Type& type);

  // An object is made by noting members, which may nest, and closing it with what open_object()
  // gave. Of equal keys the last wins.
  size_t open_object() const { return members_.size(); }
  void note_member(std::string_view key, Cell value);
  enum class Values { AreCells, AreJson };
  void close_object(size_t opened, Values values);

 private:
  struct Member {
    std::string_view key;
    size_t position;
    Cell value;
  };

  void add_real(std::string_view number);
  void add_nested(Cell value);

  std::string text_;
  std::string scalar_;
  std::string digits_;
  JsonNodes nodes_;              // A stack of the children being written.
  std::vector<Member> members_;  // Likewise.
};

}  // namespace weir
