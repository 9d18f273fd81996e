"""Fetching directly gives what librdkafka does, and hands over to it and back with no loss."""

from confluent_kafka import Producer
from kafka_proxy import KafkaProxy
from kafka_reading import FROM_START, WHOLE, ReadingTest, column
from kafka_support import QUIET, Record
from support import wait_for

BY_CLIENT = {"properties.check.crcs": "true"}
EVERYTHING = """k STRING, v STRING, `partition` INT METADATA VIRTUAL,
    `offset` BIGINT METADATA VIRTUAL, ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp',
    headers MAP<STRING, BYTES> METADATA, kind STRING METADATA FROM 'timestamp-type' VIRTUAL"""
RAW = {
    "format": None,
    "key.format": "raw",
    "key.fields": "k",
    "value.format": "raw",
    "value.fields-include": "EXCEPT_KEY",
}


def varied_records(count):
    return [
        Record(
            [None, "", f"value {i}" * (i % 300)][min(i % 7, 2)],
            [None, "", f"key {i}"][i % 3],
            i % 2,
            1_000_000 + i * 37 % 1000,
            [("a", b"1"), ("none", None), ("", b"")][: i % 4],
        )
        for i in range(count)
    ]


class DirectFetch(ReadingTest):
    def read_both_ways(self, topic, options):
        def read(more):
            with KafkaProxy(self.kafka.address) as proxy:
                address = {"properties.bootstrap.servers": proxy.address}
                sql = self.select(topic, WHOLE | RAW | address | options | more, EVERYTHING)
                rows = sorted(self.rows(sql), key=lambda row: (row["partition"], row["offset"]))
                return rows, proxy.direct_fetches > 0, proxy.client_fetches > 0

        direct, client = read({}), read(BY_CLIENT)
        self.assertEqual((direct[1:], client[1:]), ((True, False), (False, True)))
        self.assertEqual(direct[0], client[0])
        return direct[0]

    def test_every_codec(self):
        topic = self.kafka.topic(partitions=2, retention_ms="-1")
        for codec in ("none", "gzip", "snappy", "lz4", "zstd"):
            producer = Producer(self.kafka.settings | {"compression.type": codec})
            self.kafka.produce(topic, varied_records(700), producer)
        self.assertEqual(len(self.read_both_ways(topic, {})), 3500)

    def test_what_the_broker_compresses_and_stamps(self):
        for codec in ("gzip", "snappy", "lz4", "zstd"):
            topic = self.kafka.topic(
                2, compression_type=codec, message_timestamp_type="LogAppendTime"
            )
            self.kafka.produce(topic, varied_records(300))
            rows = self.read_both_ways(topic, {"properties.max.partition.fetch.bytes": 1000})
            self.assertEqual(column(rows, "kind"), ["LogAppendTime"] * 300)

    def test_transactions_that_overlap(self):
        topic = self.kafka.topic(partitions=2, retention_ms="-1")
        first, second = (self.kafka.producer(f"{topic}-{name}") for name in "ab")
        for turn in range(4):
            for producer in (first, second):
                producer.begin_transaction()
            for producer in (first, second, None, first):
                self.kafka.produce(topic, varied_records(10), producer)
            for producer, commits in ((first, turn % 2), (second, turn // 2)):
                producer.commit_transaction() if commits else producer.abort_transaction()
        # Once this is seen in each partition, so are all the markers before it.
        self.kafka.produce(topic, varied_records(2))
        wait_for(lambda: len(self.kafka.consume(topic)) == 102, "the markers")
        for small in ({}, {"properties.max.partition.fetch.bytes": 1}):
            self.assertEqual(len(self.read_both_ways(topic, small)), 102)
        uncommitted = {"properties.isolation.level": "read_uncommitted"}
        self.assertEqual(len(self.read_both_ways(topic, uncommitted)), 162)

    def test_the_client_takes_over_and_hands_back(self):
        topic = self.kafka.topic(partitions=2)
        producer = self.kafka.producer()
        with KafkaProxy(self.kafka.address) as proxy:
            address = {"properties.bootstrap.servers": proxy.address}
            weir = self.start(self.select(topic, FROM_START | address))
            sent = 0

            def send_until(is_done, what):
                def send():
                    nonlocal sent
                    self.kafka.produce(topic, [Record({"v": sent}, partition=sent % 2)], producer)
                    sent += 1
                    return is_done()

                weir.wait_for(send, what)

            send_until(weir.rows, "a row")
            proxy.cut()
            proxy.mend()
            send_until(lambda: proxy.client_fetches > 0, "the client's fetch")
            before = proxy.direct_fetches
            send_until(lambda: proxy.direct_fetches > before + 10, "direct fetches")
            self.await_rows(weir, sent)
            self.assertEqual(sorted(column(weir.terminate().rows())), list(range(sent)))

    def test_several_brokers(self):
        owner = Producer({"test.mock.num.brokers": 3, "logger": QUIET})
        partitions = owner.list_topics("spread", 10).topics["spread"].partitions
        self.assertGreater(len({partition.leader for partition in partitions.values()}), 1)
        records = [Record({"v": v}, partition=v % len(partitions)) for v in range(100)]
        self.kafka.produce("spread", records, owner)
        broker = next(iter(owner.list_topics(timeout=10).brokers.values()))
        address = {"properties.bootstrap.servers": f"{broker.host}:{broker.port}"}
        self.assertEqual(self.values("spread", WHOLE | address), list(range(100)))
