#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/options.h"
#include "formats/key_store.h"
#include "formats/registry/registry_url.h"

namespace weir {

// How to reach a schema registry.
struct RegistryOptions {
  // Reads the options whose keys start with the name of the format.
  // Throws SqlError for a wrong one, and shows no secret.
  static RegistryOptions read(OptionReader& reader, const std::string& format);

  std::vector<RegistryUrl> urls;
  std::string name;           // For messages: "the schema registry at http://host:8081".
  std::string option_prefix;  // For hints: "value.avro-confluent.".
  std::string bearer_token;
  std::vector<std::pair<std::string, std::string>> headers;
  std::optional<JavaKeyStore> trust_store;
  std::optional<JavaKeyStore> key_store;
  std::optional<std::string> key_password;
  bool checks_host_name = true;
  bool registers_schemas = true;  // If not, a writer's schema must be there already.
  int64_t connect_timeout_ms = 5'000;
  int64_t read_timeout_ms = 10'000;
};

// The key, of the two that Flink has for `name`, that the table uses: "F.name" or the older
// "F.schema-registry.name".
std::string registry_option_key(OptionReader& reader, const std::string& format,
                                const std::string& name);

}  // namespace weir
