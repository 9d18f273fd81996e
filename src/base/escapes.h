#pragma once

#include <optional>
#include <string>
#include <string_view>

// Ways to write any bytes as plain text.
namespace weir {

enum class LetterCase { Lower, Upper };
void append_hex(std::string& out, std::string_view bytes, LetterCase letters = LetterCase::Lower);
// Requires: less than 2 GB of bytes.
void append_base64(std::string& out, std::string_view bytes);
// In quotes.
void append_json_string(std::string& out, std::string_view text);

// As in "%2F".
void append_percent_escape(std::string& out, char byte);
// As RFC 3986 has it: all but letters, digits, "-._~" and what is `also_plain`.
std::string percent_encoded(std::string_view text, std::string_view also_plain = "");
// A percent sign that starts no escape stands for itself.
std::string percent_decoded(std::string_view text);
// As a form's value, in which a plus is a space. Nothing if a percent sign starts no escape.
std::optional<std::string> form_decoded(std::string_view text);

}  // namespace weir
