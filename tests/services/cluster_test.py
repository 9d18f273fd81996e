"""Exactly once on real nodes that die, freeze, come and go while input flows.

WEIR_SEED varies the input and the victims. WEIR_CLUSTER_ROUNDS=N gives the long form: N rounds of
more faults, with each node in a network namespace. That needs `unshare --map-root-user`.
"""

import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import cluster_network
from cluster_support import ClusterTest, committed_files, word_count_plugin
from confluent_kafka import TopicPartition
from crash_test import COLUMNS, INSERTS, SEED, as_line, reference
from kafka_support import Kafka, Record
from support import unique, with_options

ROUNDS = int(os.environ.get("WEIR_CLUSTER_ROUNDS", "0"))
PARTITIONS = 6
STEP_MS = 8  # Of event time.
TABLES = COLUMNS | {"lines": "line STRING", "words": "word STRING, total BIGINT"}
SALES, PAID, _ = INSERTS.split(";")
# Each query is named as the table that it writes.
QUERIES = {"sales": SALES, "paid": PAID, "words": "INSERT INTO words SELECT * FROM word_counts"}
SOURCES = {"sales": ["orders"], "paid": ["orders", "payments"], "words": ["lines"]}


def time_of(step):
    return 10_000 + STEP_MS * step


class Feed:
    """Sends an order, a line and some payments at each step, until it is finished."""

    def __init__(self, kafka):
        self.kafka, self.producer = kafka, kafka.producer()
        self.chance = random.Random(SEED)
        self.rows = {"orders": [], "payments": [], "lines": []}
        self.topics = {name: kafka.topic(PARTITIONS) for name in self.rows}
        self.steps = 0
        self.is_stopped = threading.Event()
        self.pool = ThreadPoolExecutor(1)
        self.flow = self.pool.submit(self.run)

    def run(self):
        while not self.is_stopped.wait(0.04):
            steps, draw = range(self.steps, self.steps + 48), self.chance.randrange
            # Out of order, but by less than the watermark's delay.
            fresh = {
                "orders": [(n, f"c{draw(200)}", draw(1000), time_of(n) + draw(900)) for n in steps],
                "payments": [(n - draw(-50, 350), time_of(n) + draw(900)) for n in steps],
                "lines": [(f"every w{draw(50)} w{draw(5000)}",) for _ in steps],
            }
            for name, rows in fresh.items():
                self.send(name, rows)
                self.rows[name] += rows
            self.steps = steps.stop

    def send(self, name, rows):
        records = (Record(as_line(row), partition=n % PARTITIONS) for n, row in enumerate(rows))
        self.kafka.produce(self.topics[name], records, self.producer)

    def stop(self):
        self.is_stopped.set()
        self.pool.shutdown()
        self.flow.result()

    def finish(self):
        """Returns the lines that each query must have written."""
        self.stop()
        # A far later row in every partition closes all windows but its own.
        self.send("orders", [(-1, "last", 0, 10**9)] * PARTITIONS)
        self.send("payments", [(-2, 10**9)] * PARTITIONS)
        counts = Counter(word for (line,) in self.rows["lines"] for word in line.split())
        words = Counter(f"{word},{n + 1}" for word, count in counts.items() for n in range(count))
        return reference(self.rows["orders"], self.rows["payments"]) | {"words": words}


def step_shown(query, line):
    """A step that had been sent when this line was written."""
    first, second, *_ = line.split(",")
    if query == "words":
        return int(second) - 1 if first == "every" else 0
    return int(first) if query == "paid" else (int(first) * 1000 + 3000 - time_of(0)) // STEP_MS


class FileOutput:
    def __init__(self, files):
        name = unique("output")
        self.folder, self.seen = files / name, set()
        self.options = {"connector": "filesystem", "path": name, "format": "csv"}

    def news(self):
        new = set(committed_files(self.folder)) - self.seen
        self.seen |= new
        return [line for path in new for line in path.read_text().split()]

    def whole(self):
        return [line for path in committed_files(self.folder) for line in path.read_text().split()]


class KafkaOutput:
    def __init__(self, kafka, add_cleanup):
        self.kafka, self.topic, self.reader = kafka, kafka.topic(2), kafka.consumer()
        add_cleanup(self.reader.close)
        self.reader.assign([TopicPartition(self.topic, p, 0) for p in range(2)])
        exact = {"format": "csv", "sink.delivery-guarantee": "exactly-once"}
        self.options = kafka.options(self.topic) | exact

    def news(self):
        return [m.value().decode() for m in self.reader.consume(100_000, 0) if not m.error()]

    def whole(self):
        return [record.value.decode() for record in self.kafka.consume(self.topic)]


class FlowTest(ClusterTest):
    """A starved node may lose its lease at any time, which nothing here may mind."""

    timeout = "2s"

    def setUp(self):
        super().setUp()
        self.chance = random.Random(SEED)

    def start_queries(self, kafka, outputs):
        self.outputs = outputs
        self.watched = {query: Counter() for query in outputs}
        self.reached = dict.fromkeys(outputs, 0)
        self.feed = Feed(kafka)
        self.addCleanup(self.feed.stop)
        for query, output in outputs.items():
            tables = {query: output.options}
            for source in SOURCES[query]:
                tables[source] = kafka.options(self.feed.topics[source])
                tables[source] |= {"format": "csv", "scan.startup.mode": "earliest-offset"}
            sql = "SET 'table.local-time-zone' = 'UTC';"
            for name, options in tables.items():
                sql += f"CREATE TEMPORARY TABLE {name} ({TABLES[name]}) {with_options(options)};"
            self.chance.choice(self.nodes).submit(query, sql + QUERIES[query])
        self.await_all_at_work()

    def watch(self, query):
        lines = self.outputs[query].news()
        self.watched[query].update(lines)
        self.reached[query] = max([self.reached[query], *(step_shown(query, x) for x in lines)])
        if self.feed.flow.done():
            self.feed.flow.result()
        if not lines:
            self.nodes[0].query(query)  # It must not have failed.

    def await_output(self):
        """Until every query has committed results of input that is yet to be sent."""
        step = self.feed.steps + 100
        for query in self.outputs:
            self.until(
                lambda q=query: self.watch(q) or self.reached[q] >= step,
                f"{query} to reach step {step}",
            )

    def await_all_at_work(self):
        self.await_members()
        for query in self.outputs:
            self.await_spread(query, self.nodes)
        self.await_output()

    def check_output(self):
        for query, expected in self.feed.finish().items():
            if query not in self.outputs:
                continue
            watched = self.watched[query]
            try:
                self.until(
                    lambda q=query, w=watched, e=expected: self.watch(q) or w.total() >= e.total(),
                    f"all of {query}",
                )
            finally:
                self.assert_same(watched, expected, f"{query}, as read meanwhile")
            self.assert_same(Counter(self.outputs[query].whole()), expected, query)

    def assert_same(self, found, expected, name):
        extra, missing = found - expected, expected - found
        if extra or missing:
            self.fail(
                f"seed {SEED}, {name}: {extra.total()} extra, as {list(extra)[:5]}, "
                f"and {missing.total()} missing, as {list(missing)[:5]}\n{self.logs()}"
            )


class Faults(FlowTest):
    def test_output_is_exact_through_every_fault(self):
        if ROUNDS and not cluster_network.has_own_network():
            Kafka()  # Nothing can be installed from in there.
            return self.assertTrue(cluster_network.passes_in_own_network(self.id()))
        self.hosts = self.enterContext(cluster_network.hosts(4)) if ROUNDS else []
        self.host_of = {}
        self.kafka = kafka = Kafka()
        for _ in range(3):
            self.start_node()
        self.await_members()
        outputs = {
            "sales": FileOutput(self.files),
            "paid": KafkaOutput(kafka, self.addCleanup),
            "words": FileOutput(self.files),
        }
        self.start_queries(kafka, outputs)

        faults = [self.kill_a_member, self.kill_the_coordinator, self.freeze_one]
        faults += [self.restart_zookeeper]
        faults += [self.cut_one_off, self.cut_one_off_from_all_but_kafka] if ROUNDS else []
        faults += [self.cut_one_off_from_its_peers] if ROUNDS else []
        faults += [self.add_one_and_drain_one, self.stop_and_start_all]
        faults += [self.outlast_zookeeper, self.kill_and_start_all] if ROUNDS else []
        for _ in range(ROUNDS or 1):
            for fault in faults:
                # Else each would come just after a checkpoint.
                time.sleep(self.chance.uniform(0, 0.2))
                print(
                    f"{time.strftime('%X')}, step {self.feed.steps}: {fault.__name__}", flush=True
                )
                fault()
                self.await_all_at_work()
            self.chance.shuffle(faults)
        self.check_output()

    def start_node(self):
        """On a host, it has the name of the one that was there before."""
        options, host = {"--plugin": word_count_plugin()}, None
        if self.hosts:
            taken = [self.host_of[node] for node in self.nodes]
            host = next(host for host in self.hosts if host not in taken)
            options |= {"--listen": f"{host.address}:8471", "--http": f"{host.address}:8470"}
        node = self.serve(options, host.via if host else ())
        self.host_of[node] = host
        self.nodes.append(node)

    def replace(self, node):
        self.kill(node)
        self.await_output()
        self.start_node()

    def kill_a_member(self):
        coordinator = self.coordinator()
        self.replace(self.chance.choice([node for node in self.nodes if node is not coordinator]))

    def kill_the_coordinator(self):
        self.replace(self.coordinator())

    def do_without_one(self, hindrance):
        """It comes back to find that the others have gone on."""
        node = self.chance.choice(self.nodes)
        self.nodes.remove(node)
        with hindrance(node):
            self.await_members()
            self.await_output()
        self.nodes.append(node)

    def freeze_one(self):
        @contextmanager
        def frozen(node):
            node.process.send_signal(signal.SIGSTOP)
            yield
            node.process.send_signal(signal.SIGCONT)

        self.do_without_one(frozen)

    def cut_one_off(self):
        self.do_without_one(lambda node: self.host_of[node].cut_off())

    def cut_one_off_from_all_but_kafka(self):
        port = self.kafka.access["ports"]["plaintext"]
        self.do_without_one(lambda node: self.host_of[node].cut_off(port))

    def cut_one_off_from_its_peers(self):
        """It keeps its lease, so it is still a member."""
        node = self.chance.choice(self.nodes)
        self.nodes.remove(node)
        zookeeper = self.services.access("zookeeper")["ports"]["port"]
        with self.host_of[node].cut_off(zookeeper, self.kafka.access["ports"]["plaintext"]):
            self.await_output()
        self.nodes.append(node)

    def restart_zookeeper(self):
        self.services.kill("zookeeper")
        self.services.start("zookeeper")

    def outlast_zookeeper(self):
        self.services.stop("zookeeper")
        time.sleep(5)  # Well past every lease.
        self.services.start("zookeeper")

    def add_one_and_drain_one(self):
        node = self.chance.choice(self.nodes)
        self.start_node()
        self.await_all_at_work()
        # It is refused while the node, or every other, is without a lease.
        self.until(lambda: node.call("POST", "drain", {})[1].get("state") == "drained", "a drain")
        self.nodes.remove(node)
        self.stop([node])

    def stop_and_start_all(self):
        stopped, self.nodes = self.nodes, []
        self.stop(stopped)
        for _ in stopped:
            self.start_node()

    def kill_and_start_all(self):
        for node in self.nodes.copy():
            self.kill(node)
        for _ in range(3):
            self.start_node()

    def stop(self, nodes):
        for node in nodes:
            node.process.terminate()
        for node in nodes:
            node.wait_for(lambda n=node: n.process.poll() is not None, "the end")
            # It is 1 if it was starved of its lease meanwhile. The long form wants a quiet machine.
            self.assertIn(node.process.returncode, [0] if ROUNDS else [0, 1], node.errors())


class Plugins(ClusterTest):
    timeout = "2min"

    def test_a_query_runs_where_its_plugin_is(self):
        (lacking,) = self.add_nodes(1)
        kafka = Kafka()
        topic, output = kafka.topic(2), FileOutput(self.files)
        lines = kafka.options(topic) | {"format": "csv", "scan.startup.mode": "earliest-offset"}
        sql = f"""CREATE TEMPORARY TABLE lines ({TABLES["lines"]}) {with_options(lines)};
                  CREATE TEMPORARY TABLE words ({TABLES["words"]}) {with_options(output.options)};
                  {QUERIES["words"]}"""
        submit = ("submit", "--name", "words", "-e", sql)
        self.assertIn("'word_counts'", lacking.client(*submit, status=2))

        having = self.add_nodes(2, {"--plugin": word_count_plugin()})
        self.assertEqual(lacking.client("ls", "--nodes").count("word_count.so"), 2)
        self.assertIn("'words' is running", lacking.client(*submit))
        self.await_spread("words", having)
        kafka.produce(topic, ["to be or", "not to be"])
        self.until(lambda: len(output.whole()) >= 6, "all words")
        self.assertCountEqual(output.whole(), "to,1 to,2 be,1 be,2 or,1 not,1".split())
        self.assertEqual(lacking.members()[lacking.name]["state"], "standby")
