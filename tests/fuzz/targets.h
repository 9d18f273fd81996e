#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace weir::fuzz {

// Gives any bytes to one of Weir's parsers. It may refuse them as it would a user's. All else is a
// finding: a crash, another exception, or two ways of reading that disagree.
struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
  std::vector<std::string> (*seeds)();  // Valid inputs to start from.
};

extern const Target kSql, kCsv, kJson, kValues, kAvro, kCheckpoint, kNetwork, kKafka;
inline constexpr const Target* kTargets[] = {&kSql,  &kCsv,        &kJson,    &kValues,
                                             &kAvro, &kCheckpoint, &kNetwork, &kKafka};

// Takes the first byte, with which an input chooses among ways to be read.
inline uint8_t take_choice(std::string_view& input) {
  if (input.empty()) return 0;
  const auto choice = static_cast<uint8_t>(input[0]);
  input.remove_prefix(1);
  return choice;
}

// Returns whether `read` went through.
template <typename Refusal = Error, typename Read>
bool unless_refused(Read read) {
  try {
    read();
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

}  // namespace weir::fuzz
