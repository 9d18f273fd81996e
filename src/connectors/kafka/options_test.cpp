#include <cstdlib>
#include <map>

#include <gmock/gmock.h>

#include "base/unavailable.h"
#include "connectors/kafka/client.h"
#include "connectors/kafka/connection_fault.h"
#include "connectors/kafka/source_options.h"

namespace weir {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Given = std::map<std::string, std::string>;
using Kind = OffsetRule::Kind;

struct Read {
  KafkaTable table;
  KafkaSourceOptions source;
};

// The value "-" removes one of the usual options.
Read read(Given given, bool is_upsert = false, std::vector<size_t> primary_key = {}) {
  given.insert({{"topic", "trades"}, {"format", "json"}, {"properties.bootstrap.servers", "a:1"}});
  TableDefinition table{.name = "t", .primary_key = std::move(primary_key)};
  table.columns = {{"k_id", Type::integer()}, {"k_tag", Type::string()}, {"v", Type::integer()}};
  for (const auto& [key, value] : given) {
    if (value != "-") table.options.push_back({key, value});
  }
  OptionReader options(table.options, {});
  const KafkaTable kafka(table, options, is_upsert);
  const KafkaSourceOptions source(kafka, options);
  options.reject_unknown();
  return {kafka, source};
}

std::string refusal(const Given& given, bool is_upsert = false, std::vector<size_t> key = {}) {
  try {
    read(given, is_upsert, std::move(key));
  } catch (const SqlError& error) {
    return error.message + "; " + error.hint;
  }
  return "accepted";
}

// Its broker is librdkafka's mock.
KafkaClient client_with(const Given& given) {
  return {std::make_shared<KafkaTable>(read(given).table),
          {.fixed = {{"test.mock.num.brokers", "1"}}}};
}

TEST(KafkaOptions, TranslateJavasProperties) {
  struct Case {
    std::string property, value, setting, translated;
  };
  const Case cases[] = {
      {"bootstrap.servers", "SASL_SSL://a:1, b:2", "bootstrap.servers", "a:1,b:2"},
      {"max.request.size", "5242880", "message.max.bytes", "5242880"},
      {"fetch.max.wait.ms", "100", "fetch.wait.max.ms", "100"},
      {"buffer.memory", "33554432", "queue.buffering.max.kbytes", "32768"},
      {"receive.buffer.bytes", "-1", "socket.receive.buffer.bytes", "0"},
      {"batch.size", "0", "batch.size", "1"},
      {"compression.codec", "zstd", "compression.type", "zstd"},
      {"request.required.acks", "all", "acks", "all"},
      {"ssl.endpoint.identification.algorithm", "", "ssl.endpoint.identification.algorithm",
       "none"},
      {"broker.address.family", "v4", "broker.address.family", "v4"},
      {"sasl.jaas.config", R"(x.ScramLoginModule required username='a b' password="p\"; =";)",
       "sasl.password", R"(p"; =)"},
      {"sasl.jaas.config",
       "org.apache.flink.kafka.shaded.x.PlainLoginModule required\n"
       " username = me password = secret",
       "sasl.username", "me"},
  };
  for (const Case& c : cases) {
    const Read result = read({{"properties." + c.property, c.value}});
    EXPECT_EQ(result.table.properties.value(c.setting), c.translated) << c.property;
  }
}

TEST(KafkaOptions, AcceptTuningThatOnlyJavaHas) {
  const Read result = read({{"properties.max.poll.records", "500"},
                            {"properties.metrics.num.samples", "2"},
                            {"properties.ssl.enabled.protocols", "TLSv1.2,TLSv1.3"},
                            {"properties.value.deserializer", "a.ByteArrayDeserializer"}});
  EXPECT_EQ(result.table.properties.settings().size(), 1);
}

TEST(KafkaOptions, RefuseWhatIsWrong) {
  const std::string jaas = "properties.sasl.jaas.config";
  const std::pair<Given, std::string> cases[] = {
      {{{"properties.bootstrap.servers", "-"}}, "'properties.bootstrap.servers' is missing"},
      {{{"properties.bootstrap.servers", "me:secret@a:1"}}, "cannot hold a login"},
      {{{"properties.fetch.max.wait", "1"}}, "did you mean 'properties.fetch.max.wait.ms'?"},
      {{{"properties.grup.id", "g"}}, "did you mean 'properties.group.id'?"},
      {{{"properties.isolation.level", "dirty"}}, "has no valid value"},
      {{{"properties.transactional.id", "x"}}, "'sink.transactional-id-prefix'"},
      {{{"properties.enable.partition.eof", "false"}}, "cannot be set"},
      {{{"properties.topic.auto.offset.reset", "latest"}}, "cannot be set"},
      {{{"properties.ssl.enabled.protocols", "TLSv1.3"}}, "cannot be held to one"},
      {{{jaas, R"(x.PlainLoginModule required username="a" password="secret)"}}, "cannot be read"},
      {{{jaas, R"(x.PlainLoginModule required password="secret";)"}}, "needs a username"},
      {{{jaas, R"(x.Krb5LoginModule required keyTab="secret";)"}}, "sasl.kerberos"},
      {{{"topic", "-"}}, "'topic' is missing"},
      {{{"topic", "a,b"}}, "put ';' between several"},
      {{{"topic-pattern", "a.*"}}, "both 'topic' and 'topic-pattern'"},
      {{{"topic", "-"}, {"topic-pattern", "(?!a)"}}, "no look-around"},
      {{{"value.format", "csv"}}, "both 'format' and 'value.format'"},
      {{{"key.format", "json"}}, "'key.fields' is missing"},
      {{{"key.fields", "k_id"}}, "'key.format' is missing"},
      {{{"key.format", "json"}, {"key.fields", "k_ig"}}, "did you mean 'k_id'?"},
      {{{"key.format", "debezium-json"}, {"key.fields", "k_id"}}, "plain rows"},
      {{{"key.format", "json"}, {"key.fields", "k_id"}, {"key.fields-prefix", "k_"}}, "EXCEPT_KEY"},
      {{{"scan.startup.mode", "earliest"}}, "earliest-offset"},
      {{{"scan.startup.mode", "timestamp"}}, "'scan.startup.timestamp-millis' is missing"},
      {{{"scan.startup.timestamp-millis", "5"}}, "'scan.startup.mode' is missing"},
      {{{"scan.bounded.mode", "specific-offsets"}, {"scan.bounded.specific-offsets", "0:5"}},
       "partition:0,offset:42"},
  };
  for (const auto& [given, expected] : cases) {
    EXPECT_THAT(refusal(given), HasSubstr(expected));
    EXPECT_THAT(refusal(given), Not(HasSubstr("secret")));
  }
  EXPECT_THAT(refusal({{"key.format", "json"}}, true), HasSubstr("needs a primary key"));
  EXPECT_THAT(refusal({}, true, {0}), HasSubstr("'key.format' is missing"));
}

TEST(KafkaOptions, ShareColumnsBetweenKeyAndValue) {
  const Read apart = read({{"key.format", "csv"},
                           {"key.fields", "k_tag; k_id"},
                           {"key.fields-prefix", "k_"},
                           {"value.fields-include", "EXCEPT_KEY"}});
  EXPECT_THAT(apart.table.key.columns, ElementsAre(1, 0));
  EXPECT_THAT(apart.table.value.columns, ElementsAre(2));
  const Read upsert = read({{"key.format", "raw"}}, true, {1});
  EXPECT_THAT(upsert.table.key.columns, ElementsAre(1));
  EXPECT_THAT(upsert.table.value.columns, ElementsAre(0, 1, 2));
}

TEST(KafkaOptions, StartWhereFlinkDoes) {
  EXPECT_EQ(read({}).source.start.kind, Kind::Group);
  EXPECT_EQ(read({{"key.format", "json"}}, true, {0}).source.start.kind, Kind::Earliest);
  EXPECT_FALSE(read({{"scan.bounded.mode", "unbounded"}}).source.stop);
  EXPECT_FALSE(
      read({{"scan.topic-partition-discovery.interval", "0"}}).source.discovery_interval_ms);
  EXPECT_FALSE(read({{"properties.group.id", "g"}, {"properties.enable.auto.commit", "false"}})
                   .source.commit_interval_ms);
}

TEST(KafkaOptions, LetALookUpTakeLonger) {
  const auto longest_ms = [](const Given& given) {
    KafkaClient client = client_with(given);
    for (int i = 0; i < 10; ++i)
      EXPECT_THROW(client.check(RD_KAFKA_RESP_ERR__TIMED_OUT, "ask"), Unavailable);
    return client.timeout_ms();
  };
  EXPECT_EQ(longest_ms({}), 4'000);
  EXPECT_EQ(longest_ms({{"properties.socket.timeout.ms", "20000"}}), 20'000);
}

TEST(KafkaOptions, MoveTheDefaultThatOneBackoffWouldCross) {
  EXPECT_EQ(client_with({{"properties.reconnect.backoff.ms", "5000"}})
                .setting("reconnect.backoff.max.ms"),
            "5000");
  EXPECT_EQ(
      client_with({{"properties.reconnect.backoff.max.ms", "10"}}).setting("reconnect.backoff.ms"),
      "10");
}

TEST(KafkaOptions, NeedASourceOfTokensAndWaitOutItsOutage) {
  EXPECT_THAT(refusal({{"properties.security.protocol", "SASL_SSL"},
                       {"properties.sasl.mechanism", "OAUTHBEARER"}}),
              HasSubstr("'properties.sasl.oauthbearer.method'"));
  const auto stops_the_job = [](const std::string& cause) {
    return explain_connection_fault(RD_KAFKA_RESP_ERR__AUTHENTICATION,
                                    "Failed to acquire SASL OAUTHBEARER token: " + cause,
                                    read({}).table)
        ->is_refusal;
  };
  EXPECT_FALSE(stops_the_job("Couldn't connect to server"));
  EXPECT_FALSE(stops_the_job("503 Service Unavailable"));
  EXPECT_TRUE(stops_the_job(R"({"error":"invalid_client"})"));
  EXPECT_TRUE(stops_the_job("Invalid sasl.oauthbearer.config: no principal=<value>"));
}

TEST(KafkaOptions, KeepHiddenValuesOutOfFaults) {
  constexpr int kTransport = -195;
  constexpr int kAuthentication = -169;
  setenv("WEIR_TEST_BROKERS", "inner.example:9092,other.example:9092", 1);
  const Read result = read({{"properties.bootstrap.servers", "${WEIR_TEST_BROKERS}"},
                            {"properties.sasl.password", "hunter2"}});
  const auto explain = [&](int code, std::string_view report) {
    return *explain_connection_fault(code, report, result.table);
  };
  EXPECT_EQ(explain(kTransport,
                    "inner.example:9092/bootstrap: Connect to ipv4#10.0.0.1:9092 failed: "
                    "Connection refused (after 0ms in state CONNECT)")
                .error.message,
            "cannot connect: Connection refused");
  const ConnectionFault login = explain(
      kAuthentication, "sasl_ssl://b:1/1: SASL authentication error: no hunter2 at other.example");
  EXPECT_TRUE(login.is_refusal);
  EXPECT_THAT(login.error.message, testing::EndsWith("failed: no *** at ${WEIR_TEST_BROKERS}"));
  EXPECT_FALSE(explain(kAuthentication,
                       "b:1/1: SASL authentication error: SaslAuthenticateRequest "
                       "failed: Local: Broker transport failure")
                   .is_refusal);
}

}  // namespace
}  // namespace weir
