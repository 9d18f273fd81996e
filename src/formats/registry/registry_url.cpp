#include "formats/registry/registry_url.h"

#include <algorithm>

#include "base/escapes.h"
#include "base/text.h"
#include "data/parse_value.h"

namespace weir {

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](uint8_t c) { return c < ' ' || c == 0x7F; });
}

std::optional<RegistryUrl> RegistryUrl::parse(std::string_view text) {
  const size_t scheme_end = text.find("://");
  const std::string scheme = ascii_lower(text.substr(0, scheme_end));
  if (scheme_end == text.npos || (scheme != "http" && scheme != "https")) return std::nullopt;
  RegistryUrl url{.is_https = scheme == "https", .port = scheme == "https" ? 443 : 80};
  text.remove_prefix(scheme_end + 3);
  if (const size_t at = text.rfind('@'); at != text.npos) {
    url.user_info = percent_decoded(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  if (has_control_character(text) || text.find_first_of(" ?#") != text.npos) return std::nullopt;
  std::string_view host = text.substr(0, text.find('/'));
  url.path = text.substr(host.size());
  while (url.path.ends_with('/')) url.path.pop_back();
  if (const size_t colon = host.rfind(':'); colon != host.npos && !host.ends_with(']')) {
    const auto port = parse_integer(host.substr(colon + 1));
    if (!port || *port < 1 || *port > UINT16_MAX) return std::nullopt;
    url.port = static_cast<int>(*port);
    host = host.substr(0, colon);
  }
  url.host = host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
  if (url.host.empty()) return std::nullopt;
  return url;
}

std::string RegistryUrl::without_login(std::string_view text) {
  const size_t at = text.rfind('@');
  const size_t scheme_end = text.find("://");
  const size_t kept = at != text.npos && scheme_end < at ? scheme_end + 3 : 0;
  return std::string(text.substr(0, kept)).append(text.substr(at + 1));
}

}  // namespace weir
