"""Which tensors are sure to have as many rows as each other, though the count is not known."""

from collections.abc import Hashable

import onnx_ir as ir

from onnx_ops.operators.catalog import schema_of

# Standard operators whose result has the rows of their first input.
_ROW_BY_ROW = {
    *("Identity", "Cast", "BatchNormalization", "LayerNormalization", "Softmax"),
    *("Relu", "LeakyRelu", "Clip", "Elu", "Gelu", "Sigmoid", "Tanh"),
}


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
        if schema := schema_of(node):
            labels: dict[str | None, Hashable] = {}
            for port, value in zip(schema.inputs, node.inputs, strict=False):
                # The label of a map that we did not make stands for its first axis, the taps.
                made_by_us = value and (maker := value.producer()) and schema_of(maker)
                if value is not None and (port.rows_axis == 0 or made_by_us):
                    labels.setdefault(port.rows, self._label(value))
            for port, value in zip(schema.outputs, node.outputs, strict=False):
                if port.rows:
                    self._labels[value] = labels.setdefault(port.rows, value)
        elif node.domain == "" and (source := self._source(node)) is not None:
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
        along_channels = node.op_type == "Concat" and node.attributes.get_int("axis") == 1
        if along_channels or node.op_type in _ROW_BY_ROW:
            return node.inputs[0]
        if node.op_type in ("Add", "Sub", "Mul", "Div"):
            a, b = node.inputs
            if a is not None and b is not None and a.shape and b.shape and len(a.shape) == 2:
                return a if len(b.shape) < 2 or (len(b.shape) == 2 and self.same(a, b)) else None
        return None
