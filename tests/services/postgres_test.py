"""The jdbc connector against a real PostgreSQL: types, names, options, sinks, lookups and scans."""

import random

from postgres_tables import LOOKUP, PostgresTest, numbers
from support import unique

KEYED = "k INT, v STRING, PRIMARY KEY (k) NOT ENFORCED"

# Weir's type, PostgreSQL's, a value in Weir's SQL, and the same value in PostgreSQL's.
VALUES = [
    ("BOOLEAN", "boolean", "TRUE", "true"),
    ("TINYINT", "smallint", "CAST(-128 AS TINYINT)", "-128"),
    ("SMALLINT", "smallint", "CAST(32767 AS SMALLINT)", "32767"),
    ("INT", "integer", "-2147483648", "-2147483648"),
    ("INT", "numeric(12, 2)", "100", "100.00"),
    ("BIGINT", "bigint", "9223372036854775807", "9223372036854775807"),
    ("FLOAT", "real", "CAST(1.1 AS FLOAT)", "1.1"),
    ("FLOAT", "real", "CAST('-Infinity' AS FLOAT)", "'-Infinity'"),
    ("DOUBLE", "float8", "0.1e0 + 0.2e0", "0.30000000000000004"),
    ("DOUBLE", "float8", "4.9e-324", "'4.9e-324'"),
    ("DOUBLE", "float8", "CAST('NaN' AS DOUBLE)", "'NaN'"),
    ("FLOAT", "numeric", "CAST(123456.7 AS FLOAT)", "123456.7"),
    ("DOUBLE", "numeric", "0.1e0 + 0.2e0", "0.30000000000000004"),
    ("ARRAY<DOUBLE>", "numeric[]", "ARRAY[0.1e0 + 0.2e0]", "'{0.30000000000000004}'"),
    ("DECIMAL(10, 2)", "numeric(10, 2)", "-0.05", "-0.05"),
    ("DECIMAL(38, 4)", "numeric", "9" * 34 + ".9999", "9" * 34 + ".9999"),
    ("STRING", "text", r"""'é "{a,b}" \ ''); -- 😀'""", r"""'é "{a,b}" \ ''); -- 😀'"""),
    ("STRING", "varchar(4)", "'NULL'", "'NULL'"),
    ("STRING", "text", "''", "''"),
    ("CHAR(3)", "char(3)", "'abc'", "'abc'"),
    ("STRING", "uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", None),
    ("STRING", "jsonb", """'{"a": [1, null]}'""", None),
    ("STRING", "json", """'{"b":1}'""", None),
    ("STRING", "mood", "'sad'", None),
    ("STRING", "short_text", "'abc'", None),
    ("STRING", "inet", "'10.0.0.0/8'", None),
    ("BYTES", "bytea", "x'00ff5c22'", r"'\x00ff5c22'"),
    ("DATE", "date", "DATE '9999-12-31'", "'9999-12-31'"),
    ("DATE", "date", "DATE '0000-03-01'", "'0001-03-01 BC'"),
    ("TIME(3)", "time", "TIME '23:59:59.125'", "'23:59:59.125'"),
    ("TIMESTAMP(3)", "timestamp", "TIMESTAMP '1969-12-31 23:59:59.999'", None),
    ("TIMESTAMP(6)", "timestamp", "TIMESTAMP '2024-02-29 01:02:03.000004'", None),
    ("TIMESTAMP(3)", "timestamptz", "TIMESTAMP '2024-07-01 12:00:00'", "'2024-07-01 14:00+02'"),
    ("TIMESTAMP_LTZ(3)", "timestamptz", "TO_TIMESTAMP_LTZ(1500, 3)", "to_timestamp(1.5)"),
    ("ARRAY<INT>", "integer[]", "ARRAY[1, CAST(NULL AS INT), 3]", "'{1,NULL,3}'"),
    ("ARRAY<STRING>", "text[]", r"""ARRAY['"\', 'N,}']""", r"""ARRAY['"\', 'N,}']"""),
    ("ARRAY<STRING>", "mood[]", "ARRAY['sad']", "'{sad}'"),
    ("ARRAY<BYTES>", "bytea[]", "ARRAY[x'01']", r"ARRAY['\x01'::bytea]"),
    ("ARRAY<DATE>", "date[]", "ARRAY[DATE '2024-01-02']", "'{2024-01-02}'"),
    ("ARRAY<ARRAY<INT>>", "integer[][]", "ARRAY[ARRAY[1, 2], ARRAY[3, 4]]", "'{{1,2},{3,4}}'"),
]


class Types(PostgresTest):
    def test_every_type_goes_both_ways(self):
        ours, theirs, values, _ = zip(*VALUES, strict=True)
        expected = ", ".join(theirs or ours for _, _, ours, theirs in VALUES)
        self.psql(
            "CREATE TYPE mood AS ENUM ('ok', 'sad'); CREATE DOMAIN short_text AS varchar(3);"
            f"CREATE TABLE t (k int PRIMARY KEY, {columns(theirs)}); CREATE TABLE wanted (LIKE t);"
            f"INSERT INTO wanted VALUES (1, {expected}); INSERT INTO wanted VALUES (2);"
        )
        declared = f"k INT, {columns(ours)}, PRIMARY KEY (k) NOT ENFORCED"
        casts = ", ".join(f"CAST({v} AS {t})" for v, t in zip(values, ours, strict=True))
        nulls = ", ".join(f"CAST(NULL AS {t})" for t in ours)
        both = f"SELECT 1 AS k, {casts} UNION ALL SELECT 2, {nulls}"
        # Whatever the server's own settings are.
        odd = "-c DateStyle=German -c TimeZone=Asia/Kathmandu -c bytea_output=escape"
        url = self.server.access["url"] + f"?currentSchema={self.schema}&options={odd}"
        table = self.jdbc("t", declared, {"url": url})
        self.rows(f"{table} INSERT INTO t {both}")
        self.assertEqual(self.lines("TABLE t ORDER BY k"), self.lines("TABLE wanted ORDER BY k"))

        def ordered(sql):
            return sorted((list(row.values()) for row in self.rows(sql)), key=lambda row: row[0])

        self.assertEqual(ordered(f"{table} SELECT * FROM t"), ordered(both))
        events = numbers("e", 2, more=", now AS PROCTIME()")
        lookup = f"SELECT t.* FROM e JOIN t {LOOKUP} ON t.k = CAST(e.n AS INT)"
        self.assertEqual(ordered(table + events + lookup), ordered(both))

    def test_values_that_do_not_fit_stop_the_job(self):
        self.psql(
            "CREATE DOMAIN short_text AS varchar(3);"
            "CREATE TABLE t (k int CHECK (k > 0), v short_text, a int[], u uuid)"
        )
        table = self.jdbc("t", "k INT, v STRING, a ARRAY<ARRAY<INT>>, u STRING")
        for column, value, cause in [
            ("v", "'a' || CHR(0)", "NUL character, which column 'v'"),
            ("v", "'abcd'", "value too long for type character varying(3)"),
            ("k", "0", "violates check constraint"),
            ("u", "'nonsense'", "invalid input syntax for type uuid"),
            ("a", "ARRAY[ARRAY[1], ARRAY[2, 3]]", "of different lengths"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.error(f"{table} INSERT INTO t ({column}) SELECT {value}"))
        self.assertEqual(self.count("t"), 0)

    def test_a_value_that_cannot_be_read_is_named(self):
        self.psql(
            "CREATE TABLE t (k int PRIMARY KEY, v numeric); INSERT INTO t VALUES (1,1),(2,'NaN')"
        )
        said = self.error(self.jdbc("t", "k INT, v DECIMAL(5, 2)") + "SELECT * FROM t")
        self.assertIn("'NaN' in column 'v' is not a DECIMAL(5, 2)", said)
        self.assertIn("row 2", said)


def columns(types):
    return ", ".join(f"c{i} {type_}" for i, type_ in enumerate(types))


class Checks(PostgresTest):
    def test_a_table_that_does_not_suit_is_refused_before_the_start(self):
        self.psql(
            "CREATE TABLE t (k int, v text, at date); CREATE TABLE strict (k int, m int NOT NULL);"
            "CREATE TABLE serial (k int GENERATED ALWAYS AS IDENTITY);"
            "CREATE MATERIALIZED VIEW kept AS TABLE t;"
            "CREATE VIEW once AS SELECT DISTINCT k FROM t;"
            "CREATE TABLE parent (k int PRIMARY KEY, v text);"
            "CREATE TABLE heir () INHERITS (parent)"
        )
        for name, declared, options, words in [
            ("t", "k INT", {"table-name": "strct"}, ["has no table 'strct'", "mean 'strict'"]),
            ("t", "k INT", {"table-name": "t; DROP TABLE t"}, ["has no table"]),
            ("t", "k INT, vv STRING", {}, ["no column 'vv'"]),
            ("t", "k INT, `at` INT", {}, ["is INT here, but date", "declare it as DATE"]),
            ("t", KEYED, {}, ['no primary key or unique index on ("k")', "ADD UNIQUE"]),
            ("strict", "k INT", {}, ["needs a value for column 'm'"]),
            ("serial", "k INT", {}, ["computes column 'k'", "GENERATED BY DEFAULT"]),
            ("kept", "k INT", {}, ["materialized view 'kept' cannot be written"]),
            ("once", "k INT", {}, ["view 'once' cannot be written"]),
            ("parent", KEYED, {}, ["other tables inherit from"]),
            ("t", "k INT, v MAP<INT, INT>", {}, ["no type for column 'v'"]),
            ("t", "k INT", {"url": "jdbc:mysql://127.0.0.1/db"}, ["only PostgreSQL, not 'mysql'"]),
            ("t", "k INT", {"driver": "com.mysql.Driver"}, ["org.postgresql.Driver"]),
            ("t", "k INT", {"lookup.cache": "PARTIAL"}, ["needs a limit"]),
            ("t", "k INT", {"lookup.cache.ttl": "1s"}, ["needs 'lookup.cache.max-rows'"]),
            ("t", "k INT", {"sink.delivery-guarantee": "exactly-once"}, ["--state"]),
            ("t", "k INT", {"password": "wrong"}, ["password authentication failed"]),
        ]:
            with self.subTest(words[0]):
                sql = self.jdbc(name, declared, options) + f"INSERT INTO {name} (k) VALUES (1)"
                said = self.error(sql, status=2)
                for word in words:
                    self.assertIn(word, said)
        self.assertEqual(self.count("t"), 0)

    def test_names_are_folded_or_taken_as_they_stand(self):
        odd = 'x"); DROP TABLE folded; --'
        quoted = '"' + odd.replace('"', '""') + '"'
        self.psql(
            "CREATE TABLE folded (userid int PRIMARY KEY);"
            f'CREATE TABLE "Mixed Case" ("userId" int, {quoted} text PRIMARY KEY, "order" int)'
        )
        options = {"table-name": f"{self.schema}.FOLDED", "url": self.server.access["url"]}
        table = self.jdbc("t", "userId INT PRIMARY KEY NOT ENFORCED", options)
        self.rows(table + "INSERT INTO t VALUES (1), (1)")
        declared = f"userId INT, `{odd}` STRING PRIMARY KEY NOT ENFORCED, `order` INT"
        for number, name in enumerate(['"Mixed Case"', "Mixed Case"]):
            table = self.jdbc("t", declared, {"table-name": name})
            self.rows(f"{table} INSERT INTO t VALUES (2, 'a', {number})")
            self.assertEqual(self.lines('TABLE "Mixed Case"'), [f"2|a|{number}"])
        self.assertEqual(self.lines("TABLE folded"), ["1"])

    def test_a_view_a_partitioned_table_and_a_default_identity_are_written(self):
        self.psql("""
            CREATE TABLE whole (k int GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, v text)
            PARTITION BY RANGE (k);
            CREATE TABLE part PARTITION OF whole DEFAULT; CREATE VIEW seen AS TABLE whole""")
        for name in ("whole", "seen"):
            self.rows(f"{self.jdbc(name, KEYED)} INSERT INTO {name} VALUES (7, '{name}')")
            self.assertEqual(self.lines("TABLE part"), [f"7|{name}"])

    def test_text_and_names_never_become_sql(self):
        texts = [
            "'",
            "''",
            '"',
            "\\",
            "\\'",
            '\\"',
            "\\.",
            "a\n\\.\nb",
            "\\N",
            "NULL",
            "",
            " ",
            "\t",
        ]
        texts += ["{", "}", '","', "$1", "$$", "%s{0}", "'); DROP TABLE canary; --", "/*", "é😀"]
        odd = "\\'\"; {0} $1 --"
        name = '"' + odd.replace('"', '""') + '"'
        self.psql(f"""
            CREATE TABLE canary (); CREATE DOMAIN {name} AS text;
            CREATE TABLE "t{name[1:]} ({name} {name} PRIMARY KEY, a text[])""")
        url = self.server.access["url"] + f"?currentSchema={self.schema}"
        url += "&options=-c standard_conforming_strings=off -c array_nulls=off"
        options = {"url": url, "table-name": "t" + odd}
        declared = f"`{odd}` STRING PRIMARY KEY NOT ENFORCED, a ARRAY<STRING>"

        def write(operation, some, *arguments):
            side = "after" if operation == "c" else "before"
            changes = [{"op": operation, side: {"k": text, "a": [text]}} for text in some]
            format_ = {"format": "debezium-json"}
            keyed = "k STRING PRIMARY KEY NOT ENFORCED, a ARRAY<STRING>"
            sql = self.file("src", keyed, changes, format_)
            sql += self.jdbc("t", declared, options) + "INSERT INTO t SELECT * FROM src"
            self.start(sql, *arguments).finish()

        def stored():
            rows = self.server.rows(f'TABLE {self.schema}."t{name[1:]} ORDER BY 1')
            self.assertEqual([row["a"] for row in rows], [[row[odd]] for row in rows])
            return [row[odd] for row in rows]

        write("c", texts, "--state", "written")
        self.assertCountEqual(stored(), texts)
        table = self.jdbc("t", declared, options)
        keys = [{"k": text} for text in [*texts, "'\0'"]]
        lookup = f"SELECT a[1] AS k FROM e JOIN t {LOOKUP} ON t.`{odd}` = e.k"
        found = self.rows(self.file("e", "k STRING, now AS PROCTIME()", keys) + table + lookup)
        self.assertCountEqual(found, keys[:-1])
        # A scan sends its last key when it goes on.
        scan, read = "SELECT a[1] AS k FROM t", []
        paced = self.jdbc("t", declared, options | {"source.rows-per-second": 20})
        for _ in range(3):
            weir = self.start(paced + scan, "--state", "read")
            weir.wait_for(lambda w=weir: w.rows() or w.process.poll() == 0, "a row")
            read += weir.terminate().rows()
        read += self.start(table + scan, "--state", "read").finish().rows()
        self.assertEqual([row["k"] for row in read], stored())
        write("d", texts[::2])
        self.assertCountEqual(stored(), texts[1::2])
        self.assertEqual(self.count("canary"), 0)

    def test_the_servers_own_hint_is_passed_on(self):
        self.psql("CREATE MATERIALIZED VIEW t AS SELECT 1 AS k WITH NO DATA")
        said = self.error(self.jdbc("t", "k INT") + "SELECT * FROM t")
        self.assertIn("hint: the server says: Use the REFRESH MATERIALIZED VIEW command", said)

    def test_tls_checks_the_certificate(self):
        self.psql("CREATE VIEW t AS SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
        url = self.server.access["url"] + f"?currentSchema={self.schema}"

        def query(parameters):
            return self.jdbc("t", "ssl BOOLEAN", {"url": url + parameters}) + "SELECT * FROM t"

        trusting = f"&sslmode=verify-ca&sslrootcert={self.server.access['ca']}"
        self.assertEqual(self.rows(query(trusting)), [{"ssl": True}])
        self.assertEqual(self.rows(query("&sslmode=disable")), [{"ssl": False}])
        self.assertIn("certificate", self.error(query("&ssl=true&sslrootcert=none"), status=2))

    def test_no_secret_is_shown_or_stored(self):
        self.psql("CREATE TABLE t (k int CHECK (k < 2))")
        password, user = self.server.access["password"], unique("nobody")
        url = self.server.access["url"] + f"?currentSchema={self.schema}&password={password}"
        table = self.jdbc("t", "k INT", {"url": url})
        keep = ("--state", "state", "--stats", "stats.json")
        self.start(f"{table} INSERT INTO t VALUES (2)", *keep).finish(1)
        self.start(f"{table} EXPLAIN INSERT INTO t VALUES (1)").finish()
        self.error(self.jdbc("t", "kk INT", {"url": url}) + "SELECT * FROM t", status=2)
        by_name = self.jdbc("t", "k INT", {"username": "${WHO}", "password": "${WORD}"})
        refused = self.start(by_name + "SELECT * FROM t", env={"WHO": user, "WORD": password})
        self.assertIn("authentication failed", refused.finish(2).errors())
        for path in filter(lambda path: path.is_file(), self.folder.rglob("*")):
            for secret in (password, user):
                self.assertNotIn(secret.encode(), path.read_bytes(), path)


class Sink(PostgresTest):
    def test_upserts_and_deletes_leave_the_last_row_of_each_key(self):
        draw, table, changes = random.Random(1), {}, []
        for step in range(20_000):
            key = (draw.randrange(40), f"name {draw.randrange(40)}")
            before = table.pop(key, None)
            if not before or draw.random() < 0.6:
                table[key] = {"a": key[0], "b": key[1], "v": step}
            after = table.get(key)
            changes.append({"op": "u" if before and after else "d" if before else "c"})
            changes[-1] |= {"before": before, "after": after}
        source = self.file("src", "a INT, b STRING, v INT", changes, {"format": "debezium-json"})
        sink = self.jdbc("t", "a INT, b STRING, v BIGINT, PRIMARY KEY (b, a) NOT ENFORCED")
        self.psql("CREATE TABLE t (v int UNIQUE, b varchar(9), a smallint, PRIMARY KEY (a, b))")
        expected = sorted(f"{row['v']}|{row['b']}|{row['a']}" for row in table.values())
        query = "INSERT INTO t SELECT a, b, SUM(v) FROM src GROUP BY a, b"
        for settings in (
            ["--threads", "1"],
            ["--threads", "4", "--batch-rows", "7"],
            ["--threads", "3", "--state", "state", "--checkpoint-every", "10ms"],
        ):
            with self.subTest(settings):
                self.psql("TRUNCATE t")
                self.start(source + sink + query, *settings).finish()
                self.assertEqual(sorted(self.lines("TABLE t")), expected)

    def test_a_few_rows_are_flushed_by_time(self):
        self.psql("CREATE TABLE t (n bigint)")
        options = {"sink.buffer-flush.max-rows": 0, "sink.buffer-flush.interval": "50 ms"}
        sql = numbers("e", 10**6, 10) + self.jdbc("t", "n BIGINT", options)
        weir = self.start(sql + "INSERT INTO t SELECT n FROM e WHERE n = 1")
        weir.wait_for(lambda: self.count("t") == 1, "the row")

    def test_a_checkpoint_flushes_rows_that_are_written_at_least_once(self):
        self.psql("CREATE TABLE t (n bigint)")
        options = {
            "sink.buffer-flush.max-rows": 0,
            "sink.buffer-flush.interval": 0,
            "sink.delivery-guarantee": "at-least-once",
        }
        sql = numbers("e", 500, 1000) + self.jdbc("t", "n BIGINT", options)
        run = (sql + "INSERT INTO t SELECT n FROM e", "--state", "s", "--checkpoint-every", "20ms")
        weir = self.start(*run)
        weir.wait_for(lambda: self.count("t") > 0, "rows")
        weir.kill()
        self.start(*run).finish()
        self.assertEqual(self.psql("SELECT count(DISTINCT n) FROM t"), "500")

    def test_only_appends_need_a_table_of_commits(self):
        user = unique("writer")
        self.psql(
            f"CREATE USER {user} PASSWORD 'word'; GRANT USAGE ON SCHEMA {self.schema} TO {user};"
            f"CREATE TABLE t (k int PRIMARY KEY, v text); GRANT ALL ON t TO {user}"
        )
        login, insert = {"username": user, "password": "word"}, "INSERT INTO t VALUES (1, 'a')"
        said = self.error(
            self.jdbc("t", "k INT, v STRING", login) + insert, "--state", "a", status=2
        )
        self.assertIn("CREATE TABLE weir_commits", said)
        self.start(self.jdbc("t", KEYED, login) + insert, "--state", "b").finish()
        self.assertEqual(self.lines("TABLE t"), ["1|a"])

    def test_a_refusal_that_may_pass_is_tried_again(self):
        self.psql("""
            CREATE TABLE t (k int); CREATE SEQUENCE tries;
            CREATE FUNCTION clash() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
              IF nextval('tries') <= 4 THEN RAISE deadlock_detected; END IF; RETURN NEW; END $$;
            CREATE TRIGGER clash BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION clash()""")
        sql = self.jdbc("t", "k INT", {"sink.max-retries": 2}) + "INSERT INTO t VALUES (1)"
        self.assertIn("deadlock_detected", self.error(sql))
        self.assertEqual(self.psql("SELECT last_value FROM tries"), "3")
        self.rows(sql)
        self.assertEqual(self.count("t"), 1)


class Lookup(PostgresTest):
    def test_equals_the_servers_own_join(self):
        self.psql("""
            CREATE TABLE d AS SELECT i % 50 AS a, 'b' || i % 3 AS b, i AS v
            FROM generate_series(1, 400) i WHERE i % 7 <> 0;
            CREATE VIEW e AS SELECT i AS n, NULLIF(i % 60, 5) AS a, 'b' || i % 4 AS b
            FROM generate_series(1, 1000) i""")
        events = self.server.rows(f"TABLE {self.schema}.e")
        source = self.file("e", "n INT, a INT, b STRING, now AS PROCTIME()", events)
        small_cache = {"lookup.cache": "PARTIAL", "lookup.partial-cache.max-rows": 100}
        for join, condition in [
            ("JOIN", "d.a = e.a"),
            ("LEFT JOIN", "d.a = e.a AND d.b = e.b"),
            ("LEFT JOIN", "d.a = e.a AND d.v > e.n"),
        ]:
            theirs = self.lines(f"SELECT n, v FROM e {join} d ON {condition}")
            for options, batch_rows in [({}, "1000"), (small_cache, "3")]:
                with self.subTest(condition, options=options):
                    table = self.jdbc("d", "a INT, b STRING, v INT", options)
                    query = f"SELECT n, v FROM e {join} d {LOOKUP} ON {condition}"
                    rows = self.rows(source + table + query, "--batch-rows", batch_rows)
                    self.assertEqual(
                        sorted(f"{r['n']}|{r['v'] or ''}" for r in rows), sorted(theirs)
                    )

    def test_a_key_that_the_column_cannot_hold_matches_nothing(self):
        known = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
        self.psql(
            "CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE d (u uuid, m mood, s text, i smallint);"
            f"INSERT INTO d VALUES ('{known}', 'ok', 'ok', 7)"
        )
        events = [{"k": key} for key in ("a\0b", known, "ok", "'); --")]
        tables = self.file("e", "k STRING, now AS PROCTIME()", events)
        tables += self.jdbc("d", "u STRING, m STRING, s STRING, i INT")
        for column, key in [("u", known), ("m", "ok"), ("s", "ok")]:
            rows = self.rows(f"{tables} SELECT k, i FROM e JOIN d {LOOKUP} ON d.{column} = e.k")
            self.assertEqual(rows, [{"k": key, "i": 7}])

    def test_a_number_matches_the_rows_that_are_read_as_it(self):
        self.psql("""
            CREATE TABLE d (r real, n numeric);
            INSERT INTO d VALUES (1.1, 1.1), (0, 0), (16777216, 16777216), (123456.7, 123456.7)""")
        for column, type_, keys in [
            ("r", "DOUBLE", [1.1, 1.10000001, 0, 1e-60, 1e300, 16777216, 16777217]),
            ("r", "DECIMAL(18, 8)", [1.1, 1.10000001]),
            ("r", "FLOAT", [1.1, 1.2]),
            ("n", "FLOAT", [1.1, 1.2, 123456.7]),
            ("n", "DOUBLE", [1.1, 1.2, 123456.7]),
        ]:
            with self.subTest(type_, column=column):
                tables = self.file("e", f"k {type_}, now AS PROCTIME()", [{"k": k} for k in keys])
                tables += self.jdbc("d", f"{column} {type_}")
                scanned, found = (
                    self.rows(f"{tables} SELECT k FROM e JOIN d {how} ON d.{column} = e.k")
                    for how in ("", LOOKUP)
                )
                self.assertTrue(scanned)
                self.assertCountEqual(found, scanned)

    def test_a_change_shows_once_the_cache_lets_it(self):
        self.psql("CREATE TABLE d (k int PRIMARY KEY, v text); INSERT INTO d VALUES (1, 'old')")

        def start(options):
            sql = numbers("e", 10**6, 200, ", now AS PROCTIME()") + self.jdbc("d", KEYED, options)
            weir = self.start(
                f"{sql} SELECT v FROM e JOIN d {LOOKUP} ON d.k = CAST(SIGN(n) AS INT)"
            )
            weir.wait_for(lambda: len(weir.rows()) > 20, "rows")
            return weir

        uncached = start({})
        brief = start({"lookup.cache.max-rows": 10, "lookup.cache.ttl": "100 ms"})
        lasting = start({"lookup.cache": "PARTIAL", "lookup.partial-cache.max-rows": 10})
        self.psql("UPDATE d SET v = 'new'")
        uncached.wait_for(lambda: {"v": "new"} in uncached.rows(), "the change")
        brief.wait_for(lambda: {"v": "new"} in brief.rows(), "the change")
        self.assertNotIn({"v": "new"}, lasting.terminate().rows())


class Scan(PostgresTest):
    def test_reads_every_row_with_or_without_a_key(self):
        self.psql("CREATE TABLE t AS SELECT i AS k, 'v' || i AS v FROM generate_series(1, 9000) i")
        totals = "SELECT COUNT(*) AS n, COUNT(DISTINCT v) AS different FROM t"
        for declared in ("k INT, v STRING", KEYED):
            self.assertEqual(
                self.rows(self.jdbc("t", declared) + totals), [{"n": 9000, "different": 9000}]
            )
        bounds = {"column": "k", "num": 3, "lower-bound": 11, "upper-bound": 20}
        table = self.jdbc("t", KEYED, {f"scan.partition.{k}": v for k, v in bounds.items()})
        self.assertEqual(self.rows(table + "SELECT COUNT(*) AS n FROM t"), [{"n": 10}])
        said = self.error(self.jdbc("t", "v STRING") + totals, "--state", "s", status=2)
        self.assertIn("cannot resume", said)

    def test_a_key_that_inheriting_tables_may_repeat_is_not_resumed_by(self):
        self.psql("""
            CREATE TABLE t (k int PRIMARY KEY); CREATE TABLE heir () INHERITS (t);
            INSERT INTO t VALUES (1); INSERT INTO heir VALUES (1)""")
        scan = self.jdbc("t", "k INT") + "SELECT * FROM t"
        self.assertEqual(self.rows(scan), [{"k": 1}] * 2)
        self.assertIn("cannot resume", self.error(scan, "--state", "s", status=2))

    def test_bad_rows_can_be_dead_letters(self):
        self.psql("""
            CREATE TABLE t (k int PRIMARY KEY, v numeric); CREATE TABLE dead (record text);
            INSERT INTO t VALUES (1, 1), (2, 'NaN'), (3, 3)""")
        sql = self.jdbc("dead", "record STRING")
        sql += self.jdbc("t", "k INT, v INT", {"dead-letter.table": "dead"})
        self.assertEqual(self.rows(sql + "SELECT * FROM t"), [{"k": 1, "v": 1}, {"k": 3, "v": 3}])
        self.assertEqual(self.lines("TABLE dead"), ["2\tNaN"])

    def test_resumes_by_key_though_rows_have_gone(self):
        self.psql("""
            CREATE TABLE t (a text, b int, PRIMARY KEY (a, b));
            INSERT INTO t SELECT 'a' || i % 3, i FROM generate_series(1, 1000) i""")
        everything = self.server.rows(f"TABLE {self.schema}.t ORDER BY a, b")
        paced = self.jdbc("t", "a STRING, b INT", {"source.rows-per-second": 50})
        weir = self.start(paced + "SELECT * FROM t", "--state", "s")
        weir.wait_for(lambda: len(weir.rows()) >= 5, "rows")
        first = weir.terminate().rows()
        self.psql(f"DELETE FROM t WHERE b IN ({first[0]['b']}, {first[-1]['b']})")
        rest = self.start(self.jdbc("t", "a STRING, b INT") + "SELECT * FROM t", "--state", "s")
        self.assertEqual(first + rest.finish().rows(), everything)
