"""Small tensor operations that take `Size`s, and keep the sizes that are known."""

import functools
from collections.abc import Sequence

import onnx_ir as ir

from onnx_ops.builders.sizes import RuntimeSize, Size, known, product, vector
from onnx_ops.graph import Graph


def with_sizes(x: ir.Value, sizes: Sequence[Size]) -> ir.Value:
    """Record sizes that inference cannot see. onnxruntime picks its kernels by them."""
    x.shape = ir.Shape([known(size) for size in sizes])
    return x


def reshape(graph: Graph, x: ir.Value, sizes: Sequence[Size]) -> ir.Value:
    return with_sizes(graph.op.Reshape(x, vector(graph, sizes), allowzero=1), sizes)


def cast(graph: Graph, x: ir.Value, dtype: ir.DataType | None) -> ir.Value:
    return x if x.dtype == dtype else graph.op.Cast(x, to=dtype)


def as_int32(graph: Graph, flags: ir.Value) -> ir.Value:
    """Turn booleans into 0 and 1.

    onnxruntime is twice as fast by way of bytes, and `Abs` stops it from merging the two casts.
    """
    op = graph.op
    return op.Cast(op.Abs(op.Cast(flags, to=ir.DataType.UINT8)), to=ir.DataType.INT32)


def scalar(graph: Graph, size: Size) -> ir.Value:
    return graph.op.Squeeze(size.value) if isinstance(size, RuntimeSize) else graph.constant(size)


def arange(graph: Graph, count: Size, step: Size = 1, start: Size = 0) -> ir.Value:
    """Return `count` int64 values."""
    limits = (scalar(graph, size) for size in (start, start + count * step, step))
    return with_sizes(graph.op.Range(*limits), [count])


def outer(graph: Graph, op_type: str, vectors: Sequence[ir.Value]) -> ir.Value:
    """Combine one vector for each axis into a grid."""
    return functools.reduce(
        lambda grid, row: graph.standard(op_type, graph.op.Unsqueeze(grid, [-1]), row), vectors
    )


def flat_positions(graph: Graph, rows: Sequence[ir.Value], sizes: Sequence[Size]) -> ir.Value:
    """Turn positions along each axis into a grid of row-major positions among `sizes`."""
    steps = [vector(graph, [product(sizes[i:])]) for i in range(1, len(sizes))]
    scaled = [graph.op.Mul(row, step) for row, step in zip(rows, steps, strict=False)]
    return outer(graph, "Add", [*scaled, rows[-1]])


def pad(
    graph: Graph, x: ir.Value, sizes: Sequence[Size], pads: Sequence[tuple[Size, Size]], fill: float
) -> tuple[ir.Value, list[Size]]:
    """Pad the last axes of `x` by (before, after), and return it with its new sizes."""
    if all(pair == (0, 0) for pair in pads):
        return x, list(sizes)
    pads = [*[(0, 0)] * (len(sizes) - len(pads)), *pads]
    grown = [size + sum(pair) for size, pair in zip(sizes, pads, strict=True)]
    amounts = vector(graph, [pair[end] for end in (0, 1) for pair in pads])
    # Naming the axes stops onnxruntime from folding this into a pool that cannot take such pads.
    # It must be all of them, because its transpose optimiser assumes so.
    padded = graph.op.Pad(x, amounts, fill, graph.constant(range(len(sizes))))
    return with_sizes(padded, grown), grown
