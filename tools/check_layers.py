#!/usr/bin/env python3
"""Check that each folder of src/ includes only itself and the layers listed before it."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'\s*#\s*include\s*(?:"([^"/]*)|<([^>/]*)/)')


def read_layers() -> list[str]:
    found = re.search(r"set\(WEIR_LAYERS ([^)]*)\)", (ROOT / "CMakeLists.txt").read_text())
    if found is None:
        sys.exit("CMakeLists.txt does not set WEIR_LAYERS")
    return found[1].split()


def violations(path: Path, layers: list[str]) -> Iterator[str]:
    place = path.relative_to(ROOT)
    layer = place.parts[1]
    if layer not in layers:
        yield f"{place}: '{layer}' is not among WEIR_LAYERS"
        return
    allowed = ["weir", *layers[: layers.index(layer) + 1]]  # The public headers are below all.
    for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
        include = INCLUDE.match(line)
        if include is None or (include[2] is not None and include[2] not in layers):
            continue
        if (target := include[1] or include[2]) not in allowed:
            yield f"{place}:{number}: '{layer}' may not include '{target}'"


def main() -> int:
    layers = read_layers()
    sources = sorted(path for path in (ROOT / "src").rglob("*") if path.suffix in (".h", ".cpp"))
    problems = [problem for path in sources for problem in violations(path, layers)]
    print(*problems, f"layers: {len(problems)} violations in {len(sources)} files", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
