#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "base/escapes.h"
#include "base/unavailable.h"
#include "formats/avro/avro_binary.h"
#include "formats/json/json_token.h"
#include "formats/message_testing.h"
#include "formats/registry/confluent_format.h"

namespace weir {

// A registry in memory, and tables that use it. It must outlive them.
class FakeRegistry {
 public:
  // Returns the start of a message with this schema. `more` are other members of the reply.
  std::string add(std::string_view schema, std::string_view more = "") {
    replies[fmt::format("/schemas/ids/{}", ++last_id_)] = reply_with(schema, more);
    return header(last_id_);
  }

  static std::string header(uint32_t id) {
    return {0, static_cast<char>(id >> 24), static_cast<char>(id >> 16), static_cast<char>(id >> 8),
            static_cast<char>(id)};
  }
  static RegistryReply reply_with(std::string_view schema, std::string_view more = "") {
    std::string text;
    append_json_string(text, schema);
    return {200, fmt::format(R"({{"schema":{}{}}})", text, more)};
  }

  // The options are without their prefix.
  std::shared_ptr<const MessageFormat> format(const Schema& record,
                                              const std::vector<Option>& options = {},
                                              const std::vector<size_t>& not_null = {},
                                              ConfluentRecords records = ConfluentRecords::Rows) {
    const std::string prefix =
        records == ConfluentRecords::Rows ? "avro-confluent." : "debezium-avro-confluent.";
    std::vector<Option> all = {{prefix + "url", "http://ann:secret@127.0.0.1:1"}};
    for (const Option& option : options) all.push_back({prefix + option.key, option.value});
    OptionReader reader(all, {});
    auto made = make_confluent_format(
        reader, record, {}, not_null, records,
        [this](const RegistryOptions&) { return std::make_unique<Link>(*this); });
    reader.reject_unknown();
    return made;
  }

  std::map<std::string, RegistryReply> replies;  // By path.
  std::vector<std::string> requests;             // The paths.
  std::string last_body;
  bool is_down = false;

 private:
  class Link final : public RegistryLink {
   public:
    explicit Link(FakeRegistry& registry) : registry_(registry) {}
    RegistryReply request(const std::string& path, const std::string& body) override {
      return registry_.answer(path, body);
    }

   private:
    FakeRegistry& registry_;
  };

  RegistryReply answer(const std::string& path, const std::string& body) {
    requests.push_back(path);
    if (is_down) throw Unavailable("down");
    if (replies.contains(path)) return replies[path];
    if (body.empty()) return {404, R"({"error_code":40403})"};
    last_body = body;
    replies[fmt::format("/schemas/ids/{}", ++last_id_)] = {200, body};
    return {200, fmt::format(R"({{"id":{}}})", last_id_)};
  }

  uint32_t last_id_ = 0;
};

inline std::string avro_long(int64_t value) {
  std::string out;
  put_avro_long(out, value);
  return out;
}

inline std::string avro_text(std::string_view text) {
  return avro_long(std::ssize(text)).append(text);
}

inline std::string avro_record(std::string_view fields, std::string_view name = "r") {
  return fmt::format(R"({{"type":"record","name":"{}","fields":[{}]}})", name, fields);
}

// A record whose one field is "v".
inline std::string avro_record_of(std::string_view type) {
  return avro_record(fmt::format(R"({{"name":"v","type":{}}})", type));
}

}  // namespace weir
