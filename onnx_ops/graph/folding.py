"""Constant folding: of one node, of a graph while it is built, and of a finished model."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import onnx_ir as ir

from onnx_ops.graph.editing import attributes_of
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.values import constant_of, dims_of, has_at_most, rank

# Enough for a bias. Anything larger is left to the runtime, so that weights are never copied.
_LARGEST = 1 << 14
# onnxscript folds with `onnx.reference`, which need not agree with onnxruntime at a window's edge.
_NOT_FOLDED = {"AveragePool", "GlobalMaxPool", "LpPool", "MaxPool", "MaxUnpool", "Resize"}


def _reshape(x: np.ndarray, shape: np.ndarray, allowzero: int = 0) -> np.ndarray:
    return x.reshape([x.shape[i] if n == 0 and not allowzero else n for i, n in enumerate(shape)])


def _slice(x: np.ndarray, starts: Any, ends: Any, axes: Any = None, steps: Any = None) -> Any:
    for i, axis in enumerate(range(len(starts)) if axes is None else axes):
        step = 1 if steps is None else steps[i]
        # ONNX clamps a start before the first element to it, even when stepping backwards.
        start = max(starts[i], -x.shape[axis])
        x = x.take(np.arange(x.shape[axis])[start : ends[i] : step], axis)
    return x


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, axes=(), keepdims=1: function(x, tuple(axes) or None, keepdims=bool(keepdims))


# Each takes the inputs and the attributes, so what was an attribute in an old opset works too.
# These only move elements, so they also work on a shape of which some sizes are unknown.
_MOVES: dict[str, Callable[..., Any]] = {
    "Identity": lambda x: x,
    "Reshape": _reshape,
    "Squeeze": lambda x, axes=None: x.squeeze(None if axes is None else tuple(np.ravel(axes))),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, tuple(np.ravel(axes))),
    "Transpose": lambda x, perm=None: x.transpose(perm),
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Gather": lambda x, indices, axis=0: x.take(indices, axis),
    "Slice": _slice,
    "Expand": lambda x, shape: np.broadcast_to(x, np.broadcast_shapes(x.shape, tuple(shape))),
}
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": lambda x, y: x / y if x.dtype.kind == "f" else (x - np.fmod(x, y)) // y,
    "Mod": lambda x, y, fmod=0: np.fmod(x, y) if fmod else np.mod(x, y),
    "Neg": np.negative,
    "Abs": np.abs,
    "Range": lambda start, end, step: (
        start + step * np.arange(max(math.ceil((end - start) / step), 0), dtype=start.dtype)
    ),
    "ReduceSum": _reduction(np.sum),
    "ReduceProd": _reduction(np.prod),
    "Max": lambda *parts: np.maximum.reduce(np.broadcast_arrays(*parts)),
    "Min": lambda *parts: np.minimum.reduce(np.broadcast_arrays(*parts)),
    "Equal": np.equal,
    "Less": np.less,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "Not": np.logical_not,
    "Or": np.logical_or,
    "Where": np.where,
    "Cast": lambda x, to: x.astype(ir.DataType(to).numpy()),
}
SIZE_TYPES = (ir.DataType.INT32, ir.DataType.INT64)
# Where a value that holds a shape keeps an array of its sizes: integers and `SymbolicDim`s.
_SIZES = "onnx_ops.sizes"


def evaluate(node: ir.Node, contents_of: Callable[[ir.Value], Any]) -> np.ndarray | None:
    """Return a node's output, or None if it is not known. An array of objects has unknown sizes."""
    function = _MOVES.get(node.op_type) or _ARITHMETIC.get(node.op_type)
    if function is None:
        return None
    attributes, operands = attributes_of(node), []
    for position, value in enumerate(node.inputs):
        operand = None if value is None else contents_of(value)
        if value is not None and operand is None:
            return None
        if operand is not None and operand.dtype == object:
            if node.op_type == "Cast" and attributes["to"] in SIZE_TYPES:
                return operand
            if node.op_type not in _MOVES or (position and node.op_type != "Concat"):
                return None
        operands.append(operand)
    with np.errstate(all="ignore"):
        return np.asarray(function(*operands, **attributes))


def evaluate_shape(node: ir.Node, sizes: Iterable[Any] | None) -> np.ndarray | None:
    """Return what a `Shape` node makes of its input's sizes."""
    start, end = map(node.attributes.get_int, ("start", "end"))
    return None if sizes is None else np.fromiter(sizes, object)[start:end]


def fold_model(model: ir.Model) -> None:
    """Fold a model that another exporter wrote, with its branches and sequences."""
    from onnxscript import optimizer  # It is slow to import, and most routes do without it.

    optimizer.fold_constants(
        model,
        onnx_shape_inference=True,
        should_fold=lambda node: False if node.op_type in _NOT_FOLDED else None,
    )


def sizes_in(value: ir.Value) -> np.ndarray | None:
    """Return what is known of a small tensor's elements. An unknown one is a `SymbolicDim`."""
    if (contents := constant_of(value)) is not None:
        return contents
    if _SIZES in value.meta:
        return value.meta[_SIZES]
    if value.dtype not in SIZE_TYPES or not has_at_most(value, _LARGEST) or rank(value) > 1:
        return None
    return np.full(dims_of(value), ir.SymbolicDim(None), object)  # type: ignore[arg-type]


class FoldingGraph(Graph):
    """Works out small constants and known sizes as they are added, so they can be attributes."""

    largest_folded = _LARGEST

    def standard(self, op_type: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        if op_type == "Reshape" and isinstance(x := inputs[0], ir.Value):
            inputs = x, _without_free_size(x, inputs[1], attributes.get("allowzero"))
        result = super().standard(op_type, *inputs, outputs=outputs, **attributes)
        if op_type == "Reshape":
            _refine_reshaped(result)
        if outputs != 1 or not has_at_most(result, self.largest_folded):
            return result
        node = result.producer()
        if op_type == "Shape":
            contents = evaluate_shape(node, node.inputs[0].shape)
        else:
            contents = evaluate(node, sizes_in)
        if contents is None:
            return result
        if contents.dtype == object and any(isinstance(n, ir.SymbolicDim) for n in contents.flat):
            result.meta[_SIZES] = contents
            return result
        # Left in the graph, the node would be pruned only after it had blocked rewrites.
        self.nodes.pop().resize_inputs(0)
        return self.constant(contents.astype(result.dtype.numpy(), order="C"))


def _without_free_size(x: ir.Value, target: Any, allowzero: int | None) -> Any:
    """Work out a -1 where the other sizes allow it. ONNX cannot once a tensor is empty."""
    sizes = constant_of(target) if isinstance(target, ir.Value) else np.array(target)
    if allowzero or sizes is None or x.shape is None or sizes.tolist().count(-1) != 1:
        return target
    rest: list[Any] = [
        size for axis, size in enumerate(x.shape) if axis >= len(sizes) or sizes[axis]
    ]
    if 0 not in sizes or not all(isinstance(size, int) and size for size in rest):
        return target
    free, remainder = divmod(math.prod(rest), math.prod(n for n in sizes.tolist() if n > 0))
    return target if remainder else np.where(sizes == -1, free, sizes)


def _refine_reshaped(result: Any) -> None:
    """Give a `Reshape` the sizes that are known of its target, which onnx's inference drops."""
    x, target = result.producer().inputs
    sizes = sizes_in(target)
    if sizes is None or sizes.dtype != object:
        return
    copies = not result.producer().attributes.get_int("allowzero") and x.shape is not None
    dims: list[Any] = []
    for axis, size in enumerate(sizes):
        if isinstance(size, ir.SymbolicDim):
            dims.append(size)
        elif size == 0 and copies:
            dims.append(x.shape[axis])
        else:
            dims.append(int(size) if size > 0 else None)
    result.shape = ir.Shape(dims)
