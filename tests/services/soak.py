"""A node under steady load while queries come and go. Usage: soak.py SECONDS

Fails unless every output is exact, and its memory, descriptors, threads and disk stay flat.
"""

import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from kafka_support import Kafka
from support import WEIR, OwnServices, Weir, wait_for, with_options

RATE = 5000  # Rows in each second of event time, which keeps pace with the clock.
PARTITIONS = 4
KEYS = 10
WINDOWS = """SELECT MIN(n) AS low, COUNT(*) AS c, SUM(n) AS total, COUNT(DISTINCT u) AS users
  FROM {}(TABLE t, DESCRIPTOR(ts), {}) GROUP BY window_start, window_end, k"""
# Each with the seconds of its windows, or 0 if it copies rows.
VISITORS = (
    ("SELECT n FROM t WHERE k = 3", 0),
    ("SELECT n FROM t WHERE k = 3 AND u <> ''", 0),
    (WINDOWS.format("TUMBLE", "INTERVAL '1' SECOND"), 1),
    (WINDOWS.format("TUMBLE", "INTERVAL '2' SECOND"), 2),
    (WINDOWS.format("HOP", "INTERVAL '1' SECOND, INTERVAL '3' SECOND"), 3),
)
# A figure is flat if its late median is within this ratio of its early one, plus this much.
ALLOWED = {"memory_mb": (1.1, 8), "descriptors": (1, 4), "threads": (1, 4), "disk_mb": (1.1, 1)}


def check_windows(rows: Iterable[Any], seconds: int, step: int) -> int:
    """Each is whole and comes once, and a key's have no gap. Returns how many there are."""
    lows: dict[int, list[int]] = {}
    for row in rows:
        numbers = range(row["low"], row["low"] + seconds * RATE, KEYS)
        whole = {"low": row["low"], "c": len(numbers), "total": sum(numbers), "users": len(numbers)}
        assert row == whole and row["low"] % RATE < KEYS, (row, whole)
        lows.setdefault(row["low"] % KEYS, []).append(row["low"])
    for found in lows.values():
        assert sorted(found) == list(range(min(found), max(found) + 1, step * RATE)), found
    return sum(map(len, lows.values()))


def check_copies(rows: list[Any]) -> int:
    """A query joins and leaves each partition at a place of its own, and has all between."""
    for partition in range(PARTITIONS):
        found = sorted(row["n"] for row in rows if row["n"] // KEYS % PARTITIONS == partition)
        assert found == list(range(found[0], found[-1] + 1, KEYS * PARTITIONS)), partition
    return len(rows)


class Soak:
    def __init__(self, kafka: Kafka, folder: Path) -> None:
        self.kafka, self.folder = kafka, folder
        self.source, self.sink = kafka.topic(PARTITIONS), kafka.topic()
        self.sent = self.visitors = self.checked = 0
        self.is_over = threading.Event()
        self.samples: list[dict[str, float]] = []
        (folder / "files").mkdir()
        options = "--state state --files files --http 127.0.0.1:0 --checkpoint-every 1s --threads 2"
        self.node = Weir(folder, ["serve", *options.split(), "--no-admission"], {})

    def client(self, *arguments: str) -> str:
        command = [WEIR, *arguments, "--server", self.url]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, (arguments, done.stderr)
        return done.stdout

    def is_reading(self) -> bool:
        """A query finds the topic's end some time after it is submitted. This row tells when."""
        producer = self.kafka.producer()
        producer.produce(self.source, b'{"n":-1,"k":-1,"u":"","ms":-5000}')
        producer.flush()
        return bool(json.loads(self.client("ls", "steady", "--json"))["rows_read"])

    def produce(self) -> None:
        producer = self.kafka.producer()
        began = time.monotonic()
        while not self.is_over.wait(0.02):
            for n in range(self.sent, int((time.monotonic() - began) * RATE)):
                row = f'{{"n":{n},"k":{n % KEYS},"u":"user {n}","ms":{n * 1000 // RATE}}}'
                producer.produce(self.source, row.encode(), partition=n // KEYS % PARTITIONS)
                self.sent = n + 1
            producer.poll(0)
        producer.flush()

    def sample(self) -> None:
        process = Path(f"/proc/{self.node.process.pid}")
        disk = 0
        for path in (self.folder / "state").rglob("*"):
            with suppress(FileNotFoundError):
                disk += path.stat().st_size
        resident = re.findall(r"VmRSS:\s+(\d+)", (process / "status").read_text())[0]
        self.samples.append(
            {
                "memory_mb": int(resident) / 1024,
                "descriptors": len(list((process / "fd").iterdir())),
                "threads": len(list((process / "task").iterdir())),
                "disk_mb": disk / 1e6,
            }
        )

    def rows_of(self, name: str) -> list[Any]:
        parts = (self.folder / "files" / name).glob("part-*")
        return [json.loads(line) for part in parts for line in part.read_text().splitlines()]

    def wait_for_more(self, name: str) -> None:
        before = len(self.rows_of(name))
        self.node.wait_for(lambda: len(self.rows_of(name)) > before + 2 * KEYS, f"rows of {name}")

    def visit(self, draws: random.Random) -> None:
        """Three queries come, one of them takes a break, and all go."""
        visitors = {}
        for select, seconds in draws.sample(VISITORS, 3):
            self.visitors += 1
            name = f"v{self.visitors}"
            sink = with_options({"connector": "filesystem", "path": name, "format": "json"})
            self.client("submit", "--name", name, "-e", f"CREATE TABLE o {sink} AS {select}")
            visitors[name] = (seconds, 1 if "HOP" in select else seconds)
        resting = draws.choice(list(visitors))
        self.wait_for_more(resting)
        self.client("stop", resting)
        self.client("resume", resting)
        for name in visitors:
            self.wait_for_more(name)
        for name, (seconds, step) in visitors.items():
            self.client("cancel", name)
            rows = self.rows_of(name)
            self.checked += check_windows(rows, seconds, step) if seconds else check_copies(rows)
            shutil.rmtree(self.folder / "files" / name)

    def run(self, seconds: float) -> None:
        self.url = self.node.wait_for(
            lambda: re.search(r"on (\S+)\n", self.node.errors()), "a node"
        )[1]
        live = self.kafka.options(self.source) | {
            "format": "json",
            "scan.startup.mode": "latest-offset",
        }
        columns = "n BIGINT, k INT, u STRING, ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3)"
        watermark = "WATERMARK FOR ts AS ts - INTERVAL '0.001' SECOND"
        self.client("submit", "-e", f"CREATE TABLE t ({columns}, {watermark}) {with_options(live)}")
        exact = {"format": "json", "sink.delivery-guarantee": "exactly-once"}
        sink = with_options(self.kafka.options(self.sink) | exact)
        self.client(
            "submit", "--name", "steady", "-e", f"CREATE TABLE s {sink} AS {VISITORS[2][0]}"
        )
        wait_for(self.is_reading, "the first read")
        producer = threading.Thread(target=self.produce, daemon=True)
        producer.start()
        wait_for(lambda: self.sent > 4 * RATE, "the first rows")
        draws, end = random.Random(1), time.monotonic() + seconds
        while time.monotonic() < end:
            self.visit(draws)
            self.sample()
        self.is_over.set()
        producer.join()
        closed = (self.sent - KEYS * PARTITIONS - RATE // 100) // RATE * KEYS
        self.node.wait_for(lambda: len(self.kafka.consume(self.sink)) > closed, "the last window")
        steady = [row for row in self.kafka.values(self.sink) if row["low"] >= 0]
        assert sorted(row["low"] for row in steady)[:KEYS] == list(range(KEYS)), steady[:KEYS]
        print(f"{self.sent:,} rows in; {check_windows(steady, 1, 1):,} exact windows of one query")
        print(f"{self.checked:,} exact rows of {self.visitors:,} queries that came and went")

    def is_flat(self) -> bool:
        """Holds the last fifth of the run against its second."""
        fifth = max(len(self.samples) // 5, 1)
        verdicts = []
        for name, (ratio, more) in ALLOWED.items():
            figures = [sample[name] for sample in self.samples]
            early, late = map(statistics.median, (figures[fifth : 2 * fifth], figures[-fifth:]))
            verdicts.append(late <= early * ratio + more)
            verdict = "flat" if verdicts[-1] else "GROWS"
            print(
                f"{name}: {early:.2f} early, {late:.2f} late, at most {max(figures):.2f}: {verdict}"
            )
        return all(verdicts)


def main() -> int:
    with OwnServices() as services, tempfile.TemporaryDirectory() as folder:
        services.start("kafka")
        soak = Soak(Kafka(services), Path(folder))
        try:
            soak.run(float(sys.argv[1]))
        finally:
            soak.node.kill()
            print(soak.node.errors()[-2000:], file=sys.stderr)
        return 0 if soak.is_flat() else 1


if __name__ == "__main__":
    sys.exit(main())
