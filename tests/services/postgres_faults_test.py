"""The jdbc connector when the job is killed, and when the server is away or does not answer."""

import random
import re
import shutil
import socket
import time

from postgres_support import Postgres
from postgres_tables import LOOKUP, PostgresTest, numbers
from resolver_support import Resolver
from support import PATIENCE

OFTEN = ("--state", "state", "--checkpoint-every", "30ms")
TABLES = """
    CREATE TABLE log (n bigint);
    CREATE TABLE sums (k bigint PRIMARY KEY, total bigint);
    CREATE TABLE by_total (total bigint PRIMARY KEY, k bigint);"""
# A key of by_total lives only until its sum moves on, and which sums are seen depends on where
# batches end. So a row that was written before a crash may never be named again after it.
INSERTS = """
    CREATE VIEW totals AS SELECT MOD(n, 50) AS k, SUM(n) AS total FROM e GROUP BY MOD(n, 50);
    INSERT INTO log SELECT n FROM e;
    INSERT INTO sums SELECT k, total FROM totals;
    INSERT INTO by_total SELECT total * 100 + k, k FROM totals;"""


class Faults(PostgresTest):
    def job(self, count, per_second):
        return (
            numbers("e", count, per_second)
            + self.jdbc("log", "n BIGINT")
            + self.jdbc("sums", "k BIGINT PRIMARY KEY NOT ENFORCED, total BIGINT")
            + self.jdbc("by_total", "total BIGINT PRIMARY KEY NOT ENFORCED, k BIGINT")
            + INSERTS
        )

    def check_upserts(self, count):
        sums = {k: sum(range(k or 50, count + 1, 50)) for k in range(50)}
        self.assertEqual(self.lines("TABLE sums ORDER BY k"), [f"{k}|{sums[k]}" for k in sums])
        self.assertEqual(
            self.lines("TABLE by_total ORDER BY k"), [f"{sums[k] * 100 + k}|{k}" for k in sums]
        )

    def check_all(self, count):
        self.check_upserts(count)
        self.assertEqual(
            self.psql("SELECT count(*), count(DISTINCT n) FROM log"), f"{count}|{count}"
        )

    def wait_for_more(self, weir):
        before = self.count("log")
        weir.wait_for(lambda: self.count("log") > before, "more rows")

    def test_tables_end_up_right_after_kills(self):
        self.psql(TABLES)
        draw, count = random.Random(1), 300_000
        for _ in range(15):
            weir = self.start(self.job(count, 5_000), *OFTEN, "--threads", str(draw.randint(1, 4)))
            if draw.random() < 0.7:
                self.wait_for_more(weir)
            time.sleep(draw.random() * 0.1)
            weir.kill()
        for _ in range(2):
            self.start(self.job(count, None), *OFTEN).finish()
            self.check_all(count)

    def test_a_kill_between_checkpoint_and_commit_loses_nothing(self):
        self.psql(TABLES)
        weir = self.start(self.job(50_000, 1_000), *OFTEN)
        self.wait_for_more(weir)
        with self.locked("log"):
            weir.wait_for(lambda: self.sessions("wait_event_type = 'Lock'"), "the commit")
            weir.kill()
        self.start(self.job(50_000, None), *OFTEN).finish()
        self.check_all(50_000)

    def test_rows_that_the_table_refuses_wait_in_the_checkpoint(self):
        self.psql(TABLES + "ALTER TABLE log ADD CONSTRAINT small CHECK (n < 900)")
        for _ in range(2):
            self.assertIn(
                "the checkpoint holds these rows", self.error(self.job(1_000, None), *OFTEN)
            )
        self.psql("ALTER TABLE log DROP CONSTRAINT small")
        self.start(self.job(1_000, None), *OFTEN).finish()
        self.check_all(1_000)

    def test_waiting_rows_outlast_an_edit_unless_they_are_dropped(self):
        insert = "INSERT INTO log (n) SELECT n FROM e"
        first = numbers("e", 10) + self.jdbc("log", "n BIGINT") + insert
        options = {"sink.delivery-guarantee": "at-least-once"}
        edited = numbers("e", 10) + self.jdbc("log", "m INT, n BIGINT", options) + insert
        self.psql("CREATE TABLE log (m int, n bigint CONSTRAINT small CHECK (n < 5))")
        self.error(first, "--state", "kept")
        (give_up,) = re.findall("rows with (INSERT .*)", self.error(first, "--state", "dropped"))
        self.server.psql(give_up)
        self.psql("ALTER TABLE log DROP CONSTRAINT small")
        self.start(first, "--state", "dropped").finish()
        self.assertEqual(self.count("log"), 0)
        self.start(edited, "--state", "kept").finish()
        self.assertEqual(self.count("log"), 10)

    def test_an_old_copy_of_the_state_is_refused(self):
        self.psql(TABLES)
        for run in range(2):
            weir = self.start(self.job(10**6, 1_000), *OFTEN)
            for _ in range(3):
                self.wait_for_more(weir)
            weir.terminate()
            if run == 0:
                shutil.copytree(self.folder / "state", self.folder / "copy")
        self.assertIn("an old copy", self.error(self.job(10**6, 1_000), "--state", "copy"))

    def test_a_copy_that_is_one_run_behind_is_refused_before_it_writes(self):
        self.psql(TABLES)
        job = self.job(10**6, 1_000)
        job += "CREATE TABLE p (n BIGINT) WITH ('connector' = 'print');"
        job += "INSERT INTO p SELECT n FROM e"
        for run in range(2):
            weir = self.start(job, "--state", "state", "--checkpoint-every", "1h")
            weir.wait_for(weir.output, "rows")
            weir.terminate()
            if run == 0:
                shutil.copytree(self.folder / "state", self.folder / "copy")
        self.assertIn("an old copy", self.error(job, "--state", "copy"))

    def test_commits_that_the_server_has_lost_stop_the_job_once(self):
        self.psql("CREATE TABLE log (n bigint)")
        job = numbers("e", 10**6, 1_000) + self.jdbc("log", "n BIGINT")
        job += "INSERT INTO log SELECT n FROM e"
        weir = self.start(job, *OFTEN)
        self.wait_for_more(weir)
        # As a standby that was behind would have it.
        self.psql("UPDATE weir_commits SET checkpoint = checkpoint - 1")
        self.assertIn("has lost the rows of checkpoint", weir.finish(1).errors())
        self.wait_for_more(self.start(job, *OFTEN))

    def test_commits_wait_for_standbys_whatever_the_servers_default(self):
        self.psql("CREATE VIEW t AS SELECT current_setting('synchronous_commit') AS v")
        url = self.server.access["url"] + f"?currentSchema={self.schema}"
        table = self.jdbc("t", "v STRING", {"url": url + "&options=-c synchronous_commit=off"})
        self.assertEqual(self.rows(table + "SELECT * FROM t"), [{"v": "on"}])

    def test_a_silent_address_of_a_host_is_passed_over(self):
        self.psql("CREATE TABLE t AS SELECT 1 AS k")
        access, resolver = self.server.access, Resolver(self.folder)
        self.enterContext(socket.create_server(("127.0.0.2", access["port"])))
        url = access["url"].replace(access["host"], resolver.name)
        table = self.jdbc(
            "t", "k INT", {"url": f"{url}?currentSchema={self.schema}&loginTimeout=1"}
        )
        weir = self.start(table + "SELECT * FROM t", env=resolver.environment)
        weir.wait_for_message("waiting for PostgreSQL")
        resolver.answer("127.0.0.2", access["host"])
        self.assertEqual(weir.finish().rows(), [{"k": 1}])

    def test_a_full_pooler_is_waited_for_but_not_one_that_refuses_the_login(self):
        pooler = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        pooler.settimeout(PATIENCE)
        url = f"jdbc:postgresql://127.0.0.1:{pooler.getsockname()[1]}/db"
        table = self.jdbc("t", "k INT", {"url": url + "?sslmode=disable&gssEncMode=disable"})
        weir = self.start(table + "SELECT * FROM t")
        for cause in (
            "no more connections allowed (max_client_conn)",
            "SASL authentication failed",
        ):
            with pooler.accept()[0] as client:
                client.recv(10_000)
                fields = f"SFATAL\0C08P01\0M{cause}\0\0".encode()
                client.sendall(b"E" + (len(fields) + 4).to_bytes(4) + fields)
        self.assertRegex(weir.finish(1).errors(), "(?s)authentication failed.*check 'username'")

    def test_much_output_does_not_wait_for_the_interval(self):
        self.psql("CREATE TABLE log (n text)")
        sql = numbers("e", 60_000) + self.jdbc("log", "n STRING")
        sql += "INSERT INTO log SELECT LPAD(CAST(n AS STRING), 1000, 'x') FROM e"
        self.start(sql, "--state", "s", "--checkpoint-every", "1h", "--threads", "1").finish()
        self.assertEqual(self.count("log"), 60_000)
        self.assertGreater(int(self.psql("SELECT count(DISTINCT xmin::text) FROM log")), 2)

    def test_a_restart_and_a_crash_of_the_server_are_ridden_out(self):
        services = self.own_services("postgres")
        self.use(Postgres(services))
        self.psql(
            TABLES
            + "CREATE TABLE d (k bigint PRIMARY KEY); CREATE TABLE copy (LIKE d INCLUDING ALL)"
        )
        count = 40_000
        self.psql(f"INSERT INTO d SELECT generate_series(1, {count})")
        # A scan, a lookup and a sink without checkpoints, beside the job that has them.
        keyed = "k BIGINT PRIMARY KEY NOT ENFORCED"
        scanned = {"table-name": "d", "source.rows-per-second": 10_000, "scan.fetch-size": 100}
        copying = self.jdbc("e", "k BIGINT, now AS PROCTIME()", scanned)
        copying += self.jdbc("d", keyed) + self.jdbc("copy", keyed)
        copying += f"INSERT INTO copy SELECT d.k FROM e JOIN d {LOOKUP} ON d.k = e.k"

        services.stop("postgres")
        # Slow enough to outlast every outage, however long the server takes to start.
        weir, other = self.start(self.job(count, 100), *OFTEN), self.start(copying)
        weir.wait_for_message("waiting for PostgreSQL at 127.0.0.1")
        services.start("postgres")
        for end in (services.stop, services.kill):
            self.wait_for_more(weir)
            end("postgres")
            services.start("postgres")
        self.wait_for_more(weir)
        weir.terminate()
        self.start(self.job(count, None), *OFTEN).finish()
        self.check_all(count)
        self.assertIn(f"{count:,} rows read", other.finish().errors())
        self.assertEqual(self.count("copy"), count)

    def test_a_slow_lookup_holds_up_nothing_else_and_is_reported_once(self):
        self.psql("CREATE TABLE d AS SELECT 1::bigint AS k; CREATE TABLE found (k bigint)")
        sql = numbers("e", 1, more=", now AS PROCTIME()") + numbers("ticks", 10**6, 100)
        sql += self.jdbc("d", "k BIGINT") + self.jdbc("found", "k BIGINT")
        sql += "CREATE TABLE shown (n BIGINT) WITH ('connector' = 'print');"
        sql += f"INSERT INTO found SELECT k FROM e JOIN d {LOOKUP} ON d.k = e.n;"
        sql += "INSERT INTO shown SELECT n FROM ticks"
        with self.locked("d"):
            weir = self.start(sql, "--threads", "1")
            weir.wait_for_message("no answer for")
            self.assertGreater(len(weir.output().splitlines()), 100)
        weir.wait_for(lambda: self.count("found") == 1, "the match")
        self.assertEqual(weir.terminate().errors().count("waiting for PostgreSQL"), 1)

    def test_a_silent_statement_is_dropped_and_sent_again(self):
        self.psql("CREATE TABLE log (n bigint)")
        sql = self.jdbc("log", "n BIGINT", {"connection.max-retry-timeout": "1s"})
        with self.locked("log"):
            weir = self.start(sql + "INSERT INTO log VALUES (1)")
            weir.wait_for(
                lambda: len(self.sessions("wait_event_type = 'Lock'")) > 1, "a second try"
            )
        weir.finish()
        self.assertEqual(self.count("log"), 1)

    def test_a_failure_does_not_wait_for_a_silent_server(self):
        self.psql("CREATE TABLE log (n bigint)")
        sql = numbers("e", 10**6, 1_000) + self.jdbc("log", "n BIGINT")
        with self.locked("log"):
            said = self.error(sql + "INSERT INTO log SELECT n / (n - 500) FROM e")
        self.assertIn("zero", said)

    def test_a_limit_does_not_wait_for_a_silent_server(self):
        self.psql("CREATE TABLE d (n bigint)")
        sql = numbers("e", 10**6, 100) + self.jdbc("d", "n BIGINT")
        with self.locked("d"):
            rows = self.rows(
                sql + "SELECT * FROM (SELECT n FROM e UNION ALL SELECT n FROM d) LIMIT 20"
            )
        self.assertEqual(len(rows), 20)
