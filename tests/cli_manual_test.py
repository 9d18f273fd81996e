"""The examples of the manual and of --help work, and the manual page and completion are whole."""

import os
import re
import shlex
import subprocess
from pathlib import Path
from unittest import mock

from cli_node_support import NodeTest
from cli_support import ROOT, WEIR, CommandTest

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = Path(WEIR).parents[1] / "manual"
LOCAL = "WITH ('connector' = 'filesystem', 'path' = '{}', 'format' = 'json')"
# What the pages' queries take for granted.
TABLES = {
    "trades": "sym STRING, ticker STRING, id INT, qty INT, quantity INT, price INT, "
    "ts TIMESTAMP(3), `time` TIMESTAMP(3), WATERMARK FOR ts AS ts",
    "orders": "id INT, customer_id BIGINT, price DECIMAL(9, 2), qty INT, total INT, "
    "pt AS PROCTIME(), proc_time AS PROCTIME()",
    "requests": "body STRING",
}
TRADES = """sym,qty,event_time,side,amount,price,ts
a,1,2024-01-01 00:00:00,buy,2,3,2024-01-01 00:00:00
"""
CUSTOMERS = """CREATE TABLE customers (id BIGINT, name STRING, active BOOLEAN) WITH (
  'connector' = 'jdbc', 'url' = 'jdbc:postgresql://localhost/shop', 'table-name' = 'customers');"""


def blocks_of(page):
    return re.findall(r"^```(\w*) ?(\S*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


class PagesTest(CommandTest):
    def with_tables(self, sql):
        """Declares what it reads and does not declare."""
        known = {
            name: f"CREATE TABLE {name} ({columns}) {LOCAL.format('empty')};"
            for name, columns in TABLES.items()
        }
        known["customers"] = CUSTOMERS
        wanted = (name for name in known if f"CREATE TABLE {name} " not in sql)
        return "".join(known[name] for name in wanted if re.search(rf"\b{name}\b", sql)) + sql

    def test_each_script_runs_or_if_it_needs_a_server_is_planned(self):
        (self.folder / "examples").symlink_to(ROOT / "examples")
        (self.folder / "empty").write_text("")
        (self.folder / "trades.csv").write_text(TRADES)
        secrets = dict.fromkeys(("REGISTRY_LOGIN", "SHOP_PASSWORD"), "a:b")
        self.enterContext(mock.patch.dict(os.environ, secrets))
        outputs = 0
        for page in PAGES:
            output = None
            for kind, name, text in blocks_of(page):
                with self.subTest(page.name, text=text):
                    if kind == "csv":
                        (self.folder / name).write_text(text)
                    elif kind == "output":
                        self.assertEqual(output, text)
                        outputs += 1
                    elif kind == "sql":
                        sql = self.with_tables(text)
                        needs_server = re.search("'(kafka|jdbc|stream)'", sql)
                        command = ["explain"] if needs_server else ["run", "--format=csv"]
                        output = self.weir(*command, "-e", sql)[0]
        self.assertGreater(outputs, 0)

    def test_each_command_and_flag_exists(self):
        for page in PAGES:
            lines = (
                line
                for kind, _, text in blocks_of(page)
                if kind == "sh"
                for line in text.split("\n")
            )
            for command, rest in re.findall(
                r"(?:^|\| )weir (\w+)([^#\n]*)", "\n".join(lines), re.MULTILINE
            ):
                known = re.findall(r"--[\w-]+", self.weir(command, "--help")[0])
                for flag in re.findall(r" (--[\w-]+)", rest):
                    self.assertIn(flag, known, page.name)

    def test_each_link_leads_somewhere_and_the_readme_to_each_page(self):
        for page in PAGES:
            for path, anchor in re.findall(
                r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()
            ):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), (page.name, path))
                if anchor:
                    self.assertIn(anchor, anchors_of(target), page.name)
        for page in PAGES[1:]:
            self.assertIn(f"({page.relative_to(ROOT)})", PAGES[0].read_text())


class HelpTest(NodeTest):
    def commands(self):
        listing = self.weir("--help")[0].split("Subcommands:")[1].split("Examples:")[0]
        return re.findall(r"^  (\w+)", listing, re.MULTILINE)

    def test_the_examples_run(self):
        (self.folder / "clicks.csv").write_text("page\n/home\n")
        job = "CREATE TEMPORARY TABLE t (n INT) WITH ('connector' = 'datagen', {}); SELECT n FROM t"
        (self.folder / "job.sql").write_text(job.format("'number-of-rows' = '3'"))
        (self.folder / "live.sql").write_text(job.format("'rows-per-second' = '100'"))
        self.serve("--no-admission")  # Its verdict would depend on how busy the machine is.
        for command in ["", *self.commands()]:
            examples = self.weir(*command.split(), "--help")[0].split("Examples:")[1]
            lines = re.findall(r"^  weir (.*)", examples, re.MULTILINE)
            self.assertTrue(lines, command)
            # These go on for ever, or are timed. Their own tests run them.
            for line in (
                [] if command in ("serve", "drain", "watch", "predict", "cancel") else lines
            ):
                if "--server" in self.weir(line.split()[0], "--help")[0]:
                    self.client(*shlex.split(line.replace("job.sql", "live.sql")))
                else:
                    self.weir(*shlex.split(line))

    def test_the_manual_page_has_every_flag(self):
        page = (MANUAL / "weir.1").read_text().replace("\\-", "-")
        for command in self.commands():
            section = page.split(f".SS weir {command}\n")[1].split(".SS")[0]
            for flag in set(re.findall(r"--[\w-]+", self.weir(command, "--help")[0])) - {"--help"}:
                self.assertIn(flag, section)

    def test_bash_completes_commands_flags_and_values(self):
        (self.folder / "first job.sql").touch()
        script = """source "$0"; COMP_WORDS=(weir "$@"); COMP_CWORD=$#
            _weir; printf "%s|" "${COMPREPLY[@]}" """
        for words, offered in (
            (["de"], "describe|"),
            (["run", "--thr"], "--threads|"),
            (["run", "--format", "c"], "csv|changelog|"),
            (["run", "firs"], "first job.sql|"),
            (["serve", "--files", "fi"], "files|"),
            (["run", "--threads", ""], "|"),
        ):
            command = ["bash", "-c", script, MANUAL / "weir.bash", *words]
            self.assertEqual(subprocess.check_output(command, cwd=self.folder, text=True), offered)
