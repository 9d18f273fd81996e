#pragma once

#include <map>
#include <string>
#include <string_view>

namespace weir {

// Remembers what was compiled from the texts of an argument, so that a constant is compiled once.
// It belongs in a kernel's captures, which gives each thread its own: a copy starts empty.
template <typename Compiled>
class PatternCache {
 public:
  // `is_constant` promises that every text will be the same.
  explicit PatternCache(bool is_constant = false) : is_constant_(is_constant) {}
  PatternCache(const PatternCache& other) : is_constant_(other.is_constant_) {}
  PatternCache& operator=(const PatternCache&) = delete;

  // Valid until the next call. `settings` go to the constructor, and must be the same every time.
  template <typename... Settings>
  const Compiled& get(std::string_view text, const Settings&... settings) {
    return latest_ && (is_constant_ || text == latest_text_) ? *latest_ : find(text, settings...);
  }

 private:
  static constexpr size_t kCapacity = 32;

  template <typename... Settings>
  [[gnu::noinline]] const Compiled& find(std::string_view text, const Settings&... settings) {
    auto found = compiled_.find(text);
    if (found == compiled_.end()) {
      if (compiled_.size() == kCapacity) compiled_.clear();
      found = compiled_.try_emplace(std::string(text), text, settings...).first;
    }
    latest_text_ = found->first;
    latest_ = &found->second;
    return *latest_;
  }

  bool is_constant_;
  std::map<std::string, Compiled, std::less<>> compiled_;
  std::string_view latest_text_;
  const Compiled* latest_ = nullptr;
};

}  // namespace weir
