"""Queries on a node that share one reader of a real topic."""

import json
import re
import subprocess

from kafka_support import Kafka, Record
from support import WEIR, ServiceTest, with_options


class NodeTest(ServiceTest):
    def serve(self):
        self.node = self.spawn(
            "serve", "--state", "state", "--http", "127.0.0.1:0", "--checkpoint-every", "100ms"
        )
        said = self.node.wait_for(lambda: re.search(r"on (\S+)\n", self.node.errors()), "a node")
        self.url = said[1]

    def client(self, *arguments):
        done = subprocess.run([WEIR, *arguments, "--server", self.url], capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.decode()

    def test_sharers_get_each_row_once_through_a_widening_and_kills(self):
        kafka = Kafka()
        source = kafka.topic(2)
        sinks = {"a": kafka.topic(), "b": kafka.topic(), "c": kafka.topic()}
        first_rows = {}
        sent = 0

        def send():
            nonlocal sent
            numbers = range(sent, sent + 500)
            kafka.produce(
                source, [Record(dict.fromkeys("abc", n), partition=n % 2) for n in numbers]
            )
            sent = numbers.stop

        def rows_of(column):
            return sorted(int(record.value) for record in kafka.consume(sinks[column]))

        def catch_up():
            self.node.wait_for(
                lambda: all(len(rows_of(c)) >= sent - first for c, first in first_rows.items()),
                "all rows",
            )

        self.serve()
        live = kafka.options(source) | {"format": "json", "scan.startup.mode": "latest-offset"}
        self.client("submit", "-e", f"CREATE TABLE t (a INT, b INT, c INT) {with_options(live)}")
        for column, topic in sinks.items():
            exact = {"format": "csv", "sink.delivery-guarantee": "exactly-once"}
            sink = with_options(kafka.options(topic) | exact)
            sql = f"CREATE TABLE o {sink} AS SELECT {column} FROM t"
            said = self.client("submit", "--name", column, "-e", sql)
            self.assertEqual("reused" in said, column != "a", said)
            first_rows[column] = sent
            send()
            self.node.kill()
            send()
            self.serve()
            catch_up()
        for column, first in first_rows.items():
            self.assertEqual(rows_of(column), list(range(first, sent)))
            scan = json.loads(self.client("ls", column, "--json"))["operators"][0]
            self.assertEqual((scan["name"], scan["queries"]), ("Scan(t)", 3))
