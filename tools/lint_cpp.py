#!/usr/bin/env python3
"""Run clang-tidy on the given sources, or on all, skipping those that passed unchanged before.

A result is keyed by the content of the source, the project headers it includes, the compiler
flags, the checks and the tool's version, so the cache serves any checkout.

Most of the time goes to the libraries' headers. So if many sources are due, they are joined into
batches. One that a batch's findings name is linted again alone, and only that is reported.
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
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "weir" / "clang-tidy"
TIDY = "clang-tidy-19"
INCLUDE = re.compile(rb'^#include "([^"]+)"', re.MULTILINE)
GCC_ONLY = ("-fvect-cost-model", "-Wno-restrict", "-Wno-maybe-uninitialized", "-Werror")
# The name in a line that starts a definition at namespace scope. Macros and members do not match.
DEFINITION = re.compile(
    r"^(?!namespace|template)\w[^(={\n]*?[ *&](\w+)(?:[(\[{;]| [={:]| final)", re.M
)
MOST_IN_BATCH = 16

Flags = tuple[str, ...]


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


def clang_flags(command: str) -> Flags:
    words = shlex.split(command)[1:]
    return tuple(word for word in words[: words.index("-o")] if not word.startswith(GCC_ONLY))


def stamp_of(source: Path, flags: Flags, version: bytes) -> Path:
    """It exists if the source has passed."""
    digest = hashlib.sha256(version + " ".join(flags).replace(str(ROOT), "").encode())
    for path in [ROOT / ".clang-tidy", *with_includes(source)]:
        digest.update(path.read_bytes())
    return CACHE / digest.hexdigest()


def tidy(source: Path, flags: Flags) -> str:
    """Return the findings, which are empty if the source passes."""
    command = [TIDY, "--quiet", str(source), "--", "-xc++", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return ""
    return result.stdout or result.stderr or f"{TIDY} failed on {source}\n"


def in_batches(sources: list[Path], most: int) -> list[list[Path]]:
    """Keep apart the sources that seem to define the same name."""
    batches: list[tuple[list[Path], set[str]]] = []
    for source in sorted(sources):
        names = set(DEFINITION.findall(source.read_text()))
        for batch, taken in batches:
            if len(batch) < most and not names & taken:
                batch.append(source)
                taken |= names
                break
        else:
            batches.append(([source], names))
    return [batch for batch, _ in batches]


def suspects_in(batch: list[Path], flags: Flags) -> list[Path]:
    """Lint the sources as one. Those that are not returned have passed."""
    if len(batch) <= 1:
        return batch
    lines: list[tuple[Path, str]] = []
    for source in batch:
        included = {line for _, line in lines if line.startswith("#include")}
        lines += [(source, line) for line in source.read_text().split("\n") if line not in included]
    # In their folder, it has their neighbours and their .clang-tidy.
    with tempfile.NamedTemporaryFile("w", suffix=".batch", dir=batch[0].parent) as joined:
        print(*(line for _, line in lines), sep="\n", file=joined, flush=True)
        findings = tidy(Path(joined.name), flags)
    if not findings:
        return []
    places = re.findall(rf"{re.escape(joined.name)}:(\d+)", findings)
    named = {lines[int(number) - 1][0] for number in places}
    if not named:
        return batch
    errors = [line for line in findings.split("\n") if " error: " in line]
    if all(line.startswith(joined.name) and "clang-diagnostic" not in line for line in errors):
        return list(named)
    return [*named, *suspects_in([source for source in batch if source not in named], flags)]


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
    stamps = {source: stamp_of(source, flags, version) for source, flags in sources.items()}
    pending = [source for source, stamp in stamps.items() if not stamp.exists()]
    most = MOST_IN_BATCH if len(pending) > MOST_IN_BATCH else 1
    alike: dict[tuple[Flags, Path], list[Path]] = {}
    for source in pending:
        alike.setdefault((sources[source], source.parent), []).append(source)
    batches = [batch for group in alike.values() for batch in in_batches(group, most)]

    def lint(batch: list[Path]) -> list[str]:
        flags = sources[batch[0]]
        findings = {source: tidy(source, flags) for source in suspects_in(batch, flags)}
        for source in batch:
            if not findings.get(source):
                stamps[source].touch()
        return [text for text in findings.values() if text]

    failed = 0
    with ThreadPoolExecutor(args.jobs) as pool:
        for findings in pool.map(lint, batches):
            print(*findings, sep="", end="", flush=True)
            failed += len(findings)
    print(f"clang-tidy: {len(sources) - failed} of {len(sources)} files are clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
