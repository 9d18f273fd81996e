"""A project outside the checkout, built against the installed tree: the tutorial."""

import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from cli_screen import PATIENCE

BUILD = Path(os.environ["WEIR_BUILD"])
ROOT = Path(__file__).resolve().parent.parent
COMPILER = os.environ["CXX"]

MISTAKES = {
    "has no handler for this event": "void on(int&, weir::Context&) {}",
    "write this hook as `void on_timer(weir::Time": "void on(int) {} void on_timer(int) {}",
    "cannot hold every event": "void on(bool) {}",
    "state must own its text": "std::string_view text; void on(int) {}",
    "this type cannot be sent or saved": "int* pointer; void on(int) {}",
    "it has no constructor": "E() {} void on(int) {}",
}


def call(*command, **how):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **how)
    if done.returncode != 0:
        raise AssertionError(f"{command} gave {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


class InstalledTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        top = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.prefix, cls.built = top / "weir", top / "built"
        call("cmake", "--install", BUILD, "--prefix", top / "moved")
        (top / "moved").rename(cls.prefix)
        cls.project = cls.prefix / "share/doc/weir/examples/tutorial"
        call(
            "cmake",
            "-GNinja",
            "-S",
            cls.project,
            "-B",
            cls.built,
            f"-DCMAKE_PREFIX_PATH={cls.prefix}",
        )
        call("cmake", "--build", cls.built, "--parallel", os.cpu_count())

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_program(self, name, *arguments):
        return call(self.built / name, *arguments, cwd=self.folder, timeout=PATIENCE).splitlines()

    def weir(self, *arguments):
        command = [self.prefix / "bin/weir", *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)

    def compile(self, text, *flags, include=None):
        command = [
            COMPILER,
            "-std=c++20",
            "-I",
            include or self.prefix / "include",
            *flags,
            "-xc++",
            "-",
        ]
        text = "#include <weir/weir.h>\n" + text
        return subprocess.run(command, input=text, capture_output=True, text=True)

    def test_the_tutorial_shows_the_code_that_is_built(self):
        shown = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
        sources = [path for path in self.project.iterdir() if path.suffix in (".cpp", ".h")]
        self.assertCountEqual(shown, [path.read_text() for path in sources])

    def test_the_manual_page_and_completion_are_installed(self):
        for path in (
            "man/man1/weir.1.gz",
            "bash-completion/completions/weir",
            "zsh/vendor-completions/_weir",
        ):
            self.assertGreater((self.prefix / "share" / path).stat().st_size, 1000)

    def test_word_count(self):
        (self.folder / "book.txt").write_text("to be or\n\nnot to be\n")
        counts = self.run_program("word_count", "--threads", "3")
        self.assertCountEqual(counts, ["to 2", "be 2", "or 1", "not 1"])
        self.assertIn("Element(count)", "".join(self.run_program("word_count", "--explain")))

    def test_doors(self):
        (self.folder / "doors.csv").write_text(
            "front,2024-05-01 09:00:00,true\nback,2024-05-01 09:00:05,false\n"
            "back,2024-05-01 09:00:01,true\nside,2024-05-01 09:58:00,true\n"
            "front,2024-05-01 10:30:00,false\n"
        )
        self.assertEqual(
            [row.replace('"', "") for row in self.run_program("doors", "--format", "csv")],
            ["window_start,alerts", "2024-05-01 09:00:00,1", "2024-05-01 10:00:00,1"],
        )
        self.run_program("doors_check")

    def test_collatz(self):
        self.assertCountEqual(
            self.run_program("collatz"), ["27 takes 111 steps", "97 takes 118 steps"]
        )

    def test_the_journal_has_each_number_once_after_kills(self):
        arguments = ["--state", "state", "--checkpoint-every", "10ms"]
        journal = self.folder / "numbers.txt"
        for size in (3_000_000, 11_000_000, 20_000_000):
            command = [self.built / "journal", *arguments]
            with subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL) as job:
                while job.poll() is None and not (
                    journal.exists() and journal.stat().st_size > size
                ):
                    time.sleep(0.001)
                job.kill()
        self.run_program("journal", *arguments)
        self.assertTrue(journal.read_text() == "".join(f"{n}\n" for n in range(5_000_000)))

    def test_a_plugin_gives_sql_its_functions(self):
        sql = "SELECT sort_letters(longest(w)) AS s FROM (VALUES 'a', 'weir', 'dam') t(w)"
        plugin = self.built / "libtext_plugin.so"
        done = self.weir("run", "--plugin", plugin, "--final", "--format", "csv", "-e", sql)
        self.assertEqual(done.stdout, "s\neirw\n", done.stderr)

    def test_a_plugin_gives_sql_its_elements(self):
        plugin = self.folder / "plugin.so"
        self.compile(
            """struct Twice { void on(int n, weir::Context& c) { c.emit(2 * n); } };
            WEIR_PLUGIN(app) {
              app.table("b", app.element<Twice>("twice").from(app.query<int>("a")).output<int>());
            }""",
            *("-shared", "-fPIC", "-o", plugin),
        )
        sql = "CREATE VIEW a AS SELECT 21; SELECT * FROM b"
        done = self.weir("run", "--plugin", plugin, "--format", "csv", "-e", sql)
        self.assertEqual(done.stdout, "f0\n42\n", done.stderr)

    def test_other_libraries_are_refused(self):
        include = shutil.copytree(self.prefix / "include", self.folder / "include")
        (include / "weir/version.h").write_text('#define WEIR_VERSION "0.0.1"\n')
        self.compile(
            "WEIR_PLUGIN(app) {}", "-shared", "-fPIC", "-o", self.folder / "old.so", include=include
        )
        self.compile("", "-shared", "-o", self.folder / "plain.so")
        for name, message in (
            ("old", "0.0.1"),
            ("plain", "is no plugin"),
            ("absent", "cannot load"),
        ):
            done = self.weir("run", "--plugin", self.folder / f"{name}.so", "-e", "SELECT 1")
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(message, done.stderr)

    def test_the_first_compile_error_says_what_to_write(self):
        for message, members in MISTAKES.items():
            done = self.compile(
                f"struct E {{ {members} }};"
                'void f(weir::App& app) { app.element<E>("e").from(app.query<int>("t")); }',
                "-fsyntax-only",
            )
            errors = [line for line in done.stderr.splitlines() if "error:" in line]
            self.assertIn(message, errors[0])
            self.assertEqual(len(errors), 1, done.stderr)


if __name__ == "__main__":
    unittest.main()
