#include "connectors/kafka/connection_fault.h"

#include <algorithm>

#include <fmt/core.h>
#include <librdkafka/rdkafka.h>
#include <re2/re2.h>

#include "base/text.h"

namespace weir {
namespace {

constexpr int kScramMended = 0x020601ff;

bool mentions(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](auto phrase) { return text.find(phrase) != text.npos; });
}

// Without the connection's name, the timing, and advice that is meant for programmers.
std::string essence(std::string_view report, const KafkaTable& table) {
  static const RE2 noise(
      R"(^(\S+: )+?(?:\S+:\d+: )?| \(after \d+ms in state.*|SASL authentication error: )"
      R"(|SSL handshake failed: |\S+\.c:\d+:\S* |error:[0-9A-F]{8}:SSL routines:\w*:)"
      R"(|: broker certificate could not be verified.*|: (connecting to|broker might|incorrect).*)"
      R"(|: client SSL authentication might.*|: might be caused by.*)");
  static const RE2 address(R"(Connect to ipv\d#(\S+) failed)");
  std::string text(report);
  RE2::GlobalReplace(&text, noise, "");
  const bool shows_addresses = table.properties.servers().find("${") == std::string::npos;
  RE2::Replace(&text, address, shows_addresses ? R"(cannot connect to \1)" : "cannot connect");
  return table.properties.scrub(std::move(text));
}

std::string login_hint(const KafkaTable& table) {
  const std::string mechanism = table.properties.value("sasl.mechanism").value_or("");
  std::string hint = "check the user, the password and 'properties.sasl.mechanism'";
  if (mechanism.starts_with("SCRAM") && rd_kafka_version() < kScramMended) {
    hint += fmt::format(
        ". Kafka 4 refuses every SCRAM login of librdkafka before 2.6.1, and this is {}: run with "
        "a newer one, or use PLAIN over TLS",
        rd_kafka_version_str());
  }
  return hint;
}

std::string handshake_hint(std::string_view report) {
  if (mentions(report, {"certificate verify failed"})) {
    return "the broker's certificate must be signed by an authority in "
           "'properties.ssl.truststore.location', and must name the host that is used to reach it";
  }
  return "if the broker wants a certificate from its clients, give one that it trusts in "
         "'properties.ssl.keystore.location'";
}

}  // namespace

std::optional<ConnectionFault> explain_connection_fault(int code, std::string_view report,
                                                        const KafkaTable& table) {
  const auto refusal = [&](std::string_view what, std::string hint) {
    const std::string message =
        fmt::format("{} {} failed: {}", what, table.server(), essence(report, table));
    return ConnectionFault{RunError(message, std::move(hint), {}, table.span), true};
  };
  // The client keeps the token that it has and asks again. Only the issuer's refusals in the words
  // of RFC 6749, and wrong settings, last.
  if (mentions(report, {"Failed to acquire SASL OAUTHBEARER token"})) {
    const std::string hint = "check 'properties.sasl.oauthbearer.*'";
    if (mentions(report, {"invalid_", "unauthorized_client", "unsupported_grant_type",
                          "access_denied", "sasl.oauthbearer"}))
      return refusal("the login to", hint);
    return ConnectionFault{RunError(essence(report, table), hint), false};
  }
  const bool was_cut_off = mentions(
      report, {"Local: ", "Disconnected", "Connection reset", "Broken pipe", "unexpected eof"});
  if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION && !was_cut_off) {
    return refusal("the login to", login_hint(table));
  }
  if (mentions(report, {"certificate verify failed", "alert bad certificate", "alert certificate",
                        "alert unknown ca", "alert handshake failure", "alert protocol"})) {
    return refusal("the TLS handshake with", handshake_hint(report));
  }
  if (code != RD_KAFKA_RESP_ERR__TRANSPORT && code != RD_KAFKA_RESP_ERR__RESOLVE &&
      code != RD_KAFKA_RESP_ERR__SSL && code != RD_KAFKA_RESP_ERR__AUTHENTICATION &&
      code != RD_KAFKA_RESP_ERR__BAD_MSG) {
    return std::nullopt;
  }
  const bool may_be_protocol =
      code == RD_KAFKA_RESP_ERR__BAD_MSG ||
      mentions(report, {"security.protocol", "PLAINTEXT broker", "might require", "wrong version",
                        "unexpected eof", "Disconnected", "Connection reset", "Broken pipe"});
  const char* hint = may_be_protocol
                         ? "if the broker is up, check that 'properties.security.protocol' is "
                           "what its listener speaks"
                         : "";
  return ConnectionFault{RunError(essence(report, table), hint), false};
}

}  // namespace weir
