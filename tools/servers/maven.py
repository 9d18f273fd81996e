"""Jars from Maven Central, kept in the user's cache."""

from __future__ import annotations

import fcntl
import hashlib
import os
import sys
import tempfile
from pathlib import Path

from .server import run


def class_path(name: str, pom: Path) -> str:
    """Fetches what the POM depends on when that is first needed."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "weir"
    cache.mkdir(parents=True, exist_ok=True)
    jars = cache / f"{name}-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    with (cache / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not jars.exists():
            print(f"Fetching {name.title()} with Maven", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=cache) as partial:
                goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
                options = ["-DincludeScope=runtime", f"-DoutputDirectory={partial}/jars"]
                run("mvn", "--batch-mode", "--quiet", "--file", pom, goal, *options)
                Path(partial, "jars").rename(jars)
    return f"{jars}/*"
