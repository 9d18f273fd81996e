"""A cluster that loses a node while it writes to PostgreSQL, or keeps its state in S3."""

import socket
from collections import Counter

from cluster_test import FileOutput, FlowTest
from kafka_support import Kafka
from postgres_support import Postgres
from support import unique, with_options


class PostgresOutput:
    """For `paid`, which has no key that could hide a repeated row."""

    def __init__(self):
        self.postgres, self.table, self.seen = Postgres(), unique("paid"), Counter()
        self.postgres.psql(f"CREATE TABLE {self.table} (id INT, customer TEXT, wait_ms BIGINT)")
        exact = {"sink.delivery-guarantee": "exactly-once"}
        self.options = self.postgres.options(self.table) | exact

    def news(self):
        new = Counter(self.whole()) - self.seen
        self.seen += new
        return list(new.elements())

    def whole(self):
        return self.postgres.psql(f"TABLE {self.table}").replace("|", ",").split()


class Stores(FlowTest):
    def survive_a_kill(self, output, options=None):
        """Of the node that leads the query."""
        self.add_nodes(3, options)
        self.start_queries(Kafka(), {"paid": output})

        def leaders():
            names = [s["node"] for s in self.nodes[0].query("paid")["placement"] if s["leader"]]
            return [node for node in self.nodes if node.name in names]

        self.kill(self.until(leaders, "a leader")[0])
        self.await_all_at_work()
        self.check_output()

    def use_s3(self):
        self.services.start("s3")
        access = self.services.access("s3")
        self.env |= access["environment"] | {"AWS_ENDPOINT_URL_S3": "", "AWS_SESSION_TOKEN": ""}
        return {"--state": f"s3://{access['bucket']}/some/prefix"}

    def test_a_postgres_sink(self):
        self.survive_a_kill(PostgresOutput())

    def test_a_slow_commit_is_waited_for(self):
        postgres, table = Postgres(), unique("slow")
        postgres.psql(f"""
            CREATE TABLE {table} (n INT);
            CREATE FUNCTION {table}() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_sleep(1); RETURN NULL; END';
            CREATE TRIGGER slow AFTER INSERT ON {table} EXECUTE FUNCTION {table}()""")
        (node,) = self.add_nodes(1, {"--zookeeper-timeout": "2min"})
        sink = f"CREATE TEMPORARY TABLE t (n INT) {with_options(postgres.options(table))};"
        node.submit("slow", sink + "INSERT INTO t VALUES (7)")
        self.until(lambda: postgres.psql(f"TABLE {table}") == "7", "the row")

    def test_a_stuck_query_is_replaced_and_its_shards_share_connections(self):
        postgres, table = Postgres(), unique("counts")
        postgres.psql(f"CREATE TABLE {table} (ticker TEXT PRIMARY KEY, n BIGINT)")
        right = postgres.options(table)
        deaf = self.enterContext(socket.socket())
        deaf.bind(("127.0.0.1", 0))
        wrong = right | {"url": f"jdbc:postgresql://127.0.0.1:{deaf.getsockname()[1]}/weir"}

        def script(options):
            return f"""
            CREATE TEMPORARY TABLE t (ticker STRING)
            WITH ('connector' = 'trades', 'rows-per-second' = '1000', 'tickers' = '500');
            CREATE TEMPORARY TABLE counts (ticker STRING PRIMARY KEY NOT ENFORCED, n BIGINT)
            {with_options(options)};
            INSERT INTO counts SELECT ticker, COUNT(*) FROM t GROUP BY ticker"""

        (node,) = self.add_nodes(1, {"--zookeeper-timeout": "2min"})
        waits = ("submit", "--name", "counts", "-e", script(wrong), "--server", node.url)
        self.spawn(*waits, env=self.env)
        self.until(lambda: "for table 'counts'" in node.errors(), "it to wait for the server")
        right["sink.delivery-guarantee"] = "at-least-once"  # Then each shard writes for itself.
        node.client("submit", "--replace", "--name", "counts", "-e", script(right))
        self.until(lambda: postgres.psql(f"SELECT COUNT(*) FROM {table}") == "500", "all tickers")
        others = f"pg_stat_activity WHERE query LIKE '%{table}%' AND pid <> pg_backend_pid()"
        self.until(lambda: 1 <= int(postgres.psql(f"SELECT COUNT(*) FROM {others}")) <= 5, "few")

    def test_checkpoints_in_s3(self):
        self.survive_a_kill(FileOutput(self.files), self.use_s3())
        self.assertEqual([path for path in self.folder.iterdir() if path.is_dir()], [self.files])

    def test_a_stream_in_s3_whose_file_goes_up_in_parts(self):
        (node,) = self.add_nodes(1, self.use_s3() | {"--zookeeper-timeout": "2min"})
        stream = "CREATE TEMPORARY TABLE s (v STRING) WITH ('connector' = 'stream');"
        node.submit("reader", stream + "SELECT CHAR_LENGTH(v) FROM s")
        self.until(lambda: node.query("reader")["checkpoint"], "the reader to start")
        rows = ", ".join(["(1000000)"] * 20)
        node.submit(
            "writer", f"{stream} INSERT INTO s SELECT REPEAT('x', n) FROM (VALUES {rows}) AS t(n)"
        )
        self.until(lambda: node.query("reader")["rows_read"] == 20, "the rows")

    def test_what_s3_refuses(self):
        state, right = self.use_s3(), self.env
        for env, options, words in [
            ({"AWS_SECRET_ACCESS_KEY": "wrong"}, state, "SignatureDoesNotMatch.*hint: check AWS_"),
            ({"AWS_ACCESS_KEY_ID": "wrong"}, state, "InvalidAccessKeyId.*hint: check AWS_"),
            ({"AWS_ACCESS_KEY_ID": ""}, state, "there is no key for S3.*hint: set AWS_"),
        ]:
            with self.subTest(words):
                self.env = right | env
                self.assertRegex(self.serve(options).finish(2).errors(), f"(?s)error: .*{words}")
