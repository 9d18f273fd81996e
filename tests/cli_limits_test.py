"""Under a memory cap, each limit of docs/limits.md takes what is within it and refuses more."""

import os
import resource
import socket
import subprocess

from cli_node_support import NodeTest
from cli_screen import PATIENCE
from cli_support import WEIR

MB = 1 << 20
CAP = 1024 * MB


def cap_memory():
    # A sanitizer reserves terabytes.
    if not os.environ.get("WEIR_SANITIZE"):
        resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))


def table(path, form):
    options = f"'connector' = 'filesystem', 'path' = '{path}', 'format' = '{form}'"
    return f"CREATE TABLE t (n INT, s STRING) WITH ({options}); SELECT CHAR_LENGTH(s) FROM t"


def hop(windows):
    return f"""CREATE TABLE t (ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
        WITH ('connector' = 'datagen', 'number-of-rows' = '1');
        SELECT COUNT(*) FROM (SELECT COUNT(*) FROM HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '1' SECOND,
          INTERVAL '{windows}' SECOND(9)) GROUP BY window_start, window_end)"""


class LimitsTest(NodeTest):
    def capped(self, script, status, **how):
        (self.folder / "job.sql").write_text(script)
        command = [WEIR, "run", "job.sql", "--threads=2", "--final", "--format=csv"]
        job = self.spawn(command, preexec_fn=cap_memory, **how)
        output, errors = job.communicate(timeout=PATIENCE)
        self.assertEqual(job.returncode, status, errors[-2000:])
        self.assertLess(len(errors), 2000)
        return (errors if status else output).decode()

    def test_a_record(self):
        for form, start, end in (
            ("csv", '1,"', '"\n'),
            ("json", '{"s":"', '"}\n'),
            ("json", '[\n{"s":"', '"}]'),
        ):
            with self.subTest(start):
                (self.folder / "t").write_text(start + "x" * 31 * MB + end)
                self.assertIn(str(31 * MB), self.capped(table("t", form), 0))
                endless = ["sh", "-c", 'printf %s "$0"; exec tr "\\0" x </dev/zero', start]
                source = self.spawn(endless, stderr=subprocess.DEVNULL)
                said = self.capped(table("-", form), 1, stdin=source.stdout)
                self.assertIn("a record is longer than 32 MB", said)

    def test_nesting_of_data(self):
        for depth, status, words in ((255, 0, "510"), (5 * MB, 1, "nests more than 256")):
            (self.folder / "t").write_text('{"s":' + "[" * depth + "]" * depth + "}\n")
            self.assertIn(words, self.capped(table("t", "json"), status))

    def test_scripts(self):
        cases = (
            (lambda n: "SELECT 1 --" + "x" * n, 16 * MB - 11, "longer than 16 MB"),
            (lambda n: "SELECT " + "(" * n + "1" + ")" * n, 190, "200"),
            (lambda n: "SELECT * FROM (" * n + "SELECT 1" + ")" * n, 90, "200"),
            (lambda n: "SELECT 1" + " + 1" * n, 490, "500"),
            (lambda n: "SELECT 1" + ", 1" * n, 4095, "4,096"),
            (lambda n: "SELECT 1 IN (0" + ",2" * n + ")", 50_000, "200,000"),
        )
        for script, within, words in cases:
            with self.subTest(script(1)):
                self.capped(script(within), 0)
                self.assertIn(words, self.capped(script(max(within + 1, 900_000)), 2))

    def test_windows_per_row(self):
        self.assertIn("86400", self.capped(hop(86_400), 0))
        self.assertIn("1,000,000", self.capped(hop(1_000_001), 2))

    def serve_capped(self):
        self.serve()
        if not os.environ.get("WEIR_SANITIZE"):
            # The cap counts the whole of each connection's stack, though little of it is touched.
            cap = CAP + (256 + 64) * max(resource.getrlimit(resource.RLIMIT_STACK)[0], 8 * MB)
            resource.prlimit(self.node.pid, resource.RLIMIT_DATA, (cap, cap))

    def test_a_request(self):
        self.serve_capped()
        self.assertEqual(self.request("POST", "/api/v1/check", "SELECT 1".ljust(MB)).status, 200)
        answer = self.request("POST", "/api/v1/check", " " * (MB + 1))
        self.assertEqual(answer.status, 413)
        self.assertIn(b"larger than 1 MB", answer.read())

    def test_connections(self):
        self.serve_capped()
        host, port = self.url.split("//")[1].split(":")
        idle = [self.enterContext(socket.create_connection((host, int(port)))) for _ in range(255)]
        self.assertEqual(self.request("GET", "/healthz").status, 200)
        idle += [self.enterContext(socket.create_connection((host, int(port)))) for _ in range(9)]
        answer = self.request("GET", "/healthz")
        self.assertEqual(answer.status, 503)
        self.assertIn(b"256 connections", answer.read())
        idle += [self.enterContext(socket.create_connection((host, int(port)))) for _ in range(300)]
        for connection in idle:
            connection.close()
        self.until(self.is_healthy)

    def is_healthy(self):
        try:
            return self.request("GET", "/healthz").status == 200
        except OSError:
            return False
