"""SeaweedFS as an S3 server with one bucket."""

import fcntl
import http.client
import json
import secrets
import shutil
import signal
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from .server import HOST, PATIENCE, Failure, Server, run

ROOT = Path(__file__).resolve().parents[2]
VERSION = "4.18"
BUCKET = "weir"
PARTS = {"s3": 8333, "master": 9333, "volume": 9340, "filer": 8888}
OPTIONS = f"""-ip={HOST} -ip.bind={HOST} -dir=. -master.peers=none -master.telemetry=false
-master.volumeSizeLimitMB=256 -volume.max=100 -volume.minFreeSpace=16MiB -volume.preStopSeconds=0
-filer -filer.localSocket=filer.sock
-s3 -s3.config=s3.json -s3.localSocket=s3.sock -s3.port.iceberg=0 -s3.iam=false"""


def fetch(package: str, prefix: Path) -> None:
    """With micromamba, or else with conda's library among the tests' Python tools."""
    python = ROOT / "build/venv/bin/python"
    if shutil.which("micromamba"):
        options = "--yes --quiet --override-channels --channel conda-forge".split()
        run("micromamba", "create", *options, "--prefix", prefix, package)
    elif python.exists():
        run(python, Path(__file__).with_name("conda_install.py"), package, prefix)
    else:
        raise Failure("the S3 server needs micromamba, or the tools of `tools/setup.sh test`")


def program() -> Path:
    """Installs it when it is first needed. Debian has no package of it."""
    home = ROOT / f"build/seaweedfs-{VERSION}"
    home.mkdir(parents=True, exist_ok=True)
    weed = home / "weed"
    with (home / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if weed.exists():
            return weed
        by_hand = f"put the program `weed` of SeaweedFS {VERSION} at {weed}"
        print("Fetching SeaweedFS from conda-forge", file=sys.stderr)
        partial = home / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        try:
            fetch(f"seaweedfs=={VERSION}", partial)
        except Failure as failure:
            raise Failure(f"{failure}\nTry again, or {by_hand}") from None
        (partial / "bin/weed").rename(weed)
        shutil.rmtree(partial)
    return weed


class S3(Server):
    """Its S3 port checks signatures. The ports of its other parts are open to local users."""

    name = "s3"
    usual_ports = {f"{part}.port": port for part, port in PARTS.items()} | {
        f"{part}.port.grpc": port + 10000 for part, port in PARTS.items()
    }
    ready_line = b"Start Seaweed S3 API Server"
    stop_signal = signal.SIGTERM
    kill_signal = signal.SIGKILL

    def set_up(self, ports: dict[str, int]) -> dict[str, Any]:
        key_id, secret_key = secrets.token_hex(10).upper(), secrets.token_hex(20)
        user = {
            "name": "weir",
            "credentials": [{"accessKey": key_id, "secretKey": secret_key}],
            "actions": ["Admin", "Read", "List", "Write"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        return {
            "bucket": BUCKET,
            "environment": {
                "AWS_ENDPOINT_URL": f"http://{HOST}:{ports['s3.port']}",
                "AWS_ACCESS_KEY_ID": key_id,
                "AWS_SECRET_ACCESS_KEY": secret_key,
            },
        }

    def command(self, settings: list[str]) -> list[str | Path]:
        ports = [f"{name}={port}" for name, port in self.access()["ports"].items()]
        given = [f"-{setting}" for setting in ports + settings]
        return [program(), "-logtostderr", "server", *OPTIONS.split(), *given]

    def start(self, free_ports: bool, settings: list[str]) -> None:
        super().start(free_ports, settings)
        # A first file makes the bucket. Later ones wait until SeaweedFS has been up for 15 s.
        file = f"/buckets/{BUCKET}/ready"
        deadline = time.monotonic() + PATIENCE
        while not (self.filer_does("PUT", file, b"ready") and self.filer_does("DELETE", file)):
            if not self.pid() or time.monotonic() > deadline:
                self.kill()
                raise Failure(f"{self.name} takes no files: see {self.log}")
            time.sleep(0.1)

    def filer_does(self, method: str, path: str, body: bytes | None = None) -> bool:
        port = self.access()["ports"]["filer.port"]
        filer = http.client.HTTPConnection(HOST, port, timeout=PATIENCE)
        with closing(filer), suppress(OSError, http.client.HTTPException):
            filer.request(method, path, body)
            return filer.getresponse().status < 300
        return False

    def kill(self) -> None:
        was_running = self.pid()
        super().kill()
        if was_running:  # No option moves these into its folder.
            for part in PARTS:
                port = self.access()["ports"][f"{part}.port.grpc"]
                Path(f"/tmp/seaweedfs-{part}-grpc-{port}.sock").unlink(missing_ok=True)
