#include "sql/parse/lexer.h"

#include <charconv>
#include <optional>

#include <fmt/core.h>
#include <utf8proc.h>

#include "base/ascii.h"
#include "base/text.h"
#include "sql/limits.h"

namespace weir {
namespace {

constexpr std::string_view kTwoCharacterSymbols[] = {"<>", "!=", "<=", ">=", "||", "=>"};
constexpr std::string_view kSymbols = "()[],.:;+-*/%=<>";

std::optional<uint32_t> parse_hex(std::string_view digits, size_t count) {
  if (digits.size() < count) return std::nullopt;
  uint32_t value = 0;
  const char* end = digits.data() + count;
  if (std::from_chars(digits.data(), end, value, 16).ptr != end) return std::nullopt;
  return value;
}

struct Character {
  int32_t code = -1;  // Negative for broken UTF-8.
  size_t bytes = 1;
};

Character first_character(std::string_view text) {
  Character character;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                      static_cast<ssize_t>(text.size()), &character.code);
  return bytes > 0 ? Character{character.code, static_cast<size_t>(bytes)} : Character{};
}

bool is_space(int32_t code) {
  return (code >= '\t' && code <= '\r') || utf8proc_category(code) == UTF8PROC_CATEGORY_ZS;
}

// Letters, marks and digits of any script.
bool is_word_character(int32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  return code == '_' || code == '$' ||
         (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL);
}

std::string decode_unicode_escapes(std::string_view text, const Span& span) {
  std::string decoded;
  while (!text.empty()) {
    if (text[0] != '\\' || text.starts_with("\\\\")) {
      decoded += text[0];
      text.remove_prefix(text[0] == '\\' ? 2 : 1);
      continue;
    }
    const bool is_long = text.starts_with("\\+");
    text.remove_prefix(is_long ? 2 : 1);
    std::optional<uint32_t> code = parse_hex(text, is_long ? 6 : 4);
    if (code) text.remove_prefix(is_long ? 6 : 4);
    if (code && *code >> 10 == 0xD800 >> 10 && text.starts_with('\\')) {
      const std::optional<uint32_t> low = parse_hex(text.substr(1), 4);
      if (low && *low >> 10 == 0xDC00 >> 10) {
        code = 0x10000 + ((*code & 0x3FF) << 10) + (*low & 0x3FF);
        text.remove_prefix(5);
      }
    }
    if (!code || !utf8proc_codepoint_valid(static_cast<int32_t>(*code))) {
      throw SqlError(span, "this string has a wrong Unicode escape",
                     R"(write a character as \00e9 or \+01f600, and a backslash as \\)");
    }
    uint8_t bytes[4];
    decoded.append(bytes, bytes + utf8proc_encode_char(static_cast<int32_t>(*code), bytes));
  }
  return decoded;
}

std::string decode_hex(std::string_view text, const Span& span) {
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(2)) {
    const std::optional<uint32_t> byte = parse_hex(text, 2);
    if (!byte) throw SqlError(span, "a binary literal needs pairs of hex digits", "as in X'00ff'");
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

class Lexer {
 public:
  explicit Lexer(const std::shared_ptr<const Script>& script)
      : script_(script), text_(script->text) {}

  std::vector<Token> run() {
    if (text_.size() > kLongestScriptBytes) {
      throw SqlError({}, fmt::format("the script is longer than {} MiB", kLongestScriptBytes >> 20),
                     "keep data in files and read it through a table");
    }
    take(kByteOrderMark);
    std::vector<Token> tokens;
    for (skip_blanks(); !rest().empty(); skip_blanks()) tokens.push_back(next());
    const uint32_t end = tokens.empty() ? 0 : tokens.back().span.end;
    tokens.push_back({TokenKind::End, "", {script_, end, end}});
    return tokens;
  }

 private:
  std::string_view rest() const { return text_.substr(at_); }
  char peek(size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : ' ';
  }
  Span span(size_t begin, size_t end) const {
    return {script_, static_cast<uint32_t>(begin), static_cast<uint32_t>(end)};
  }
  Span taken() const { return span(start_, at_); }
  Token verbatim(TokenKind kind) const { return {kind, std::string(taken().text()), taken()}; }

  bool take(std::string_view prefix) {
    if (!equals_ignoring_case(rest().substr(0, prefix.size()), prefix)) return false;
    at_ += prefix.size();
    return true;
  }

  bool take_while(bool (*fits)(int32_t)) {
    const size_t begin = at_;
    while (!rest().empty()) {
      const Character character = first_character(rest());
      if (character.code < 0 || !fits(character.code)) break;
      at_ += character.bytes;
    }
    return at_ > begin;
  }

  void skip_blanks() {
    while (true) {
      take_while(is_space);
      if (take("--") || take("//")) {
        at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      } else if (peek(2) != '+' && take("/*")) {
        const size_t end = text_.find("*/", at_);
        if (end == std::string_view::npos) {
          throw SqlError(span(at_ - 2, at_), "this comment is never closed", "end it with */");
        }
        at_ = end + 2;
      } else {
        return;
      }
    }
  }

  Token next() {
    start_ = at_;
    if (take("'")) return quoted(TokenKind::String, '\'');
    if (take("`")) return quoted(TokenKind::QuotedName, '`');
    if (take("\"")) return quoted(TokenKind::DoubleQuoted, '"');
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return number();
    if (take("U&'")) {
      const std::string escaped = until('\'');
      return {TokenKind::String, decode_unicode_escapes(escaped, taken()), taken()};
    }
    if (take("X'")) {
      const std::string digits = until('\'');
      return {TokenKind::Bytes, decode_hex(digits, taken()), taken()};
    }
    if (take_while(is_word_character)) return verbatim(TokenKind::Word);
    return symbol();
  }

  // Reads up to the closing quote. A doubled quote stands for itself.
  std::string until(char quote_mark) {
    std::string value;
    while (!rest().empty()) {
      if (peek() == quote_mark) {
        ++at_;
        if (peek() != quote_mark) return value;
      }
      const Character character = first_character(rest());
      if (character.code < 0) fail_on_character();
      value += rest().substr(0, character.bytes);
      at_ += character.bytes;
    }
    throw SqlError(span(start_, start_ + 1), "this quote is never closed",
                   fmt::format("end it with {0}, and write {0}{0} for one inside it", quote_mark));
  }

  Token quoted(TokenKind kind, char quote_mark) {
    std::string value = until(quote_mark);
    if (kind == TokenKind::QuotedName && value.empty()) {
      throw SqlError(taken(), "a name cannot be empty");
    }
    return {kind, std::move(value), taken()};
  }

  Token number() {
    const auto digit = [](int32_t code) { return code >= '0' && code <= '9'; };
    take_while(digit);
    if (take(".")) take_while(digit);
    const size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if (is_digit(peek(1 + sign)) && take("E")) {
      at_ += sign;
      take_while(digit);
    }
    if (take_while(is_word_character)) {
      throw SqlError(taken(),
                     fmt::format("{} is neither a number nor a name", quote(taken().text())),
                     "put a name that starts with a digit in backticks");
    }
    return verbatim(TokenKind::Number);
  }

  Token symbol() {
    if (take(in_hint_ ? "*/" : "/*+")) {
      in_hint_ = !in_hint_;
      return verbatim(TokenKind::Symbol);
    }
    for (const std::string_view pair : kTwoCharacterSymbols) {
      if (take(pair)) return verbatim(TokenKind::Symbol);
    }
    if (kSymbols.find(peek()) == std::string_view::npos || rest().starts_with("::"))
      fail_on_character();
    ++at_;
    return verbatim(TokenKind::Symbol);
  }

  [[noreturn]] void fail_on_character() const {
    const Character character = first_character(rest());
    const Span place = span(at_, at_ + character.bytes);
    if (character.code < 0) throw SqlError(place, "the script is not UTF-8", "save it as UTF-8");
    std::string hint;
    if (character.code >= 0x2018 && character.code <= 0x201F) hint = "use straight quotes: 'text'";
    if (rest().starts_with("::")) hint = "write CAST(value AS type)";
    if (rest().starts_with("&&")) hint = "write AND";
    if (rest().starts_with('#')) hint = "a comment starts with --";
    throw SqlError(place, fmt::format("unexpected character {}", quote(place.text())), hint);
  }

  std::shared_ptr<const Script> script_;
  std::string_view text_;
  size_t start_ = 0;  // Of the token being read.
  size_t at_ = 0;
  bool in_hint_ = false;
};

}  // namespace

std::vector<Token> tokenize(const std::shared_ptr<const Script>& script) {
  return Lexer(script).run();
}

}  // namespace weir
