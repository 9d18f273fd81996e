#include "formats/registry/registry_options.h"

#include <fmt/core.h>

#include "base/text.h"
#include "formats/registry/registry_settings.h"

namespace weir {
namespace {

// The URLs as written, so with no variable's value.
std::string shown_urls(std::string_view written) {
  std::string shown;
  for (const std::string_view url : split_at_commas(written))
    shown += (shown.empty() ? "" : ",") + RegistryUrl::without_login(url);
  return printable(shown);
}

// `pem_names` are the settings that hold the same as text.
std::optional<JavaKeyStore> read_store(RegistrySettings& settings, const std::string& name,
                                       const std::vector<std::string>& pem_names,
                                       const std::string& option_prefix) {
  JavaKeyStore store{.password = settings.take_value(name + ".password"),
                     .password_hint = fmt::format("check '{}{}.password'", option_prefix, name)};
  settings.take(name + ".type");  // The bytes tell.
  for (const std::string& pem_name : pem_names) {
    const auto pem = settings.take(fmt::format("{}.{}", name, pem_name));
    if (!pem) continue;
    store.pem += pem->value + "\n";
    store.option = *pem->option;
  }
  if (const auto location = settings.take(name + ".location")) {
    store.path = location->value;
    store.option = *location->option;
  }
  return store.option.key.empty() ? std::nullopt : std::optional(store);
}

void read_login(RegistrySettings& settings, const Option& url_option, RegistryOptions& options) {
  const std::string source =
      settings.take_choice("basic.auth.credentials.source", {"USER_INFO", "URL"});
  const std::string user_info = settings.take_value("basic.auth.user.info").value_or("");
  const auto missing = [&](std::string_view name) {
    return SqlError(url_option.key_span,
                    fmt::format("the option '{}{}' is missing", options.option_prefix, name),
                    "add it, or remove the credentials source that needs it");
  };
  if (source == "USER_INFO" && user_info.empty()) throw missing("basic-auth.user-info");
  for (RegistryUrl& url : options.urls) {
    if (source != "URL" && !user_info.empty()) url.user_info = user_info;
  }
  const bool needs_token =
      !settings.take_choice("bearer.auth.credentials.source", {"STATIC_TOKEN"}).empty();
  options.bearer_token = settings.take_header_value("bearer.auth.token");
  if (needs_token && options.bearer_token.empty()) throw missing("bearer-auth.token");
  if (!options.bearer_token.empty() && !options.urls[0].user_info.empty()) {
    throw SqlError(url_option.key_span, "the schema registry is given both a password and a token",
                   "remove one of them");
  }
  for (const auto& [name, header] :
       {std::pair("bearer.auth.logical.cluster", "target-sr-cluster"),
        {"bearer.auth.identity.pool.id", "Confluent-Identity-Pool-Id"}}) {
    const std::string value = settings.take_header_value(name);
    if (!value.empty()) options.headers.emplace_back(header, value);
  }
}

}  // namespace

std::string registry_option_key(OptionReader& reader, const std::string& format,
                                const std::string& name) {
  const std::string key = fmt::format("{}.{}", format, name);
  const std::string older = fmt::format("{}.schema-registry.{}", format, name);
  const bool has_key = reader.find(key);
  // Asking for the older key only if it is there keeps it out of hints.
  const bool has_older = !reader.keys_under(older).empty() && reader.find(older);
  return has_older && !has_key ? older : key;
}

RegistryOptions RegistryOptions::read(OptionReader& reader, const std::string& format) {
  const std::string url_key = registry_option_key(reader, format, "url");
  const std::string urls = reader.required_text(url_key, "http://localhost:8081");
  const Option& url_option = *reader.find(url_key);
  RegistryOptions options{.name = "the schema registry at " + shown_urls(url_option.value),
                          .option_prefix = reader.full_key(format + ".")};
  const auto parts = split_at_commas(urls);
  for (const std::string_view text : parts) {
    if (auto url = RegistryUrl::parse(text)) options.urls.push_back(std::move(*url));
  }
  if (parts.empty() || options.urls.size() < parts.size()) {
    RegistrySettings::reject(url_option,
                             "give URLs such as 'http://localhost:8081', with commas between them");
  }

  RegistrySettings settings(reader, format);
  read_login(settings, url_option, options);
  options.trust_store =
      read_store(settings, "ssl.truststore", {"certificates"}, options.option_prefix);
  options.key_store =
      read_store(settings, "ssl.keystore", {"key", "certificate.chain"}, options.option_prefix);
  options.key_password = settings.take_value("ssl.key.password");
  if (const auto check = settings.take("ssl.endpoint.identification.algorithm")) {
    options.checks_host_name = !trim(check->value).empty();
  }
  options.registers_schemas =
      settings.take_choice("auto.register.schemas", {"TRUE", "FALSE"}) != "FALSE";
  options.connect_timeout_ms =
      settings.take_millis("http.connect.timeout.ms").value_or(options.connect_timeout_ms);
  options.read_timeout_ms =
      settings.take_millis("http.read.timeout.ms").value_or(options.read_timeout_ms);
  settings.reject_the_rest();
  return options;
}

}  // namespace weir
