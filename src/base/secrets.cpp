#include "base/secrets.h"

#include <algorithm>
#include <optional>

#include "base/text.h"

namespace weir {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::string_view kKeyCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";

bool is_one_of(char c, std::string_view set) { return set.find(c) != kNone; }

bool has_only_variables(std::string_view text) {
  while (text.starts_with("${") && text.find('}') != kNone) {
    text.remove_prefix(text.find('}') + 1);
    if (text.starts_with(":${")) text.remove_prefix(1);
  }
  return text.empty();
}

class Finder {
 public:
  explicit Finder(std::string_view text) : text_(text) {}

  std::vector<SecretRange> run() const {
    std::vector<SecretRange> found;
    for (size_t at = next_of(kKeyCharacters, 0); at < text_.size();) {
      size_t end = past(kKeyCharacters, at);
      const bool is_scheme = text_.substr(end).starts_with("://");
      if (const auto secret = is_scheme ? user_info(end + 3) : value_of_key(at, end)) {
        const std::string_view value = text_.substr(secret->begin, secret->end - secret->begin);
        if (!has_only_variables(value)) found.push_back(*secret);
        end = secret->end;
      }
      at = next_of(kKeyCharacters, end);
    }
    return found;
  }

 private:
  char peek(size_t at) const { return at < text_.size() ? text_[at] : '\0'; }
  size_t next_of(std::string_view set, size_t at) const {
    return std::min(text_.find_first_of(set, at), text_.size());
  }
  size_t past(std::string_view set, size_t at) const {
    return std::min(text_.find_first_not_of(set, at), text_.size());
  }

  size_t past_blanks(size_t at) const {
    while (true) {
      at = past(kBlanks, at);
      if (text_.substr(at).starts_with("--")) {
        at = next_of("\n", at);
      } else if (text_.substr(at).starts_with("/*")) {
        at = std::min(text_.find("*/", at + 2), text_.size() - 2) + 2;
      } else {
        return at;
      }
    }
  }

  // Of 0 if there is none. A word processor makes quotes curly.
  size_t quote_bytes(size_t at) const {
    if (is_one_of(peek(at), "'\"`")) return 1;
    const bool is_punctuation = peek(at) == '\xE2' && peek(at + 1) == '\x80';
    return is_punctuation && is_one_of(peek(at + 2), "\x98\x99\x9C\x9D") ? 3 : 0;
  }

  // The end of a part of a URL, which may be inside an SQL string.
  size_t url_part_end(size_t at, std::string_view stops) const {
    at = next_of(stops, at);
    while (peek(at) == '\'' && peek(at + 1) == '\'') at = next_of(stops, at + 2);
    return at;
  }

  // A password may hold an unescaped "/", but then what follows the colon is no port.
  std::optional<SecretRange> user_info(size_t begin) const {
    constexpr size_t kLongestUrl = 8192;
    const Finder near(text_.substr(begin, kLongestUrl));
    std::string_view url = near.text_.substr(0, near.url_part_end(0, "'\r\n"));
    const size_t path = near.next_of("/? ", 0);
    const size_t colon = url.find(':');
    const bool has_port = colon < path && near.past("0123456789", colon + 1) > colon + 1 &&
                          is_one_of(near.peek(near.past("0123456789", colon + 1)), "/?, ");
    if (colon > path || has_port || url.starts_with('[')) url = url.substr(0, path);
    const size_t end = url.rfind('@');
    if (end == kNone) return std::nullopt;
    return SecretRange{begin, begin + end};
  }

  std::optional<SecretRange> value_of_key(size_t begin, size_t end) const {
    const size_t closing = quote_bytes(end);
    const size_t sign = past(kBlanks, end + closing);
    const size_t sign_end = past("=:>", sign);
    if (closing == 0 && peek(sign) != '=') return std::nullopt;
    if (!is_secret_option(text_.substr(begin, end - begin))) return std::nullopt;
    const size_t value = past_blanks(sign_end);
    const size_t opening = quote_bytes(value);
    if (opening == 1) return SecretRange{value + 1, quoted_end(value)};
    if (closing > 0) {
      if (sign == sign_end && opening == 0) return std::nullopt;
      // As in "cannot read 'secrets.csv': it is a folder".
      if (peek(sign) == ':' && opening == 0 && is_file_name(begin, end)) return std::nullopt;
      return SecretRange{value, next_of("\r\n", value)};
    }
    // Unlike a parameter, a column's name may be compared with anything.
    if (begin == 0 || !is_one_of(text_[begin - 1], "?&;'\"")) return std::nullopt;
    return SecretRange{sign_end, url_part_end(sign_end, "&'\r\n")};
  }

  bool is_file_name(size_t begin, size_t end) const {
    constexpr std::string_view kEndings[] = {".csv", ".json", ".jsonl", ".gz", ".zst", ".sql"};
    const auto is_its = [&](auto ending) { return text_.substr(0, end).ends_with(ending); };
    return (begin > 0 && text_[begin - 1] == '/') || std::ranges::any_of(kEndings, is_its);
  }

  // A single quote ends a value only where an option can end, since one inside may be undoubled.
  size_t quoted_end(size_t opening) const {
    const char mark = text_[opening];
    for (size_t at = opening + 1; at < text_.size(); ++at) {
      if (mark != '\'' && text_[at] == '\\') {
        ++at;
      } else if (text_[at] == mark) {
        if (mark != '\'' || ends_option(at + 1)) return at;
        if (peek(at + 1) == mark) ++at;
      }
    }
    return text_.size();
  }

  bool ends_option(size_t at) const {
    const size_t next = past_blanks(at);
    if (next == text_.size()) return true;
    if (!is_one_of(text_[next], ",);")) return false;
    return next + 1 == text_.size() || is_one_of(text_[next + 1], " \t\r\n'`);-/*");
  }

  std::string_view text_;
};

}  // namespace

bool is_secret_option(std::string_view key) {
  std::string name = ascii_lower(key);
  std::ranges::replace_if(name, [](char c) { return c == '-' || c == '_'; }, '.');
  for (const std::string_view part : {"password", "passwd", "passphrase", "secret", "jaas"}) {
    if (name.find(part) != kNone) return true;
  }
  name.insert(0, ".");
  for (const std::string_view end :
       {".pwd", ".pass", "token", ".credentials", ".user.info", ".userinfo", ".key.pem", ".apikey",
        ".api.key", ".access.key", ".private.key", ".keystore.key", ".oauthbearer.config"}) {
    if (name.ends_with(end)) return true;
  }
  const std::string usual[] = {"password"};
  return !did_you_mean(name.substr(name.rfind('.') + 1), usual).empty();
}

std::string shown_value(std::string_view key, std::string_view value) {
  if (is_secret_option(key) && !has_only_variables(value)) return std::string(kHidden);
  return hide_secrets(value);
}

std::vector<SecretRange> find_secrets(std::string_view text) { return Finder(text).run(); }

std::string hide_secrets(std::string_view text) {
  std::string shown;
  size_t at = 0;
  for (const auto& [begin, end] : find_secrets(text)) {
    shown.append(text.substr(at, begin - at)).append(kHidden);
    at = end;
  }
  return shown.append(text.substr(at));
}

}  // namespace weir
