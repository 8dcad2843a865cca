"""Unpack the onnxruntime and xsimd headers from conda-forge: `fetch_headers.py FOLDER`."""

import asyncio
import os
import sys
from pathlib import Path

import rattler

# The oldest supported runtime: a library built on newer headers would not load there.
PACKAGES = ["onnxruntime-cpp ==1.20.1 *_cpu", "xsimd ==14.2.0"]
# Headers are the same on every platform.
PLATFORM = "linux-64"


async def fetch(folder: Path) -> None:
    found = await rattler.Gateway().query(["conda-forge"], [PLATFORM], PACKAGES, recursive=False)
    newest = {
        record.name.normalized: record
        for record in sorted((r for source in found for r in source), key=lambda r: r.build_number)
    }
    await rattler.install(
        list(newest.values()), target_prefix=folder, execute_link_scripts=False, show_progress=False
    )


if __name__ == "__main__":
    asyncio.run(fetch(Path(sys.argv[1])))
    # rattler's threads race with the interpreter's shutdown, and crash it on a busy machine.
    os._exit(0)
