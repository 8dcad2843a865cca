"""Made-up inputs, for a user who gives none."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np
import onnx_ir as ir

from onnx_ops.converters.loading import Source, load_model
from onnx_ops.converters.sessions import open_session
from onnx_ops.graph.values import constant_of
from onnx_ops.operators.catalog import inputs_holding

Feeds = dict[str, np.ndarray]
Outcome = TypeVar("Outcome")

# A model does not say which sizes it takes, so these are tried in turn:
# the batch, the last axis, any other axis, and the number of different integers.
_ATTEMPTS = (
    (2, 96, 64, 4),
    (1, 64, 64, 2),
    (1, 224, 224, 2),
    (1, 320, 48, 2),
    (2, 8, 8, 2),
    (2, 2, 2, 2),
    (1, 1, 1, 1),
)
_MOST_ELEMENTS = 2**28
# Sites are packed this closely, so that windows hold several.
_GRID = (1, 8, 8, 8)


def _origin(value: ir.Value | None) -> ir.Value | None:
    while (
        value and (node := value.producer()) and node.op_type in ("Cast", "Transpose", "Identity")
    ):
        value = node.inputs[0]
    return value


def _sparse_inputs(graph: ir.Graph) -> tuple[dict[ir.Value | None, np.ndarray], set[ir.Value]]:
    """Return the values that hold sites, each with its grid, and those that hold a grid."""
    sites: dict[ir.Value | None, np.ndarray] = {}
    grids = set()
    for node in graph:
        for shape in filter(None, map(_origin, inputs_holding(node, "grid"))):
            grids.add(shape)
            grid = np.minimum(_GRID, _GRID if (known := constant_of(shape)) is None else known)
            sites |= dict.fromkeys(map(_origin, inputs_holding(node, "sites")), grid)
    return sites, grids


def _sites(shape: Sequence[int], grid: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    rows = shape[0] if shape[1] == 4 else shape[1]
    keys = np.sort(rng.permutation(math.prod(grid))[:rows])
    return np.stack(np.unravel_index(keys, tuple(grid)), axis=1 if shape[1] == 4 else 0)


def _size(dim: int | ir.SymbolicDim, default: int, sizes: dict[str, int]) -> int:
    if isinstance(dim, int):
        return dim
    if dim.value is None:
        return default
    if dim.value not in sizes and not dim.value.isidentifier():
        try:
            # torch writes sizes such as "2*height".
            size = dim.evaluate({s: sizes.setdefault(s, default) for s in dim.free_symbols()})
            default = size if isinstance(size, int) else default
        except ValueError:
            pass
    return sizes.setdefault(dim.value, default)


def _guesses(model: ir.Model, given: Mapping[str, np.ndarray]) -> Iterator[Feeds]:
    """Yield guesses at a full set of inputs, the most telling first."""
    graph = model.graph
    if unknown := given.keys() - {x.name for x in graph.inputs}:
        raise ValueError(f"there is no input named '{min(unknown)}'")
    missing = [x for x in graph.inputs if x.name not in given and not x.is_initializer()]
    if not missing:
        yield dict(given)
        return
    sites, grids = _sparse_inputs(graph)
    given_sizes = {
        dim.value: size
        for x in graph.inputs
        if x.name in given
        for dim, size in zip(x.shape or [], np.shape(given[str(x.name)]), strict=False)
        if isinstance(dim, ir.SymbolicDim) and dim.value
    }
    for batch, last, other, integers in _ATTEMPTS:
        if sites:
            batch = last = other = min(other, *(math.prod(grid) for grid in sites.values()))
        rng = np.random.default_rng(0)
        sizes, feeds = dict(given_sizes), dict(given)
        for x in missing:
            is_tensor = isinstance(x.type, ir.TensorType)
            if x.shape is None or not is_tensor or x.dtype in (None, ir.DataType.STRING):
                raise ValueError(f"no sample can be made for input '{x.name}', a {x.type}")
            defaults = [batch, *[other] * (len(x.shape) - 2), last]
            shape = [_size(d, n, sizes) for d, n in zip(x.shape, defaults, strict=False)]
            if math.prod(shape) > _MOST_ELEMENTS:
                break
            if x in sites and len(shape) == 2:
                array = _sites(shape, sites[x], rng)
            elif x in grids:
                array = np.array(_GRID)
            elif x.dtype.is_floating_point():
                array = rng.standard_normal(shape, np.float32)
            else:
                array = rng.integers(0, 2 if x.dtype == ir.DataType.BOOL else integers, shape)
            feeds[str(x.name)] = np.asarray(array, x.dtype.numpy())
        else:
            yield feeds


def first_that_works(
    model: ir.Model, given: Mapping[str, np.ndarray], attempt: Callable[[Feeds], Outcome]
) -> tuple[Feeds, Outcome]:
    """Complete `given` with made-up inputs on which `attempt` succeeds."""
    errors = []
    for feeds in _guesses(model, given):
        try:
            return feeds, attempt(feeds)
        except Exception as error:
            if feeds.keys() == given.keys() or isinstance(error, ImportError):
                raise
            errors.append(error)
    cause = errors[0] if errors else "they would be too large"
    advice = "give real ones, to a command as NAME=FILE.npy"
    raise ValueError(f"made-up inputs did not work; {advice}. Cause: {cause}")


def sample_inputs(model: Source, given: Mapping[str, np.ndarray] | None = None) -> Feeds:
    """Return inputs that an ONNX model runs on: those `given`, and made-up ones for the rest."""
    loaded, session = load_model(model), open_session(model)
    return first_that_works(loaded, given or {}, lambda feeds: session.run(None, feeds))[0]
