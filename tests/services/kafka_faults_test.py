"""Reading from brokers that are stale, slow or confused, as a proxy makes them."""

import signal
import threading
import time

from kafka_proxy import FETCH, LIST_OFFSETS, METADATA, KafkaProxy
from kafka_reading import FROM_START, WHOLE, ReadingTest, column


class Faults(ReadingTest):
    def setUp(self):
        super().setUp()
        self.topic = self.kafka.topic()
        self.kafka.produce(self.topic, [{"v": 1}])
        self.is_faulty = threading.Event()

    def start_through(self, forge, options):
        self.proxy = self.enterContext(KafkaProxy(self.kafka.address, forge))
        address = {"properties.bootstrap.servers": self.proxy.address}
        return self.start(self.select(self.topic, options | address))

    def test_a_leader_that_does_not_know_that_it_was_replaced(self):
        successor = self.enterContext(KafkaProxy(self.kafka.address))
        empty_answers, versions = [], set()

        def forge(api, request, body):
            if api == METADATA and self.is_faulty.is_set():
                return body.replace(self.proxy.port.to_bytes(4), successor.port.to_bytes(4))
            if api != FETCH:
                return body
            if self.is_faulty.is_set():
                return empty_answers[-1]
            versions.add(int.from_bytes(request[6:8]))
            if body.endswith(bytes(4)):
                empty_answers.append(body)
            return body

        weir = self.start_through(
            forge, FROM_START | {"scan.topic-partition-discovery.interval": "1 s"}
        )
        weir.wait_for(lambda: empty_answers, "a fetch with nothing new")
        self.is_faulty.set()
        self.kafka.produce(self.topic, [{"v": 2}])
        self.assertEqual(column(self.await_rows(weir, 2)), [1, 2])
        self.assertEqual(versions, {10}, "a follower would serve a later one")

    def test_a_topic_that_is_made_again_while_it_is_held_back(self):
        def fill(first):
            """With more than is fetched ahead."""
            self.kafka.produce(
                self.topic, ({"v": first + v, "pad": "x" * 400_000} for v in range(60))
            )

        fill(2)
        paced = FROM_START | {"source.rows-per-second": 5}
        weir = self.start_through(None, paced)
        fetches = -1
        while fetches != self.proxy.direct_fetches:
            fetches = self.proxy.direct_fetches
            self.await_rows(weir, len(weir.rows()) + 7)
        weir.process.send_signal(signal.SIGSTOP)
        self.kafka.admin.delete_topics([self.topic])[self.topic].result()
        self.kafka.wait_for_partitions(self.topic, 0)
        self.kafka.topic(name=self.topic)
        fill(100)
        weir.process.send_signal(signal.SIGCONT)
        weir.wait_for(lambda: weir.errors() or column(weir.rows())[-1] >= 100, "the new topic")
        self.assertLess(column(weir.rows())[-1], 100)
        self.assertIn("has other records than those that were read", weir.finish(1).errors())

    def test_a_broker_that_knows_nothing_yet_is_waited_for(self):
        name = len(self.topic).to_bytes(2) + self.topic.encode()
        no_brokers = bytes(8) + b"\xff" * 6
        unknown_topic = (1).to_bytes(4) + (3).to_bytes(2) + name + bytes(5)

        def forge_the_topic(api, request, body):
            is_forged = api == METADATA and name in request and self.is_faulty.is_set()
            return no_brokers + unknown_topic if is_forged else body

        def forge_all(api, _, body):
            return no_brokers + bytes(4) if api == METADATA and self.is_faulty.is_set() else body

        self.is_faulty.set()
        pattern = {"topic": None, "topic-pattern": self.topic}
        jobs = [
            self.start_through(forge_the_topic, WHOLE),
            self.start_through(forge_all, WHOLE | pattern),
        ]
        for weir in jobs:
            weir.wait_for_message("waiting for Kafka")
        self.is_faulty.clear()
        for weir in jobs:
            self.assertEqual(column(weir.finish().rows()), [1])

    def test_a_fetch_that_fails_for_no_known_cause_is_tried_again(self):
        def forge(api, _, body):
            if api != FETCH or not self.is_faulty.is_set():
                return body
            error_at = body.index(self.topic.encode()) + len(self.topic) + 8
            return body[:error_at] + b"\xff\xff" + body[error_at + 2 :]

        self.is_faulty.set()
        weir = self.start_through(forge, WHOLE)
        weir.wait_for(lambda: self.proxy.client_fetches > 3, "a few tries")
        self.is_faulty.clear()
        self.assertEqual(column(weir.finish().rows()), [1])
        self.assertEqual(weir.errors().count("Unknown broker error; trying again"), 1)

    def test_a_slow_search_by_time(self):
        start = 1_234_567_890_123

        def forge(api, request, body):
            if api == LIST_OFFSETS and start.to_bytes(8) in request:
                time.sleep(4.5)  # The slowness itself.
            return body

        at_time = {"scan.startup.mode": "timestamp", "scan.startup.timestamp-millis": start}
        weir = self.start_through(forge, WHOLE | at_time)
        self.assertEqual(column(weir.finish().rows()), [1])
