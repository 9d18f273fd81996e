#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/escapes.h"
#include "expr/catalog.h"
#include "expr/functions/families.h"
#include "expr/utf16.h"

namespace weir {
namespace {

using Text = std::string_view;

constexpr RowError kNotBase64{"{0} is not Base64", "leave such rows out with WHERE"};
constexpr Text kSmallDigits = "0123456789abcdef";
constexpr Text kCapitalDigits = "0123456789ABCDEF";

unsigned char* bytes_of(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::optional<Text> from_hex(Text text, std::string& out) {
  // As in Flink, an odd first digit stands for a zero byte.
  if (text.size() % 2 == 1) {
    if (kSmallDigits.find(text[0]) == Text::npos && kCapitalDigits.find(text[0]) == Text::npos)
      return std::nullopt;
    out += '\0';
  }
  for (size_t at = text.size() % 2; at < text.size(); at += 2) {
    uint8_t byte = 0;
    const char* end = text.data() + at + 2;
    if (std::from_chars(end - 2, end, byte, 16).ptr != end) return std::nullopt;
    out += static_cast<char>(byte);
  }
  return out;
}

// The 64 bits of `value`, without leading zeros.
Text to_base(int64_t value, int base, std::string& out) {
  std::array<char, 64> digits{};
  out.assign(digits.begin(),
             std::to_chars(digits.begin(), digits.end(), static_cast<uint64_t>(value), base).ptr);
  for (char& c : out) c = kCapitalDigits[kSmallDigits.find(c)];
  return out;
}

// For a function of one argument, which is text or bytes.
Binder of_bytes(Type type, BoundFunction bound) {
  return [type = std::move(type), bound = std::move(bound)](Call& call) {
    call.take({Takes::TextOrBytes});
    return call.returns(type, bound);
  };
}

ExprPtr bind_hex(Call& call) {
  call.require_size(1);
  if (call.type(0).is_integer()) {
    return call.returns(Type::string(), per_row([](int64_t value, std::string& out) {
                          return to_base(value, 16, out);
                        }));
  }
  call.take(0, Takes::TextOrBytes);
  return call.returns(Type::string(), per_row([](Text bytes, std::string& out) {
                        append_hex(out, bytes, LetterCase::Upper);
                        return within_limit(out);
                      }));
}

RowResult<Text> to_base64(Text bytes, std::string& out) {
  if (bytes.size() > kLongestString) return kStringTooLong;
  append_base64(out, bytes);
  return out;
}

RowResult<Text> from_base64(Text text, std::string& out) {
  for (int i = 0; i < 2 && text.ends_with('='); ++i) text.remove_suffix(1);
  if (text.size() > kLongestString) return kStringTooLong;
  if (text.size() % 4 == 1 || text.find_first_of("= \t\r\n") != Text::npos) return kNotBase64;
  // The decoder wants whole groups of four. It writes after the padded copy that it reads.
  const size_t padded = (text.size() + 3) / 4 * 4;
  out.assign(text).resize(2 * padded, '=');
  if (EVP_DecodeBlock(bytes_of(out) + padded, bytes_of(out), static_cast<int>(padded)) < 0) {
    return kNotBase64;
  }
  out.erase(0, padded).resize(text.size() * 3 / 4);
  repair_utf8(out);
  return out;
}

Text latin1_character(int64_t code, std::string& out) {
  if (code < 0) return "";
  const auto byte = static_cast<uint8_t>(code);
  if (byte >= 0x80) out += static_cast<char>(0xC0 | byte >> 6);
  return out += static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
}

}  // namespace

void add_encodings(FunctionCatalog& catalog) {
  catalog.start_family("Encodings and hashes");
  catalog.scalar(
      "ASCII(s STRING)", "The first byte, which is negative beyond ASCII; 0 for ''.",
      [](Text text) -> int32_t { return text.empty() ? 0 : static_cast<int8_t>(text[0]); });
  catalog.scalar("CHR(code INT)", "The character with the code modulo 256; '' below 0.",
                 [](int64_t code, std::string& out) { return latin1_character(code, out); });
  catalog.scalar("BIN(n BIGINT)", "n in binary digits.",
                 [](int64_t value, std::string& out) { return to_base(value, 2, out); });
  catalog.add("HEX(BIGINT, STRING or BYTES)", "The number or the bytes in hexadecimal.", bind_hex);
  catalog.add("UNHEX(s STRING)", "The BYTES that the hexadecimal digits spell, or NULL.",
              of_bytes(Type::bytes(),
                       per_row([](Text text, std::string& out) { return from_hex(text, out); })));
  catalog.add("TO_BASE64(STRING or BYTES)", "The bytes in Base64.",
              of_bytes(Type::string(), per_row([](Text bytes, std::string& out) {
                         return to_base64(bytes, out);
                       })));
  catalog.add("FROM_BASE64(STRING or BYTES)", "The text that the Base64 spells.",
              of_bytes(Type::string(), per_row([](Text text, std::string& out) {
                         return from_base64(text, out);
                       })));
}

}  // namespace weir
