"""Folders that are slow to make, kept in the user's cache."""

from __future__ import annotations

import fcntl
import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path


def cached_folder(name: str, inputs: Sequence[Path], fill: Callable[[Path], None]) -> Path:
    """Has `fill` write a new folder, unless it has done so for inputs with the same content."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "weir"
    cache.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    folder = cache / f"{name}-{digest[:12]}"
    with (cache / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=cache) as parent:
                partial = Path(parent, name)
                partial.mkdir()
                fill(partial)
                partial.rename(folder)
    return folder
