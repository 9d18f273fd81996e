#include "formats/registry/registry_settings.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "data/parse_value.h"
#include "formats/registry/registry_url.h"

namespace weir {
namespace {

std::string_view unquoted(std::string_view text) {
  text = trim(text);
  const bool is_quoted =
      text.size() >= 2 && text[0] == text.back() && (text[0] == '\'' || text[0] == '"');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> parts;
  size_t start = 0;
  char open_quote = 0;
  for (size_t i = 0; i <= text.size(); ++i) {
    if (i == text.size() || (text[i] == ',' && !open_quote)) {
      if (const auto part = trim(text.substr(start, i - start)); !part.empty())
        parts.push_back(part);
      start = i + 1;
    } else if (text[i] == '\'' || text[i] == '"') {
      if (!open_quote || open_quote == text[i]) open_quote ^= text[i];
    }
  }
  return parts;
}

RegistrySettings::RegistrySettings(OptionReader& reader, const std::string& format) {
  const std::string properties = format + ".properties";
  const std::string map = reader.text(properties).value_or("");
  for (const std::string_view entry : split_at_commas(map)) {
    const Option* option = reader.find(properties);
    const size_t colon = entry.find(':');
    if (colon == entry.npos) reject(*option, "write it as 'name:value,name:value'");
    put(unquoted(entry.substr(0, colon)), {std::string(unquoted(entry.substr(colon + 1))), option});
  }
  for (const std::string& name : reader.keys_under(properties + ".")) {
    put_option(reader, fmt::format("{}.{}", properties, name), name);
  }
  for (std::string name :
       {"basic-auth.credentials-source", "basic-auth.user-info", "bearer-auth.credentials-source",
        "bearer-auth.token", "ssl.keystore.location", "ssl.keystore.password",
        "ssl.truststore.location", "ssl.truststore.password"}) {
    const std::string key = fmt::format("{}.{}", format, name);
    std::ranges::replace(name, '-', '.');
    put_option(reader, key, name);
  }
}

void RegistrySettings::put_option(OptionReader& reader, const std::string& key,
                                  std::string_view name) {
  if (auto value = reader.text(key)) put(name, {std::move(*value), reader.find(key)});
}

void RegistrySettings::put(std::string_view name, Setting setting) {
  constexpr std::string_view kOptionalPrefix = "schema.registry.";
  if (name.starts_with(kOptionalPrefix)) name.remove_prefix(kOptionalPrefix.size());
  settings_[std::string(name)] = std::move(setting);
}

std::optional<RegistrySettings::Setting> RegistrySettings::take(const std::string& name) {
  auto node = settings_.extract(name);
  return node ? std::optional(std::move(node.mapped())) : std::nullopt;
}

std::optional<std::string> RegistrySettings::take_value(const std::string& name) {
  const auto setting = take(name);
  return setting ? std::optional(setting->value) : std::nullopt;
}

std::string RegistrySettings::take_choice(const std::string& name,
                                          const std::vector<std::string>& choices) {
  const auto setting = take(name);
  if (!setting) return {};
  std::string value = ascii_upper(trim(setting->value));
  if (std::ranges::count(choices, value) == 0) reject(*setting->option, "use " + list_of(choices));
  return value;
}

std::optional<int64_t> RegistrySettings::take_millis(const std::string& name) {
  const auto setting = take(name);
  if (!setting) return std::nullopt;
  const int64_t millis = parse_integer(setting->value, 32).value_or(0);
  if (millis <= 0) reject(*setting->option, "give a number of milliseconds above 0");
  return millis;
}

std::string RegistrySettings::take_header_value(const std::string& name) {
  const auto setting = take(name);
  if (!setting) return {};
  const std::string_view value = trim(setting->value);
  if (has_control_character(value)) reject(*setting->option, "remove its line breaks");
  return std::string(value);
}

void RegistrySettings::reject_the_rest() const {
  if (settings_.empty()) return;
  const auto& [name, setting] = *settings_.begin();
  // A name inside a map could be the rest of a password that holds a comma.
  const bool is_shown =
      setting.option->key.ends_with(name) ||
      (setting.option->value.find(name) != name.npos && name.find('.') != name.npos);
  throw SqlError(setting.option->key_span,
                 fmt::format("the schema registry's property {} is not supported",
                             is_shown ? printable(quote(name)) : "in this option"),
                 "remove it; docs/avro.md lists those that are");
}

void RegistrySettings::reject(const Option& option, std::string hint) {
  throw SqlError(option.key_span, fmt::format("the value of '{}' is not valid", option.key),
                 std::move(hint));
}

}  // namespace weir
