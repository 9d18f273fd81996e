"""`weir serve` and its clients, with real processes on loopback."""

import json
import os
import re
import signal
import subprocess
import time
from unittest import mock

from cli_node_support import COUNTS, STALLED, TRADES, NodeTest, file_table
from cli_screen import PATIENCE
from cli_support import ROOT, WEIR, read_until


class QueriesTest(NodeTest):
    def test_a_second_query_says_what_it_reuses(self):
        self.serve()
        self.assertNotIn("reused", self.submit("first", TRADES + COUNTS))
        dry = self.submit("second", COUNTS + " HAVING COUNT(*) > 1", "--dry-run")
        self.assertRegex(dry, r"(?s)would be admitted.*reused from 1 query +WindowAggregate")
        self.assertEqual(
            [(q["name"], q["state"]) for q in json.loads(self.client("ls", "--json"))],
            [("first", "running")],
        )
        self.assertIn("there is a query 'first' already", self.submit("first", COUNTS, status=2))
        self.assertIn("did you mean 'first'", self.client("cancel", "frist", status=2))
        self.assertRegex(self.client("top"), r"first +running")
        self.assertIn("CREATE TABLE t", self.client("ls", "--tables"))
        self.client("cancel", "first")
        self.until(lambda: json.load(self.request("GET", "/api/v1/node"))["jobs"] == 0)

    def test_rows_come_once_through_kills_stops_and_a_shutdown(self):
        self.serve("--files", "files")
        self.submit("tables", TRADES)
        for name in "ab":
            self.submit(name, file_table("o", name) + "INSERT INTO o SELECT `time` FROM t")
        for how in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL):
            enough = len(self.committed("b")) + 100
            self.until(lambda enough=enough: len(self.committed("b")) > enough)
            self.node.send_signal(how)
            self.assertEqual(self.node.wait(PATIENCE), 0 if how == signal.SIGTERM else -how)
            self.serve("--files", "files")
        self.until(lambda: self.query("a")["state"] == "running")
        self.assertIn("has stopped", self.client("stop", "a"))
        stopped_at = len(self.committed("a"))
        self.client("resume", "a")
        self.until(lambda: len(self.committed("a")) > stopped_at)
        for name in "ab":
            self.client("cancel", name)
            times = self.committed(name)
            self.assertEqual(times, list(range(times[0], times[-1] + 1)))
        self.assertEqual(list(self.files.rglob(".*")), [])

    def test_a_select_can_be_watched(self):
        self.serve()
        self.submit("few", "SELECT 'a\nb' AS s, n FROM (VALUES 1, 2) t(n)")
        self.assertEqual(self.client("watch", "few"), '{"s":"a\\nb","n":1}\n{"s":"a\\nb","n":2}\n')
        events = (
            self.request("GET", "/api/v1/queries/few/results", Last_Event_ID="0").read().decode()
        )
        self.assertEqual(re.findall(r"(?m)^(?:event|id): (.*)", events), ["columns", "1", "end"])
        self.submit("live", TRADES + COUNTS)
        read_until(
            self.spawn([WEIR, "watch", "live", "--server", self.url]).stdout.fileno(), b'"n":50}'
        )

    def test_a_query_that_cannot_fit_is_refused_with_3(self):
        self.serve()
        costly = "SELECT SHA256(REPEAT(ticker, 300)) FROM t"
        said = self.submit(
            "huge", TRADES.replace("'1000'", "'500000000'") + costly, "--latency", "50ms", status=3
        )
        self.assertIn("the p99 latency of 'huge' would be unbounded, and its target is 50 ms", said)
        self.assertEqual(json.loads(self.client("ls", "--json")), [])

    def test_a_sink_that_never_takes_a_row_stalls_nobody_and_can_be_cancelled(self):
        self.serve("--files", "files")
        self.submit("good", TRADES + file_table("o", "good") + "INSERT INTO o SELECT `time` FROM t")
        # Nobody reads the node's standard output.
        self.submit(
            "stuck",
            "CREATE TABLE p WITH ('connector' = 'print') AS SELECT REPEAT(ticker, 3000) s FROM t",
        )
        self.until(
            lambda: self.query("good")["checkpoint"] > self.query("stuck")["checkpoint"] + 10
        )
        self.client("cancel", "stuck")
        enough = len(self.committed("good")) + 100
        self.until(lambda: len(self.committed("good")) > enough)

    def test_the_terminal_says_what_stalls_a_window_and_what_takes_the_cpu(self):
        self.serve()
        self.submit("stalled", TRADES + STALLED)
        self.until(lambda: self.query("stalled")["diagnosis"]["trouble"])
        top = self.client("top")
        self.assertRegex(top, "stalled: No window can close: table 'quiet'")
        self.assertRegex(top, r"(?s)ns/row.*Scan\(t\)")
        self.assertRegex(self.client("ls", "stalled"), r"quiet .* never +holds the watermark")

    def test_a_rejected_script_leaves_the_catalog_alone(self):
        self.serve("--files", "files")
        self.submit("q", file_table("o", "../out") + "INSERT INTO o VALUES (1)", status=2)
        self.assertEqual(self.client("ls", "--tables"), "")

    def test_watching_a_query_that_fails_says_so(self):
        self.serve()
        self.submit("tables", TRADES)
        fails_soon = f"SELECT 1 / GREATEST(0, {time.time_ns() // 10**6 + 1500} - `time`) FROM t"
        self.submit("q", fails_soon)
        self.assertIn("has failed", self.client("watch", "q", status=1))

    def test_only_a_node_opens_its_folder(self):
        self.serve()
        self.node.terminate()
        self.node.wait(PATIENCE)
        for command in (("run", "-e", "SELECT 1", "--state"), ("state",)):
            self.assertIn("folder of a node", self.weir(*command, "state", status=2)[1])

    def test_answers_have_the_fields_that_are_described(self):
        self.serve()
        described = json.load(self.request("GET", "/openapi.json"))
        self.assertEqual(described, json.loads((ROOT / "docs/openapi.json").read_text()))
        verdict = json.loads(self.submit("q", TRADES + COUNTS, "--json"))
        node = json.load(self.request("GET", "/api/v1/node"))
        for name, answer in (
            ("Verdict", verdict | {"refusal": {}, "preview": {}}),
            ("Query", verdict["query"]),
            ("Node", node),
            ("Operator", verdict["query"]["operators"][0] | {"query_names": []}),
        ):
            self.assertCountEqual(answer, described["components"]["schemas"][name]["properties"])
        for path, methods in reversed(described["paths"].items()):
            if "get" in methods:
                self.assertEqual(self.request("GET", path.replace("{name}", "q")).status, 200, path)
        self.assertIn(
            'weir_query_state{query="q",state="running"} 1\n',
            self.request("GET", "/metrics").read().decode(),
        )

    def test_a_cluster_has_its_fields_and_metrics(self):
        self.serve_cluster(2)
        self.submit("q", TRADES + COUNTS)
        schemas = json.load(self.request("GET", "/openapi.json"))["components"]["schemas"]

        def cluster():
            return json.load(self.request("GET", "/api/v1/node"))["cluster"]

        self.until(lambda: cluster()["nodes"][0]["links"] and self.query("q")["placement"])
        member = cluster()["nodes"][0]
        for answer, schema in (
            (cluster(), schemas["Node"]["properties"]["cluster"]),
            (member, schemas["Member"]),
            (member["links"][0], schemas["Member"]["properties"]["links"]["items"]),
            (self.query("q")["placement"][0], schemas["Placement"]),
        ):
            self.assertCountEqual(answer, schema["properties"])

        self.client("drain")
        self.assertEqual(self.request("GET", "/readyz").status, 200)
        metrics = self.request("GET", "/metrics").read().decode().splitlines()
        for line in (
            "weir_ready 1",
            'weir_cluster_members{state="drained"} 1',
            'weir_cluster_members{state="unreachable"} 0',
            "weir_cluster_coordinator 0",
            'weir_query_generation{query="q"} 1',
        ):
            self.assertIn(line, metrics)


class SafetyTest(NodeTest):
    def test_files_outside_the_folder_are_out_of_reach(self):
        (self.folder / "secret.csv").write_text("7\n")
        (self.files / "link.csv").symlink_to(self.folder / "secret.csv")
        (self.files / "up").symlink_to(self.folder)
        self.serve("--files", "files")
        for path in (
            self.folder / "secret.csv",
            "../secret.csv",
            "link.csv",
            "up/secret.csv",
            "none/../up/secret.csv",
        ):
            self.assertIn(
                "--files", self.submit("q", file_table("i", path) + "SELECT * FROM i", status=2)
            )
            self.assertIn("--files", self.submit("q", f"SELECT * FROM '{path}'", status=2))
        self.submit("q", file_table("o", "up/out") + "INSERT INTO o VALUES (1)", status=2)
        self.assertFalse((self.folder / "out").exists())
        keys = f"'properties.ssl.truststore.location' = '{self.folder}/secret.csv'"
        self.assertIn(
            "may not read",
            self.submit(
                "q",
                f"CREATE TABLE k (n INT) WITH ('connector' = 'kafka', {keys}); SELECT * FROM k",
                status=2,
            ),
        )
        self.assertEqual(json.loads(self.client("ls", "--json")), [])

    def test_only_listed_variables_are_seen_and_none_is_stored(self):
        (self.files / "hush-hush.csv").write_text("7\n")
        with mock.patch.dict(os.environ, LISTED="hush-hush.csv", OTHER="hush-hush.csv"):
            self.serve("--files", "files", "--allow-env", "LISTED")
        self.assertIn(
            "--allow-env OTHER",
            self.submit("q", file_table("i", "${OTHER}") + "SELECT * FROM i", status=2),
        )
        self.submit("q", file_table("i", "${LISTED}") + "SELECT * FROM i")
        self.assertEqual(self.client("watch", "q"), '{"n":7}\n')
        self.assertNotIn("hush", self.client("ls", "--tables") + self.query("q")["sql"])

    def test_requests_are_checked(self):
        self.serve()
        script = json.dumps({"name": "q", "sql": "SELECT 1"})
        form = "application/x-www-form-urlencoded"
        for status, body, headers in (
            (403, script, {"Host": "rebound.example"}),
            (403, script, {"Origin": "http://elsewhere.example"}),
            (403, script, {"Origin": "null"}),
            (413, " " * 2_000_000, {}),
            (403, " " * 8_000_000, {"Origin": "null"}),
            (411, "", {"Content_Encoding": "gzip"}),
            (400, "[" * 100_000, {}),
            (400, json.dumps({"sql": 1}), {}),
            (400, json.dumps({"name": "q", "sql": "SELECT 'x://h?password=***'"}), {}),
            (400, json.dumps({"name": "../q", "sql": "SELECT 1"}), {}),
            (400, script, {f"X_{n}": "x" * 1000 for n in range(70)}),
            (200, script + " " * 9000, {"Origin": self.url, "Content_Type": form}),
        ):
            self.assertEqual(
                self.request("POST", "/api/v1/queries", body, **headers).status, status, headers
            )

    def test_open_streams_are_capped_and_leave_room_for_requests(self):
        self.serve()
        self.submit("q", TRADES + COUNTS)
        streams = [self.request("GET", "/api/v1/queries/q/results") for _ in range(33)]
        self.assertEqual([stream.status for stream in streams], [200] * 32 + [429])
        streams[0].close()
        self.until(lambda: self.request("GET", "/api/v1/queries/q/results").status == 200)

    def test_another_address_needs_a_token(self):
        self.assertIn(
            "needs a token", self.weir("serve", "--state", "s", "--http", "0.0.0.0:0", status=2)[1]
        )

    def test_a_token_and_tls(self):
        (self.folder / "token").write_text("open sesame\n")
        make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem"
        make += " -subj /CN=node -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(make.split(), cwd=self.folder, check=True, capture_output=True)
        self.serve("--token-file", "token", "--tls-cert", "cert.pem", "--tls-key", "key.pem")
        self.assertIn("not trusted", self.client("ls", "--token-file", "token", status=1))
        self.assertIn("needs its token", self.client("ls", "--ca", "cert.pem", status=2))
        self.client("ls", "--ca", "cert.pem", "--token-file", "token")
