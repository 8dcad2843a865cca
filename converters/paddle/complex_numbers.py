"""Complex tensors, which onnxruntime lacks, as pairs of real ones."""

from collections.abc import Callable
from typing import Any, NamedTuple

import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import Mapper, built_in_mappers, find_mapper
from onnx_ops.converters.paddle.tensors import as_scalar, cast, fill
from onnx_ops.graph import Graph

PART_TYPES = {ir.DataType.COMPLEX64: ir.DataType.FLOAT, ir.DataType.COMPLEX128: ir.DataType.DOUBLE}
# The ops whose own mappers know complex tensors, or only pass them on.
_AWARE = "angle as_complex as_real complex conj fft_c2c fft_c2r fft_r2c imag real"
_AWARE += " builtin.combine builtin.slice builtin.split"
# The ops that move the elements of their first input, and compute nothing.
_MOVES = "assign concat expand flatten flip frame gather index_select reshape roll slice squeeze"
_MOVES += " stack strided_slice tile transpose unsqueeze"


class Complex(NamedTuple):
    real: ir.Value
    imag: ir.Value

    def map(self, function: Callable[[ir.Value], ir.Value]) -> "Complex":
        return Complex(function(self.real), function(self.imag))


def as_complex(graph: Graph, x: Complex | ir.Value, dtype: ir.DataType | None) -> Complex:
    """Return a real or complex tensor as a complex one, with parts of this type."""
    if not isinstance(x, Complex):
        x = Complex(x, fill(graph, graph.op.Shape(x), 0, dtype))
    return x.map(lambda part: cast(graph, part, dtype))


def mapper_for_complex(name: str) -> Mapper | None:
    """Return the mapper of an op that reads or writes a complex tensor."""
    name = name.removesuffix("_")
    if name in _AWARE.split():
        return find_mapper(name)
    return _move if name in _MOVES.split() else _ARITHMETIC.get(name)


def _move(graph: Graph, op: Op) -> Complex:
    x, move = op.input(0), built_in_mappers()[op.name.removesuffix("_")]
    parts = [list(each) for each in zip(*x, strict=True)] if isinstance(x, list) else x
    return Complex(*(move(graph, op.with_input(0, part)) for part in parts))


def _of_the_real_part(graph: Graph, op: Op) -> Any:
    return built_in_mappers()[op.name](graph, op.with_input(0, op.input(0).real))


def _operands(graph: Graph, op: Op) -> list[Complex]:
    return [as_complex(graph, x, PART_TYPES[op.dtype()]) for x in op.inputs()]


def _cast(graph: Graph, op: Op) -> Complex | ir.Value:
    op.ignore("dtype")  # The declared type repeats it.
    if op.dtype() in PART_TYPES:
        return _operands(graph, op)[0]
    if op.dtype() == ir.DataType.BOOL:
        op.refuse("a complex tensor cannot be cast to bool")
    return cast(graph, op.input(0).real, op.dtype())


def _sum(graph: Graph, op: Op) -> Complex:
    op_type = "Add" if op.name.startswith("add") else "Sub"
    pairs = zip(*_operands(graph, op), strict=True)
    return Complex(*(graph.standard(op_type, a, b) for a, b in pairs))


def _product(graph: Graph, x: Complex, y: Complex) -> Complex:
    o, (a, b), (c, d) = graph.op, x, y
    return Complex(o.Sub(o.Mul(a, c), o.Mul(b, d)), o.Add(o.Mul(a, d), o.Mul(b, c)))


def _squared_magnitude(graph: Graph, x: Complex) -> ir.Value:
    return graph.op.Add(*x.map(lambda part: graph.op.Mul(part, part)))


def _divide(graph: Graph, op: Op) -> Complex:
    x, y = _operands(graph, op)
    norm = _squared_magnitude(graph, y)
    product = _product(graph, x, Complex(y.real, graph.op.Neg(y.imag)))
    return product.map(lambda part: graph.op.Div(part, norm))


def _scale(graph: Graph, op: Op) -> Complex:
    x = op.input(0)
    op.require("bias_after_scale", True)
    factor = as_scalar(graph, op.input(1), x.real.dtype)
    real, imag = x.map(lambda part: graph.op.Mul(part, factor))
    return Complex(graph.op.Add(real, op.attr("bias")), imag)


def _abs(graph: Graph, op: Op) -> ir.Value:
    # In double, so that squaring neither overflows nor underflows.
    wide = as_complex(graph, op.input(0), ir.DataType.DOUBLE)
    return cast(graph, graph.op.Sqrt(_squared_magnitude(graph, wide)), op.input(0).real.dtype)


_ARITHMETIC: dict[str, Mapper] = {
    "abs": _abs,
    "add": _sum,
    "cast": _cast,
    "divide": _divide,
    "multiply": lambda graph, op: _product(graph, *_operands(graph, op)),
    "scale": _scale,
    "shape": _of_the_real_part,
    "shape64": _of_the_real_part,
    "subtract": _sum,
}
