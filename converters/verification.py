"""A source and its conversion, on the same inputs."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from onnx_ops.converters.loading import Source, load_model
from onnx_ops.converters.samples import Feeds, first_that_works
from onnx_ops.converters.sessions import open_session
from onnx_ops.converters.sources import route_for
from onnx_ops.graph.editing import nodes_of

# By bytes per float, as a share of the largest output. float64 models have float32 attributes.
_TOLERANCES = {2: 1e-2, 4: 1e-4, 8: 1e-6}


@dataclasses.dataclass(frozen=True)
class Comparison:
    name: str
    difference: float | None = None
    allowed: float = 0.0
    # Why there is no difference to measure.
    problem: str | None = None

    @property
    def matches(self) -> bool:
        return self.difference is not None and self.difference <= self.allowed

    def __str__(self) -> str:
        return (
            self.problem or f"largest difference {self.difference:.3g} (allowed {self.allowed:.3g})"
        )


def compare(name: str, ours: np.ndarray, source: np.ndarray, tolerance: float | None) -> Comparison:
    if (ours.shape, ours.dtype) != (source.shape, source.dtype):
        ours_text, source_text = (f"{x.dtype} {list(x.shape)}" for x in (ours, source))
        return Comparison(name, problem=f"{ours_text}, but the source gives {source_text}")
    if source.dtype.kind in "OU":
        return Comparison(name, float(not np.array_equal(ours, source)))
    if source.dtype.kind in "biu":
        # Unsigned subtraction is exact where int64 overflows and float64 rounds.
        high, low = (f(ours, source).astype(np.uint64).ravel() for f in (np.maximum, np.minimum))
        return Comparison(name, float((high - low).max(initial=0)))
    # A fill value such as -FLT_MAX would make any difference look small.
    ordinary = np.abs(source) < np.finfo(source.dtype).max
    if not np.isfinite(ours[ordinary]).all() or not np.array_equal(
        ours[~ordinary], source[~ordinary], equal_nan=True
    ):
        return Comparison(name, problem="NaN, infinities or fill values are in different places")
    if tolerance is None:
        tolerance = _TOLERANCES[source.real.dtype.itemsize]
    wide = source[ordinary].astype(np.promote_types(source.dtype, np.float64))
    difference, largest = (float(np.abs(x).max(initial=0)) for x in (ours[ordinary] - wide, wide))
    return Comparison(name, difference, tolerance * largest)


@dataclasses.dataclass(frozen=True)
class Verification:
    feeds: Feeds
    made_up: list[str]
    outputs: list[Comparison]

    @property
    def matches(self) -> bool:
        return all(output.matches for output in self.outputs)


def verify(
    source: str | os.PathLike[str],
    model: Source,
    inputs: Mapping[str, np.ndarray] | None = None,
    *,
    tolerance: float | None = None,
) -> Verification:
    """Run a saved source in its own framework and its conversion in onnxruntime, and compare.

    The inputs that are not given are made up. Raises `ValueError` if nothing can be compared.
    """

    def run_both(feeds: Feeds) -> tuple[list[np.ndarray], list[np.ndarray]]:
        # Ours first: it refuses a bad input, where a framework may crash on it.
        ours = session.run(None, feeds)
        theirs = [np.asarray(output) for output in route.run_source(source, feeds)]
        if not any(x.size and not np.all(x != x) for x in theirs):
            raise ValueError("the source's outputs are all empty or NaN, which proves nothing")
        if len(ours) != len(theirs):
            raise ValueError(f"the source has {len(theirs)} outputs, and the result {len(ours)}")
        return ours, theirs

    try:
        if not isinstance(source, str | os.PathLike):
            raise TypeError(f"the source is a {type(source).__name__}; save it, and pass its path")
        route, loaded, given = route_for(Path(source)), load_model(model), inputs or {}
        if random := {n.op_type for n in nodes_of(loaded) if n.op_type.startswith("Random")}:
            raise ValueError(f"the model draws random numbers ({', '.join(sorted(random))})")
        session = open_session(model)
        feeds, (ours, theirs) = first_that_works(loaded, given, run_both)
    except Exception as error:
        raise ValueError(f"cannot verify: {error}") from error
    outputs = [
        compare(output.name, np.asarray(mine), expected, tolerance)
        for output, mine, expected in zip(session.get_outputs(), ours, theirs, strict=True)
    ]
    return Verification(feeds, [name for name in feeds if name not in given], outputs)
