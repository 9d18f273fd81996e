"""A cluster whose topic has fewer partitions than it has readers, and whose broker dies."""

import json

from cluster_support import ClusterTest
from kafka_support import Kafka, Record
from support import unique, with_options

KEYS = 40


class Topics(ClusterTest):
    timeout = "2min"

    def test_a_topic_grows_and_its_broker_restarts_while_nodes_come_and_go(self):
        broker = self.own_services("kafka")
        kafka, group = Kafka(broker), unique("group")
        events, totals, windows = kafka.topic(2), kafka.topic(3), kafka.topic(3)
        source = {
            "format": "csv",
            "scan.startup.mode": "earliest-offset",
            "scan.topic-partition-discovery.interval": "100ms",
            "properties.group.id": group,
        }
        upserts = kafka.options(totals, "upsert-kafka") | {"key.format": "json"}
        upserts |= {"value.format": "json", "sink.delivery-guarantee": "at-least-once"}
        exact = {"format": "json", "sink.delivery-guarantee": "exactly-once"}
        first, second = self.add_nodes(2)
        first.submit(
            "q",
            f"""CREATE TEMPORARY TABLE e (k INT, s BIGINT, ts AS TO_TIMESTAMP_LTZ(s, 0),
                WATERMARK FOR ts AS ts) {with_options(kafka.options(events) | source)};
                CREATE TEMPORARY TABLE totals (k INT PRIMARY KEY NOT ENFORCED, n BIGINT)
                {with_options(upserts)};
                CREATE TEMPORARY TABLE windows (s BIGINT, n BIGINT)
                {with_options(kafka.options(windows) | exact)};
                INSERT INTO totals SELECT k, COUNT(*) FROM e GROUP BY k;
                INSERT INTO windows SELECT MAX(s), COUNT(*) FROM
                TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '1' SECOND)
                GROUP BY window_start, window_end""",
        )
        sent = []  # To how many partitions, in each second of event time.

        def send_and_await(partitions):
            rows = [f"{key},{len(sent)}" for key in range(KEYS)]
            kafka.produce(events, [Record(r, partition=p) for r in rows for p in range(partitions)])
            closed = [{"s": second, "n": KEYS * count} for second, count in enumerate(sent)]
            sent.append(partitions)

            def latest():
                return {
                    json.loads(r.key)["k"]: json.loads(r.value)["n"] for r in kafka.consume(totals)
                }

            self.until(lambda: latest() == dict.fromkeys(range(KEYS), sum(sent)), "the totals")
            self.until(lambda: len(kafka.values(windows)) >= len(closed), "the windows")
            self.assertCountEqual(kafka.values(windows), closed)

        send_and_await(2)
        send_and_await(2)
        kafka.grow(events, 5)
        self.add_nodes(1)
        self.await_spread("q", self.nodes)
        # A partition's first rows would be late if the others went on before it was found.
        self.until(lambda: first.query("q")["sources"][0]["split_count"] == 5, "the new partitions")
        send_and_await(5)
        broker.kill("kafka")
        broker.start("kafka")
        first.client("drain", second.name)
        send_and_await(5)
        offsets = {p: KEYS * sum(count > p for count in sent) for p in range(5)}
        self.until(lambda: kafka.group_offsets(group, events) == offsets, "the group's offsets")
