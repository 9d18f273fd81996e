"""Where reading starts and stops when several nodes share a topic."""

from cluster_support import ClusterTest
from confluent_kafka import TopicPartition
from kafka_support import Kafka, Record
from support import unique, with_options


class Positions(ClusterTest):
    timeout = "2min"

    def test_specific_offsets_name_the_partitions_of_all_readers(self):
        kafka, group = Kafka(), unique("group")
        source, sink = kafka.topic(4), kafka.topic()
        kafka.produce(source, [Record({"v": v}, partition=v % 4) for v in range(12)])
        consumer = kafka.consumer(group)
        consumer.commit(offsets=[TopicPartition(source, 3, 2)], asynchronous=False)
        consumer.close()
        options = {
            "format": "json",
            "properties.group.id": group,
            "scan.startup.mode": "specific-offsets",
            "scan.startup.specific-offsets": "partition:0,offset:2;partition:1,offset:1",
        }
        first, _ = self.add_nodes(2)
        first.submit(
            "q",
            f"""CREATE TEMPORARY TABLE i (v INT) {with_options(kafka.options(source) | options)};
                CREATE TEMPORARY TABLE o (v INT)
                {with_options(kafka.options(sink) | {"format": "json"})};
                INSERT INTO o SELECT v FROM i""",
        )

        def written():
            return {value["v"] for value in kafka.values(sink)}

        self.until(lambda: written() >= {8, 9, 10, 11}, "the last row of each partition")
        self.assertEqual(written(), {8, 5, 9, 2, 6, 10, 11})
