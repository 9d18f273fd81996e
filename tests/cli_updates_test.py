"""Results that update, on pipes and terminals, and the memory that their state may take."""

import collections
import json
import random
import re
import signal
import subprocess
import unittest

from cli_support import PATIENCE, WEIR, CommandTest, read_until

ENDLESS = """CREATE TABLE t (id BIGINT, s STRING) WITH ('connector' = 'datagen',
             'rows-per-second' = '1000000000', 'fields.s.length' = '40');\n"""
COUNTS = "SELECT k, COUNT(*) AS n FROM t GROUP BY k"
GROWING = {
    "Aggregate": "SELECT COUNT(*) FROM (SELECT s, MAX(id) AS m FROM t GROUP BY s) WHERE m = 1",
    "Join": "SELECT a.s, b.s FROM t a JOIN t b ON a.id = b.id + 1",
    "Rank": """SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY s) AS r FROM t)
               WHERE r <= 3 AND s = ''""",
}


def table(path, columns="k STRING", format="json", options=""):
    return f"""CREATE TABLE t ({columns}) WITH ('connector' = 'filesystem', 'path' = '{path}',
               'format' = '{format}'{options});\n"""


def keys(names):
    return "".join(json.dumps({"k": name}) + "\n" for name in names)


class UpdatesTest(CommandTest):
    def test_every_format_shows_changes_or_only_the_last_table(self):
        (self.folder / "in").write_text(keys("bab"))
        change = '{{"op":"{}","row":{{"k":"{}","n":{}}}}}\n'.format
        log = change("+I", "b", 1) + change("+I", "a", 1) + change("-U", "b", 1)
        log += change("+U", "b", 2)
        for format, changes, final in (
            ("csv", "op,k,n\n+I,b,1\n+I,a,1\n-U,b,1\n+U,b,2\n", "k,n\na,1\nb,2\n"),
            ("jsonl", log, '{"k":"a","n":1}\n{"k":"b","n":2}\n'),
            ("changelog", log, change("+I", "a", 1) + change("+I", "b", 2)),
            (
                "table",
                "op  k  n\n──  ─  ─\n+I  b  1\n+I  a  1\n-U  b  1\n+U  b  2\n",
                "k  n\n─  ─\na  1\nb  2\n",
            ),
        ):
            run = ["run", "--format", format, "--threads", "1", "--batch-rows", "1"]
            self.assertEqual(self.weir(*run, "-e", table("in") + COUNTS)[0], changes)
            self.assertEqual(self.weir(*run, "--final", "-e", table("in") + COUNTS)[0], final)

    def test_a_sink_can_drop_and_count_the_rows_that_lack_a_value(self):
        (self.folder / "in").write_text(keys(["a", None, "b", None]))
        script = (
            table("in")
            + """CREATE TABLE s (k STRING NOT NULL) WITH ('connector' = 'print');
            SET 'table.exec.sink.not-null-enforcer' = 'DROP'; INSERT INTO s SELECT k FROM t"""
        )
        rows, summary = self.weir("run", "-e", script)
        self.assertEqual(rows, "+I[a]\n+I[b]\n")
        self.assertIn("2 written, 0 late, 2 bad", summary)

    def test_the_last_row_by_the_clock_is_the_latest_that_a_changelog_still_has(self):
        changes = [("c", "a", 1), ("c", "a", 2), ("c", "b", 3), ("c", "a", 4), ("d", "a", 4)]
        events = (
            {"op": op, "before" if op == "d" else "after": {"k": k, "v": v}} for op, k, v in changes
        )
        (self.folder / "in").write_text("".join(json.dumps(event) + "\n" for event in events))
        script = table("in", "k STRING, v INT, pt AS PROCTIME()", "debezium-json")
        script += (
            "SELECT k, v FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY pt DESC) = 1"
        )
        rows, _ = self.weir("run", "--final", "--format", "csv", "-e", script)
        self.assertEqual(rows, "k,v\na,2\nb,3\n")

    def test_the_last_table_is_the_sorted_sum_of_any_changes(self):
        draw = random.Random(1)
        present, events = [], []
        for _ in range(20_000):
            if present and draw.random() < 0.4:
                event = {"before": present.pop(draw.randrange(len(present))), "op": "d"}
            else:
                name = "x" * draw.choice((0, 6, 7, 15, 40)) + "\0" * draw.randrange(3)
                present.append({"k": name + str(draw.randrange(30)), "n": draw.randrange(-9, 9)})
                event = {"after": present[-1], "op": "c"}
            events.append(json.dumps(event) + "\n")
        (self.folder / "in").write_text("".join(events))
        sql = table("in", "k STRING, n INT", "debezium-json") + "SELECT * FROM t"
        present.sort(key=lambda row: (row["k"], row["n"]))
        for rows in ("1", "7", "4096"):
            self.assertEqual(self.rows(sql, "--batch-rows", rows), present)

    def test_the_last_table_keeps_the_order_of_the_query(self):
        (self.folder / "in").write_text(keys("abbcccd"))
        rows = self.rows(table("in") + COUNTS + " ORDER BY n DESC, k LIMIT 3")
        self.assertEqual([row["k"] for row in rows], ["c", "b", "a"])

    def test_a_subquery_that_updates_may_have_two_rows_only_in_passing(self):
        (self.folder / "n.csv").write_text("n\n" + "".join(f"{n}\n" for n in range(200)))
        query = "SELECT (SELECT n FROM 'n.csv' WHERE n >= (SELECT MAX(n) - {} FROM 'n.csv')) AS top"
        for threads in ("1", "3"):
            schedule = ("--threads", threads, "--batch-rows", "1")
            self.assertEqual(self.rows(query.format(0), *schedule), [{"top": 199}])
            _, errors = self.weir("run", "-e", query.format(1), *schedule, status=1)
            self.assertIn("more than one row", errors)

    def test_a_job_that_fails_prints_no_last_table(self):
        (self.folder / "in").write_text(keys("ab") + "{\n")
        sql = table("in") + COUNTS
        self.assertEqual(self.weir("run", "--final", "-e", sql, status=1)[0], "")

    def test_growth_is_announced_and_ctrl_c_prints_the_table_so_far(self):
        process = self.start(table("-") + COUNTS, "--final")
        self.assertIn(b"warning", read_until(process.stderr.fileno(), b"table.exec.state.ttl"))
        # More than a pipe holds, so some has been read once it is written.
        process.stdin.write(keys("ab" * 500_000).encode())
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(PATIENCE), 0)
        read = re.search(rb"([\d,]+) rows read", process.stderr.read())[1].replace(b",", b"")
        counts = collections.Counter("ab"[i % 2] for i in range(int(read)))
        self.assertEqual(process.stdout.read().decode(), "k,n\na,{a}\nb,{b}\n".format(**counts))

    def test_a_terminal_shows_a_table_that_refreshes_in_place(self):
        log = self.folder / "in"
        log.write_text(keys(["b", "a\x1b[2J\n\x9b"]))
        sql = table("in", options=", 'source.monitor-interval' = '5 ms'") + COUNTS
        screen, process = self.on_screen("run", "-e", sql, rows=10, columns=100)
        self.assertIn(r"a\x1B[2J\n\xC2\x9B  1", screen.wait_for(r"\nb +1"))

        with log.open("a") as file:
            file.write(keys(["b", "c" * 40, *(f"k{i:02}" for i in range(50))]))
        self.assertRegex(screen.wait_for("and 47 more rows"), r"\nb +2\n")
        screen.resize(20, 30)
        self.assertIn("\n" + "c" * 28 + "…\n", screen.wait_for("and 37 more rows"))
        screen.resize(6, 100)
        screen.wait_for("and 51 more rows")

        screen.resize(60, 100)
        screen.wait_for("k49")
        screen.type("\x03")
        text = screen.wait_for("stopped after")
        self.assertEqual(process.wait(PATIENCE), 0)
        self.assertEqual(re.findall(r"\nk(\d\d) +1", text), [f"{i:02}" for i in range(50)])
        self.assertEqual(len(re.findall(r"\nk +n\n", text)), 1)
        self.assertNotIn("more row", text)


class MemoryTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.is_sanitized = subprocess.call(["grep", "--quiet", "__[at]san_init", WEIR]) == 0

    def measure(self, command, exit_code):
        """Gives its few rows, what it said, and the most bytes that it held."""
        # A child starts with its parent's peak, so it gets a small parent of its own.
        process = self.spawn(["time", "--quiet", "--format=%M", "--output=peak", *command])
        rows, errors = (text.decode() for text in process.communicate())
        self.assertEqual(process.returncode, exit_code, errors)
        return rows, errors, int((self.folder / "peak").read_text()) * 1024

    def run_to_failure(self, command):
        return self.measure(command, 1)[1:]

    def test_lists_under_over_are_made_a_few_at_a_time(self):
        # Short lists of many keys come first, so the size of one batch says nothing of the next.
        light, heavy, width = 3000, 600, 1000
        lines = [f"{k},1,{k}\n" for k in range(light)]
        lines += [f"-1,{width},{light + i}\n" for i in range(heavy)]
        (self.folder / "in").write_text("".join(lines))
        declare = (
            "CREATE TABLE t (k INT, n INT, ms BIGINT, s AS REPEAT('x', n), pt AS PROCTIME(),"
            " ts AS TO_TIMESTAMP_LTZ({}, 3), WATERMARK FOR ts AS ts - INTERVAL '1' HOUR)"
            " WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'csv');"
        )
        rising = heavy * (heavy + 1) // 2
        text, array = "CHAR_LENGTH(LISTAGG(s, '') OVER w)", "CARDINALITY(ARRAY_AGG(s) OVER w)"
        separated = f"CHAR_LENGTH(LISTAGG('x', REPEAT('-', {width - 1})) OVER w)"
        for size, time, order, total in (
            (text, "ms", "pt", rising * width),
            (text, "ms", "ts", rising * width),
            (text, "ms", "ts ROWS 1000 PRECEDING", rising * width),
            (text, "ms * 0", "ts", heavy * heavy * width),
            (separated, "ms", "pt", rising * width - heavy * (width - 1)),
            (array, "ms", "pt", rising),
            (array, "ms * 0", "ts", heavy * heavy),
        ):
            with self.subTest(size=size, time=time, order=order):
                sql = declare.format(time) + (
                    f"SELECT SUM(n) FROM (SELECT {size} AS n FROM t"
                    f" WINDOW w AS (PARTITION BY k ORDER BY {order}))"
                )
                rows, _, peak = self.measure([WEIR, "run", "--final", "--threads=2", "-e", sql], 0)
                self.assertIn(str(light + total), rows)
                self.assertTrue(self.is_sanitized or peak < 100e6, peak)

    def test_the_limit_counts_the_lists_that_groups_give(self):
        command = [WEIR, "run", "--final", "--threads=2", "--memory=100MB", "-e"]
        errors, peak = self.run_to_failure(
            [*command, ENDLESS + "SELECT CHAR_LENGTH(LISTAGG(s)) FROM t GROUP BY MOD(id, 50)"]
        )
        self.assertIn("the state of Aggregate", errors)
        self.assertTrue(self.is_sanitized or peak < 160e6, peak)

    def test_the_limit_stops_a_query_and_names_the_operator(self):
        (self.folder / "in").write_text(
            "".join(f'{{"after":{{"k":"{i:01000}"}},"op":"c"}}\n' for i in range(60_000))
        )
        queries = {name: ENDLESS + sql for name, sql in GROWING.items()}
        queries["FinalTable"] = table("in", format="debezium-json") + "SELECT * FROM t"
        for name, sql in queries.items():
            with self.subTest(name):
                errors, peak = self.run_to_failure(
                    [WEIR, "run", "--final", "--threads=2", "--memory=100MB", "-e", sql]
                )
                self.assertRegex(
                    errors,
                    rf"limit of 100.0 MB is reached: the state of \w*{name}\w* is [\d.]+ MB\n"
                    r"  -e:\d+:\d+\n.*\n.*\n  hint: .+; or raise --memory",
                )
                self.assertTrue(self.is_sanitized or peak < 200e6, peak)

    def test_the_default_stays_within_a_limit_on_addresses(self):
        if self.is_sanitized:
            self.skipTest("sanitizers reserve terabytes of addresses")
        for option in ("--as", "--data"):
            command = ["prlimit", f"{option}=600000000", WEIR, "run", "--threads=2", "-e"]
            errors, _ = self.run_to_failure([*command, ENDLESS + GROWING["Join"]])
            self.assertRegex(errors, r"error: the memory limit of .* the state of \w*Join")
        huge = ENDLESS + "SELECT s FROM t WHERE REPEAT(s, 20000) LIKE '%x%y%z'"
        errors, _ = self.run_to_failure([*command, huge])
        self.assertRegex(errors, r"error: .*memory")


if __name__ == "__main__":
    unittest.main()
