#!/usr/bin/env python3
"""Check that no two files define a type of the same name in namespace weir.

Neither the compiler nor the linker says anything of such a pair, yet the program then uses the
inline members of one for both.
"""

from __future__ import annotations

import re
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INNER_NAMESPACE = re.compile(
    r"^namespace (?!weir \{).*?^\}  // namespace", re.DOTALL | re.MULTILINE
)
DEFINITION = re.compile(r"^(?:struct|class|enum class|enum) (\w+)(?: final)? [:{]", re.MULTILINE)


def main() -> int:
    places: defaultdict[str, list[str]] = defaultdict(list)
    paths = [*ROOT.glob("src/**/*"), *ROOT.glob("tests/engine/*"), *ROOT.glob("include/weir/*")]
    for path in sorted(paths):
        if path.suffix in (".h", ".cpp"):
            for name in DEFINITION.findall(INNER_NAMESPACE.sub("", path.read_text("utf-8"))):
                places[name].append(str(path.relative_to(ROOT)))
    clashes = [f"{name}: {' and '.join(files)}" for name, files in places.items() if files[1:]]
    print(*clashes, f"type names: {len(clashes)} of {len(places)} are defined twice", sep="\n")
    return 1 if clashes else 0


if __name__ == "__main__":
    sys.exit(main())
