#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"

namespace weir {

// Splits at each comma outside quotes, as Flink does in a list or a map.
std::vector<std::string_view> split_at_commas(std::string_view text);

// The settings of Confluent's client by its own names, from 'properties' and from the options that
// Flink has for some of them. Each can be taken once. A wrong one throws SqlError, with no secret.
class RegistrySettings {
 public:
  struct Setting {
    std::string value;
    const Option* option;
  };

  RegistrySettings(OptionReader& reader, const std::string& format);

  std::optional<Setting> take(const std::string& name);
  std::optional<std::string> take_value(const std::string& name);
  // In capitals, or empty if it is not set.
  std::string take_choice(const std::string& name, const std::vector<std::string>& choices);
  std::optional<int64_t> take_millis(const std::string& name);
  // For a value that is sent as it is. Empty if it is not set.
  std::string take_header_value(const std::string& name);

  void reject_the_rest() const;
  [[noreturn]] static void reject(const Option& option, std::string hint);

 private:
  void put_option(OptionReader& reader, const std::string& key, std::string_view name);
  void put(std::string_view name, Setting setting);

  std::map<std::string, Setting> settings_;
};

}  // namespace weir
