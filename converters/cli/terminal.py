"""Reports, progress and errors. Names from models and users are printed as plain text."""

import contextlib
import json
import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import typer

from onnx_ops import patches


def plain(text: object) -> str:
    """Spell out control characters, which a terminal would otherwise obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def table(rows: Iterable[Sequence[object]]) -> list[str]:
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells]


def shape_text(shape: Sequence[int | str | None] | None) -> str:
    if shape is None:
        return "[any shape]"
    return "[" + ", ".join("?" if dim is None else str(dim) for dim in shape) + "]"


class Terminal:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._stdout = sys.stdout

    def report(self, data: dict[str, Any], lines: Iterable[str]) -> None:
        text = json.dumps(data, indent=2) if self._as_json else "\n".join(map(plain, lines))
        print(text, file=self._stdout)

    @contextlib.contextmanager
    def step(self, description: str) -> Iterator[None]:
        """Show a spinner and the time taken, if somebody is watching."""
        if not sys.stderr.isatty():
            yield
            return
        from rich import console, progress

        with progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.TimeElapsedColumn(),
            console=console.Console(file=sys.stderr),
            transient=True,
        ) as display:
            display.add_task(plain(description), total=None)
            yield


def _explain(error: Exception, subject: Path) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or subject}: {error.strerror}"
    cause = str(error).strip() or type(error).__name__
    return cause if str(subject) in cause else f"{subject}: {cause}"


@contextlib.contextmanager
def reporting(subject: Path, as_json: bool) -> Iterator[Terminal]:
    """Turn any failure into a message about `subject` and exit status 1."""
    terminal = Terminal(as_json)
    # Unwinding, unlike the default, removes half-written files.
    unwinding = patches.signal_handler(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        # What a framework prints must not end up inside a report.
        with unwinding, patches.attribute(sys, "stdout", sys.stderr):
            yield terminal
    except BrokenPipeError:
        raise
    except Exception as error:
        message = "\n".join(map(plain, _explain(error, subject).split("\n")))
        print(f"error: {message}", file=sys.stderr)
        raise typer.Exit(1) from None
