"""Changes to the whole process. Each holds the one lock while it lasts, and is then undone.

So threads take turns, and none mistakes another's patch for the original.
"""

import contextlib
import gc
import io
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any

Patch = contextlib.AbstractContextManager[Any]

_LOCK = threading.RLock()
# The thread that holds it may not exist in a forked child.
os.register_at_fork(after_in_child=lambda: globals().update(_LOCK=threading.RLock()))
_ABSENT = object()


@contextlib.contextmanager
def patched(*patches: Patch) -> Iterator[None]:
    """Apply patches in order, those that a library offers as its own context managers included."""
    with _LOCK, contextlib.ExitStack() as stack:
        for patch in patches:
            stack.enter_context(patch)
        yield


@contextlib.contextmanager
def setting(read: Callable[[], Any], write: Callable[[Any], Any], value: Any) -> Iterator[None]:
    with patched():
        before = read()
        try:
            write(value)
            yield
        finally:
            write(before)


def attribute(owner: Any, name: str, value: Any) -> Patch:
    def write(value: Any) -> None:
        return delattr(owner, name) if value is _ABSENT else setattr(owner, name, value)

    return setting(lambda: vars(owner).get(name, _ABSENT), write, value)


def signal_handler(number: int, handler: Callable[..., Any]) -> Patch:
    """Only the main thread can set a handler, and only it is interrupted."""
    if threading.current_thread() is not threading.main_thread():
        return patched()
    return setting(lambda: signal.getsignal(number), lambda x: signal.signal(number, x), handler)


def no_logs(up_to: int = logging.CRITICAL) -> Patch:
    return setting(lambda: logging.root.manager.disable, logging.disable, up_to)


def no_warnings() -> Patch:
    return patched(warnings.catch_warnings(action="ignore"))


class _Muted:
    """Stands in for a stream. A log handler made meanwhile keeps it, so it must work afterwards."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream
        self.muted_thread: int | None = threading.get_ident()

    def write(self, text: str) -> int:
        return len(text) if threading.get_ident() == self.muted_thread else self.stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextlib.contextmanager
def no_stderr() -> Iterator[None]:
    """Drop what this thread prints there."""
    with patched(), attribute(sys, "stderr", stream := _Muted(sys.stderr or io.StringIO())):
        try:
            yield
        finally:
            stream.muted_thread = None


@contextlib.contextmanager
def working_on_graphs() -> Iterator[None]:
    # Importing Paddle sets the root logger to INFO, which prints each step of onnx_ir's passes.
    log = logging.getLogger("onnx_ir.passes")
    quiet = setting(lambda: log.level, log.setLevel, log.level or logging.WARNING)
    # Nearly all that is allocated stays alive, so frequent collections only rescan the graph.
    with quiet, setting(gc.get_threshold, lambda x: gc.set_threshold(*x), (200_000,)):
        yield
