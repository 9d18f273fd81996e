#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir {

struct RegistryUrl {
  static std::optional<RegistryUrl> parse(std::string_view text);
  // `text` with no user or password, even if it is no valid URL.
  static std::string without_login(std::string_view text);

  bool is_https = false;
  std::string host;
  int port = 0;
  std::string path;       // With no slash at its end.
  std::string user_info;  // "user:password", if it is to be used.
};

// Such text would break the line of a request that it is put in.
bool has_control_character(std::string_view text);

}  // namespace weir
