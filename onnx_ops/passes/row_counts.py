"""Which tensors are sure to have as many rows as each other, though the count is not known."""

from collections.abc import Hashable

import onnx_ir as ir

from onnx_ops import schemas
from onnx_ops.schemas import DOMAIN

# The result has the rows of this input. A neighbour map counts as having its output rows.
_FOLLOWS_INPUT = {
    (DOMAIN, schemas.SUBMANIFOLD_NEIGHBORS.name): 0,
    (DOMAIN, schemas.INVERSE_NEIGHBORS.name): 1,
    (DOMAIN, schemas.SPARSE_CONV.name): 1,
} | {
    ("", op_type): 0
    for op_type in (
        *("Identity", "Cast", "BatchNormalization", "LayerNormalization", "Softmax"),
        *("Relu", "LeakyRelu", "Clip", "Elu", "Gelu", "Sigmoid", "Tanh"),
    )
}
# The two results describe the same new sites.
_MAKES_SITES = {
    (DOMAIN, schema.name)
    for schema in (
        schemas.STRIDED_NEIGHBORS,
        schemas.SPARSE_MAX_POOL_3D,
        schemas.SPARSE_ADD,
        schemas.DENSE_TO_SPARSE,
    )
}
_BROADCASTS = {("", op_type) for op_type in ("Add", "Sub", "Mul", "Div")}


def _declared_rows(value: ir.Value) -> int | str | None:
    if value.shape is None or len(value.shape) != 2:
        return None
    rows = value.shape[0]
    return rows if isinstance(rows, int) else rows.value


class RowCounts:
    """Follows row counts through a graph, whose nodes it must be shown in order."""

    def __init__(self) -> None:
        self._labels: dict[ir.Value, Hashable] = {}

    def visit(self, node: ir.Node) -> None:
        operator = node.domain, node.op_type
        if operator in _MAKES_SITES:
            self._labels[node.outputs[-1]] = self._label(node.outputs[0])
        elif (source := self._source(node)) is not None:
            self._labels[node.outputs[0]] = self._label(source)

    def same(self, a: ir.Value, b: ir.Value) -> bool:
        declared = _declared_rows(a)
        return self._label(a) == self._label(b) or (
            declared is not None and declared == _declared_rows(b)
        )

    def _label(self, value: ir.Value) -> Hashable:
        if value in self._labels:
            return self._labels[value]
        declared = _declared_rows(value)
        return value if declared is None else declared

    def _source(self, node: ir.Node) -> ir.Value | None:
        operator = node.domain, node.op_type
        if operator == (DOMAIN, schemas.SPARSE_CONV.name):
            neighbors = node.inputs[1]
            # The first axis of a map from elsewhere counts taps.
            return neighbors if _is_ours(neighbors) else None
        if operator in _FOLLOWS_INPUT:
            return node.inputs[_FOLLOWS_INPUT[operator]]
        if operator in _BROADCASTS:
            a, b = node.inputs
            if a is not None and b is not None and a.shape and b.shape and len(a.shape) == 2:
                return a if len(b.shape) < 2 or (len(b.shape) == 2 and self.same(a, b)) else None
        if operator == ("", "Concat") and node.attributes.get_int("axis") == 1:
            return node.inputs[0]
        return None


def _is_ours(value: ir.Value | None) -> bool:
    producer = None if value is None else value.producer()
    return producer is not None and producer.domain == DOMAIN
