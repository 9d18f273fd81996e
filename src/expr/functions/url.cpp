#include <algorithm>
#include <array>
#include <charconv>

#include "base/ascii.h"
#include "base/escapes.h"
#include "base/text.h"
#include "expr/catalog.h"
#include "expr/functions/families.h"

namespace weir {
namespace {

using Text = std::string_view;
using Part = std::optional<Text>;

// Cuts `text` at `mark`, and returns what came after it.
Part cut_after(Text& text, size_t mark) {
  if (mark == Text::npos) return std::nullopt;
  const Text after = text.substr(mark + 1);
  text = text.substr(0, mark);
  return after;
}

struct Url {
  Text protocol;
  Part authority;
  Part user;
  Text host;
  Text file;  // The path with the query.
  Text path;
  Part query;
  Part fragment;
};

bool split_authority(Url& url) {
  Text before = *url.authority;
  const Part after_user = cut_after(before, before.find('@'));
  if (after_user) url.user = before;
  url.host = after_user.value_or(before);
  const size_t address_end = url.host.starts_with('[') ? url.host.find(']') : 0;
  const Part port = cut_after(url.host, url.host.find(':', address_end));
  return address_end != Text::npos &&
         port.value_or("").find_first_not_of("0123456789") == Text::npos;
}

// As java.net.URL reads it, which knows only a few protocols.
std::optional<Url> parse_url(Text text) {
  constexpr std::array<Text, 6> kProtocols = {"http", "https", "ftp", "file", "jar", "mailto"};
  Text scheme = trim(text);
  const Part rest = cut_after(scheme, scheme.find(':'));
  const auto* protocol = std::ranges::find_if(
      kProtocols, [&](Text known) { return equals_ignoring_case(scheme, known); });
  if (!rest || protocol == kProtocols.end()) return std::nullopt;

  Url url{.protocol = *protocol, .file = *rest};
  url.fragment = cut_after(url.file, url.file.find('#'));
  if (url.file.starts_with("//")) {
    url.file.remove_prefix(2);
    url.authority = url.file.substr(0, url.file.find_first_of("/?"));
    url.file.remove_prefix(url.authority->size());
    if (!split_authority(url)) return std::nullopt;
  }
  url.path = url.file;
  url.query = cut_after(url.path, url.path.find('?'));
  return url;
}

Part query_value(Part query, Text key) {
  while (query) {
    Text pair = *query;
    query = cut_after(pair, pair.find('&'));
    const Part value = cut_after(pair, pair.find('='));
    if (value && pair == key) return value;
  }
  return std::nullopt;
}

Part url_part(Text text, Text part, Part key) {
  const std::optional<Url> url = parse_url(text);
  if (!url) return std::nullopt;
  if (part == "QUERY") return key ? query_value(url->query, *key) : url->query;
  if (key) return std::nullopt;
  if (part == "HOST") return url->host;
  if (part == "PATH") return url->path;
  if (part == "REF") return url->fragment;
  if (part == "PROTOCOL") return url->protocol;
  if (part == "FILE") return url->file;
  if (part == "AUTHORITY") return url->authority;
  return part == "USERINFO" ? url->user : std::nullopt;
}

RowResult<Text> url_encode(Text text, std::string& out) {
  for (const char c : text) {
    const bool plain = is_letter_or_digit(c) || Text("-_.*").find(c) != Text::npos;
    if (plain || c == ' ') {
      out += plain ? c : '+';
    } else {
      append_percent_escape(out, c);
    }
  }
  return within_limit(out);
}

Part url_decode(Text text, std::string& out) {
  std::optional<std::string> decoded = form_decoded(text);
  if (!decoded) return std::nullopt;
  return out = std::move(*decoded);
}

}  // namespace

void add_urls(FunctionCatalog& catalog) {
  catalog.scalar("URL_ENCODE(s STRING)", "s as a web form sends it.",
                 [](Text text, std::string& out) { return url_encode(text, out); });
  catalog.scalar("URL_DECODE(s STRING)", "The reverse, or NULL for a broken escape.",
                 [](Text text, std::string& out) { return url_decode(text, out); });
  catalog.scalar(
      "PARSE_URL(url STRING, part STRING[, key STRING])",
      "The 'PROTOCOL', 'AUTHORITY', 'USERINFO', 'HOST', 'FILE', 'PATH', 'QUERY' or 'REF', "
      "or one key's value in the 'QUERY'. NULL if there is none.",
      [](Text url, Text part, Part key) { return url_part(url, part, key); });
}

}  // namespace weir
