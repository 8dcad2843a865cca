"""Output files that appear whole or not at all."""

import contextlib
import os
import shutil
import signal
import tempfile
from collections.abc import Iterator
from pathlib import Path

from onnx_ops import patches


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    received: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def hold(number: int, _: object) -> None:
        received.append(number)

    with patches.patched(*(patches.signal_handler(number, hold) for number in numbers)):
        yield
    for pending in received:
        signal.raise_signal(pending)


@contextlib.contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """Yield a path to write. It, and any side files, move into place only if all goes well."""
    destination = destination.resolve()
    if destination.exists() and not destination.is_file():
        raise ValueError(f"cannot write {destination}: it is not an ordinary file")
    try:
        staging = tempfile.TemporaryDirectory(prefix=".onnx-ops-", dir=destination.parent)
    except OSError as error:
        raise OSError(error.errno, f"cannot write: {error.strerror}", str(destination)) from None
    with staging as folder:
        yield Path(folder, destination.name)
        # Side files first: the main file must never name one that is missing.
        files = sorted(Path(folder).iterdir(), key=lambda file: file.name == destination.name)
        for file in files:
            with file.open("rb") as stream:
                os.fsync(stream.fileno())
            if destination.exists():
                shutil.copymode(destination, file)
        with _uninterrupted():
            for file in files:
                file.replace(destination.with_name(file.name))
