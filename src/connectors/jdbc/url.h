#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace weir {

// How to reach a PostgreSQL database. Any of it may be secret.
struct PgAddress {
  struct Host {
    std::string name;
    std::string port;

    bool operator==(const Host&) const = default;
  };

  std::vector<Host> hosts;                      // Tried in this order.
  std::map<std::string, std::string> keywords;  // As libpq names them.
  std::string search_path;                      // Empty for the server's own.
  int64_t connect_timeout_ms = 10'000;          // For each address. 0 for none.
  std::optional<int64_t> socket_timeout_ms;     // Likewise.
};

// Reads a URL as PostgreSQL's JDBC driver does. Throws SqlError at `span`, and shows no value in
// it.
PgAddress parse_jdbc_url(std::string_view url, const Span& span);

// "db.example.com:5432/shop": the URL without what may hold a password.
std::string url_for_messages(std::string_view url);

}  // namespace weir
