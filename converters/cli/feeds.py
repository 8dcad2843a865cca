"""The user's `NAME=FILE.npy` arguments, as the arrays that a model expects."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from onnx_ops.converters.cli.terminal import shape_text, table
from onnx_ops.graph.description import TensorDescription, may_equal
from onnx_ops.session import InferenceSession


def _described(argument: onnxruntime.NodeArg) -> TensorDescription:
    name = argument.type.removeprefix("tensor(").removesuffix(")")
    if "(" in name:
        raise ValueError(f"input '{argument.name}' is a {argument.type}, which no .npy file holds")
    # onnxruntime gives a scalar and an unknown rank alike as [], and checks the scalar itself.
    return TensorDescription.of(argument.name, name, argument.shape or None)


def _mismatch(problem: str, session: InferenceSession) -> ValueError:
    inputs = map(_described, session.get_inputs())
    rows = table((x.name, x.dtype, shape_text(x.shape)) for x in inputs)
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
    accepted = session.get_inputs() + session.get_overridable_initializers()
    inputs = {x.name: _described(x) for x in accepted}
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
    if missing := [f"'{x.name}'" for x in session.get_inputs() if x.name not in feeds]:
        raise _mismatch(f"no NAME=FILE.npy was given for {', '.join(missing)}", session)


def feeds_text(feeds: Mapping[str, np.ndarray], made_up: Sequence[str]) -> str:
    parts = (f"{n} {list(x.shape)}" + " (made up)" * (n in made_up) for n, x in feeds.items())
    return ", ".join(parts) or "no inputs"
