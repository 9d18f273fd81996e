"""What the Kafka sink writes, and what it says when it cannot."""

import json
import random
import re
import subprocess
import time
from collections import Counter

from confluent_kafka.admin import (
    AclOperation,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    ResourceType,
)
from kafka_proxy import PRODUCE, KafkaProxy
from kafka_reading import FROM_START
from kafka_support import Kafka
from support import ServiceTest, unique, wait_for, with_options

EXACTLY_ONCE = {"sink.delivery-guarantee": "exactly-once"}
JAVA_PARTITIONS = """
public class Partitions {
  public static void main(String[] arguments) throws Exception {
    for (String hex : new String(System.in.readAllBytes()).lines().toList()) {
      byte[] key = java.util.HexFormat.of().parseHex(hex);
      System.out.println(org.apache.kafka.clients.producer.internals.BuiltInPartitioner
          .partitionForKey(key, Integer.parseInt(arguments[0])));
    }
  }
}"""


def numbers(count, **options):
    sequence = {"fields.n.kind": "sequence", "fields.n.start": 0, "fields.n.end": count - 1}
    options = {"connector": "datagen", "rows-per-second": 10**9} | sequence | options
    return f"CREATE TABLE numbers (n BIGINT) {with_options(options)};"


class SinkTest(ServiceTest):
    @classmethod
    def setUpClass(cls):
        cls.kafka = Kafka()

    def table(self, topic, columns="n BIGINT", options=None):
        options = self.kafka.options(topic) | {"format": "json"} | (options or {})
        options = {key: value for key, value in options.items() if value is not None}
        return f"CREATE TABLE o ({columns}) {with_options(options)};"

    def upsert_table(self, topic, options=None):
        formats = {"format": None, "key.format": "json", "value.format": "json"}
        options = {"connector": "upsert-kafka"} | formats | (options or {})
        return self.table(topic, "k STRING, n BIGINT, PRIMARY KEY (k) NOT ENFORCED", options)

    def changes(self, *changes, **options):
        """A table `changes` that follows a file, and a function that adds (op, k, n) to it."""

        def add(*more):
            with (self.folder / "changes.json").open("a") as file:
                for op, k, n in more:
                    row = {"before" if op == "d" else "after": {"k": k, "n": n}}
                    file.write(json.dumps({"op": op} | row) + "\n")

        add(*changes)
        options |= {"connector": "filesystem", "path": "changes.json", "format": "debezium-json"}
        return f"CREATE TABLE changes (k STRING, n BIGINT) {with_options(options)};", add

    def write(self, sql, *arguments):
        return self.start(sql, *arguments).finish()

    def pairs(self, topic):
        return [(r.key, r.value) for r in self.kafka.consume(topic)]


class Records(SinkTest):
    def test_keys_values_headers_and_timestamps(self):
        columns = """k_id INT, name STRING, `offset` BIGINT METADATA VIRTUAL,
            h MAP<STRING, BYTES> METADATA FROM 'headers',
            t TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'"""
        keyed = {"key.format": "json", "key.fields": "k_id", "key.fields-prefix": "k_"}
        keyed["value.fields-include"] = "EXCEPT_KEY"
        rows = """INSERT INTO o SELECT id, name,
            CASE WHEN id = 1 THEN MAP['a', x'00ff', 'empty', x'', 'none', CAST(NULL AS BYTES)] END,
            TO_TIMESTAMP_LTZ(t, 3)
            FROM (VALUES (1, 'é', 1234), (2, 'b', CAST(NULL AS INT)), (3, 'c', 0))
            AS v (id, name, t)"""
        for guarantee in ("none", "at-least-once", "exactly-once"):
            with self.subTest(guarantee):
                topic, began = self.kafka.topic(), int(time.time() * 1000)
                table = self.table(topic, columns, keyed | {"sink.semantic": guarantee})
                weir = self.write(table + rows, "--state", guarantee)
                first, second, third = self.kafka.consume(topic)
                self.assertEqual((first.key, first.value), (b'{"id":1}', '{"name":"é"}'.encode()))
                self.assertEqual(first.headers, [("a", b"\x00\xff"), ("empty", b"")])
                self.assertEqual((first.timestamp, second.headers), (1234, None))
                self.assertGreaterEqual(second.timestamp, began)
                self.assertEqual(third.timestamp, 1)
                self.assertIn("1 ms in place of 0", weir.errors())

    def test_null_and_empty_stay_apart(self):
        topic = self.kafka.topic()
        raw = {"format": "raw", "key.format": "raw", "key.fields": "k"}
        table = self.table(
            topic, "k STRING, v STRING", raw | {"value.fields-include": "EXCEPT_KEY"}
        )
        self.write(table + "INSERT INTO o VALUES ('', CAST(NULL AS STRING)), (NULL, '')")
        self.assertEqual(self.pairs(topic), [(b"", None), (None, b"")])

    def test_a_column_picks_the_topic(self):
        stem = unique("split")
        even, odd = (self.kafka.topic(name=f"{stem}-{n}") for n in (0, 1))
        rows = (
            numbers(4) + f"INSERT INTO o SELECT n, '{stem}-' || CAST(n % 2 AS STRING) FROM numbers"
        )
        columns = "n BIGINT, topic STRING METADATA"
        self.write(self.table(f"{even};{odd}", columns, EXACTLY_ONCE) + rows, "--state", "s")
        pattern = {"topic": None, "topic-pattern": f"{stem}-[01]"}
        self.write(self.table("", columns, pattern) + rows)
        self.assertEqual(self.kafka.values(even), [{"n": 0}, {"n": 2}] * 2)
        self.assertEqual(self.kafka.values(odd), [{"n": 1}, {"n": 3}] * 2)

        for options in ({}, pattern):
            table = self.table(f"{even};{odd}", columns, options)
            self.assertIn(
                "topic is 'other'", self.error(table + "INSERT INTO o VALUES (1, 'other')")
            )
            self.assertIn("topic is NULL", self.error(table + "INSERT INTO o VALUES (1, NULL)"))

    def test_a_deleted_key_gets_a_tombstone(self):
        topic = self.kafka.topic(cleanup_policy="compact")
        source, _ = self.changes(("c", "a", 1), ("c", "b", 2), ("d", "a", 1))
        sql = source + self.upsert_table(topic) + "INSERT INTO o SELECT * FROM changes"
        self.write(sql, "--batch-rows", "1", "--threads", "1")
        a, b = b'{"k":"a"}', b'{"k":"b"}'
        expected = [(a, b'{"k":"a","n":1}'), (b, b'{"k":"b","n":2}'), (a, None)]
        self.assertEqual(self.pairs(topic), expected)

    def test_the_buffer_sends_the_latest_of_each_key(self):
        def values(rows, interval):
            topic = self.kafka.topic()
            buffer = {"sink.buffer-flush.max-rows": rows, "sink.buffer-flush.interval": interval}
            query = "INSERT INTO o SELECT CAST(n / 100 AS STRING), n FROM numbers"
            self.write(numbers(300) + self.upsert_table(topic, buffer) + query, "--threads", "1")
            return [value["n"] for value in self.kafka.values(topic)]

        self.assertEqual(values(1000, "1 h"), [99, 199, 299])
        self.assertEqual(values(2, "1 h"), [99, 100, 199, 200, 299])

    def test_the_buffer_is_flushed_by_its_interval_and_by_a_checkpoint(self):
        source, _ = self.changes(("c", "a", 1), **{"source.monitor-interval": "10 ms"})
        for interval, arguments in ("50 ms", ()), ("1 h", ("--state=s", "--checkpoint-every=50ms")):
            topic = self.kafka.topic()
            buffer = {"sink.buffer-flush.max-rows": 100, "sink.buffer-flush.interval": interval}
            sql = source + self.upsert_table(topic, buffer) + "INSERT INTO o SELECT * FROM changes"
            weir = self.start(sql, *arguments)
            weir.wait_for(lambda topic=topic: self.kafka.values(topic), "the row")
            weir.terminate()
            self.assertEqual(self.kafka.values(topic), [{"k": "a", "n": 1}])

    def test_a_retraction_without_a_key_follows_its_row(self):
        topic = self.kafka.topic(partitions=8)
        rows = [(op, "k", n) for op in "cd" for n in range(100)]
        source, _ = self.changes(*rows, **{"source.rows-per-second": 1000})
        table = self.table(topic, "k STRING, n BIGINT", {"format": "debezium-json"})
        self.write(source + table + "INSERT INTO o SELECT * FROM changes", "--threads", "1")
        self.assertEqual([v["op"] for v in self.kafka.values(topic)], ["c"] * 100 + ["d"] * 100)


class Partitions(SinkTest):
    def test_keys_go_where_javas_client_puts_them(self):
        chance = random.Random(1)
        keys = [chance.randbytes(size % 23) for size in range(300)]
        topic = self.kafka.topic(partitions=7)
        table = self.table(
            topic, "k BYTES", {"format": "raw", "key.format": "raw", "key.fields": "k"}
        )
        self.write(table + "INSERT INTO o VALUES " + ", ".join(f"(x'{k.hex()}')" for k in keys))

        (self.folder / "Partitions.java").write_text(JAVA_PARTITIONS)
        java = ["java", "-cp", self.kafka.access["class_path"], "Partitions.java", "7"]
        listed = "".join(key.hex() + "\n" for key in keys)
        expected = subprocess.check_output(java, cwd=self.folder, input=listed, text=True).split()
        found = Counter((r.key, r.partition) for r in self.kafka.consume(topic))
        self.assertEqual(found, Counter(zip(keys, map(int, expected))))

    def test_fixed_and_round_robin(self):
        def spread(partitioner, options=None):
            topic = self.kafka.topic(partitions=3)
            table = self.table(topic, options={"sink.partitioner": partitioner} | (options or {}))
            self.write(numbers(90) + table + "INSERT INTO o SELECT n FROM numbers", "--threads=1")
            return Counter(record.partition for record in self.kafka.consume(topic))

        self.assertEqual(spread("fixed", {"key.format": "json", "key.fields": "n"}), {0: 90})
        self.assertEqual(spread("round-robin"), {0: 30, 1: 30, 2: 30})


class Outages(SinkTest):
    def test_lost_requests_and_answers_lose_repeat_and_reorder_nothing(self):
        topic, count = self.kafka.topic(), 200_000
        proxy = self.enterContext(KafkaProxy(self.kafka.address))
        options = {"properties.bootstrap.servers": proxy.address, "format": "csv"}
        options |= {"properties.buffer.memory": 10_000}
        sql = numbers(count) + self.table(topic, options=options)
        proxy.cut_at(PRODUCE, once_served=True)
        weir = self.start(sql + "INSERT INTO o SELECT n FROM numbers", "--threads", "1")
        weir.wait_for_message("waiting for Kafka")
        for once_served in (False, True, True):
            proxy.cut_at(PRODUCE, once_served)
            proxy.mend()
            weir.wait_for(proxy.sprung.is_set, "a lost request")
        proxy.mend()
        said = weir.finish().errors()
        self.assertEqual(said.count("waiting for Kafka"), said.count("is back after"), said)
        self.assertEqual(self.kafka.values(topic), list(range(count)))

    def test_no_checkpoint_passes_what_is_not_acknowledged(self):
        topic = self.kafka.topic()
        proxy = self.enterContext(KafkaProxy(self.kafka.address))
        source, _ = self.changes(("c", "a", 1), **{"source.monitor-interval": "10 ms"})
        table = self.upsert_table(topic, {"properties.bootstrap.servers": proxy.address})
        job = (source + table + "INSERT INTO o SELECT * FROM changes", "--state=s")
        proxy.cut_at(PRODUCE, once_served=False)
        weir = self.start(*job, "--checkpoint-every=10ms", "--threads=4")
        weir.wait_for_message("waiting for Kafka")
        weir.kill()
        self.assertEqual(weir.errors().count("waiting for"), 1)
        proxy.mend()
        weir = self.start(*job)
        weir.wait_for(lambda: self.kafka.values(topic), "the row")
        weir.terminate()
        self.assertEqual(self.kafka.values(topic), [{"k": "a", "n": 1}])

    def test_an_endless_source_is_held_back(self):
        """For exactly-once, that also takes a checkpoint long before it is due."""
        for guarantee in ({}, EXACTLY_ONCE):
            proxy = self.enterContext(KafkaProxy(self.kafka.address))
            proxy.cut_at(PRODUCE, once_served=False)
            options = {"properties.bootstrap.servers": proxy.address, "format": "raw"} | guarantee
            sql = numbers(10**15) + self.table(self.kafka.topic(), "s STRING", options)
            sql += "INSERT INTO o SELECT RPAD(CAST(n AS STRING), 1000, 'x') FROM numbers"
            state = (f"--state={unique('state')}", "--checkpoint-every=1h")
            weir = self.start(sql, *state, "--threads=2", "--batch-rows=100", "--stats=stats.json")
            weir.wait_for_message("waiting for Kafka")
            proxy.mend()
            weir.terminate()
            operators = json.loads((self.folder / "stats.json").read_text())["operators"]
            self.assertLess(operators[-1]["rows_in"], 150_000)

    def test_a_delivery_time_out_is_heeded(self):
        proxy = self.enterContext(KafkaProxy(self.kafka.address))
        proxy.cut_at(PRODUCE, once_served=False)
        options = {"properties.bootstrap.servers": proxy.address}
        table = self.table(
            self.kafka.topic(), options=options | {"properties.delivery.timeout.ms": 1500}
        )
        self.assertIn("message timed out", self.error(table + "INSERT INTO o VALUES (1)"))


class Security(SinkTest):
    def login(self, listener, user="weir", password=None):
        access = self.kafka.access
        password = password or access["password" if user == "weir" else "guest_password"]
        module = "org.apache.kafka.common.security.plain.PlainLoginModule"
        return {
            "properties.bootstrap.servers": access[listener],
            "properties.security.protocol": "SASL_SSL" if "tls" in listener else "SASL_PLAINTEXT",
            "properties.ssl.truststore.location": access["ca"],
            "properties.sasl.mechanism": "PLAIN",
            "properties.sasl.jaas.config": f'{module} required username="{user}" '
            f'password="{password}";',
        }

    def test_tls_and_sasl(self):
        access = self.kafka.access
        tls = {"properties.security.protocol": "SSL", "properties.ssl.ca.location": access["ca"]}
        mutual = {"properties.ssl.certificate.location": access["client_certificate"]}
        mutual["properties.ssl.key.location"] = access["client_key"]
        ways = [
            tls | {"properties.bootstrap.servers": access["tls"]},
            tls | mutual | {"properties.bootstrap.servers": access["mutual_tls"]},
            self.login("sasl"),
            self.login("sasl_tls"),
        ]
        topic = self.kafka.topic()
        jobs = [
            self.start(
                self.table(topic, options=way | guarantee) + f"INSERT INTO o VALUES ({n})",
                f"--state={unique('state')}",
            )
            for n, way in enumerate(ways)
            for guarantee in ({}, EXACTLY_ONCE)
        ]
        for job in jobs:
            job.finish()
        self.assertEqual(sorted(v["n"] for v in self.kafka.values(topic)), sorted([0, 1, 2, 3] * 2))

    def test_a_wrong_password_stops_the_job_and_is_not_shown(self):
        for guarantee in ({}, EXACTLY_ONCE):
            table = self.table("t", options=self.login("sasl", password="hunter2") | guarantee)
            said = self.error(table + "INSERT INTO o VALUES (1)", "--state", unique("state"))
            self.assertIn("the login to Kafka", said)
            self.assertNotIn("hunter2", said)

    def test_each_missing_right_is_named_and_the_documented_ones_suffice(self):
        topic, prefix = self.kafka.topic(), unique("prefix")
        options = self.login("sasl", "guest") | EXACTLY_ONCE
        sql = self.table(topic, options=options | {"sink.transactional-id-prefix": prefix})
        job = (sql + "INSERT INTO o VALUES (1)", "--state=s")
        rights = [
            ("topic authorization failed", ResourceType.TOPIC, topic, AclOperation.DESCRIBE),
            (
                "Write the transactional ids",
                ResourceType.TRANSACTIONAL_ID,
                prefix,
                AclOperation.WRITE,
            ),
            ("group authorization failed", ResourceType.GROUP, prefix, AclOperation.READ),
            ("also Read it", ResourceType.TOPIC, topic, AclOperation.READ),
            ("Write the topic", ResourceType.TOPIC, topic, AclOperation.WRITE),
        ]
        for complaint, *right in rights:
            wait_for(lambda text=complaint: text in self.error(*job), complaint, patience=20)
            self.kafka.allow_guest(*right)
        wait_for(lambda: self.start(*job).process.wait() == 0, "the last right to hold")
        self.assertEqual(self.kafka.values(topic), [{"n": 1}])


class Faults(SinkTest):
    def test_an_unknown_topic(self):
        table = self.table("absent", options={"properties.allow.auto.create.topics": "false"})
        self.assertIn("has no topic 'absent'", self.error(table + "INSERT INTO o VALUES (1)"))

    def test_a_topic_is_made_if_the_brokers_allow(self):
        topic = unique("made")
        self.write(self.table(topic) + "INSERT INTO o VALUES (1)")
        self.assertEqual(self.kafka.values(topic), [{"n": 1}])

    def test_a_record_too_large_for_the_client(self):
        topic = self.kafka.topic(max_message_bytes="3000000")
        rows = "INSERT INTO o VALUES (REPEAT('x', 2000000))"
        said = self.error(self.table(topic, "s STRING", {"format": "raw"}) + rows)
        self.assertRegex(said, r"(?s)a record of 2,000,000 bytes.*properties\.max\.request\.size")
        raised = {"format": "raw", "properties.max.request.size": 2_000_080}
        self.write(self.table(topic, "s STRING", raised) + rows)
        self.assertEqual([len(r.value) for r in self.kafka.consume(topic)], [2_000_000])

    def test_records_that_the_broker_rejects(self):
        cases = [
            ({"max_message_bytes": "1000"}, "raise the topic's max.message.bytes"),
            ({"cleanup_policy": "compact"}, "a compacted topic needs 'key.format'"),
        ]
        for config, hint in cases:
            for guarantee in ({}, EXACTLY_ONCE):
                table = self.table(self.kafka.topic(**config), "s STRING", guarantee)
                sql = table + "INSERT INTO o VALUES (REPEAT('x', 5000))"
                self.assertIn(hint, self.error(sql, "--state", unique("state")))

    def wedge(self):
        """A job whose checkpoint holds row 2, which is too large, between rows 1 and 3."""
        source, topic = self.kafka.topic(), self.kafka.topic(max_message_bytes="1000")
        reading = self.kafka.options(source) | {"format": "json"}
        sql = f"CREATE TABLE i (n BIGINT, size INT) {with_options(reading | FROM_START)};"
        sql += self.table(topic, "n BIGINT, s STRING", EXACTLY_ONCE)
        sql += "INSERT INTO o SELECT n, REPEAT('x', size) FROM i"
        self.kafka.produce(source, [{"n": 1, "size": 1}])
        weir = self.start(sql, "--state=s", "--checkpoint-every=50ms")
        weir.wait_for(lambda: self.kafka.values(topic), "the first row")
        self.kafka.produce(source, [{"n": 2, "size": 5000}, {"n": 3, "size": 1}])
        self.assertIn("holds the refused record", weir.finish(1).errors())
        return sql, topic

    def assert_all_arrive(self, weir, topic):
        weir.wait_for(lambda: len(self.kafka.values(topic)) >= 3, "all rows")
        weir.terminate()
        self.assertCountEqual([value["n"] for value in self.kafka.values(topic)], [1, 2, 3])

    def test_a_refused_record_is_mended_from_the_checkpoint_before(self):
        sql, topic = self.wedge()
        sql = sql.replace("'x', size", "'x', LEAST(size, 10)")
        said = self.error(sql, "--state=s")
        before = re.search(r"weir state DIR --checkpoint (\d+) --savepoint NEW", said)[1]
        self.spawn("state", "s", "--checkpoint", before, "--savepoint", "saved").finish()
        self.assert_all_arrive(self.start(sql, "--from-savepoint=saved", "--state=new"), topic)

    def test_a_refused_record_is_sent_once_the_topic_takes_it(self):
        sql, topic = self.wedge()
        set_to = AlterConfigOpType.SET
        entry = ConfigEntry("max.message.bytes", "100000", incremental_operation=set_to)
        resource = ConfigResource(ResourceType.TOPIC, topic, incremental_configs=[entry])
        self.kafka.admin.incremental_alter_configs([resource])[resource].result()

        def limit():
            described = self.kafka.admin.describe_configs([resource])[resource].result()
            return described["max.message.bytes"].value

        wait_for(lambda: limit() == "100000", "the new limit")
        self.assert_all_arrive(self.start(sql, "--state=s"), topic)

    def test_what_is_refused_before_the_start(self):
        state = ("--state", "s")
        pattern = {"topic": None, "topic-pattern": "t.*"}
        cases = [
            (EXACTLY_ONCE, (), "run with --state DIR"),
            (EXACTLY_ONCE | {"properties.acks": 1}, state, "cannot have this 'properties.acks'"),
            ({"format": "debezium-json", "properties.acks": 1}, state, "exactly-once by default"),
            (EXACTLY_ONCE | pattern, state, "list the topics"),
            ({"properties.acks": 0}, (), "needs the broker's acknowledgements"),
            ({"topic": "a;b"}, (), "add the column `topic`"),
            ({"sink.partitioner": "com.example.Mine"}, (), "'default', 'fixed' or 'round-robin'"),
            ({"sink.buffer-flush.max-rows": 1}, (), "there is no option"),
        ]
        for options, arguments, words in cases:
            sql = self.table("t", options=options) + "INSERT INTO o VALUES (1)"
            self.assertIn(words, self.error(sql, *arguments, status=2))
        half = self.upsert_table("t", {"sink.buffer-flush.max-rows": 5})
        self.assertIn("set both", self.error(half + "INSERT INTO o VALUES ('a', 1)", status=2))

    def test_properties_that_rule_out_idempotence_are_heeded(self):
        topic = self.kafka.topic()
        for options in (
            {"properties.acks": 1},
            {"properties.retries": 0},
            {"properties.acks": 0, "sink.delivery-guarantee": "none"},
        ):
            self.write(self.table(topic, options=options) + "INSERT INTO o VALUES (1)")
        wait_for(lambda: self.kafka.values(topic) == [{"n": 1}] * 3, "three rows")
