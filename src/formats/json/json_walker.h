#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "formats/json/json_options.h"
#include "formats/json/staged_column.h"
#include "formats/quick_readers.h"

namespace weir {

// The parser for lines that have no common shape, as when fields come in any order or many are
// optional. It goes through a line once, finds each member's column by a hash of its name, and
// builds no tree. What is bad or doubtful, such as a name that comes twice, it leaves to the
// general parser.
class JsonWalker {
 public:
  // Gives nothing for a row with an ARRAY or a MAP. It refers to `row` and its children.
  static std::optional<JsonWalker> make(StagedColumn& row, const JsonReadOptions& options);

  // Stages the line at `at`, or returns false and may leave values and NULLs behind. Requires: it
  // ends in a newline.
  bool read(const char* at, uint32_t line);

 private:
  struct Text {};
  struct OtherScalar {};
  struct Inner {
    size_t object;
  };
  struct Member {
    StringView name;
    StagedColumn* column;
    std::variant<Text, QuickInteger, QuickDouble, QuickDecimal, OtherScalar, Inner> reader;
    uint64_t last_visit = 0;  // Of its object, in which it was there.
  };
  struct Object {
    Member* find(const StringView& name);

    std::vector<Member> members;
    std::vector<uint32_t> places;  // By hash: one more than a member's index, or 0.
    uint64_t visits = 0;
  };

  explicit JsonWalker(bool needs_all_fields) : needs_all_fields_(needs_all_fields) {}

  bool add_object(StagedColumn& row, int depth);
  const char* read_object(const char* at, Object& object, uint32_t line);
  const char* read_value(const char* at, const Member& member, uint32_t line);

  bool needs_all_fields_;
  std::vector<Object> objects_;  // The record is the last.
};

}  // namespace weir
