"""What reading a topic gives: positions, keys, metadata and bad records."""

import json

from confluent_kafka import TopicPartition
from kafka_reading import FROM_START, STATE, TO_END, WHOLE, ReadingTest, column
from kafka_support import Record
from support import unique

UPSERT = {"connector": "upsert-kafka", "format": None, "key.format": "raw", "value.format": "json"}


class Positions(ReadingTest):
    def setUp(self):
        super().setUp()
        self.topic = self.kafka.topic(partitions=2, retention_ms="-1")
        records = [Record({"v": v}, partition=v % 2, timestamp=1000 + v) for v in range(8)]
        self.kafka.produce(self.topic, records)

    def group_at(self, *offsets):
        group = unique("group")
        consumer = self.kafka.consumer(group)
        places = [TopicPartition(self.topic, p, offset) for p, offset in enumerate(offsets)]
        consumer.commit(offsets=places, asynchronous=False)
        consumer.close()
        return {"properties.group.id": group}

    def test_start_modes(self):
        mode = "scan.startup.mode"
        at_time = {mode: "timestamp"}
        specific = {mode: "specific-offsets"}
        reset = "properties.auto.offset.reset"
        cases = [
            (FROM_START, range(8)),
            ({mode: "latest-offset"}, []),
            (at_time | {"scan.startup.timestamp-millis": 1005}, [5, 6, 7]),
            (at_time | {"scan.startup.timestamp-millis": 9999}, []),
            (specific | {"scan.startup.specific-offsets": "partition:0,offset:3"}, [1, 3, 5, 6, 7]),
            (self.group_at(3, 2), [5, 6, 7]),
            (self.group_at(3) | {reset: "latest"}, [6]),
            (self.group_at(4) | {reset: "earliest"}, [1, 3, 5, 7]),
        ]
        for options, expected in cases:
            with self.subTest(options):
                self.assertEqual(self.values(self.topic, options | TO_END), list(expected))

    def test_a_forecast_samples_the_backlog_and_leaves_no_trace(self):
        group = self.group_at(4, 4)
        results = self.kafka.topic()
        sink = self.table(results, {}).replace("TABLE t", "TABLE o")
        sql = self.table(self.topic, group) + sink + "INSERT INTO o SELECT * FROM t WHERE v < 2"
        weir = self.spawn("predict", "--rate", "1000", "--json", "--sample", "1s", "-e", sql)
        forecast = json.loads(weir.finish().output())
        self.assertAlmostEqual(forecast["operators"][-1]["rows_per_second"], 250, delta=10)
        self.assertIn("Sink(o) was not written to", " ".join(forecast["notices"]))
        self.assertEqual(self.values(results, WHOLE), [])
        self.assertEqual(self.values(self.topic, group | TO_END), [])

    def test_stop_modes(self):
        mode = "scan.bounded.mode"
        offsets = "scan.bounded.specific-offsets"
        cases = [
            ({mode: "timestamp", "scan.bounded.timestamp-millis": 1003}, [0, 1, 2]),
            ({mode: "timestamp", "scan.bounded.timestamp-millis": 9999}, range(8)),
            ({mode: "specific-offsets", offsets: "partition:1,offset:2"}, [1, 3]),
            ({mode: "group-offsets"} | self.group_at(1, 2), [0, 1, 3]),
        ]
        for options, expected in cases:
            with self.subTest(options):
                self.assertEqual(self.values(self.topic, FROM_START | options), list(expected))

    def test_a_position_that_is_not_there(self):
        self.assertIn("names no group", self.error(self.select(self.topic, {}), status=2))
        specific = {"scan.startup.mode": "specific-offsets"}
        cases = [
            (self.group_at(1), "no offset to start at in partition 1"),
            (specific | {"scan.startup.specific-offsets": "partition:2,offset:0"}, "has only 2"),
            (specific | {"scan.startup.specific-offsets": "partition:0,offset:9"}, "at offset 4"),
            (
                specific | {"scan.startup.specific-offsets": "partition:0,offset:9"},
                "offsets' gives",
            ),
        ]
        for options, message in cases:
            with self.subTest(options):
                self.assertIn(message, self.error(self.select(self.topic, options)))

    def test_the_group_is_told_at_the_end(self):
        for arguments in ((), STATE):
            group = unique("group")
            self.rows(self.select(self.topic, WHOLE | {"properties.group.id": group}), *arguments)
            self.assertEqual(self.kafka.group_offsets(group, self.topic), {0: 4, 1: 4})

    def test_the_group_is_told_on_the_way(self):
        for arguments in ((), STATE):
            group = unique("group")
            options = {"properties.group.id": group, "properties.auto.commit.interval.ms": 50}
            weir = self.start(self.select(self.topic, FROM_START | options), *arguments)
            weir.wait_for(
                lambda g=group: self.kafka.group_offsets(g, self.topic) == {0: 4, 1: 4}, "a commit"
            )

    def test_a_rehearsal_leaves_the_group_alone(self):
        group = unique("group")
        sql = self.select(self.topic, WHOLE | {"properties.group.id": group})
        self.spawn("explain", "--analyze", "-e", sql).finish()
        self.assertEqual(self.kafka.group_offsets(group, self.topic), {})

    def test_a_group_with_members_only_warns(self):
        group = unique("group")
        member = self.kafka.consumer(group)
        self.addCleanup(member.close)
        member.subscribe([self.topic])
        while not member.assignment():
            member.poll(0.05)
        weir = self.start(self.select(self.topic, WHOLE | {"properties.group.id": group})).finish()
        self.assertEqual(len(weir.rows()), 8)
        self.assertIn("other consumers are members of the group", weir.errors())


class Topics(ReadingTest):
    def test_a_list(self):
        first, second = self.kafka.topic(), self.kafka.topic()
        self.kafka.produce(first, [{"v": 1}])
        self.kafka.produce(second, [{"v": 2}])
        self.assertEqual(self.values(f"{first};{second};{first}", WHOLE), [1, 2])

    def test_a_pattern_follows_topics_that_come_and_go(self):
        stem = unique("stem")
        options = {
            "topic": None,
            "topic-pattern": stem + r"-\d",
            "scan.startup.mode": "latest-offset",
        }
        options["scan.topic-partition-discovery.interval"] = "50 ms"
        weir = self.start(self.select("", options))
        weir.wait_for_message("no topic matches")
        self.kafka.produce(self.kafka.topic(name=stem + "-10"), [{"v": 0}])
        self.kafka.produce(self.kafka.topic(name=stem + "-1"), [{"v": 1}])
        self.await_rows(weir, 1)
        self.kafka.admin.delete_topics([stem + "-1"])[stem + "-1"].result()
        weir.wait_for_message("was deleted")
        self.kafka.produce(self.kafka.topic(name=stem + "-1"), [{"v": 2}])
        self.assertEqual(column(self.await_rows(weir, 2)), [1, 2])

    def test_a_missing_topic_is_named_and_not_made(self):
        topic = self.kafka.topic()
        error = self.error(self.select(topic + "x", WHOLE))
        self.assertIn(f"has no topic '{topic}x'", error)
        self.assertIn(f"did you mean '{topic}'?", error)
        self.assertEqual(self.kafka.partition_count(topic + "x"), 0)

    def test_a_deleted_topic_stops_the_job(self):
        topic = self.kafka.topic()
        self.kafka.produce(topic, [{"v": 1}])
        weir = self.start(self.select(topic, FROM_START))
        self.await_rows(weir, 1)
        self.kafka.admin.delete_topics([topic])[topic].result()
        self.assertIn("was deleted", weir.finish(1).errors())

    def test_many_partitions_are_read_in_step(self):
        topic = self.kafka.topic(partitions=200)
        self.kafka.produce(topic, (Record({"v": v}, partition=v % 200) for v in range(20_000)))
        table = self.table(
            topic, WHOLE, "v INT, ts AS TO_TIMESTAMP_LTZ(v, 0), WATERMARK FOR ts AS ts"
        )
        query = """SELECT COUNT(*) AS n
                   FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND))
                   GROUP BY window_start, window_end"""
        self.assertEqual(column(self.rows(table + query), "n"), [10] * 2000)

    def test_partitions_that_are_stopped_and_started_lose_nothing(self):
        # Each holds several times what may be fetched ahead of a reader with 64 partitions.
        topic = self.kafka.topic(partitions=64)
        records = (Record({"v": v, "pad": "x" * 2000}, partition=v % 2) for v in range(6000))
        self.kafka.produce(topic, records)
        options = WHOLE | {"source.rows-per-second": 5000}
        self.assertEqual(self.values(topic, options), list(range(6000)))


class Contents(ReadingTest):
    def test_metadata(self):
        topic = self.kafka.topic(partitions=2, retention_ms="-1")
        headers = [("a", b"1"), ("none", None), ("a", b"2")]
        records = [Record({"v": 1}, None, 1, 1500, headers), Record({"v": 2}, None, 1, 2500)]
        self.kafka.produce(topic, records)
        columns = """v INT, topic STRING METADATA VIRTUAL, `partition` INT METADATA VIRTUAL,
            `offset` BIGINT METADATA VIRTUAL, ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp',
            kind STRING METADATA FROM 'timestamp-type' VIRTUAL, headers MAP<STRING, BYTES> METADATA,
            epoch INT METADATA FROM 'leader-epoch' VIRTUAL"""
        query = """SELECT topic, `partition`, `offset`,
            ts = TO_TIMESTAMP_LTZ(v * 1000 + 500, 3), kind,
            CARDINALITY(headers), CAST(headers['a'] AS STRING), headers['none'], COALESCE(epoch, 0)
            FROM t"""
        rows = self.rows(self.table(topic, WHOLE, columns) + query)
        self.assertEqual(
            [list(row.values()) for row in rows],
            [
                [topic, 1, 0, True, "CreateTime", 2, "2", None, 0],
                [topic, 1, 1, True, "CreateTime", 0, None, None, 0],
            ],
        )

    def test_flinks_and_javas_tuning_is_accepted(self):
        topic = self.kafka.topic()
        self.kafka.produce(topic, [{"v": 1, "padding": "x" * 5000}])
        options = WHOLE | {
            "scan.watermark.alignment.group": "g",
            "scan.watermark.alignment.max-drift": "1 min",
            "scan.watermark.alignment.update-interval": "1 s",
            "properties.zookeeper.connect": "unused",
        }
        for size in (0, 500_000, 2**31 - 1):
            self.assertEqual(
                self.values(topic, options | {"properties.fetch.max.bytes": size}), [1]
            )

    def test_keys(self):
        topic = self.kafka.topic()
        records = [Record({"id": 1, "v": 2}, {"id": 7, "tag": "a"}), Record({"id": 3, "v": 4})]
        self.kafka.produce(topic, records)
        keyed = WHOLE | {"key.format": "json"}
        both = keyed | {"key.fields": "id"}
        self.assertEqual(column(self.rows(self.select(topic, both, "id INT")), "id"), [1, 3])
        apart = keyed | {"key.fields": "k_tag;k_id", "key.fields-prefix": "k_"}
        apart["value.fields-include"] = "EXCEPT_KEY"
        rows = self.rows(self.select(topic, apart, "k_id INT, id INT, k_tag STRING"))
        self.assertEqual([list(row.values()) for row in rows], [[7, 1, "a"], [None, 3, None]])

    def test_a_bad_key(self):
        topic = self.kafka.topic()
        self.kafka.produce(
            topic, [Record({"v": v}, k) for v, k in enumerate([{"k": 1}, "{", {"k": 3}])]
        )
        options = WHOLE | {
            "key.format": "json",
            "key.fields": "k",
            "value.fields-include": "EXCEPT_KEY",
        }
        weir = self.start(self.select(topic, options, "k INT, v INT")).finish(1)
        self.assertEqual(weir.rows(), [{"k": 1, "v": 0}])
        self.assertRegex(weir.errors(), r"(?s)in the key.*offset 1.*'key.json.ignore-parse-errors'")
        options["key.json.ignore-parse-errors"] = "true"
        self.assertEqual(
            column(self.rows(self.select(topic, options, "k INT, v INT")), "k"), [1, None, 3]
        )

    def test_a_null_value_is_skipped_or_deletes(self):
        topic = self.kafka.topic()
        self.kafka.produce(topic, [Record({"v": 1}, "k"), Record(None, "k"), Record({"v": 2}, "j")])
        plain = self.start(self.select(topic, WHOLE)).finish()
        self.assertEqual(column(plain.rows()), [1, 2])
        self.assertRegex(plain.errors(), r"1 (empty )?record")
        for included in ("ALL", "EXCEPT_KEY"):
            options = UPSERT | TO_END | {"value.fields-include": included}
            sql = self.select(topic, options, "k STRING, v INT, PRIMARY KEY (k) NOT ENFORCED")
            self.assertEqual(self.rows(sql), [{"k": "j", "v": 2}])
        raw = self.rows(self.select(topic, WHOLE | {"format": "raw"}, "v STRING"))
        self.assertEqual(column(raw), ['{"v": 1}', None, '{"v": 2}'])

    def test_changes_in_all_partitions_are_read_at_once(self):
        topic = self.kafka.topic(partitions=3)
        changes = [Record({"op": "c", "after": {"v": v}}, partition=v) for v in range(3)]
        changes += [Record({"op": "u", "before": {"v": 2}, "after": {"v": 9}}, partition=2)]
        self.kafka.produce(topic, changes)
        sql = self.select(topic, FROM_START | {"format": "debezium-json"})
        weir = self.spawn("run", "--format", "changelog", "-e", sql)
        seen = [(change["op"], change["row"]["v"]) for change in self.await_rows(weir, 5)]
        self.assertCountEqual(seen, [("+I", 0), ("+I", 1), ("+I", 2), ("-U", 2), ("+U", 9)])

    def test_a_bounded_read_ends_past_markers_and_aborted_records(self):
        topic = self.kafka.topic()
        producer = self.kafka.producer(unique("writer"))
        for values, end in (
            ([1], producer.commit_transaction),
            ([2, 3], producer.abort_transaction),
        ):
            producer.begin_transaction()
            self.kafka.produce(topic, [{"v": v} for v in values], producer)
            end()
        self.assertEqual(self.values(topic, WHOLE), [1])
        producer.begin_transaction()
        self.kafka.produce(topic, [{"v": 4}], producer)
        self.assertEqual(self.values(topic, WHOLE), [1])
        dirty = WHOLE | {"properties.isolation.level": "read_uncommitted"}
        self.assertEqual(self.values(topic, dirty), [1, 2, 3, 4])
        producer.abort_transaction()

    def test_garbage_stops_the_job_or_is_skipped(self):
        topic = self.kafka.topic(partitions=2)
        self.kafka.produce(
            topic, [Record(v, partition=1) for v in ({"v": 1}, None, "garbage", {"v": 2})]
        )
        weir = self.start(self.select(topic, WHOLE)).finish(1)
        self.assertEqual(column(weir.rows()), [1])
        self.assertIn(f"topic {topic}, partition 1, offset 2", weir.errors())
        self.assertEqual(self.values(topic, WHOLE | {"json.ignore-parse-errors": "true"}), [1, 2])

    def test_garbage_becomes_a_dead_letter(self):
        topic = self.kafka.topic()
        self.kafka.produce(topic, [{"v": 1}, "garbage", {"v": 2}])
        dead = """CREATE TABLE dead (source_position STRING, record STRING)
                  WITH ('connector' = 'filesystem', 'path' = 'dead', 'format' = 'json');"""
        sql = dead + self.select(topic, WHOLE | {"dead-letter.table": "dead"})
        self.assertEqual(column(self.rows(sql)), [1, 2])
        letters = [json.loads(file.read_text()) for file in (self.folder / "dead").iterdir()]
        self.assertEqual(
            letters,
            [{"source_position": f"topic {topic}, partition 0, offset 1", "record": "garbage"}],
        )
