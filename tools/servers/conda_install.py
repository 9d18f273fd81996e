"""Installs one package of conda-forge. Usage: conda_install.py PACKAGE PREFIX"""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def install_package(package: str, prefix: str) -> None:
    records = await solve(["conda-forge"], [package], virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install_package(*sys.argv[1:]))
