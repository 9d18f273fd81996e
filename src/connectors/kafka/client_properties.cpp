#include "connectors/kafka/client_properties.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include <fmt/core.h>
#include <librdkafka/rdkafka.h>

#include "base/secrets.h"
#include "base/text.h"
#include "connectors/kafka/jaas.h"
#include "connectors/kafka/option_list.h"
#include "connectors/kafka/property_names.h"

namespace weir {
namespace {

// Those that are read apart from the rest.
bool is_read_elsewhere(std::string_view name) {
  const std::string_view names[] = {
      // With the login and the key stores.
      "sasl.jaas.config", "ssl.truststore.location", "ssl.truststore.password",
      "ssl.truststore.certificates", "ssl.keystore.location", "ssl.keystore.password",
      "ssl.keystore.key", "ssl.keystore.certificate.chain",
      // With the source's options.
      "auto.offset.reset", "enable.auto.commit", "auto.commit.interval.ms",
      "commit.offsets.on.checkpoint", "partition.discovery.interval.ms"};
  return std::ranges::count(names, name) > 0;
}

// "SASL_SSL://a:9093, b:9093" gives "a:9093,b:9093". Java ignores such prefixes.
std::string plain_servers(std::string list, OptionReader& options, const std::string& name) {
  std::ranges::replace(list, ';', ',');
  std::string servers;
  for (std::string server : split_list(list, ',')) {
    if (const size_t scheme = server.find("://"); scheme != std::string::npos) {
      server.erase(0, scheme + 3);
    }
    if (server.find('@') != std::string::npos) {
      throw SqlError(options.find(name)->key_span, "a broker's address cannot hold a login",
                     "give that in 'properties.sasl.jaas.config'");
    }
    servers += (servers.empty() ? "" : ",") + server;
  }
  if (servers.empty()) options.reject(name, "give hosts and ports, such as 'localhost:9092'");
  return servers;
}

// The value in librdkafka's terms, or nothing if there is nothing to set.
std::optional<std::string> translate(const std::string& name, OptionReader& options) {
  const std::string value = *options.text(name);
  if (setting_for(name) == "bootstrap.servers") return plain_servers(value, options, name);
  if (name == "buffer.memory") {
    return std::to_string(*options.integer(name, 1024, int64_t{INT32_MAX} * 1024) / 1024);
  }
  if (name == "batch.size")
    return std::to_string(std::max<int64_t>(*options.integer(name, 0, INT32_MAX), 1));
  if (name == "fetch.max.bytes") {
    // Java takes any size. Both clients go beyond it for a larger record.
    constexpr int64_t kLeastBytes = 1000;
    constexpr int64_t kMostBytes = INT32_MAX - 512;
    return std::to_string(
        std::clamp(*options.integer(name, 0, INT32_MAX), kLeastBytes, kMostBytes));
  }
  if (name.ends_with(".buffer.bytes") && trim(value) == "-1") return "0";
  if (name == "connections.max.idle.ms" && trim(value) == "-1") return "0";
  if (name == "ssl.endpoint.identification.algorithm" && trim(value).empty()) return "none";
  if (name == "ssl.protocol" || name == "ssl.enabled.protocols") {
    if (name == "ssl.protocol" || value.find("TLSv1.2") != std::string::npos) return std::nullopt;
    options.reject(name,
                   "the client offers both 'TLSv1.2' and 'TLSv1.3', and cannot be held to one");
  }
  if (name == "ssl.cipher.suites" && trim(value).starts_with("TLS_")) {
    options.reject(name, "use OpenSSL's names, as in 'ECDHE-RSA-AES256-GCM-SHA384'");
  }
  return is_secret_option(name) ? value : std::string(trim(value));
}

std::optional<JavaKeyStore> read_store(OptionReader& options, std::string_view kind,
                                       std::initializer_list<std::string_view> pem_parts) {
  const OptionReader::Prefix prefix(options, kind);
  JavaKeyStore store{.path = options.text("location"), .password = options.text("password")};
  store.password_hint = fmt::format("check '{}'", options.full_key("password"));
  if (store.path) store.option = *options.find("location");
  for (const std::string_view part : pem_parts) {
    const std::optional<std::string> pem = options.text(part);
    if (!pem) continue;
    store.option = *options.find(part);
    if (store.path) {
      throw SqlError(store.option.key_span,
                     fmt::format("a table cannot have both '{}' and '{}'", store.option.key,
                                 options.full_key("location")),
                     "remove one of them");
    }
    store.pem += *pem + "\n";
  }
  if (!store.path && store.pem.empty()) return std::nullopt;
  return store;
}

}  // namespace

ClientProperties::ClientProperties(OptionReader& options) {
  const OptionReader::Prefix prefix(options, "properties.");
  if (options.keys_under("metadata.broker.list").empty()) {
    options.required_text("bootstrap.servers", "localhost:9092");
  }
  for (const std::string& name : options.keys_under("")) {
    if (!is_read_elsewhere(name)) read(name, options);
  }
  read_login(options);
  read_stores(options);
}

void ClientProperties::read(const std::string& name, OptionReader& options) {
  const Option& option = *options.find(name);
  if (std::optional<std::string> reason = why_refused(name)) {
    throw SqlError(option.key_span, fmt::format("{} cannot be set", quote(option.key)),
                   std::move(*reason));
  }
  if (is_needless_property(name)) return;
  if (const auto value = translate(name, options)) set(setting_for(name), *value, option);
}

void ClientProperties::set(const std::string& setting, const std::string& value,
                           const Option& option) {
  if (is_secret_option(setting)) {
    note_hidden(value, kHidden);
  } else if (option.value.find("${") != std::string::npos) {
    const std::string_view shown =
        option.key.ends_with("jaas.config") ? kHidden : std::string_view(option.value);
    for (const std::string& item : split_list(value, ',')) {
      note_hidden(item, shown);
      if (setting == "bootstrap.servers") note_hidden(item.substr(0, item.rfind(':')), shown);
    }
  }

  const std::unique_ptr<rd_kafka_conf_t, void (*)(rd_kafka_conf_t*)> conf(rd_kafka_conf_new(),
                                                                          rd_kafka_conf_destroy);
  std::array<char, 512> error{};
  const auto result =
      rd_kafka_conf_set(conf.get(), setting.c_str(), value.c_str(), error.data(), error.size());
  if (result == RD_KAFKA_CONF_UNKNOWN) {
    std::string hint = did_you_mean(setting, property_names());
    if (!hint.empty()) hint.insert(hint.find('\'') + 1, "properties.");
    throw SqlError(option.key_span, fmt::format("there is no option {}", quote(option.key)),
                   hint.empty() ? "use a property of Kafka's Java client or of librdkafka" : hint);
  }
  if (result != RD_KAFKA_CONF_OK) {
    throw SqlError(option.value_span, fmt::format("'{}' has no valid value", option.key),
                   fmt::format("librdkafka says: {}", trim(scrub(error.data()))));
  }
  settings_[setting] = value;
  origins_[setting] = option;
}

void ClientProperties::read_login(OptionReader& options) {
  const Option* option = options.find("sasl.jaas.config");
  const std::optional<std::string> text = options.text("sasl.jaas.config");
  const std::string protocol = ascii_lower(value("security.protocol").value_or(""));
  if (text) {
    const auto refuse = [&](std::string_view fault, std::string hint) {
      throw SqlError(option->key_span, fmt::format("'{}' {}", option->key, fault), std::move(hint));
    };
    const std::string example = R"(write it as '...PlainLoginModule required username="name" )"
                                R"(password="${PASSWORD}";')";
    std::optional<JaasLogin> login = parse_jaas(*text);
    if (!login) refuse("cannot be read", example);
    const bool is_plain = login->module == "PlainLoginModule";
    if (!is_plain && login->module != "ScramLoginModule") {
      refuse("names a module other than PlainLoginModule and ScramLoginModule",
             "for other logins use librdkafka's 'properties.sasl.oauthbearer.*' or "
             "'properties.sasl.kerberos.*'");
    }
    if (!login->options.contains("username") || !login->options.contains("password")) {
      refuse("needs a username and a password", example);
    }
    if (ascii_lower(login->options["tokenauth"]) == "true") {
      refuse("asks for a delegation token, which is not supported", "log in as a user");
    }
    set("sasl.password", login->options["password"], *option);
    set("sasl.username", login->options["username"], *option);
    if (is_plain && !value("sasl.mechanism")) set("sasl.mechanism", "PLAIN", *option);
  }
  // With no source of tokens, the client would wait for one and never connect.
  if (protocol.starts_with("sasl") && value("sasl.mechanism") == "OAUTHBEARER" &&
      !value("enable.sasl.oauthbearer.unsecure.jwt")) {
    options.required_text("sasl.oauthbearer.method", "oidc");
  }
  if (protocol.starts_with("sasl") && !value("sasl.mechanism") && value("sasl.username")) {
    options.required_text("sasl.mechanism", "SCRAM-SHA-512");
  }
}

void ClientProperties::read_stores(OptionReader& options) {
  truststore = read_store(options, "ssl.truststore.", {"certificates"});
  keystore = read_store(options, "ssl.keystore.", {"certificate.chain", "key"});
  if (keystore) keystore->password_hint += " and 'properties.ssl.key.password'";
}

void ClientProperties::note_hidden(std::string_view value, std::string_view shown) {
  if (!value.empty()) hidden_.emplace(value, shown);
}

std::optional<std::string> ClientProperties::value(std::string_view setting) const {
  const auto found = settings_.find(setting);
  if (found == settings_.end()) return std::nullopt;
  return found->second;
}

// As librdkafka reads it.
std::optional<int64_t> ClientProperties::number(std::string_view setting) const {
  const std::optional<std::string> text = value(setting);
  if (!text) return std::nullopt;
  return std::strtoll(text->c_str(), nullptr, 0);
}

const Option* ClientProperties::origin(std::string_view setting) const {
  const auto found = origins_.find(setting);
  return found == origins_.end() ? nullptr : &found->second;
}

std::string ClientProperties::scrub(std::string text) const {
  for (size_t at = 0; at < text.size();) {
    // Of several that start here, the longest is last in the map.
    const auto hidden = std::find_if(hidden_.rbegin(), hidden_.rend(), [&](const auto& entry) {
      return std::string_view(text).substr(at).starts_with(entry.first);
    });
    if (hidden != hidden_.rend()) text.replace(at, hidden->first.size(), hidden->second);
    at += hidden != hidden_.rend() ? hidden->second.size() : 1;
  }
  return text;
}

}  // namespace weir
