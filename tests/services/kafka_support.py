"""A broker as the tests see it, through a client that is not Weir's."""

import json
import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AclBinding,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
)
from confluent_kafka.cimpl import NewPartitions, NewTopic
from support import PATIENCE, Services, shared, unique, wait_for

QUIET = logging.Logger("kafka", logging.CRITICAL + 1)


@dataclass
class Record:
    """To produce, a key or value may also be text, or anything else to be written as JSON."""

    value: Any
    key: Any = None
    partition: int | None = None
    timestamp: int | None = None
    headers: list[tuple[str, Any]] | None = None
    offset: int | None = None


def as_bytes(value: Any) -> bytes | None:
    if value is None or isinstance(value, bytes):
        return value
    return (value if isinstance(value, str) else json.dumps(value)).encode()


class Kafka:
    def __init__(self, services: Services | None = None) -> None:
        self.access = (services or shared("kafka")).access("kafka")
        self.address: str = self.access["plaintext"]
        self.settings: dict[str, Any] = {
            "bootstrap.servers": self.address,
            "reconnect.backoff.max.ms": 200,
            "socket.nagle.disable": True,
            "logger": QUIET,
        }
        self.admin = AdminClient(self.settings)

    def options(self, topic: str, connector: str = "kafka") -> dict[str, str]:
        """The options that every table needs, for with_options()."""
        return {
            "connector": connector,
            "topic": topic,
            "properties.bootstrap.servers": self.address,
        }

    def topic(self, partitions: int = 1, name: str = "", **config: str) -> str:
        """Makes a topic and returns its name. In `config`, _ stands for a dot."""
        name = name or unique("topic")
        dotted = {key.replace("_", "."): value for key, value in config.items()}
        self.admin.create_topics([NewTopic(name, partitions, 1, config=dotted)])[name].result()
        self.wait_for_partitions(name, partitions)
        return name

    def grow(self, topic: str, partitions: int) -> None:
        self.admin.create_partitions([NewPartitions(topic, partitions)])[topic].result()
        self.wait_for_partitions(topic, partitions)

    def partition_count(self, topic: str) -> int:
        found = self.admin.list_topics(timeout=PATIENCE).topics.get(topic)
        return len(found.partitions) if found else 0

    def wait_for_partitions(self, topic: str, count: int) -> None:
        wait_for(lambda: self.partition_count(topic) == count, f"the partitions of {topic}")

    def delete_records(self, topic: str, partition: int, below: int) -> None:
        for done in self.admin.delete_records([TopicPartition(topic, partition, below)]).values():
            done.result()

    def allow_guest(self, kind: ResourceType, prefix: str, operation: AclOperation) -> None:
        rule = AclBinding(
            kind,
            prefix,
            ResourcePatternType.PREFIXED,
            "User:guest",
            "*",
            operation,
            AclPermissionType.ALLOW,
        )
        self.admin.create_acls([rule])[rule].result()

    def producer(self, transactional_id: str = "") -> Producer:
        """With an id, it is ready for begin_transaction()."""
        settings = self.settings | {"max.in.flight": 1, "partitioner": "murmur2_random"}
        if not transactional_id:
            return Producer(settings)
        producer = Producer(settings | {"transactional.id": transactional_id})
        producer.init_transactions(PATIENCE)
        return producer

    def produce(self, topic: str, records: Iterable[Any], producer: Producer | None = None) -> None:
        """Returns when the broker has them all. Each is a Record, or only a value."""
        producer = self.producer() if producer is None else producer
        failures: list[KafkaError] = []
        for count, given in enumerate(records, 1):
            record = given if isinstance(given, Record) else Record(given)
            producer.produce(
                topic,
                as_bytes(record.value),
                as_bytes(record.key),
                partition=-1 if record.partition is None else record.partition,
                timestamp=record.timestamp or 0,
                headers=record.headers,
                on_delivery=lambda error, _: failures.append(error) if error else None,
            )
            if count % 50_000 == 0:
                producer.flush(PATIENCE)
        assert producer.flush(PATIENCE) == 0 and not failures, failures[:1]

    def consumer(self, group: str = "reader", committed: bool = True) -> Consumer:
        isolation = "read_committed" if committed else "read_uncommitted"
        return Consumer(
            self.settings
            | {"group.id": group, "isolation.level": isolation, "enable.auto.commit": False}
            | {"allow.auto.create.topics": False}
            | {"enable.partition.eof": True, "fetch.wait.max.ms": 10, "fetch.queue.backoff.ms": 10}
        )

    def consume(self, topic: str, committed: bool = True) -> list[Record]:
        """All that a topic shows now, by partition and offset. Keys and values are bytes."""
        unread = set(range(self.partition_count(topic)))
        consumer = self.consumer(committed=committed)
        records: list[Record] = []
        deadline = time.monotonic() + PATIENCE
        try:
            consumer.list_topics(topic, PATIENCE)  # Else it looks for leaders after half a second.
            consumer.assign([TopicPartition(topic, p, -2) for p in unread])  # -2: the beginning
            while unread:
                assert time.monotonic() < deadline, f"{topic} was not read to its end"
                for m in consumer.consume(10_000, 0.02):
                    error, partition = m.error(), m.partition()
                    if error and error.code() != KafkaError._PARTITION_EOF:
                        raise KafkaException(error)
                    if error:
                        unread -= {partition}
                    else:
                        headers: Any = m.headers()
                        when = m.timestamp()[1]
                        records += [
                            Record(m.value(), m.key(), partition, when, headers, m.offset())
                        ]
        finally:
            consumer.close()
        return sorted(records, key=lambda record: (record.partition, record.offset))

    def values(self, topic: str, committed: bool = True) -> list[Any]:
        """As consume(), but only the values, read as JSON. A tombstone is None."""
        records = self.consume(topic, committed)
        return [None if r.value is None else json.loads(r.value) for r in records]

    def group_offsets(self, group: str, topic: str) -> dict[int, int]:
        """By partition, where the group has committed one."""
        partitions = [TopicPartition(topic, p) for p in range(self.partition_count(topic))]
        consumer = self.consumer(group)
        try:
            found = consumer.committed(partitions, PATIENCE)
        finally:
            consumer.close()
        return {place.partition: place.offset for place in found if place.offset >= 0}
