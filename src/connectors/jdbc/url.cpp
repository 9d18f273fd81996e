#include "connectors/jdbc/url.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/escapes.h"
#include "base/text.h"
#include "base/time.h"
#include "data/parse_value.h"

namespace weir {
namespace {

constexpr std::string_view kScheme = "jdbc:postgresql:";
constexpr const char* kShapeHint = "write it as 'jdbc:postgresql://HOST:5432/DATABASE'";

struct Renamed {
  std::string_view parameter;
  const char* keyword;
};

constexpr Renamed kRenamed[] = {
    {"user", "user"},
    {"password", "password"},
    {"ApplicationName", "application_name"},
    {"options", "options"},
    {"sslcert", "sslcert"},
    {"sslkey", "sslkey"},
    {"sslpassword", "sslpassword"},
    {"sslrootcert", "sslrootcert"},
    {"channelBinding", "channel_binding"},
    {"gssEncMode", "gssencmode"},
    {"kerberosServerName", "krbsrvname"},
};

// These tune the Java driver, or ask for what is always done, and cannot change a result.
constexpr std::string_view kHarmless[] = {
    "assumeMinServerVersion",
    "binaryTransfer",
    "defaultRowFetchSize",
    "hostRecheckSeconds",
    "loadBalanceHosts",
    "loggerLevel",
    "preferQueryMode",
    "prepareThreshold",
    "preparedStatementCacheQueries",
    "preparedStatementCacheSizeMiB",
    "reWriteBatchedInserts",
    "receiveBufferSize",
    "sendBufferSize",
    "stringtype",
    "tcpKeepAlive",
    "tcpNoDelay",
};

// Removes and returns what comes before the first `separator`, or all.
std::string_view pop_until(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), head.size() + 1));
  return head;
}

class UrlReader {
 public:
  explicit UrlReader(const Span& span) : span_(span) {}

  PgAddress read(std::string_view url) {
    check_scheme(url);
    url.remove_prefix(kScheme.size());
    std::string_view path = pop_until(url, '?');
    if (path.starts_with("//")) {
      path.remove_prefix(2);
      read_hosts(pop_until(path, '/'));
    }
    if (address_.hosts.empty()) address_.hosts.push_back({"localhost", "5432"});
    if (!path.empty() && path != "/") address_.keywords["dbname"] = decode(path);
    while (!url.empty()) {
      std::string_view value = pop_until(url, '&');
      const std::string_view name = pop_until(value, '=');
      if (!name.empty()) read_parameter(name, decode(value));
    }
    if (wants_tls_) address_.keywords.emplace("sslmode", "verify-full");
    return std::move(address_);
  }

 private:
  [[noreturn]] void refuse(std::string message, std::string hint) const {
    throw SqlError(span_, std::move(message), std::move(hint));
  }

  void check_scheme(std::string_view url) const {
    if (url.starts_with(kScheme)) return;
    const bool is_jdbc = pop_until(url, ':') == "jdbc";
    const std::string_view database = pop_until(url, ':');
    const auto is_plain = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); };
    if (!is_jdbc || url.empty() || !std::ranges::all_of(database, is_plain)) {
      refuse("'url' is not a JDBC URL", kShapeHint);
    }
    refuse(fmt::format("the jdbc connector supports only PostgreSQL, not {}", quote(database)),
           kShapeHint);
  }

  void read_hosts(std::string_view hosts) {
    if (hosts.find('@') != std::string_view::npos) {
      refuse("a JDBC URL cannot have a user before its host",
             "use the options 'username' and 'password'");
    }
    while (!hosts.empty()) {
      std::string_view host = pop_until(hosts, ',');
      std::string_view port = "5432";
      if (const size_t colon = host.rfind(':');
          colon != std::string_view::npos && !host.ends_with(']')) {
        port = host.substr(colon + 1);
        host = host.substr(0, colon);
      }
      if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
      const int64_t number = parse_integer(port).value_or(0);
      if (number < 1 || number > 65'535) {
        refuse("the port in 'url' is not a number from 1 to 65535", kShapeHint);
      }
      address_.hosts.push_back({host.empty() ? "localhost" : decode(host), std::to_string(number)});
    }
  }

  void read_parameter(std::string_view name, const std::string& value) {
    if (std::ranges::find(kHarmless, name) != std::end(kHarmless)) return;
    const Renamed* renamed = std::ranges::find(kRenamed, name, &Renamed::parameter);
    if (renamed != std::end(kRenamed)) {
      address_.keywords[renamed->keyword] = value;
    } else if (name == "currentSchema") {
      address_.search_path = value;
    } else if (name == "ssl") {
      wants_tls_ = value.empty() || choose(name, value, {"true", "false"}) == 0;
    } else if (name == "sslmode") {
      choose(name, value, {"disable", "allow", "prefer", "require", "verify-ca", "verify-full"});
      address_.keywords["sslmode"] = ascii_lower(value);
    } else if (name == "connectTimeout" || name == "loginTimeout") {
      address_.connect_timeout_ms = seconds_as_ms(name, value);
    } else if (name == "socketTimeout") {
      address_.socket_timeout_ms = seconds_as_ms(name, value);
    } else if (name == "targetServerType") {
      constexpr const char* kWanted[] = {"any",     "read-write", "read-write",
                                         "standby", "standby",    "prefer-standby"};
      address_.keywords["target_session_attrs"] = kWanted[choose(
          name, value, {"any", "primary", "master", "secondary", "slave", "preferSecondary"})];
    } else {
      refuse_parameter(name);
    }
  }

  [[noreturn]] void refuse_parameter(std::string_view name) const {
    std::vector<std::string> names = {"currentSchema",  "ssl",           "sslmode",
                                      "connectTimeout", "socketTimeout", "targetServerType"};
    for (const Renamed& renamed : kRenamed) names.emplace_back(renamed.parameter);
    // After a password with a bare '&', the name is the rest of that password.
    if (address_.keywords.contains("password") || address_.keywords.contains("sslpassword")) {
      refuse("a parameter that follows the password in 'url' is not supported",
             "write '&' in a password as %26; the parameters are " + list_of(names, "and"));
    }
    const std::string near = did_you_mean(name, names);
    refuse(fmt::format("the parameter {} in 'url' is not supported", quote(name)),
           near.empty() ? "the parameters are " + list_of(names, "and") : near);
  }

  size_t choose(std::string_view name, std::string_view value,
                const std::vector<std::string>& choices) const {
    for (size_t i = 0; i < choices.size(); ++i) {
      if (equals_ignoring_case(value, choices[i])) return i;
    }
    refuse(fmt::format("the parameter '{}' in 'url' has no valid value", name),
           "use " + list_of(choices));
  }

  int64_t seconds_as_ms(std::string_view name, std::string_view value) const {
    const int64_t seconds = parse_integer(value, 32).value_or(-1);
    if (seconds >= 0) return seconds * kMillisPerSecond;
    refuse(fmt::format("the parameter '{}' in 'url' has no valid value", name),
           "give a whole number of seconds, or 0 for no limit");
  }

  std::string decode(std::string_view text) const {
    const std::optional<std::string> decoded = form_decoded(text);
    if (!decoded)
      refuse("'url' has a '%' that two hexadecimal digits do not follow", "write '%' as %25");
    if (decoded->find('\0') != std::string::npos) refuse("'url' has a NUL character", "remove it");
    return *decoded;
  }

  const Span& span_;
  PgAddress address_;
  bool wants_tls_ = false;
};

}  // namespace

PgAddress parse_jdbc_url(std::string_view url, const Span& span) {
  return UrlReader(span).read(url);
}

std::string url_for_messages(std::string_view url) {
  if (url.starts_with(kScheme)) url.remove_prefix(kScheme.size());
  if (url.starts_with("//")) url.remove_prefix(2);
  return std::string(pop_until(url, '?'));
}

}  // namespace weir
