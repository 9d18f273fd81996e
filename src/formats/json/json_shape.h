#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json/byte_pattern.h"
#include "formats/json/json_options.h"
#include "formats/json/json_tree.h"
#include "formats/json/staged_column.h"

namespace weir {

// A place in one line of a block.
struct LineCursor {
  uint32_t offset;  // In the chunk's text.
  uint32_t line;    // In the block.
};

// The fast parser. Most inputs repeat the same bytes between their values, line after line:
//
//     {"id":  7  ,"user":{"name":  "eve"  }}\n
//     ------     ----------------         ----
//
// A shape is those bytes, learnt from one line. It reads a block a field at a time, so that each
// loop is short and predictable and the processor overlaps many lines. A line that differs in any
// way, or holds a bad value, drops out and is left to the slower parsers.
//
// Many values also keep their width: times, identifiers, codes. Until one is seen not to, it is
// checked together with the bytes around it, and is then taken from a known place, if it is wanted.
class JsonShape {
 public:
  // Gives nothing if lines like this need the general parser. `line` includes its newline, and
  // `record` is its parsed object. The shape refers to `row` and its children from then on.
  static std::optional<JsonShape> learn(std::string_view line, const JsonTreeNode& record,
                                        StagedColumn& row, const JsonReadOptions& options);

  // Stages the values of the lines that start at `cursors`, and returns the lines that fit. Those
  // that do not may leave values and NULLs behind. Requires: every line ends in a newline.
  std::span<LineCursor> read(const char* text, std::span<LineCursor> cursors) const;

  // If the line at `at` has this shape but for the widths of some values, stops counting on those.
  // Returns whether that changed anything.
  bool loosen(const char* at);

 private:
  class Learner;

  // The widths that a value may keep. Quotes are not counted.
  struct Form {
    enum class Kind : uint8_t { Any, Digits, QuotedDigits, Text };
    static Form of(std::string_view value, const StagedColumn* column);
    bool operator==(const Form&) const = default;

    Kind kind = Kind::Any;
    size_t width = 0;
  };
  struct Value {
    std::string prefix;              // The bytes before it.
    StagedColumn* column = nullptr;  // Null if it is only checked.
    JsonKind seen = JsonKind::Null;  // What it was in the line that taught this shape.
    Form form;
  };
  struct Capture {
    StagedColumn* column;
    size_t offset;
    size_t width;
  };
  // A pass over the lines: bytes in known places, and then one value of any width, or nothing.
  struct Step {
    BytePattern pattern;
    std::vector<Capture> captures;
    std::optional<size_t> value;
  };

  void plan_steps();
  std::span<LineCursor> read_step(const Step& step, const char* text, std::span<LineCursor> cursors,
                                  uint32_t* starts) const;

  std::vector<Value> values_;
  std::string suffix_;                 // From the last value through the newline.
  std::vector<StagedColumn*> absent_;  // NULL in every line of this shape.
  std::vector<Step> steps_;
};

}  // namespace weir
