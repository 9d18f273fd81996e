#include "base/escapes.h"

#include <charconv>
#include <cstdint>

#include <openssl/evp.h>

#include "base/ascii.h"

namespace weir {
namespace {

// Takes the escape at the start of `text`, if there is one.
std::optional<char> take_percent_escape(std::string_view& text) {
  uint8_t byte = 0;
  if (text.size() < 3 || text[0] != '%' ||
      std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr != text.data() + 3)
    return std::nullopt;
  text.remove_prefix(3);
  return static_cast<char>(byte);
}

char take_first(std::string_view& text) {
  const char first = text[0];
  text.remove_prefix(1);
  return first;
}

}  // namespace

void append_hex(std::string& out, std::string_view bytes, LetterCase letters) {
  const char* digits = letters == LetterCase::Lower ? "0123456789abcdef" : "0123456789ABCDEF";
  for (const unsigned char byte : bytes) {
    out += digits[byte >> 4];
    out += digits[byte & 15];
  }
}

void append_base64(std::string& out, std::string_view bytes) {
  const size_t start = out.size();
  out.resize(start + (bytes.size() + 2) / 3 * 4);
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(out.data() + start),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
}

void append_json_string(std::string& out, std::string_view text) {
  constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  out += '"';
  size_t written = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    if (byte >= ' ' && byte != '"' && byte != '\\') continue;
    out += text.substr(written, i - written);
    written = i + 1;
    if (const size_t letter = kSpecial.find(text[i]); letter != kSpecial.npos) {
      out += {'\\', kLetters[letter]};
    } else {
      append_hex(out += "\\u00", text.substr(i, 1), LetterCase::Upper);
    }
  }
  out += text.substr(written);
  out += '"';
}

void append_percent_escape(std::string& out, char byte) {
  append_hex(out += '%', {&byte, 1}, LetterCase::Upper);
}

std::string percent_encoded(std::string_view text, std::string_view also_plain) {
  constexpr std::string_view kPlain = "-._~";
  std::string out;
  for (const char c : text) {
    if (is_letter_or_digit(c) || kPlain.find(c) != kPlain.npos ||
        also_plain.find(c) != kPlain.npos) {
      out += c;
    } else {
      append_percent_escape(out, c);
    }
  }
  return out;
}

std::string percent_decoded(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::optional<char> escaped = take_percent_escape(text);
    out += escaped ? *escaped : take_first(text);
  }
  return out;
}

std::optional<std::string> form_decoded(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    if (const std::optional<char> escaped = take_percent_escape(text)) {
      out += *escaped;
      continue;
    }
    const char c = take_first(text);
    if (c == '%') return std::nullopt;
    out += c == '+' ? ' ' : c;
  }
  return out;
}

}  // namespace weir
