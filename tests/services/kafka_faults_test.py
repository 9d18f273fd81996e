"""Reading from brokers that are stale, slow or confused, as a proxy makes them."""

import threading

from kafka_proxy import FETCH, METADATA, KafkaProxy
from kafka_reading import FROM_START, ReadingTest, column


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
