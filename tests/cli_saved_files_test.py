"""Files and scripts as people save them give the rows of clean ones, and text stays text."""

import csv
import gzip
import io
import json
import os
import time
from unittest import mock
from urllib.parse import unquote

from cli_node_support import NodeTest
from cli_screen import PATIENCE
from cli_support import WEIR, CommandTest, read_until

COLUMNS = "id INT, name STRING, price DOUBLE, sold DATE"
ROWS = [
    {"id": n, "name": f"Zoë, €{n}", "price": 1200.5 + n, "sold": f"2024-01-{n % 28 + 1:02}"}
    for n in range(3000)
]
NASTY = [
    "a,b;c\td",
    "say \"hi\" \\ 'there'",
    "two\nlines\r\n",
    "\x1b[2J\x1b]0;title\x07\x9b",
    "../../up/%2F=:*?",
    "=cmd|x ${HOME} {0} %s",
    "'); DROP TABLE t; --",
    "水 🌊",
]


def table(path, form, more="", columns=COLUMNS, name="t"):
    options = f"'connector' = 'filesystem', 'path' = '{path}', 'format' = '{form}'{more}"
    return f"CREATE TABLE {name} ({columns}) WITH ({options});"


def as_csv(delimiter=",", end="\n", price=str, day="{y}-{m}-{d}"):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end)
    writer.writerow(ROWS[0])
    for row in ROWS:
        sold = day.format(**dict(zip("ymd", row["sold"].split("-"), strict=True)))
        writer.writerow([row["id"], row["name"], price(row["price"]), sold])
    return text.getvalue()


def german(price):
    return f"{price:,}".translate(str.maketrans(",.", ".,"))


LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
FILES = {
    "Excel's UTF-8": ("csv", as_csv(end="\r\n").encode("utf-8-sig")),
    "Excel's Unicode text": ("csv", as_csv("\t", "\r\n", day="{m}/{d}/{y}").encode("utf-16")),
    "German Excel": ("csv", as_csv(";", "\r\n", german, "{d}.{m}.{y}").encode("cp1252")),
    "old Mac": ("csv", as_csv(end="\r").encode()),
    "old Mac, ended by an editor": ("csv", as_csv(end="\r")[:-1].encode() + b"\n"),
    "Python's on Windows": ("csv", as_csv(end="\r\r\n").encode()),
    "UTF-16 without a mark": ("csv", as_csv().encode("utf-16-be")),
    "UTF-32, compressed": ("csv", gzip.compress(as_csv().encode("utf-32"))),
    "a report": (
        "csv",
        ("Sales,,,\n,,,\n" + as_csv(price="{:,}".format, day="{d}/{m}/{y}") + ",,,\n,,,").encode(),
    ),
    "an array": ("json", json.dumps(ROWS).encode()),
    "PowerShell's JSON": ("json", json.dumps(ROWS, indent=4).encode("utf-16")),
    "jq's": ("json", "\n".join(json.dumps(row, indent=2) for row in ROWS).encode()),
    "Windows-1252 JSON": ("json", LINES.encode("cp1252")),
}


class SavedFilesTest(CommandTest):
    def test_each_gives_the_clean_rows_declared_inferred_or_piped(self):
        for why, (form, data) in FILES.items():
            with self.subTest(why):
                (self.folder / "data").write_bytes(data)
                self.assertEqual(self.rows(table("data", form) + "SELECT * FROM t"), ROWS)
                self.assertEqual(self.rows("SELECT id, name, price, sold FROM 'data'"), ROWS)
                sql = table("-", form) + "SELECT * FROM t"
                with (self.folder / "data").open("rb") as source:
                    piped = self.spawn([WEIR, "run", "--format=jsonl", "-e", sql], stdin=source)
                    output = piped.communicate(timeout=PATIENCE)[0]
                self.assertEqual([json.loads(line) for line in output.splitlines()], ROWS)

    def test_each_is_followed_and_resumed_without_loss_or_repeats(self):
        for number, (why, (form, data)) in enumerate(FILES.items()):
            for follows in ("", ", 'source.monitor-interval' = '10 ms'"):
                if follows and not data.rstrip(b"\0").endswith((b"\n", b"]", b"}")):
                    continue  # A followed file's last line waits for its end.
                with self.subTest(why, follows=follows):
                    self.resume(f"{number}{bool(follows)}", form, data, follows)

    def resume(self, name, form, data, follows):
        (self.folder / name).write_bytes(data)
        sql = table(name, form, follows + ", 'source.rows-per-second' = '20000'")
        sql += table(f"{name}.out", "csv", columns="id INT", name="o")
        sql += "INSERT INTO o SELECT id FROM t"
        state = ("--state", f"{name}.state", "--checkpoint-every", "10ms")

        def written():
            parts = (self.folder / f"{name}.out").glob("part-*")
            return sorted(int(line) for part in parts for line in part.read_text().split())

        deadline = time.monotonic() + PATIENCE
        for enough in (1, len(ROWS)):
            job = self.start(sql, *state)
            while job.poll() is None and len(written()) < enough:
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.005)
            job.kill()
            job.wait()
        self.assertEqual(written(), list(range(len(ROWS))))

    def test_a_restart_gives_the_rest_no_other_meaning(self):
        for name, columns, first, more, rows in (
            ("dates", "a DATE", "a\n01.02.2024\n", "01.02.2024\n01.13.2024\n", "2024-02-01\n"),
            ("delimiter", "a STRING, b STRING", "x;y,z\n", "p;q,r\nd;e\nf;g\nh;i\n", "p;q\n"),
        ):
            (self.folder / name).write_text(first)
            follows = ", 'source.monitor-interval' = '10 ms'"
            sql = table(name, "csv", follows, columns) + "SELECT a FROM t"
            job = self.start(sql, "--state", f"{name}.state")
            read_until(job.stdout.fileno(), b"2024-02-01\n" if name == "dates" else b"x;y\n")
            job.terminate()
            job.wait()
            (self.folder / name).write_text(first + more)
            job = self.start(sql, "--state", f"{name}.state")
            self.assertEqual(job.communicate(timeout=PATIENCE)[0].decode(), "a\n" + rows)
            self.assertEqual(job.returncode, 1)

    def test_a_charset_may_be_named_between_runs(self):
        rows = [f"{n},Köln\n" for n in range(9000)]
        named = ", 'source.charset' = 'windows-1252'"
        for number, charset in enumerate(("", named, "")):
            with (self.folder / "t").open("ab") as file:
                file.write("".join(rows[3000 * number :][:3000]).encode("cp1252"))
            more = ", 'source.monitor-interval' = '10 ms'" + charset
            sql = table("t", "csv", more, "n INT, s STRING") + "SELECT * FROM t"
            job = self.start(sql, "--state", "state")
            expected = "".join(["n,s\n", *rows[3000 * number :][:3000]]).encode()
            self.assertEqual(read_until(job.stdout.fileno(), expected[-12:]), expected)
            job.terminate()
            job.wait()

    def test_a_stop_within_a_chunk_loses_and_repeats_no_dead_letter(self):
        values = [{"n": n if n % 10 else f"bad {n}"} for n in range(6000)]
        (self.folder / "t").write_text(json.dumps(values))
        more = ", 'source.rows-per-second' = '5000', 'dead-letter.table' = 'dead'"
        sql = table("dead", "json", columns="record STRING", name="dead")
        sql += table("t", "json", more, "n INT") + "SELECT n FROM t"
        for _ in range(3):
            job = self.start(sql, "--state", "state", "--batch-rows", "1")
            for _ in range(1100):
                job.stdout.readline()
            job.terminate()
            job.communicate()
        self.weir("run", "-e", sql, "--state", "state")
        letters = self.rows(sql.replace("n FROM t", "record FROM dead"))
        self.assertCountEqual([json.loads(row["record"]) for row in letters], values[::10])

    def test_inference_skips_no_row_in_silence(self):
        for blank, count in (('"",""', 3), (',""', 3), (",", 2)):
            (self.folder / "t").write_text(f"a,b\nx,y\n{blank}\np,q\n")
            output, errors = self.weir("run", "--format", "jsonl", "-e", "SELECT * FROM 't'")
            self.assertEqual(output.count("\n"), count, blank)
            self.assertEqual("Blank rows are skipped" in errors, count == 2)

    def test_what_is_assumed_is_said_once(self):
        for name in "ab":
            (self.folder / f"{name}.csv").write_bytes(b"Sales\nid;name;price;sold\n1;Zo\xeb;;\n;;;")
        errors = self.weir("run", "-e", table("*.csv", "csv") + "SELECT * FROM t")[1]
        self.assertEqual(errors.count("has 1 line above its header"), 1, errors)
        self.assertEqual(errors.count("read as Windows-1252"), 1, errors)
        self.assertEqual(errors.count("blank rows, which are skipped"), 1, errors)

    def test_the_first_line_says_how_lines_end(self):
        query = table("t", "csv", columns="a INT, b STRING") + "SELECT b FROM t"
        for data, values in (
            (b"a,b,c\r1,x,p\n", ["x"]),
            (b'a,b\r1,"x\n\n\ny"\r3,z\r', ["x\n\n\ny", "z"]),
            (b"a,b\r\r\n1,x\r\r\n", ["x"]),
            (b"1,x\ry\n2,z\n", ["x\ry", "z"]),
        ):
            (self.folder / "t").write_bytes(data)
            self.assertEqual([row["b"] for row in self.rows(query)], values, data)

    def test_mixed_line_ends_mean_the_same_compressed(self):
        data = b"a\r" + b"b\n" * 600 + b"c\r" * 3000
        for saved in (data, gzip.compress(data)):
            (self.folder / "t").write_bytes(saved)
            lines = table("t", "raw", columns="line STRING") + "SELECT COUNT(*) AS n FROM t"
            self.assertEqual(self.rows(lines), [{"n": 601}])

    def test_inference_leaves_doubtful_numbers_as_they_are(self):
        for text, value in (
            ("a;b\nx;1.234\ny;17\n", "1.234"),
            ('a,b\n"1,2",1.500\n7,2.250\n', 1.5),
            ("a|b\n10,20|2.125\n30,40|1.234\n", "2.125"),
            ("a;b\n10,20;2.125\nfoo;1.234\n", "2.125"),
            ("a\tb\n1.234,5\t2.125\n", 2125),
            ('b,c\n"1,200","1,2"\n"3,400","3,10"\n5,"4,5,6"\n', "1,200"),
            ('b,c\n1.25,"1,2"\n2.5,"3,4"\n3,"5,6"\n', 1.25),
            ("b;c\n1.234;1,2\n2.500;3,4\n7.125;6,7,8\n", "1.234"),
            ("b;c\n1,250;1.5\n2,125;2.10\n", "1,250"),
            ("b;c\n1.234.567;x\n12,5;y\n", 1234567),
            ("b;c\n1.234.567;x\n12;y\n", "1.234.567"),
            ('a,b\n12.345.678,"1,200"\n23.456.789,"3,400"\n', "1,200"),
            ("a;b\n1,5;192.168.100.200\n", "192.168.100.200"),
        ):
            (self.folder / "t").write_text(text)
            self.assertEqual(self.rows("SELECT b FROM 't'")[0]["b"], value)

    def test_another_encoding_is_named(self):
        (self.folder / "t").write_bytes("1,Привет,2,2024-01-31\n".encode("cp1251"))
        query = "SELECT name FROM t"
        self.assertIn(
            "'source.charset'", self.weir("run", "-e", table("t", "csv") + query, status=1)[1]
        )
        named = table("t", "csv", ", 'source.charset' = 'windows-1251'")
        self.assertEqual(self.rows(named + query), [{"name": "Привет"}])
        for charset, name in (("windows-1258", "Hanoi"), ("Shift_JIS", "C:\\表~")):
            (self.folder / "t").write_bytes(f"1,{name}".encode(charset))
            named = table("t", "csv", f", 'source.charset' = '{charset}'", "id INT, name STRING")
            self.assertEqual(self.rows(named + query), [{"name": name}])

    def test_a_column_that_no_row_has_is_reported(self):
        late = '{"id":1,"price":2}\n'
        (self.folder / "t").write_text('{"id":1,"Name":"a"}\n' * 9000 + late)
        errors = self.weir("run", "-e", table("t", "json") + "SELECT * FROM t")[1]
        self.assertRegex(errors, "no field 'name'.*\n.*did you mean 'Name'")
        self.assertIn("no row has the field 'sold'", errors)
        self.assertNotIn("price", errors)

    def test_a_slow_pipe_gives_its_first_row_at_once(self):
        for first, rest in (("Sales\n", "id;name;price;sold\n7;a;1,5;\n"), ("7,a,", "1.5,\n")):
            job = self.start(table("-", "csv") + "SELECT id, price FROM t")
            for piece in (first, rest):
                job.stdin.write(piece.encode("utf-16-le"))
                job.stdin.flush()
            read_until(job.stdout.fileno(), b"7,1.5\n")


class SavedScriptsTest(CommandTest):
    def test_a_script_runs_however_it_is_saved(self):
        (self.folder / "données é").mkdir()
        (self.folder / "données é/ü.csv").write_text("größe,café\n1,é\n2,é\n")
        script = (
            "-- Prüfung\r\ncreate Table `tâble` (größe int, café String)\r\n"
            "wITH ('connector' = 'filesystem', 'path' = 'données é', 'format' = 'csv');\r\n"
            "select café, Sum(größe) as Größe from tâble Group by café"
        )
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
            for end in ("\r\n", "\r"):
                (self.folder / "ß.sql").write_bytes(script.replace("\r\n", end).encode(encoding))
                output, errors = self.weir("run", "ß.sql", "--final", "--format", "csv")
                self.assertEqual("Windows-1252" in errors, encoding == "cp1252")
                self.assertEqual(output, "café,Größe\né,3\n", (encoding, end))

    def test_the_shell_takes_it_too_and_a_string_keeps_no_return(self):
        script = "SELECT CHAR_LENGTH('é\r\nb') AS n;\r\n".encode("cp1252")
        for command in (["run", "-"], ["shell"]):
            self.assertEqual(self.weir(*command, "--format=csv", stdin=script)[0], "n\n3\n")

    def test_the_shell_runs_no_part_of_a_statement_that_is_too_long(self):
        script = b"SELECT 1 --" + (b"x" * 99 + b"\r\n--") * 170_000 + b"\nWHERE FALSE"
        output, errors = self.weir("shell", stdin=script, status=2)
        self.assertEqual(output, "")
        self.assertIn("longer than 16 MiB", errors)

    def test_results_depend_on_neither_locale_nor_zone(self):
        sql = """SELECT UPPER('iı'), 1.5e0, CAST(TO_TIMESTAMP_LTZ(0, 3) AS STRING),
            FROM_UNIXTIME(0), UNIX_TIMESTAMP('2024-03-10 02:30:00'),
            DATE_FORMAT(TIMESTAMP '2024-03-10 02:30:00', 'MMMM EEEE'),
            PRINTF('%.2f', 1234.5e0), 'a' < 'B'"""
        usual = self.rows(sql)
        for locale, zone in (("C", "America/New_York"), ("tr_TR.ISO-8859-9", "Asia/Kathmandu")):
            with mock.patch.dict(os.environ, LC_ALL=locale, LANG=locale, TZ=zone):
                self.assertEqual(self.rows(sql), usual)
        self.assertEqual(list(usual[0].values())[2], "1970-01-01 00:00:00.000")


class TextStaysTextTest(NodeTest):
    def setUp(self):
        super().setUp()
        lines = (json.dumps({"id": n, "s": text}) + "\n" for n, text in enumerate(NASTY))
        (self.folder / "in").write_text("".join(lines))
        self.source = table("in", "json", columns="id INT, s STRING")

    def test_in_what_is_printed(self):
        def printed(form):
            return self.weir("run", "--format", form, "-e", self.source + "SELECT s FROM t")[0]

        self.assertEqual([row[0] for row in csv.reader(io.StringIO(printed("csv"), ""))][1:], NASTY)
        self.assertEqual(
            [json.loads(line)["s"] for line in printed("jsonl").split("\n")[:-1]], NASTY
        )
        self.assertEqual(printed("table").count("\n"), 2 + len(NASTY))
        self.assertNotRegex(printed("table"), "[\x00-\x09\x0b-\x1f\x7f-\x9f]")
        errors = self.weir(
            "run", "-e", self.source + "SELECT CAST(s AS INT) FROM t WHERE id = 3", status=1
        )[1]
        self.assertNotRegex(errors, "[\x07\x1b\x9b]")

    def test_on_a_terminal(self):
        for form in ("table", "csv", "jsonl"):
            reader, writer = os.openpty()
            self.addCleanup(os.close, reader)
            self.addCleanup(os.close, writer)
            sql = self.source + "SELECT s FROM t"
            self.spawn([WEIR, "run", "--threads=1", "--format", form, "-e", sql], stdout=writer)
            self.assertNotRegex(read_until(reader, "🌊".encode()).decode(), "[\x07\x1b\x9b]")

    def test_in_files_and_their_folders(self):
        for form in ("csv", "json"):
            sink = table(f"out/{form}", form, columns="id INT, s STRING, p STRING", name="o")
            sink = sink.replace(") WITH", ") PARTITIONED BY (p) WITH")
            self.weir("run", "-e", self.source + sink + "INSERT INTO o SELECT id, s, s FROM t")
            folders = [unquote(path.name) for path in (self.folder / "out" / form).iterdir()]
            self.assertCountEqual(folders, [f"p={text}" for text in NASTY])
            rows = self.rows(sink + "SELECT s, p FROM o")
            self.assertCountEqual(rows, [{"s": text, "p": text} for text in NASTY])

    def test_in_metric_labels(self):
        self.serve()
        table_name = '`a"} 1\\ {b`'
        sql = f"""CREATE TABLE {table_name} (n INT)
            WITH ('connector' = 'datagen', 'rows-per-second' = '9'); SELECT n FROM {table_name}"""
        for text in NASTY:
            self.assertIn("name", self.submit(text, sql, status=2))
        self.submit("q", sql)
        lines = self.request("GET", "/metrics").read().decode().splitlines()
        self.assertIn('weir_query_state{query="q",state="running"} 1', lines)
        for line in lines:
            self.assertRegex(line, r'^(# .*|\w+(\{(,?\w+="\w*")+\})? \S+)$')
