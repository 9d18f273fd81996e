"""A cluster as its operator sees it."""

import json
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cluster_support import TOKEN, ClusterTest
from support import PATIENCE, ROOT, WEIR

COUNTS = """
CREATE TEMPORARY TABLE t (`time` TIMESTAMP(3), ticker STRING, WATERMARK FOR `time` AS `time`)
WITH ('connector' = 'trades', 'rows-per-second' = '1000', 'tickers' = '30');
SELECT ticker, COUNT(*) AS n FROM TUMBLE(TABLE t, DESCRIPTOR(`time`), INTERVAL '0.1' SECOND)
GROUP BY window_start, window_end, ticker"""


class Commands(ClusterTest):
    timeout = "2min"  # No node is lost by accident, however busy the machine.

    def start_counts(self):
        said = self.nodes[-1].client("submit", "--name", "counts", "-e", COUNTS)
        self.assertIn("'counts' is running", said)
        self.await_spread("counts", self.nodes)

    def await_every_ticker(self, node):
        """Their keys are spread over all nodes."""
        watch = self.spawn("watch", "counts", "--server", node.url, env={"WEIR_TOKEN": TOKEN})
        watch.wait_for(lambda: len({row["ticker"] for row in watch.rows()}) == 30, "all tickers")
        watch.kill()

    def await_line(self, node, command, pattern):
        self.until(lambda: re.search(pattern, node.client(*command), re.MULTILINE), pattern)

    def test_any_node_shows_the_cluster_and_its_results(self):
        nodes = self.add_nodes(3)
        listing = nodes[0].client("ls", "--nodes")
        self.assertRegex(
            listing, r"^node +state +workers +cores +state size +queries +slowest link"
        )
        self.assertEqual((listing.count("standby"), listing.count("coordinator")), (3, 1), listing)
        self.start_counts()
        for node, other in zip(nodes, nodes[1:] + nodes):
            self.await_every_ticker(node)
            self.await_line(node, ["ls", "--nodes"], rf"^{other.name} +working +1 .* ms, .* Mbit/s")
            self.await_line(node, ["top"], rf"^counts +running .*{other.name} 3\d%")
            self.await_line(node, ["ls", "counts"], rf"^{other.name} +3\d\d ")

    def test_nodes_come_and_go_without_a_restart(self):
        first, second = self.add_nodes(2)
        self.start_counts()
        generation = first.query("counts")["generation"]
        (third,) = self.add_nodes(1)
        self.await_spread("counts", self.nodes)

        said = first.client("drain", second.name)
        self.assertIn(f"node {second.name} is drained, and can be stopped\n", said)
        self.await_spread("counts", [first, third])
        self.await_line(third, ["ls", "--nodes"], rf"^{second.name} +drained ")
        self.assertEqual(second.client("drain", "--undo"), f"node {second.name} takes work again\n")
        self.await_spread("counts", self.nodes)
        self.assertIn("there is no node 'other'", first.client("drain", "other", status=2))

        self.nodes.remove(first)
        self.assertIn("left the cluster", first.terminate().errors())
        self.await_members()
        self.await_spread("counts", self.nodes)
        self.await_every_ticker(third)
        self.assertEqual(third.query("counts")["generation"], generation)

    def test_a_query_keeps_to_the_number_of_nodes_that_it_asks_for(self):
        node, *_ = self.add_nodes(3)
        node.client("submit", "--name", "counts", "--nodes", "2", "-e", COUNTS)
        self.await_every_ticker(node)
        self.until(lambda: len(node.holders("counts")) == 2, "two nodes")

    def test_a_watch_skips_what_a_former_node_had_given(self):
        first, second = self.add_nodes(2)
        first.submit("total", COUNTS.split(";")[0] + "; SELECT COUNT(*) AS n FROM t")
        for node in (first, second):
            self.assertIn("is drained", node.client("drain", node.name))
            node.client("drain", node.name, "--undo")
        watch = self.spawn("watch", "total", "--server", first.url, env={"WEIR_TOKEN": TOKEN})
        latest = first.query("total")["rows_read"] + 500

        def counts():
            return [change["row"]["n"] for change in watch.rows()]

        watch.wait_for(lambda: max(counts(), default=0) > latest, "new counts")
        watch.kill()
        self.assertEqual(counts(), sorted(counts()))

    def test_a_stream_has_one_writer_however_requests_meet(self):
        sql = """CREATE TEMPORARY TABLE t (price INT)
                 WITH ('connector' = 'trades', 'rows-per-second' = '9');
                 CREATE TEMPORARY TABLE s (price INT) WITH ('connector' = 'stream');
                 INSERT INTO s SELECT * FROM t"""

        def submit(node):
            return node.call("POST", "queries", {"name": f"q{node.process.pid}", "sql": sql})[0]

        with ThreadPoolExecutor() as pool:
            self.assertCountEqual(pool.map(submit, self.add_nodes(3)), [200, 409, 409])

    def test_links_with_tls_refuse_a_node_without(self):
        nodes = self.add_nodes(2, {"--link-tls": "on"})
        self.start_counts()
        self.await_every_ticker(nodes[0])
        plain = self.serve({"--link-tls": "off"})
        plain.wait_for_message("another --link-tls")
        self.await_line(nodes[0], ["ls", "--nodes"], rf"^{plain.name} +unreachable ")
        self.await_every_ticker(nodes[1])
        self.await_spread("counts", nodes)

    def test_wrong_options_are_explained(self):
        (node,) = self.add_nodes(1)
        alone = dict.fromkeys(["--zookeeper", "--zookeeper-timeout", "--cluster"])
        for options, words in [
            ({"--cluster": "a/b"}, "'a/b' cannot be the name of a cluster"),
            ({"--link-tls": "yes"}, "write on or off"),
            ({"--zookeeper-timeout": "10ms"}, "give from 500ms to 10min"),
            ({"--zookeeper": "127.0.0.1"}, "is no list of ZooKeeper servers"),
            ({"--zookeeper": "127.0.0.1:1,127.0.0.1:x"}, "is no list of ZooKeeper servers"),
            ({"--zookeeper": "127.0.0.1:1/root/"}, "is no list of ZooKeeper servers"),
            ({"--listen": "127.0.0.1:x"}, "'127.0.0.1:x' is no address"),
            ({"--listen": node.name}, f"cannot listen on '{node.name}'"),
            ({"--state": "other"}, "keeps its state elsewhere than in 'other'"),
            (alone | {"--cluster": "c"}, "--cluster requires --zookeeper"),
            (alone | {"--state": "s3://bucket/x"}, "only a cluster can keep its state in S3"),
        ]:
            with self.subTest(options):
                self.assertIn(words, self.serve(options).finish(2).errors())

    def test_a_node_in_no_cluster_says_so(self):
        node = self.spawn("serve", "--state", "state", "--http", "127.0.0.1:0")
        url = node.wait_for(lambda: re.search(r"on (\S+)\n", node.errors()), "a node")[1]
        for command in ["ls", "--nodes"], ["drain"]:
            self.assertIn("in no cluster", self.spawn(*command, "--server", url).finish(2).errors())

    def test_make_cluster_ends_all_that_it_starts(self):
        command = [sys.executable, ROOT / "tools/cluster", "--weir", WEIR, "--", "--threads=1"]
        command += [f"--zookeeper-timeout={self.timeout}"]
        tool = self.enterContext(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        self.addCleanup(tool.terminate)
        said = ""
        while "Ctrl-C" not in said:
            self.assertTrue(line := tool.stdout.readline(), said)
            said += line
        folder = Path(re.search(r"logs are in (.*)\. In", said)[1])
        pids = (
            re.findall(r"process (\d+)", said) + (folder / "zookeeper.pid").read_text().split()[:1]
        )
        ls = ("ls", "--nodes", "--json", "--server", re.search(r"WEIR_SERVER=(\S+)", said)[1])
        self.until(lambda: len(json.loads(self.spawn(*ls).finish().output())) == 3, "three nodes")
        tool.send_signal(signal.SIGINT)
        self.assertEqual(tool.wait(PATIENCE), 0)
        self.assertFalse(folder.exists())
        # One that has ended, but is not yet reaped, has no program.
        self.assertEqual([Path(f"/proc/{pid}/exe").exists() for pid in pids], [False] * 4)
