#!/usr/bin/env python3
"""Run clang-tidy on the given sources, or on all, skipping those that passed unchanged before.

A result is keyed by the content of the source, the project headers it includes, the compiler
flags, the checks and the tool's version, so the cache serves any checkout.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "weir" / "clang-tidy"
TIDY = "clang-tidy-19"
INCLUDE = re.compile(rb'^#include "([^"]+)"', re.MULTILINE)
GCC_ONLY = ("-fvect-cost-model", "-Wno-restrict", "-Wno-maybe-uninitialized", "-Werror")


@cache
def direct_includes(path: Path) -> list[Path]:
    names = [name.decode() for name in INCLUDE.findall(path.read_bytes())]
    folders = (ROOT / "src", ROOT / "include", ROOT, path.parent)
    candidates = (folder / name for name in names for folder in folders)
    return [candidate for candidate in candidates if candidate.is_file()]


def with_includes(source: Path) -> list[Path]:
    found, pending = {source}, [source]
    while pending:
        new = set(direct_includes(pending.pop())) - found
        found |= new
        pending += new
    return sorted(found)


def clang_flags(command: str) -> list[str]:
    words = shlex.split(command)[1:]
    return [word for word in words[: words.index("-o")] if not word.startswith(GCC_ONLY)]


def lint(source: Path, flags: list[str], version: bytes) -> str:
    """Return the findings, which are empty if the source passes."""
    digest = hashlib.sha256(version + " ".join(flags).replace(str(ROOT), "").encode())
    for path in [ROOT / ".clang-tidy", *with_includes(source)]:
        digest.update(path.read_bytes())
    stamp = CACHE / digest.hexdigest()
    if stamp.exists():
        return ""
    command = [TIDY, "--quiet", str(source), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        return result.stdout or result.stderr or f"{TIDY} failed on {source}\n"
    stamp.touch()
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "release")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders")
    args = parser.parse_args()

    wanted = [path.resolve() for path in args.paths] or [ROOT]
    entries = json.loads((args.build / "compile_commands.json").read_bytes())
    sources = {
        Path(entry["file"]): clang_flags(entry["command"])
        for entry in entries
        if any(Path(entry["file"]).is_relative_to(path) for path in wanted)
    }
    version = subprocess.run([TIDY, "--version"], capture_output=True, check=True).stdout
    CACHE.mkdir(parents=True, exist_ok=True)
    failed = 0
    with ThreadPoolExecutor(args.jobs) as pool:
        for findings in pool.map(lambda source: lint(source, sources[source], version), sources):
            print(findings, end="", flush=True)
            failed += bool(findings)
    print(f"clang-tidy: {len(sources) - failed} of {len(sources)} files are clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
