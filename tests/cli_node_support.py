"""What the tests of a node share."""

import http.client
import json
import re
import subprocess
import time
from collections.abc import Callable
from typing import Any

from cli_screen import PATIENCE
from cli_support import ROOT, WEIR, CommandTest, Process, read_until

TRADES = """CREATE TABLE t (`time` BIGINT, ticker STRING, price INT,
  ts AS TO_TIMESTAMP_LTZ(`time`, 3), WATERMARK FOR ts AS ts - INTERVAL '0.001' SECOND)
  WITH ('connector' = 'trades', 'rows-per-second' = '1000', 'tickers' = '2');"""
COUNTS = """SELECT ticker, COUNT(*) AS n FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '0.1' SECOND)
  GROUP BY window_start, window_end, ticker"""
# Its table `quiet` is a stream that nobody writes.
STALLED = """CREATE TABLE quiet (ticker STRING, ts TIMESTAMP_LTZ(3), WATERMARK FOR ts AS ts)
  WITH ('connector' = 'stream');
CREATE TEMPORARY VIEW v AS SELECT ticker, ts FROM t UNION ALL SELECT * FROM quiet;
""" + COUNTS.replace("TABLE t", "TABLE v")


def file_table(name: str, path: object) -> str:
    options = f"'connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv'"
    return f"CREATE TABLE {name} (n BIGINT) WITH ({options});"


def address_of(process: Process) -> str:
    """The one that it names on its standard error."""
    assert process.stderr
    said = read_until(process.stderr.fileno(), b"://")
    said += b"" if said.endswith(b"\n") else read_until(process.stderr.fileno(), b"\n")
    return str(re.findall(r"https?://\S+", said.decode())[0])


class NodeTest(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.files = self.folder / "files"
        self.files.mkdir()

    def serve(self, *options: str) -> None:
        command = [WEIR, "serve", "--state", "state", "--threads", "2"]
        command += [] if "--http" in options else ["--http", "127.0.0.1:0"]
        self.node = self.spawn([*command, "--checkpoint-every", "50ms", *options])
        self.url = address_of(self.node)

    def serve_cluster(self, size: int) -> None:
        """Starts ZooKeeper and some nodes. Requests go to the last."""
        services = [str(ROOT / "tools/services"), "--dir", str(self.folder / "services")]
        # It ends ZooKeeper when its input closes, even if this process is killed.
        self.enterContext(subprocess.Popen([*services, "guard"], stdin=subprocess.PIPE))
        start = [*services, "start", "zookeeper", "--free-ports"]
        subprocess.run(start, check=True, stdout=subprocess.DEVNULL)
        address = json.loads((self.folder / "services/zookeeper.json").read_text())["address"]
        for _ in range(size):
            # A busy machine must not lose a node.
            self.serve("--zookeeper", address, "--zookeeper-timeout", "1min")

    def client(self, *arguments: str, status: int = 0) -> str:
        return "".join(self.weir(*arguments, "--server", self.url, status=status))

    def submit(self, name: str, sql: str, *options: str, status: int = 0) -> str:
        return self.client("submit", "--name", name, "-e", sql, *options, status=status)

    def query(self, name: str) -> Any:
        return json.loads(self.client("ls", name, "--json"))

    def until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    def request(
        self, method: str, path: str, body: str | None = None, **headers: str
    ) -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection(self.url.split("//")[1], timeout=PATIENCE)
        self.addCleanup(connection.close)
        connection.request(
            method, path, body, {name.replace("_", "-"): value for name, value in headers.items()}
        )
        return connection.getresponse()

    def committed(self, folder: str) -> list[int]:
        return sorted(
            int(line)
            for path in (self.files / folder).glob("part-*")
            for line in path.read_text().split()
        )
