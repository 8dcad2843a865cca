"""`convert --verify`: the source and the result, on the same inputs."""

import dataclasses
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.cli.feeds import feeds_text, load_feeds
from onnx_ops.converters.cli.running import open_session
from onnx_ops.converters.cli.samples import Feeds, first_that_works
from onnx_ops.converters.cli.terminal import table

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

    def data(self) -> dict[str, Any]:
        return {
            "matches": self.matches,
            "inputs": {name: list(array.shape) for name, array in self.feeds.items()},
            "made_up": self.made_up,
            "outputs": [dataclasses.asdict(x) | {"matches": x.matches} for x in self.outputs],
        }

    def lines(self) -> list[str]:
        rows = (
            (
                x.name,
                "ok" if x.matches else "MISMATCH",
                x.problem or f"largest difference {x.difference:.3g} (allowed {x.allowed:.3g})",
            )
            for x in self.outputs
        )
        inputs = feeds_text(self.feeds, self.made_up)
        return [f"Compared with the source on {inputs}:", *table(rows)]


def verify_conversion(
    route: ModuleType,
    source: Path,
    model: ir.Model,
    converted: Path,
    arguments: list[str],
    tolerance: float | None,
) -> Verification:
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
        if random := {n.op_type for n in model.graph.all_nodes() if n.op_type.startswith("Random")}:
            raise ValueError(f"the model draws random numbers ({', '.join(sorted(random))})")
        session = open_session(converted)
        given = load_feeds(arguments, session)
        feeds, (ours, theirs) = first_that_works(model, given, run_both)
    except Exception as error:
        raise ValueError(
            f"cannot verify: {error}\nNothing was written. Drop --verify to convert unchecked."
        ) from None
    outputs = [
        compare(output.name, np.asarray(mine), expected, tolerance)
        for output, mine, expected in zip(session.get_outputs(), ours, theirs, strict=True)
    ]
    return Verification(feeds, [name for name in feeds if name not in given], outputs)
