"""The mappers of ops that read or write complex tensors."""

import functools
import itertools
from dataclasses import replace
from typing import Any

import onnx_ir as ir

from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import Mapper, built_in_mappers, find_mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.recipes.fourier import Complex, as_complex
from onnx_ops.graph.tensors import as_scalar, cast, fill

PART_TYPES = {ir.DataType.COMPLEX64: ir.DataType.FLOAT, ir.DataType.COMPLEX128: ir.DataType.DOUBLE}
# The ops whose own mappers know complex tensors, or only pass them on.
_AWARE = "angle as_complex as_real complex conj fft_c2c fft_c2r fft_r2c imag real"
_AWARE += " builtin.combine builtin.slice builtin.split"
# The ops that move or add up the elements of their first input, and so treat each part alike.
_MOVES = "assign concat expand flatten flip frame gather index_select reshape roll slice squeeze"
_MOVES += " mean stack strided_slice sum tile transpose unsqueeze"


def mapper_for_complex(name: str) -> Mapper | None:
    """Return the mapper of an op that reads or writes a complex tensor."""
    name = name.removesuffix("_")
    if name in _AWARE.split():
        return find_mapper(name)
    return _move if name in _MOVES.split() else _ARITHMETIC.get(name)


def _move(graph: Graph, op: Op) -> Complex:
    x = op.input(0)
    parts = [list(each) for each in zip(*x, strict=True)] if isinstance(x, list) else x
    return Complex(*(_on_parts(graph, op, part) for part in parts))


def _on_parts(graph: Graph, op: Op, *inputs: Any) -> ir.Value:
    """Run an op's own mapper, with these real tensors in place of its first inputs."""
    for position, value in enumerate(inputs):
        op = op.with_input(position, value)
    op.output_types = [replace(op.output_types[0], dtype=PART_TYPES[op.dtype()])]
    return built_in_mappers()[op.plain_name](graph, op)


def _multilinear(graph: Graph, op: Op) -> Complex:
    """A product of matrices or an einsum, expanded over the parts of its operands."""
    listed = op.name == "einsum"
    given = op.input(0) if listed else op.inputs()
    if len(given) > 3:
        op.refuse("it takes at most three operands where one is complex")
    # Each part, with the power of i that it carries.
    choices = [enumerate(x if isinstance(x, Complex) else [x]) for x in given]
    terms: tuple[list[ir.Value], ...] = ([], [])
    for choice in itertools.product(*choices):
        powers, parts = zip(*choice, strict=True)
        term = _on_parts(graph, op, *([list(parts)] if listed else parts))
        terms[sum(powers) % 2].append(graph.op.Neg(term) if sum(powers) >= 2 else term)
    return Complex(*(functools.reduce(graph.op.Add, each) for each in terms))


def _assign(graph: Graph, op: Op) -> Complex:
    x, value = (as_complex(graph, op.input(i), PART_TYPES[op.dtype()]) for i in (0, 1))
    return Complex(*(_on_parts(graph, op, *parts) for parts in zip(x, value, strict=True)))


def _full(graph: Graph, op: Op) -> Complex:
    dtype = PART_TYPES[op.dtype()]
    if op.name == "full":
        shape, value = op.attr("shape"), complex(op.attr("value"))
        return Complex(*(fill(graph, shape, part, dtype) for part in (value.real, value.imag)))
    parts = as_complex(graph, op.input(0), dtype)
    return parts.map(lambda part: fill(graph, op.input(1), part, dtype))


def _exp(graph: Graph, op: Op) -> Complex:
    o, x = graph.op, op.input(0)
    size = o.Exp(x.real)
    return Complex(o.Mul(size, o.Cos(x.imag)), o.Mul(size, o.Sin(x.imag)))


def _of_the_real_part(graph: Graph, op: Op) -> Any:
    return built_in_mappers()[op.name](graph, op.with_input(0, op.input(0).real))


def _operands(graph: Graph, op: Op) -> list[Complex]:
    return [as_complex(graph, x, PART_TYPES[op.dtype()]) for x in op.inputs()]


def _cast(graph: Graph, op: Op) -> Complex | ir.Value:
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
    "einsum": _multilinear,
    "exp": _exp,
    "full": _full,
    "full_with_tensor": _full,
    "matmul": _multilinear,
    "multiply": lambda graph, op: _product(graph, *_operands(graph, op)),
    "scale": _scale,
    "set_value_with_tensor": _assign,
    "shape": _of_the_real_part,
    "shape64": _of_the_real_part,
    "subtract": _sum,
}
