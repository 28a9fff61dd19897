"""Installs conda-forge's oneDNN into the folder given.

PyPI's current oneDNN runs CPU work through SYCL. This one uses OpenMP, as frameworks do.
"""

import asyncio
import sys

import rattler


async def install(prefix: str) -> None:
    host = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], ["onednn 3.13.* omp_*"], virtual_packages=host)
    await rattler.install(packages, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1]))
