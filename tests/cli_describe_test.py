"""weir describe, and queries that name a file in place of a table."""

import gzip
import json
import re
import unittest

from cli_support import ROOT, CommandTest

# Each is why, the data, the columns that are declared, and the values of the last row.
INFERENCES = (
    ("types", "b,i,r,d,t\ntrue,1,1,2024-01-01,07:08:09\nFALSE,-2,2.5e0,,07:08:09.5\n",
     "b BOOLEAN, i BIGINT, r DOUBLE, d DATE, t TIME(3)", [False, -2, 2.5, None, "07:08:09.5"]),
    ("codes stay text", "zip,tel,id\n007,+46,1d\n", "zip STRING, tel STRING, id STRING",
     ["007", "+46", "1d"]),
    ("a wide integer", f"n\n{10**20}\n", "n DECIMAL(38, 0)", [10**20]),
    ("more digits than a double has", "n\n1.25\n1234567890123456789\n", "n DECIMAL(38, 2)",
     [1234567890123456789.00]),
    ("a bad first value", "x,1,2\n3,4,5\n", "column1 STRING, column2 BIGINT, column3 BIGINT",
     ["3", 4, 5]),
    ("no header", "NA,a\n2,b\n", "column1 BIGINT, column2 STRING", [2, "b"]),
    ("a header over strings", "code,name\n9E,x\n", "code STRING, name STRING", ["9E", "x"]),
    ("a mark, spaces, CRLF", '\ufeffa b, "select",`\r\n1,2,3\r\n',
     "a b BIGINT, select BIGINT,  BIGINT", [1, 2, 3]),
    ("unusable names", ",a,a,a_2,\x1b\n0,1,2,3,4\n",
     "column1 BIGINT, a BIGINT, a_3 BIGINT, a_2 BIGINT, column5 BIGINT", [0, 1, 2, 3, 4]),
    ("semicolons", "a;b\n1;2,5\n", "a BIGINT, b DOUBLE", [1, 2.5]),
    ("tabs and lone quotes", 'a\tb\n1\t"x\n2\ty\n', "a BIGINT, b STRING", [2, "y"]),
    ("quoted lines", 'a,b\n1,"x\n2,y"\n', "a BIGINT, b STRING", [1, "x\n2,y"]),
    ("comments", "# made by hand\na|b\n1|2\n", "a BIGINT, b BIGINT", [1, 2]),
    ("a hash that is data", "#a,1\n#b,2\n", "column1 STRING, column2 BIGINT", ["#b", 2]),
    ("a NULL marker", "a,b\n1,x\nNA,NA\n", "a BIGINT, b STRING", [None, None]),
    ("spaces in one column", "n\n1\n2\n \n", "n STRING", [" "]),
    ("a ragged line", "a,b\n1,2,3\n4,5\n6,7\n", "a BIGINT, b BIGINT", [6, 7]),
    ("nesting", '{"r":{"a":[1]},"e":[]}\n{"r":{"a":[2.5],"b":null},"s":"7"}',
     "r ROW<a ARRAY<DOUBLE>, b STRING>, e ARRAY<STRING>, s STRING",
     [{"a": [2.5], "b": None}, None, "7"]),
    ("mixed kinds", '{"a":1}\nbroken\n{"a":{"b":1}}', "a STRING", ['{"b":1}']),
    ("keys that are data", "".join(f'{{"m":{{"k{i}":{i}}}}}\n' for i in range(200)),
     "m MAP<STRING, BIGINT>", [{"k199": 199}]),
    ("unusable keys", '{"":1,"\\n":2,"\\udc00":2,"m":{"":3}}', "m MAP<STRING, BIGINT>", [{"": 3}]),
    ("one array", '[{"a":1},{"a":2}]', "a BIGINT", [2]),
    ("changes", '{"after":{"a":1},"op":"c"}\n{"before":{"a":1},"after":{"a":2},"op":"u"}',
     "a BIGINT", [2]),
)  # fmt: skip

# Each is why, the data, the time column, its delay, and its value in the last row.
TIMES = (
    ("in order", "at\n2024-01-01 00:00:01\n", "at", "'1' SECOND", "2024-01-01 00:00:01"),
    ("disorder", "at\n2024-01-01T00:01:00Z\n2024-01-01T01:00:00.0004+01:00\n", "at", "'2' MINUTE",
     "2024-01-01 00:00:00Z"),
    ("newest first", "day\n2024-01-01\n2023-01-01\n", "event_time", "'366' DAY(3)",
     "2023-01-01 00:00:00"),
    ("seconds", "id,time\n1704067209,1704067201\n", "event_time", "'1' SECOND",
     "2024-01-01 00:00:01Z"),
    ("fractions", "ts\n1704067203.1\n1704067200.123\n", "event_time", "'5' SECOND",
     "2024-01-01 00:00:00.123Z"),
    ("nested micros", '{"event_time":1,"m":{"sentAt":1704067200123456}}', "event_time_",
     "'1' SECOND", "2024-01-01 00:00:00.123Z"),
    ("unnamed nanos", "5,1704067200123456789\n", "event_time", "'1' SECOND",
     "2024-01-01 00:00:00.123Z"),
    ("the one without NULLs", "ts,b\n2024-01-01 00:00,2024-01-02 00:00\n,2024-01-03 00:00\n", "b",
     "'1' SECOND", "2024-01-03 00:00:00"),
)  # fmt: skip


class DescribeTest(CommandTest):
    def describe(self, data, name="t.txt"):
        (self.folder / name).write_bytes(data.encode())
        return self.weir("describe", name)[0]

    def test_columns_are_inferred_and_read(self):
        for why, data, columns, last in INFERENCES:
            with self.subTest(why):
                sql = self.describe(data)
                declared = re.search(r"(?s)CREATE TABLE t \((.*)\) WITH", sql)[1]
                self.assertEqual(declared.strip().replace("\n ", "").replace("`", ""), columns)
                self.assertEqual(list(self.rows(sql + "SELECT * FROM t")[-1].values()), last)

    def test_the_watermark_follows_the_disorder(self):
        for why, data, column, delay, last in TIMES:
            with self.subTest(why):
                sql = self.describe(data)
                self.assertIn(f"WATERMARK FOR `{column}` AS `{column}` - INTERVAL {delay}\n", sql)
                self.assertEqual(self.rows(sql + "SELECT * FROM t")[-1][column], last)
        for data in ("order_id,amount\n1704067201,1704067201\n", "ts,n\n2024-01-01,1\n,2\n"):
            self.assertNotIn("WATERMARK", self.describe(data))

    def test_every_sample_runs_as_printed_and_no_row_is_late(self):
        for path in sorted((ROOT / "tests/conformance/data").iterdir()):
            with self.subTest(path.name):
                sql, _ = self.weir("describe", path)
                name = re.search(r"CREATE TABLE (\S+)", sql)[1]
                self.assertTrue(self.rows(f"{sql} SELECT * FROM {name}"))
                if time := re.search(r"WATERMARK FOR (\S+)", sql):
                    sql += f"""SELECT COUNT(*) FROM TUMBLE(TABLE {name}, DESCRIPTOR({time[1]}),
                               INTERVAL '0.001' SECOND) GROUP BY window_start, window_end"""
                    self.assertIn(" 0 late", self.weir("run", "-e", sql)[1])

    def test_folders_globs_and_compressed_files_are_one_table(self):
        logs = self.folder / "2024's logs"
        logs.mkdir()
        (logs / "a.csv").write_text("ts,n,extra\n2024-01-01 00:00:01,1,x\n")
        (logs / "b.csv.gz").write_bytes(gzip.compress(b"N,ts\n2.5,2024-01-01 00:00:00\n"))
        (logs / "empty.csv").touch()
        self.assertIn("CREATE TABLE t_2024_s_logs (", self.weir("describe", f"{logs}/*.gz")[0])
        for path in ("2024''s logs", "*/*.csv*"):
            rows = self.rows(f"""SELECT SUM(n) AS n FROM TUMBLE(TABLE '{path}', DESCRIPTOR(ts),
                                 INTERVAL '1' MINUTE) GROUP BY window_start, window_end""")
            self.assertEqual(rows, [{"n": 3.5}])
        self.assertIn("`n` BIGINT", self.weir("describe", "-", stdin=b"n\n1\n")[0])

    def test_a_large_file_is_sampled_to_its_end_and_a_missed_fraction_is_an_error(self):
        rows = [{"early": 1, "late": 1, "padding": "x" * 1000} for _ in range(30_000)]
        rows[-1]["late"] = rows[4_500]["early"] = 1.5
        sql = self.describe("".join(json.dumps(row) + "\n" for row in rows))
        self.assertIn("from a sample", sql)
        self.assertEqual(self.rows("SELECT SUM(late) AS n FROM 't.txt'"), [{"n": 30_000.5}])
        _, errors = self.weir("run", "-e", "SELECT SUM(early) FROM 't.txt'", status=1)
        self.assertIn("t.txt:4501", errors)

    def test_a_few_values_that_cost_a_column_its_type_are_named(self):
        for data, value in (
            ("n\n1\n2\nabout 3\n", "about 3"),
            ("n\n1\nNA\nnull\n", "NA"),
            ('{"n":1}\n{"n":2}\n{"n":"x\\n"}', "x\\n"),
        ):
            note = f"Column 'n' is a STRING only because of values such as '{value}'."
            self.assertIn(note, self.describe(data))
            self.assertIn(note, self.weir("run", "-e", "SELECT MAX(n) FROM 't.txt'")[1])

    def test_what_is_no_table_is_refused(self):
        for data, words in (
            (b"", "no data"),
            (b"Report\n1,2\n3,4\n5,6\n", "remove any title"),
            (b"{}\n", "no line is a JSON object with fields"),
            (b"\x7fELF\x02\x01\x01\0\0\0", "not text"),
            (b",".join([b"1"] * 5_000), "columns"),
        ):
            (self.folder / "t").write_bytes(data)
            self.assertIn(words, self.weir("describe", "t", status=2)[1])
        (self.folder / "t").write_text("a,b\n1,2\n")
        (self.folder / "u.txt").write_text("x,y,z\n1,2,3\n")
        self.assertIn("does not have the columns of", self.weir("describe", ".", status=2)[1])
        for path, words in (("v.txt", "did you mean 'u.txt'"), ("-", "of a pipe")):
            self.assertIn(words, self.weir("run", "-e", f"SELECT * FROM '{path}'", status=2)[1])


if __name__ == "__main__":
    unittest.main()
