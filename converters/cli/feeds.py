"""The user's `NAME=FILE.npy` arguments, as the arrays that a model expects."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from onnx_ops.converters.cli.terminal import shape_text, table
from onnx_ops.converters.sessions import optional_inputs, required_inputs
from onnx_ops.graph.description import TensorDescription, may_equal
from onnx_ops.session import InferenceSession


def _mismatch(problem: str, session: InferenceSession) -> ValueError:
    rows = table((x.name, x.dtype, shape_text(x.shape)) for x in required_inputs(session))
    return ValueError("\n".join([f"{problem}. The model expects:", *(rows or ["  no inputs"])]))


def _read(file: Path, expected: TensorDescription) -> np.ndarray:
    takes_bytes = expected.dtype == "uint8" and len(expected.shape or []) == 1
    if takes_bytes and file.suffix.lower() != ".npy":
        return np.frombuffer(file.read_bytes(), np.uint8)
    try:
        # Mapped, so a header that claims more than the file holds allocates nothing. No pickles.
        return np.lib.format.open_memmap(file, "r")
    except OSError:
        raise
    except Exception as error:
        raise ValueError(f"{file} is not a readable .npy file (from numpy.save): {error}") from None


def _cast(array: np.ndarray, dtype: np.dtype) -> np.ndarray | None:
    """Return the array as `dtype`, or None if that does more than round a float."""
    if array.dtype == dtype or dtype.kind == array.dtype.kind == "U":
        return np.asarray(array, order="C")
    if array.dtype.kind not in "biuf" or dtype.kind not in "biuf":
        return None
    with np.errstate(all="ignore"):
        cast = np.asarray(array, dtype, order="C")
    if array.dtype.kind == dtype.kind == "f":
        return cast if np.array_equal(np.isfinite(cast), np.isfinite(array)) else None
    return cast if np.array_equal(cast, array) else None


def load_feeds(arguments: Sequence[str], session: InferenceSession) -> dict[str, np.ndarray]:
    inputs = {x.name: x for x in required_inputs(session) + optional_inputs(session)}
    feeds = {}
    for argument in arguments:
        # Names and paths may both hold "=".
        name = max((n for n in inputs if argument.startswith(f"{n}=")), key=len, default=None)
        if name is None:
            raise _mismatch(f"there is no input named '{argument.partition('=')[0]}'", session)
        if name in feeds:
            raise ValueError(f"input '{name}' is given twice")
        file = Path(argument[len(name) + 1 :]).expanduser()
        array = _read(file, inputs[name])
        if not may_equal(array.shape, inputs[name].shape):
            raise _mismatch(f"{file} has shape {list(array.shape)}, wrong for '{name}'", session)
        cast = _cast(array, np.dtype(inputs[name].dtype))
        if cast is None:
            raise _mismatch(f"{file} holds {array.dtype} values that '{name}' cannot", session)
        feeds[name] = cast
    return feeds


def require_all(feeds: Mapping[str, np.ndarray], session: InferenceSession) -> None:
    if missing := [f"'{x.name}'" for x in required_inputs(session) if x.name not in feeds]:
        raise _mismatch(f"no NAME=FILE.npy was given for {', '.join(missing)}", session)


def feeds_text(feeds: Mapping[str, np.ndarray], made_up: Sequence[str]) -> str:
    parts = (f"{n} {list(x.shape)}" + " (made up)" * (n in made_up) for n, x in feeds.items())
    return ", ".join(parts) or "no inputs"
