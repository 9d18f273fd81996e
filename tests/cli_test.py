"""The weir command as a user runs it: real threads, files, pipes, signals and a terminal."""

import gzip
import json
import os
import pty
import signal
import subprocess
import unittest

from cli_support import PATIENCE, ROOT, CommandTest, read_until

COUNTS = """SELECT k, COUNT(*) AS n FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND)
            GROUP BY window_start, window_end, k"""
ENDLESS = """CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100000');"""


def table(path, options=""):
    return f"""CREATE TABLE t (s BIGINT, k STRING, ts AS TO_TIMESTAMP_LTZ(s, 0),
                               WATERMARK FOR ts AS ts)
               WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv'{options});"""


class RunTest(CommandTest):
    def counts(self, path, **how):
        output, _ = self.weir("run", "--format", "csv", "-e", table(path) + COUNTS, **how)
        return sorted(output.splitlines()[1:])

    def test_compressed_files_and_pipes_give_the_rows_of_plain_ones(self):
        rows = b"".join(b"%d,k%d\n" % (i // 1000, i % 7) for i in range(300_000))
        zstd = subprocess.run(["zstd"], input=rows, capture_output=True, check=True).stdout
        two_members = gzip.compress(rows[:1001], 1) + gzip.compress(rows[1001:], 1)
        (self.folder / "plain.csv").write_bytes(rows)
        expected = self.counts("plain.csv")
        self.assertEqual(len(expected), 30 * 7)
        self.assertEqual(self.counts("-", stdin=rows), expected)
        for name, data in (("a.csv.gz", two_members), ("a.csv.zst", zstd)):
            (self.folder / name).write_bytes(data)
            self.assertEqual(self.counts(name), expected)
            self.assertEqual(self.counts("-", stdin=data), expected)

            (self.folder / name).write_bytes(data[:-9])
            _, errors = self.weir("run", "-e", table(name) + COUNTS, status=1)
            self.assertIn("ends too soon", errors)
            self.assertIn(name, errors)

    def test_summary_and_stats_count_read_written_late_and_bad(self):
        (self.folder / "in.csv").write_text("1,a\n2,a\n15,b\n3,a\nsoon,a\n")
        sql = table("in.csv", ", 'csv.ignore-parse-errors' = 'true'") + COUNTS
        _, errors = self.weir("run", "--stats", "stats.json", "-e", sql)
        self.assertIn("5 rows read, 2 written, 1 late, 1 bad", errors)
        stats = json.loads((self.folder / "stats.json").read_text())
        self.assertEqual((stats["late_rows"], stats["bad_rows"]), (1, 1))
        window = next(o for o in stats["operators"] if o["name"] == "WindowAggregate")
        self.assertEqual(window["rows_out"], 2)
        self.assertGreater(window["state_bytes"], 0)
        self.assertTrue(all(operator["cpu_ns"] > 0 for operator in stats["operators"]))

    def test_a_script_reads_what_its_inserts_wrote(self):
        sql = table("-") + "".join(
            f"""CREATE TABLE {name} (k STRING, n BIGINT)
                WITH ('connector' = 'filesystem', 'path' = '{name}', 'format' = 'json');"""
            for name in ("counts", "copies")
        )
        sql += f"""EXECUTE STATEMENT SET BEGIN
                     INSERT INTO counts {COUNTS}; INSERT INTO copies SELECT k, s FROM t;
                   END;
                   SELECT * FROM counts UNION ALL SELECT * FROM copies"""
        output, _ = self.weir("run", "--format", "csv", "-e", sql, stdin=b"5,a\n7,a\n")
        self.assertEqual(sorted(output.split()), ["a,2", "a,5", "a,7", "k,n"])

    def test_wrong_usage_is_refused_before_anything_runs(self):
        (self.folder / "in.csv").write_text("1,a\n")
        for arguments, words in (
            (["rum"], "did you mean 'run'?"),
            (["job.sql"], "weir run job.sql"),
            (["run"], "there is no script"),
            (["run", "absent.sql"], "cannot read 'absent.sql'"),
            (["run", "-e", "SELECT 1", "--thread", "2"], "did you mean '--threads'?"),
            (["run", "-e", "SELECT 1", "--threads", "0"], "from 1 to"),
            (["run", "-e", "SELECT 1", "--format", "xml"], "changelog"),
            (["run", "-e", "SELECT 1", "--memory", "lots"], "such as 512MB"),
            (["run", "-e", "SELECT 1", "--memory", "512"], "with its unit"),
            (["run", "-e", "SELECT 1", "--memory", "1e99GB"], "no valid value"),
            (["describe"], "nothing to describe"),
            (["describe", "a.csv", "b.csv"], "glob in quotes"),
            (["shell", "absent.sql"], "cannot read 'absent.sql'"),
            (["run", "-e", "SELECT 1", "--stats", "no/such"], "cannot write"),
            (["run", "-e", table("im.csv") + "SELECT 1; SELECT * FROM t"], "'in.csv'?"),
            (["run", "-e", table("-") + "SELECT s FROM t; SELECT k FROM t"], "only once"),
            (["run", "-e", table("in.csv") + "INSERT INTO t SELECT s, k FROM t"], "is a folder"),
        ):
            with self.subTest(arguments):
                output, errors = self.weir(*arguments, status=2)
                self.assertEqual(output, "")
                self.assertIn(words, errors)

    def test_explain_opens_nothing_and_analyze_writes_nothing(self):
        sql = table("in.csv") + (
            "CREATE TABLE o (k STRING, n BIGINT) WITH ('connector' = 'filesystem', "
            f"'path' = 'out', 'format' = 'csv'); INSERT INTO o {COUNTS}"
        )
        plan, _ = self.weir("explain", "--threads", "3", "-e", sql)
        self.assertRegex(plan, r"(?s)WindowAggregate x3: TUMBLE.*Combine.*Scan\(t\)")
        self.assertIn("n0 -> n1", self.weir("explain", "--dot", "-e", sql)[0])
        (self.folder / "in.csv").write_text("1,a\n2,b\n3,a\n")
        measured, _ = self.weir("explain", "--analyze", "--threads", "1", "-e", sql)
        self.assertRegex(measured, r"WindowAggregate.*\n.*3 rows in, 2 out, cpu")
        self.assertRegex(measured, r"\nbottleneck: \w+")
        self.assertFalse((self.folder / "out").exists())
        nothing, _ = self.weir(
            "explain", "--analyze", "-e", table("in.csv") + "SELECT * FROM t WHERE k = 'z'"
        )
        self.assertIn("has let none of its 3 rows through", nothing)

    def test_a_window_prints_while_input_is_open_and_ctrl_c_ends_cleanly(self):
        process = self.start(table("-") + COUNTS)
        process.stdin.write(b"1,a\n2,a\n11,b\n")
        process.stdin.flush()
        read_until(process.stdout.fileno(), b"a,2\n")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(PATIENCE), 0)
        self.assertEqual(process.stdout.read(), b"")
        self.assertIn(b"3 rows read, 1 written", process.stderr.read())

    def test_a_closed_pipe_ends_a_busy_job_and_a_quiet_one(self):
        (self.folder / "log").write_text("1,a\n")
        followed = table("log", ", 'source.monitor-interval' = '10 ms'")
        for sql in (ENDLESS, followed):
            process = self.start(sql + "SELECT 'row' FROM t")
            read_until(process.stdout.fileno(), b"row\n")
            process.stdout.close()
            self.assertEqual(process.wait(PATIENCE), 0)
            self.assertNotIn(b"error", process.stderr.read())

    def test_a_closed_pipe_ends_joins_that_have_far_more_to_give(self):
        (self.folder / "n.csv").write_text("n\n" + "1\n" * 100_000)
        process = self.start("SELECT 'row' FROM 'n.csv' a, 'n.csv' b, 'n.csv' c")
        read_until(process.stdout.fileno(), b"row\n")
        process.stdout.close()
        self.assertEqual(process.wait(PATIENCE), 0)

    def test_a_followed_file_is_read_through_rotation(self):
        log = self.folder / "log"
        log.write_text("1,first\n")
        process = self.start(
            table("log", ", 'source.monitor-interval' = '5 ms'") + "SELECT k FROM t"
        )
        read_until(process.stdout.fileno(), b"first\n")
        with log.open("a") as old:
            log.rename(self.folder / "log.1")
            log.write_text("2,new\n")
            read_until(process.stdout.fileno(), b"new\n")
            old.write("3,old\n")
        self.assertEqual(read_until(process.stdout.fileno(), b"\n"), b"old\n")

    def test_a_terminal_shows_progress_and_a_stop_commits_files(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        sink = "CREATE TABLE o (n INT) WITH ('connector'='filesystem', 'path'='o', 'format'='csv');"
        process = self.start(ENDLESS + sink + "INSERT INTO o SELECT n FROM t", stderr=theirs)
        read_until(ours, b"rows/s")
        process.send_signal(signal.SIGTERM)
        summary = read_until(ours, b" bad\r\n").decode().split("stopped after")[1]
        self.assertEqual(process.wait(PATIENCE), 0)
        lines = sum(len(part.read_text().split()) for part in self.folder.glob("o/part-*"))
        self.assertIn(f" {lines:,} written", summary)

    def test_the_readme_shows_what_its_example_prints(self):
        self.folder = ROOT
        output, _ = self.weir("run", "--threads", "1", "examples/clicks.sql")
        readme = (ROOT / "README.md").read_text()
        self.assertIn((ROOT / "examples/clicks.sql").read_text(), readme)
        self.assertIn(output, readme)
        self.weir("explain", "examples/trade_monitor.sql")


if __name__ == "__main__":
    unittest.main()
