#include "connectors/kafka/direct_settings.h"

namespace weir {

std::unique_ptr<DirectFetch> make_direct_fetch(const KafkaClient& client, RecordNeeds needs,
                                               DirectFetch::Listener& listener) {
  const ClientSettings usual = {{"security.protocol", "plaintext"},
                                {"check.crcs", "false"},
                                {"client.rack", ""},
                                {"broker.address.family", "any"},
                                {"debug", ""}};
  for (const auto& [name, value] : usual) {
    if (client.setting(name) != value) return nullptr;
  }
  if (needs.leader_epochs) return nullptr;
  const auto number = [&](const char* name) { return std::stoi(client.setting(name)); };
  const FetchSettings settings{
      .client_id = client.setting("client.id"),
      .most_wait_ms = number("fetch.wait.max.ms"),
      .least_bytes = number("fetch.min.bytes"),
      .most_bytes = number("fetch.max.bytes"),
      .most_partition_bytes = number("max.partition.fetch.bytes"),
      .reads_committed = client.setting("isolation.level") == "read_committed"};
  return std::make_unique<DirectFetch>(settings, number("receive.message.max.bytes"), needs.headers,
                                       listener);
}

}  // namespace weir
