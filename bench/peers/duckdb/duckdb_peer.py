"""Runs the queries that standard input names on DuckDB, and prints the one column of each."""

import sys
from pathlib import Path

import duckdb  # type: ignore[import-not-found]  # Only run_peer installs it.


def main() -> None:
    print("#ready DuckDB", duckdb.__version__, flush=True)
    for line in sys.stdin:
        job = dict(setting.split("=", 1) for setting in line.rstrip("\n").split("\t"))
        settings = {
            "threads": job["threads"],
            "temp_directory": job["folder"] + "/duckdb",
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
        }
        with duckdb.connect(config=settings) as database:
            print("#running", flush=True)
            result = database.execute(Path(job["script"]).read_text())
            while rows := result.fetchmany(10_000):
                sys.stdout.writelines(f"{row[0]}\n" for row in rows)
            print("#done", flush=True)


if __name__ == "__main__":
    main()
