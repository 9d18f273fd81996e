"""A cluster at the limits of ZooKeeper and S3, and when they or the name server fail."""

import time

from cluster_bucket import Bucket
from cluster_support import ClusterTest
from kafka_support import Kafka
from postgres_support import Postgres
from resolver_support import Resolver
from support import unique, with_options

S3_PATIENCE = 10  # Seconds for which a node tries a request again.
NUMBERS = """CREATE TEMPORARY TABLE e (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' =
'100', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '1000000');"""
STREAM = "CREATE TEMPORARY TABLE s (n BIGINT) WITH ('connector' = 'stream');"


class InS3(ClusterTest):
    timeout = "2min"

    def setUp(self):
        super().setUp()
        self.bucket = self.enterContext(Bucket())
        self.env |= self.bucket.environment
        (self.node,) = self.add_nodes(1, {"--state": "s3://pail/weir"})

    def test_an_outage_after_a_commit_repeats_no_row_in_kafka(self):
        kafka = Kafka()
        topic = kafka.topic(1)
        exact = kafka.options(topic) | {"format": "csv", "sink.delivery-guarantee": "exactly-once"}
        sink = f"CREATE TEMPORARY TABLE t (n BIGINT) {with_options(exact)};"
        self.node.submit("q", NUMBERS + sink + "INSERT INTO t SELECT n FROM e")

        def sent():
            return [int(record.value) for record in kafka.consume(topic)]

        self.until(sent, "rows")
        refused = []

        # Old checkpoints are removed once the sinks have the new one.
        def fails(method, _):
            if method == "DELETE":
                refused.append(time.monotonic())
            return method == "DELETE"

        self.bucket.fails = fails
        self.until(lambda: refused and refused[-1] > refused[0] + S3_PATIENCE + 1.5, "a new try")
        before = max(sent())
        self.bucket.fails = lambda *_: False
        self.until(lambda: max(sent()) > before, "more rows")
        numbers = sent()
        self.assertEqual(sorted(numbers), list(range(1, len(numbers) + 1)))
        self.assertIn("SlowDown", self.node.errors())

    def test_a_stream_is_not_listed_for_each_of_its_files(self):
        self.node.submit("writer", NUMBERS + STREAM + "INSERT INTO s SELECT n FROM e")
        self.node.submit("reader", STREAM + "SELECT n FROM s")

        def await_rows(count):
            self.until(lambda: self.node.query("reader")["rows_read"] > count, "rows")
            return sum(n for prefix, n in self.bucket.listings.items() if "/streams/" in prefix)

        before = await_rows(0)
        self.assertLess(await_rows(300) - before, 5)

    def test_a_reader_notices_that_a_file_it_needs_has_gone(self):
        self.node.submit("writer", NUMBERS + STREAM + "INSERT INTO s SELECT n FROM e")
        self.node.submit("reader", STREAM + "SELECT n FROM s")
        self.until(lambda: self.node.query("reader")["rows_read"], "rows")
        self.node.client("stop", "reader")

        def files():
            with self.bucket.lock:
                return sorted(k for k in self.bucket.objects if "/streams/" in k and "." not in k)

        count = len(files())
        self.until(lambda: len(files()) > count + 4, "more files")
        for key in files()[:-2]:
            del self.bucket.objects[key]
        self.spawn("resume", "reader", "--server", self.node.url, env=self.env)
        self.until(lambda: "no longer has the rows" in self.node.errors(), "the reader to fail")


class InZooKeeper(ClusterTest):
    timeout = "2min"

    def test_a_node_waits_for_the_name_server_and_then_does_without_it(self):
        resolver = Resolver(self.folder)
        self.env |= resolver.environment
        host, _, port = self.zookeeper.partition(":")
        node = self.serve({"--zookeeper": f"{resolver.name}:{port}"})
        node.wait_for_message("no address is found")
        resolver.answer(host)
        node.joined()
        resolver.go_down()
        node.client("submit", "--name", "q", "-e", NUMBERS + "SELECT n FROM e")
        self.until(lambda: node.query("q")["checkpoint"] > 5, "checkpoints")
        self.assertEqual(node.query("q")["generation"], 1)

    def test_a_write_that_is_too_large_is_no_outage(self):
        (node,) = self.add_nodes(1)
        padding = "x" * 370_000
        for name in ("a", "b"):
            node.submit(name, f"CREATE VIEW {name} AS SELECT '{padding}' AS text")
        # A publisher's record is written together with the catalog.
        sql = f"{NUMBERS} {STREAM} INSERT INTO s /* {padding} */ SELECT n FROM e"
        status, answer = node.call("POST", "queries", {"name": "q", "sql": sql})
        self.assertNotEqual(status, 503, answer)
        self.assertIn("ZooKeeper takes no write of 1.1 MB", str(answer))

    def test_a_query_can_fail_with_a_very_long_error(self):
        postgres, table = Postgres(), unique("ids")
        postgres.psql(f"CREATE TABLE {table} (id uuid)")
        (node,) = self.add_nodes(1)
        sink = f"CREATE TEMPORARY TABLE t (id STRING) {with_options(postgres.options(table))};"
        insert = "INSERT INTO t SELECT REPEAT('x', 1100000) FROM e WHERE n = 1"
        self.spawn(
            "submit", "--name=q", "-e", NUMBERS + sink + insert, "--server", node.url, env=self.env
        )
        self.until(lambda: node.call("GET", "queries/q")[1].get("state") == "failed", "its end")
        self.assertRegex(node.ask("queries/q")["error"], r"(?s)type uuid: .*\.\.\..*hint: ")
