"""Paddle's sparse COO tensors, and what is known of the order of their rows.

Several of Paddle's kernels are right only on sorted sites, which a model's input need not have.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import onnx_ir as ir

import onnx_ops
from onnx_ops.graph.checks import checked
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.tensors import cast, part
from onnx_ops.graph.values import INT64_MAX
from onnx_ops.operators.sparse.tensor import SparseTensor

# A key of an `indices` value's `meta`.
_SORTED = "onnx_ops.sorted"


@dataclass(frozen=True)
class Coo:
    tensor: SparseTensor
    # NHWC, held with a depth of 1.
    planar: bool
    # The submanifold layers so far that have a key: the kernel and the input of each key's first.
    keyed: dict[str, tuple[list[int], SparseTensor]] = field(default_factory=dict)

    def with_values(self, values: ir.Value) -> "Coo":
        return replace(self, tensor=self.tensor._replace(values=values))


def remember(graph: Graph, source: ir.Value, name: str, make: Callable[[], ir.Value]) -> ir.Value:
    """Derive a value once, so that tensors on the same sites share one `indices` value."""
    if (source, name) not in graph.remembered:
        graph.remembered[source, name] = make()
    return graph.remembered[source, name]


def mark_sorted(x: SparseTensor) -> SparseTensor:
    """Note that a tensor's sites are sorted and distinct in every run."""
    x.indices.meta[_SORTED] = True
    return x


def coalesced(graph: Graph, x: SparseTensor) -> SparseTensor:
    """Sort the rows, and sum those of one site."""
    if x.indices.meta.get(_SORTED):
        return x
    no_sites, no_values = (part(graph, each, 0, 0, 0) for each in (x.indices, x.values))
    result = onnx_ops.sparse_add(graph, x, SparseTensor(no_sites, no_values, x.shape))
    indices = remember(graph, x.indices, "coalesced", lambda: result.indices)
    return mark_sorted(result._replace(indices=indices))


def if_sorted(graph: Graph, values: ir.Value, sites: SparseTensor, needed_by: str) -> ir.Value:
    """Return `values`, but make a run fail unless the rows of `sites` are sorted and distinct."""
    if sites.indices.meta.get(_SORTED):
        return values
    op = graph.op
    rows = cast(graph, sites.indices, ir.DataType.INT64)
    steps = op.Sub(part(graph, rows, 1, INT64_MAX, 0), part(graph, rows, 0, -1, 0))
    # The first coordinate that differs outweighs those after it.
    order = op.ReduceSum(op.Mul(op.Sign(steps), [8, 4, 2, 1]), [1], keepdims=0)
    message = (
        f"Paddle's {needed_by} is wrong on unsorted or repeated sites; "
        "sort the rows by (n, d, h, w), or call coalesce() in the model"
    )
    return checked(graph, values, op.Less(order, 1), message)
