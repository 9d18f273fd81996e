#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace s4 {

// The command line. An application takes its own options out, and the rest are Weir's. Methods
// throw std::invalid_argument.
class Options {
 public:
  explicit Options(std::vector<std::string> words) : words_(std::move(words)) {}

  std::optional<std::string> take_text(std::string_view name);
  int64_t take_number(std::string_view name, int64_t otherwise, int64_t least = 1,
                      int64_t most = 1'000'000'000'000);
  bool take_flag(std::string_view name);

  bool has(std::string_view name) const;
  const std::vector<std::string>& rest() const { return words_; }

 private:
  std::vector<std::string> words_;
};

// As an SQL literal.
std::string sql_string(std::string_view text);

}  // namespace s4
