"""Jars from Maven Central, kept in the user's cache."""

from __future__ import annotations

import sys
from pathlib import Path

from .cache import cached_folder
from .server import run


def class_path(name: str, pom: Path) -> str:
    """Fetches what the POM depends on when that is first needed."""

    def fetch(folder: Path) -> None:
        print(f"Fetching {name.title()} with Maven", file=sys.stderr)
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
        options = ["-DincludeScope=runtime", f"-DoutputDirectory={folder}"]
        run("mvn", "--batch-mode", "--quiet", "--file", pom, goal, *options)

    return f"{cached_folder(name, [pom], fetch)}/*"
