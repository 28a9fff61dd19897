"""Installs packages of conda-forge into a folder: conda_forge.py FOLDER SPECIFICATION..."""

import asyncio
import sys

import rattler


async def install(prefix: str, *specifications: str) -> None:
    host = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], specifications, virtual_packages=host)
    await rattler.install(packages, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
