"""What the tests against real servers share. WEIR names the program under test."""

import atexit
import functools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import unittest
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

ROOT = Path(__file__).resolve().parents[2]
WEIR = str(Path(os.environ.get("WEIR", ROOT / "build/release/bin/weir")).resolve())
PATIENCE = 120  # Seconds. Only a failing test waits so long.
T = TypeVar("T")


def wait_for(condition: Callable[[], T | None], what: str, patience: float = PATIENCE) -> T:
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + patience
    pause = 0.002
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value


def unique(prefix: str) -> str:
    """A name for a topic, group or table that no other test has."""
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


def with_options(options: Mapping[str, object]) -> str:
    def quoted(text: object) -> str:
        return "'" + str(text).replace("'", "''") + "'"

    return "WITH (" + ", ".join(f"{quoted(k)} = {quoted(v)}" for k, v in options.items()) + ")"


class Services:
    """The servers in one folder of tools/services. `server` is a name that it knows."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def command(self, *arguments: str) -> list[str]:
        return [sys.executable, str(ROOT / "tools/services"), *arguments, f"--dir={self.folder}"]

    def control(self, *arguments: str) -> None:
        subprocess.run(self.command(*arguments), check=True, stdout=subprocess.DEVNULL)

    def access(self, server: str) -> dict[str, Any]:
        return dict(json.loads((self.folder / f"{server}.json").read_text()))


class OwnServices(Services):
    """Servers that a test may stop. They end with close(), or with this process however it ends."""

    def __init__(self) -> None:
        super().__init__(Path(tempfile.mkdtemp(prefix="weir-services-")))
        self.guard = subprocess.Popen(
            self.command("guard"), stdin=subprocess.PIPE, start_new_session=True
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self.guard.returncode is None:
            self.guard.communicate()

    def start(self, server: str, *settings: str) -> None:
        """A server keeps its ports and its data from one start to the next."""
        self.control("start", server, "--free-ports", *(f"--set={s}" for s in settings))

    def stop(self, server: str) -> None:
        self.control("stop", server)

    def kill(self, server: str) -> None:
        self.control("kill", server)

    @contextmanager
    def frozen_kafka(self) -> Iterator[None]:
        """The broker keeps its connections and answers nothing."""
        pid = int((self.folder / "kafka.pid").read_text().split()[0])
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)


@functools.cache
def shared(server: str) -> Services:
    """Where a server runs that no test stops: in WEIR_SERVICES, or else one for this process."""
    if folder := os.environ.get("WEIR_SERVICES"):
        return Services(Path(folder))
    services = OwnServices()
    atexit.register(services.close)
    services.start(server)
    return services


class Weir:
    """A running weir. What it writes goes to files, so it never waits for the test."""

    def __init__(
        self, folder: Path, arguments: list[str], env: Mapping[str, str], via: Sequence[str] = ()
    ) -> None:
        name = unique("weir")
        self.output_file, self.errors_file = folder / f"{name}.out", folder / f"{name}.err"
        with self.output_file.open("wb") as output, self.errors_file.open("wb") as errors:
            self.process = subprocess.Popen(
                [*via, WEIR, *arguments],
                cwd=folder,
                env={**os.environ, **env},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
            )

    def output(self) -> str:
        return self.output_file.read_text(errors="replace")

    def errors(self) -> str:
        return self.errors_file.read_text(errors="replace")

    def rows(self) -> list[dict[str, Any]]:
        """The whole lines so far of `--format jsonl`."""
        return [json.loads(line) for line in self.output().split("\n")[:-1]]

    def wait_for(self, condition: Callable[[], T | None], what: str) -> T:
        """As wait_for(), but fails at once if weir ends first."""

        def met() -> T | None:
            status = self.process.poll()
            value = condition()
            assert value or status is None, f"ended with {status} before {what}:\n{self.errors()}"
            return value

        try:
            return wait_for(met, what)
        except TimeoutError as timeout:
            raise TimeoutError(f"{timeout}; weir said:\n{self.errors()}") from None

    def wait_for_message(self, text: str) -> None:
        self.wait_for(lambda: text in self.errors(), repr(text))

    def finish(self, status: int = 0) -> Self:
        """Waits for it to end, which must be with `status`."""
        self.wait_for(lambda: self.process.poll() is not None, "the end")
        assert self.process.returncode == status, f"{self.process.returncode}:\n{self.errors()}"
        return self

    def terminate(self, status: int = 0) -> Self:
        self.process.terminate()
        return self.finish(status)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class ServiceTest(unittest.TestCase):
    """Runs weir in a folder of the test's own."""

    maxDiff = 4000

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def spawn(self, *arguments: str, env: Mapping[str, str] | None = None) -> Weir:
        weir = Weir(self.folder, list(arguments), env or {})
        self.addCleanup(weir.kill)
        return weir

    def start(self, sql: str, *arguments: str, env: Mapping[str, str] | None = None) -> Weir:
        return self.spawn("run", "--format", "jsonl", "-e", sql, *arguments, env=env)

    def rows(self, sql: str, *arguments: str) -> list[dict[str, Any]]:
        """The last table of a query that ends by itself."""
        return self.start(sql, "--final", *arguments).finish().rows()

    def error(self, sql: str, *arguments: str, status: int = 1) -> str:
        """What a script that must fail says. The status is 2 for one refused before the start."""
        return self.start(sql, *arguments).finish(status).errors()

    def own_services(self, server: str, *settings: str) -> OwnServices:
        services = self.enterContext(OwnServices())
        services.start(server, *settings)
        return services
