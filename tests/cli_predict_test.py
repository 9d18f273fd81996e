"""weir predict. How near its figures come is for weir-bench predict to say."""

import json
import subprocess
from pathlib import Path

from cli_support import WEIR, CommandTest

TRADES = """CREATE TABLE trades (`time` TIMESTAMP(3), ticker STRING, WATERMARK FOR `time` AS `time`)
WITH ('connector' = 'trades', 'tickers' = '{tickers}', 'values' = '{values}');
"""
HOURLY = """SELECT ticker, COUNT(*) FROM TUMBLE(TABLE trades, DESCRIPTOR(`time`), INTERVAL '1' HOUR)
GROUP BY window_start, window_end, ticker"""
SESSIONS = """SELECT ticker, COUNT(*)
FROM SESSION(TABLE trades PARTITION BY ticker, DESCRIPTOR(`time`), INTERVAL '0.05' SECOND)
GROUP BY window_start, window_end, ticker"""
FILES = """CREATE TABLE numbers (n INT) WITH ('connector' = 'filesystem', 'path' = 'in.csv',
  'format' = 'csv');
CREATE TABLE copy (n INT) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'json');
"""


def operator(forecast, name):
    return next(step for step in forecast["operators"] if step["name"].startswith(name))


class Predict(CommandTest):
    def forecast(self, sql, *arguments):
        sample = [] if "--sample" in arguments else ["--sample", "400ms"]
        output, _ = self.weir("predict", "--json", *sample, "-e", sql, *arguments)
        return json.loads(output)

    def test_a_window_longer_than_the_sample_gives_a_row_for_each_key(self):
        sql = TRADES.format(tickers=900, values="fixed") + HOURLY
        for machines in (["--threads", "1"], ["--threads", "8"], ["--nodes", "3"]):
            with self.subTest(machines):
                forecast = self.forecast(sql, "--rate", "5k", *machines)
                self.assertAlmostEqual(
                    operator(forecast, "Scan")["rows_per_second"], 5000, delta=50
                )
                self.assertAlmostEqual(operator(forecast, "Result")["rows_per_second"], 0.25, 2)
                self.assertTrue(forecast["keeps_up"])
                self.assertTrue(0 < forecast["p50_ms"] <= forecast["p99_ms"])
                self.assertGreater(forecast["cores"], 0)
                self.assertGreater(
                    forecast["memory_bytes"], operator(forecast, "Window")["state_bytes"]
                )
                self.assertIn(
                    forecast["bottleneck"], [step["name"] for step in forecast["operators"]]
                )

    def test_a_hot_key_is_named_as_what_threads_cannot_help(self):
        sql = (
            TRADES.format(tickers=3, values="varied")
            + "SELECT ticker, COUNT(*) FROM trades GROUP BY ticker"
        )
        forecast = self.forecast(sql, "--rate", "1e10", "--threads", "32")
        self.assertAlmostEqual(
            operator(forecast, "Aggregate")["hottest_key_share"], 6 / 11, delta=0.03
        )
        self.assertFalse(forecast["keeps_up"])
        self.assertIsNone(forecast["p99_ms"])
        self.assertIsNone(forecast["threads_needed"])
        advice = {step["name"]: step["advice"] for step in forecast["replicate"]}
        self.assertIn("hottest key", advice["Aggregate"])

    def test_it_writes_nothing_but_its_page(self):
        (self.folder / "in.csv").write_text("1\n2\n3\n4\n" * 50)
        sql = FILES + "INSERT INTO copy SELECT * FROM numbers WHERE n > 3"
        output, errors = self.weir(
            "predict", "-e", sql, "--rate", "1000", "--sample", "300ms", "--html", "page.html"
        )
        self.assertRegex(output, r"Sink\(copy\) \[line \d+\] +250 ")
        self.assertIn("the sample had only 200 rows", errors)
        self.assertEqual(
            sorted(path.name for path in self.folder.iterdir()), ["in.csv", "page.html"]
        )
        self.assertEqual((self.folder / "page.html").read_text().count("<svg"), 4)

    def test_a_folder_that_runs_dry_does_not_look_slow(self):
        (self.folder / "in.csv").write_text("1\n" * 1000)
        watched = FILES.replace("'in.csv'", "'in.csv', 'source.monitor-interval' = '1 s'")
        forecast = self.forecast(
            watched + "SELECT * FROM numbers", "--rate", "10", "--sample", "1s"
        )
        self.assertNotIn("outside", forecast["bottleneck_reason"])
        self.assertIn("the sample had only 1,000 rows", " ".join(forecast["notices"]))

    def test_sessions_are_as_many_as_at_the_rate(self):
        sql = TRADES.format(tickers=1000, values="fixed") + SESSIONS
        forecast = self.forecast(sql, "--rate", "10k", "--sample", "1s")
        self.assertAlmostEqual(operator(forecast, "Result")["rows_per_second"], 10_000, delta=500)

    def test_a_state_that_grows_is_sampled_within_the_memory_limit(self):
        sql = """CREATE TABLE t (n BIGINT) WITH ('connector' = 'datagen');
        SELECT n, COUNT(*) FROM t GROUP BY n"""
        forecast = self.forecast(sql, "--rate", "100", "--sample", "2s", "--memory", "30MB")
        self.assertAlmostEqual(operator(forecast, "Aggregate")["rows_per_second"], 100, delta=2)

    def test_it_takes_an_application_of_elements(self):
        program = Path(WEIR).with_name("weir-s4")
        command = [program, "router", "predict", "--rate", "10k", "--json", "--sample", "600ms"]
        forecast = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        self.assertAlmostEqual(operator(forecast, "Adapter")["rows_per_second"], 10_000, delta=100)
        self.assertAlmostEqual(
            operator(forecast, "Element(Even")["rows_per_second"], 5_000, delta=500
        )

    def test_what_cannot_be_forecast_is_refused(self):
        (self.folder / "in.csv").write_text("")
        (self.folder / "old.html").write_text("kept")
        piped = FILES.replace("in.csv", "-") + "SELECT * FROM numbers"
        for arguments, status, message in [
            (["-e", "SELECT 1"], 2, "there is no rate"),
            (["-e", "SELECT 1", "--rate", "nan"], 2, "no valid value for --rate"),
            (
                ["-e", "SELECT 1", "--rate", "1", "--nodes", "99", "--threads", "99"],
                2,
                "at most 256",
            ),
            (["-e", "SELECT 1; SELECT 2", "--rate", "1"], 2, "this is a second"),
            (["-e", FILES, "--rate", "1"], 2, "no SELECT or INSERT"),
            (["-e", "SELECT 1", "--rate", "1", "--html", "in.csv"], 2, "would write over"),
            (["-e", piped, "--rate", "1"], 2, "a pipe cannot be sampled"),
            (
                ["-e", FILES + "SELECT * FROM numbers", "--rate", "1", "--html", "old.html"],
                1,
                "no rows came",
            ),
        ]:
            with self.subTest(message):
                self.assertIn(message, self.weir("predict", *arguments, status=status)[1])
        self.assertEqual((self.folder / "old.html").read_text(), "kept")
