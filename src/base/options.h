#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace weir {

// One 'key' = 'value' of a WITH clause or a SET, as written.
struct Option {
  std::string key;
  std::string value;
  Span key_span;
  Span value_span;
};

// From then on ${NAME} works for these names alone. Call it before any thread starts.
void restrict_variables(std::vector<std::string> names);

// Reads options by type, and remembers what was asked for so that the rest can be refused.
//
// ${NAME} in a value is replaced from the environment; messages show the value as written.
// Every method throws SqlError, pointing at the option, for a value that does not suit.
class OptionReader {
 public:
  // `owner` is where to point when a required option is missing.
  OptionReader(std::vector<Option> options, Span owner);

  std::optional<std::string> text(std::string_view key);
  std::string required_text(std::string_view key, std::string_view example);
  std::optional<bool> boolean(std::string_view key);
  std::optional<int64_t> integer(std::string_view key, int64_t least, int64_t most);
  std::optional<double> number(std::string_view key);
  // "500 ms", "1s", "2 min", "1 h", "1 d". A bare number is milliseconds.
  std::optional<int64_t> duration_ms(std::string_view key);
  // "64kb", "128 MB", in powers of 1,024. A bare number is bytes.
  std::optional<int64_t> byte_size(std::string_view key);
  // The index of the value among `choices`, whatever its letter case.
  std::optional<size_t> choice(std::string_view key, const std::vector<std::string>& choices);

  // What follows `prefix` in each key that starts with it. Does not count as asking for them.
  std::vector<std::string> keys_under(std::string_view prefix) const;
  // While one lives, each key that is asked for is taken to start with its prefix.
  class Prefix {
   public:
    Prefix(OptionReader& reader, std::string_view prefix);
    Prefix(const Prefix&) = delete;
    ~Prefix() { reader_.prefix_.resize(outer_size_); }

   private:
    OptionReader& reader_;
    size_t outer_size_;
  };
  // The key as the user must write it.
  std::string full_key(std::string_view key) const { return prefix_ + std::string(key); }

  // The option as written, or null. Counts as asking for it.
  const Option* find(std::string_view short_key);
  // Throws "'<value>' is no valid value for '<key>'". Requires: the option is present.
  [[noreturn]] void reject(std::string_view key, std::string hint);
  // Throws for the first option that nobody asked for, suggesting one that somebody did.
  void reject_unknown() const;

 private:
  std::vector<Option> options_;
  Span owner_;
  std::string prefix_;
  std::vector<std::string> known_keys_;
};

}  // namespace weir
