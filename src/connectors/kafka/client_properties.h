#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/options.h"
#include "formats/key_store.h"

namespace weir {

// Values by librdkafka's names.
using ClientSettings = std::map<std::string, std::string, std::less<>>;

// A table's 'properties.*', checked, and put in librdkafka's terms. Reading them does no I/O.
class ClientProperties {
 public:
  // Throws SqlError for a property that is unknown, wrong, or would break a guarantee.
  explicit ClientProperties(OptionReader& options);

  const ClientSettings& settings() const { return settings_; }
  std::optional<std::string> value(std::string_view setting) const;
  // Requires: the setting takes a number.
  std::optional<int64_t> number(std::string_view setting) const;
  // The option behind one of the settings, as written; null if there is none.
  const Option* origin(std::string_view setting) const;
  // The bootstrap servers, fit to show.
  const std::string& servers() const { return origin("bootstrap.servers")->value; }

  // Text from the client or a broker, without the secrets and the values of ${NAME} it may repeat.
  std::string scrub(std::string text) const;

  std::optional<JavaKeyStore> truststore;
  std::optional<JavaKeyStore> keystore;

 private:
  void read(const std::string& name, OptionReader& options);
  void read_login(OptionReader& options);
  void read_stores(OptionReader& options);
  void set(const std::string& setting, const std::string& value, const Option& option);
  void note_hidden(std::string_view value, std::string_view shown);

  ClientSettings settings_;
  std::map<std::string, Option, std::less<>> origins_;
  std::map<std::string, std::string> hidden_;  // With what to show in their place.
};

}  // namespace weir
