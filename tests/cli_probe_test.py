"""weir-probe on real processes. It needs root, as eBPF does, and sheds that for the fallback."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from cli_screen import PATIENCE
from cli_support import WEIR, CommandTest, read_until

PROBE = Path(WEIR).with_name("weir-probe")
AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]
AS_NOBODY = [*AS_ROOT, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
COUNT = """CREATE TABLE t (ticker STRING) WITH ('connector' = 'trades', 'paced' = 'false');
CREATE TABLE o (ticker STRING, n BIGINT) WITH ('connector' = 'blackhole');
INSERT INTO o SELECT ticker, COUNT(*) FROM t GROUP BY ticker"""

# It is a thread of a child that reads. What is only peeked at does not count.
READER = """
import os, socket, sys, threading
def read():
    ours, theirs = socket.socketpair()
    theirs.send(b"x" * 3000)
    ours.recv(3000, socket.MSG_PEEK), ours.recv(1000), os.read(ours.fileno(), 2000)
    os.pread(os.open("data", os.O_RDONLY), 70_000, 0), open("/proc/self/maps").read()
if os.fork() == 0:
    threading.Thread(target=read).start()
else:
    os.wait()
"""

SPINNER = """
public class Spinner {
    static long inner(long x) { for (int i = 0; i < 1000; i++) x = x * 31 + (x >>> 7); return x; }
    static long outer(long x) { return inner(x) + 1; }
    public static void main(String[] words) {
        for (long i = 0, x = 0; x != 42; i++) {
            x = outer(x + i);
            if (i == 100_000) System.out.println("warm");
        }
    }
}
"""


def samples_of(profile):
    return {operation["name"]: operation["samples"] for operation in profile["operations"]}


def gaps_of(profile):
    return " ".join(gap["what"] + gap["hint"] for gap in profile["not_measured"])


class Probe(CommandTest):
    def probe(self, *arguments, status=0, user=AS_ROOT, program=PROBE):
        command = [*user, program, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=PATIENCE)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout.decode(), done.stderr.decode()

    def profile(self, *arguments, **how):
        return json.loads(self.probe("--json", *arguments, **how)[0])

    def test_it_attaches_to_weir_and_leaves_it_running(self):
        weir = self.start(COUNT, "--threads", "1", "--http", "127.0.0.1:0")
        read_until(weir.stderr.fileno(), b"console")
        (self.folder / "own.rules").write_text("[application Mine]\nframe ^weir::KeyTable::\n")
        for method, flags in {"ebpf": [], "perf_event": ["--no-bpf"]}.items():
            with self.subTest(method):
                files = ["--flame", "flame.svg", "--folded", "stacks", "--rules", "own.rules"]
                profile = self.profile("--pid", weir.pid, "--seconds", 1, *flags, *files)
                self.assertEqual(profile["method"], method)
                self.assertEqual(profile["processes"][0]["engine"], "weir")
                self.assertLessEqual(
                    {"Scan: generate", "Aggregate", "Mine"}, set(samples_of(profile))
                )
                self.assertIn("weir::", profile["functions"][0]["name"])
                folded = (self.folder / "stacks").read_text().splitlines()
                self.assertEqual(sum(int(line.split()[-1]) for line in folded), profile["samples"])
                self.assertIn(
                    "Aggregate",
                    "".join(ElementTree.parse(self.folder / "flame.svg").getroot().itertext()),
                )
                self.assertEqual(
                    profile["instructions"] is None, "instructions" in gaps_of(profile)
                )
        self.assertIsNone(weir.poll())

    def test_it_counts_each_byte_once_in_any_pid_namespace(self):
        (self.folder / "data").write_bytes(b"")
        command = ["--", sys.executable, "-BIS", "-c", READER]
        baseline = self.profile(*command)["bytes"]
        (self.folder / "data").write_bytes(b"x" * 50_000)
        for user in (AS_ROOT, [*AS_ROOT, "unshare", "--pid", "--fork", "--mount-proc"]):
            counted = self.profile(*command, user=user)["bytes"]
            self.assertEqual(counted["files"] - baseline["files"], 50_000)
            self.assertEqual(counted["sockets"], 3000)

    def test_it_follows_an_orphan_and_counts_brief_processes(self):
        spin = "i=0; while [ $i -lt {} ]; do i=$((i + 1)); done"
        orphan = self.profile("--", "sh", "-c", f"( ({spin.format(200_000)}) & )")
        busiest = max(orphan["processes"], key=lambda process: process["cpu_seconds"])
        self.assertNotEqual(busiest["pid"], 0)
        self.assertGreater(busiest["cpu_seconds"], 0.8 * orphan["samples"] / 999)
        self.assertGreater(orphan["samples"], 20)
        brief = self.profile(
            "--", "sh", "-c", f"for n in $(seq 100); do ({spin.format(3000)}); done"
        )
        self.assertGreater(brief["cpu_seconds"], 0.8 * brief["samples"] / 999)

    def test_without_root_it_says_what_it_lacks(self):
        self.folder.chmod(0o755)
        probe, weir = (shutil.copy(program, self.folder) for program in (PROBE, WEIR))
        command = ["--seconds", 1, "--", weir, "run", "-q", "-e", COUNT]
        profile = self.profile(*command, user=AS_NOBODY, program=probe)
        self.assertIsNone(profile["bytes"])
        self.assertGreater(profile["cpu_seconds"], 0)
        self.assertIn("run as root", gaps_of(profile))
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
            self.assertIn("perf_event_paranoid", gaps_of(profile))
            return
        self.assertEqual(profile["method"], "perf_event")
        self.assertIn("Aggregate", samples_of(profile))
        self.assertTrue(all(step["cpu_ns_per_byte"] is None for step in profile["operations"]))

    def test_a_jvm_has_callers_only_with_frame_pointers(self):
        (self.folder / "Spinner.java").write_text(SPINNER)
        subprocess.run(["javac", "Spinner.java"], cwd=self.folder, check=True)
        for sign in "+-":
            with self.subTest(sign):
                java = self.spawn(
                    ["java", f"-XX:{sign}PreserveFramePointer", "-XX:-Inline", "Spinner"]
                )
                read_until(java.stdout.fileno(), b"warm")
                profile = self.profile("--pid", java.pid, "--seconds", 0.5, "--folded", "stacks")
                java.kill()
                self.assertEqual(profile["functions"][0]["name"], "Spinner.inner")
                has_callers = "Spinner.outer;Spinner.inner" in (self.folder / "stacks").read_text()
                self.assertEqual(has_callers, sign == "+")
                self.assertEqual("-XX:+PreserveFramePointer" in gaps_of(profile), sign == "-")
                self.assertFalse(Path(f"/tmp/perf-{java.pid}.map").exists())

    def test_mistakes_are_explained(self):
        (self.folder / "bad.rules").write_text("frame x")
        (self.folder / "own").write_text("include jvm")
        for arguments, status, message in [
            ([], 2, "there is nothing to measure"),
            (["--pid", 2**31 - 1], 2, "there is no process"),
            (["--pid", "x"], 2, "--pid"),
            (["--seconds", "nan", "--", "true"], 2, "--seconds"),
            (["--", "./absent"], 2, "cannot run './absent'"),
            (["--rules", "bad.rules", "--", "true"], 2, "bad.rules:1:1"),
            (["--rules", "absent", "--", "true"], 2, "cannot read 'absent'"),
            (["--engine", "storm", "--", "true"], 2, "there are no rules for 'storm'"),
            (["--flame", "absent/x.svg", "--", "true"], 2, "cannot write"),
            (["--delay", 9, "--", "true"], 1, "ended during the delay"),
            (["--rules", "own", "--folded", "./own", "--", "true"], 2, "would write over"),
            (["--", "sh", "-c", "exit 7"], 1, "'sh' exited with 7"),
        ]:
            with self.subTest(message):
                self.assertIn(message, self.probe(*arguments, status=status)[1])
