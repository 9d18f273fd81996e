"""The console in headless Chromium, against real processes. Use build/venv/bin/python."""

import os
import re
import shutil
import unittest
from urllib.parse import quote

from cli_node_support import COUNTS, STALLED, TRADES, NodeTest, address_of
from cli_screen import PATIENCE
from playwright.sync_api import expect, sync_playwright

MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=1000 * PATIENCE)


class ConsoleTest(NodeTest):
    @classmethod
    def setUpClass(cls):
        program = os.environ.get("WEIR_CHROMIUM") or shutil.which("chromium")
        assert program, "install chromium, or name it in WEIR_CHROMIUM"
        playwright = cls.enterClassContext(sync_playwright())
        cls.browser = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])

    def open(self, place=""):
        """Fails the test at a script's error, an alert, or a request to anywhere else."""
        context = self.browser.new_context()
        self.addCleanup(context.close)
        page = self.page = context.new_page()
        faults = []
        self.addCleanup(lambda: self.assertEqual(faults, []))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", lambda r: r.url.startswith((self.url, "data:")) or faults.append(r.url))
        page.goto(f"{self.url}/#/{place}")
        return page

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def check(self, name, sql, latency=""):
        self.page.get_by_role("link", name="New query").click()
        self.page.get_by_label("Name").fill(name)
        self.page.get_by_label("p99 target").fill(latency)
        self.page.get_by_role("textbox", name="SQL").fill(sql)
        self.page.keyboard.press("Control+Enter")

    def test_submit_watch_share_and_cancel(self):
        self.serve()
        page = self.open()
        expect(page.get_by_text("No query is running")).to_be_visible()
        expect(page.get_by_role("link", name="Nodes")).to_have_count(0)
        self.check("first", TRADES + COUNTS)
        expect(self.card("Verdict")).to_contain_text("would be admitted, and reuse 0")
        expect(self.card("Preview")).to_contain_text("T-1")
        self.press("Submit")
        expect(self.card("Results").get_by_role("row").nth(4)).to_have_text(re.compile("T-[01]50"))
        expect(self.card("Latency").locator("canvas")).to_be_visible()

        self.check("second", "-- é\n" + COUNTS + " HAVING COUNT(*) > 1")
        reused = self.card("Verdict").get_by_role("row").filter(has_text="WindowAggregate")
        expect(reused).to_contain_text("reused from 1 query")
        self.press("Submit")
        self.card("Operators").get_by_role("button", name="WindowAggregate 2 queries").click()
        expect(page.locator("mark").first).to_contain_text(re.compile("^(SELECT|TUMBLE|GROUP)"))
        page.keyboard.press("o")
        self.card("Graph").get_by_role("button", name="Scan(t)").click()
        page.reload()
        expect(page.get_by_role("complementary").get_by_role("link")).to_have_text(
            ["first", "second"]
        )
        expect(page.locator("mark").first).to_be_visible()

        self.card("Queries").get_by_role("link", name="second").click()
        self.press("Cancel…")
        expect(page.get_by_role("button", name="Keep it")).to_be_focused()
        page.keyboard.press("Escape")
        expect(page.locator("dialog")).to_have_count(0)
        self.press("Cancel…")
        self.assertEqual(self.query("second")["state"], "running")
        self.press("Cancel the query")
        expect(self.card("Queries").get_by_role("link")).to_have_text(["first"])

    def test_a_mistake_is_marked_and_a_refusal_has_its_reason(self):
        self.serve()
        page = self.open()
        self.check("q", TRADES + "SELECT '😀', prise FROM t")
        expect(page.locator(".cm-lintRange-error")).to_have_text("prise")
        expect(page.get_by_role("alert")).to_contain_text("did you mean 'price'")
        huge = TRADES.replace("'1000'", "'500000000'") + "SELECT SHA256(REPEAT(ticker, 300)) FROM t"
        self.check("huge", huge, "50")
        expect(self.card("Verdict")).to_contain_text(
            "'huge' would be unbounded, and its target is 50"
        )
        expect(page.get_by_role("button", name="Submit")).to_be_disabled()

    def test_the_empty_input_that_stalls_a_window_is_named(self):
        (self.files / "busy.csv").write_text("1000,a\n5000,b\n")
        (self.files / "empty.csv").touch()
        self.serve("--files", "files")
        self.submit("stream", TRADES + STALLED)
        self.submit(
            "files",
            """CREATE TABLE t (n BIGINT, ticker STRING, ts AS TO_TIMESTAMP_LTZ(n, 3),
            WATERMARK FOR ts AS ts) WITH ('connector' = 'filesystem', 'path' = '.',
            'format' = 'csv', 'source.monitor-interval' = '50 ms');"""
            + COUNTS,
        )
        page = self.open()
        expect(self.card("What is stuck")).to_contain_text("No window can close: table 'quiet'")
        expect(self.card("What is stuck")).to_contain_text("empty.csv' of table 't' has had no row")
        self.card("What is stuck").get_by_role("link", name="files").click()
        holder = page.get_by_role("row").filter(has_text="holds the watermark")
        expect(holder).to_contain_text("empty.csv")
        (self.files / "empty.csv").write_text("9000,c\n1,late\n")
        expect(self.card("Results").get_by_role("cell", name="a", exact=True)).to_be_visible()
        expect(self.card("Late and bad rows")).to_contain_text("empty.csv:2")

    def test_markup_stays_text(self):
        (self.files / "in.csv").write_text(f"1,{MARKUP}\n{MARKUP},x\n")
        self.serve("--files", "files")
        sql = f"""CREATE TABLE `{MARKUP}` (n BIGINT, s STRING) WITH ('connector' = 'filesystem',
            'path' = 'in.csv', 'format' = 'csv', 'csv.ignore-parse-errors' = 'true',
            'source.monitor-interval' = '1 s');
            SELECT s AS `{MARKUP}`, n + 9007199254740992 AS `<b>n</b>` FROM `{MARKUP}`"""
        page = self.open(f"query?name={quote(MARKUP)}")

        def shows(part):
            expect(part).to_contain_text(MARKUP)
            expect(page.locator("img[src=x]")).to_have_count(0)

        shows(page.get_by_text("There is no query"))
        self.check(MARKUP, sql)
        shows(page.get_by_role("alert"))
        self.check("q", sql)
        shows(self.card("Preview"))
        self.press("Submit")
        shows(self.card("Results").get_by_role("columnheader").first)
        shows(self.card("Results").get_by_role("row").filter(has_text="9007199254740993"))
        shows(self.card("Late and bad rows"))
        page.keyboard.press("o")
        shows(self.card("Graph"))

    def test_results_that_update_have_a_row_for_each_key(self):
        self.serve()
        counts = "SELECT ticker, LEAST(COUNT(*), 30) FROM t GROUP BY ticker"
        keyed = "CREATE TABLE s (k STRING PRIMARY KEY NOT ENFORCED, n BIGINT)"
        keyed += " WITH ('connector' = 'stream');"
        for name, start in (("select", ""), ("upsert", keyed + "INSERT INTO s ")):
            self.submit(name, TRADES.replace("'1000'", "'20'") + start + counts)
            self.open(f"query?name={name}")
            rows = self.card("Results").locator(".rows tbody tr")
            expect(rows).to_have_text([re.compile("T-[01]30")] * 2)

    def test_sign_in_and_a_lost_connection(self):
        (self.folder / "token").write_text("open sesame\n")
        self.serve("--token-file", "token")
        self.submit("q", TRADES + COUNTS, "--token-file", "token")
        page = self.open("query?name=q")
        page.get_by_label("Token").fill("guess")
        self.press("Sign in")
        expect(page.get_by_role("alert")).to_contain_text("not this node's token")
        page.get_by_label("Token").fill("open sesame")
        page.keyboard.press("Enter")
        expect(self.card("Results")).to_contain_text("T-1")
        self.node.kill()
        self.node.wait()
        expect(page.get_by_role("alert")).to_contain_text("connection to the node is lost")
        self.serve("--token-file", "token", "--http", self.url.split("//")[1])
        expect(page.get_by_role("alert")).to_have_count(0)

    def test_a_cluster_shows_placement_and_drains_a_node(self):
        self.serve_cluster(3)
        self.submit("q", TRADES + COUNTS)
        page = self.open("query?name=q")
        leader = self.card("Placement").get_by_role("row").filter(has_text="leader")
        name = leader.get_by_role("link").inner_text()
        leader.get_by_role("link").click()
        expect(self.card("Nodes").get_by_role("button", name="Drain…")).to_have_count(3)
        expect(self.card("Nodes").get_by_text("coordinator")).to_have_count(1)
        expect(self.card("Nodes").get_by_role("link", name="Open")).to_have_count(2)
        expect(self.card("Links").get_by_role("row").filter(has_text="bit/s")).to_have_count(6)

        node = self.card("Nodes").locator("tr[aria-current]")
        expect(node).to_contain_text(name)
        node.get_by_role("button", name="Drain…").click()
        self.press("Drain the node")
        expect(node).to_contain_text("drained")
        self.card("Nodes").get_by_role("link", name="q", exact=True).first.click()
        expect(self.card("Placement")).to_contain_text("never interrupted")
        expect(leader).to_be_visible()
        expect(self.card("Placement").get_by_role("link", name=name, exact=True)).to_have_count(0)
        self.card("Operators").get_by_role("button", name="WindowAggregate").first.click()
        expect(page.get_by_role("complementary")).to_contain_text("Runs on127.0.0.1:")

        page.keyboard.press("c")
        self.press("Undo drain")
        expect(self.card("Nodes").get_by_role("button", name="Drain…")).to_have_count(3)

    def test_weir_run_can_be_watched_and_not_changed(self):
        self.url = address_of(self.start(TRADES + COUNTS, "--http", "127.0.0.1:0"))
        page = self.open()
        expect(self.card("Graph")).to_contain_text("WindowAggregate")
        self.card("Queries").get_by_role("link", name="job-1").click()
        expect(self.card("Results")).to_contain_text("T-1")
        expect(page.get_by_role("button", name="Cancel…")).to_have_count(0)
        self.assertEqual(self.request("DELETE", "/api/v1/queries/job-1").status, 404)


if __name__ == "__main__":
    unittest.main()
