#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

// Converts text between UTF-8 and a character set, as Java names it. Used by one thread at a time.
class Charset {
 public:
  static bool is_known(const std::string& name);
  // Requires: is_known(name).
  explicit Charset(const std::string& name);
  ~Charset();

  bool is_utf8() const { return !converters_; }

  // Each gives nothing for text that cannot be converted. The result lasts until the next call.
  std::optional<std::string_view> decode(std::string_view bytes);
  std::optional<std::string_view> encode(std::string_view utf8);

 private:
  struct Converters;
  std::unique_ptr<Converters> converters_;
};

// The encoding that the start of a text shows it to be in, if that is UTF-16 or UTF-32. Without a
// byte-order mark, the text must start with two Latin characters.
std::optional<std::string> wide_charset_of(std::string_view start);

// Turns a stream of text into UTF-8. What is not in the character set becomes the byte FF, which
// UTF-8 never has.
class Transcoder {
 public:
  // Requires: Charset::is_known(charset).
  explicit Transcoder(const std::string& charset);
  ~Transcoder();

  // Takes all of `in` but for a character that is cut off, unless the stream `has_ended`.
  void convert(std::string_view& in, bool has_ended, std::string& out);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir
