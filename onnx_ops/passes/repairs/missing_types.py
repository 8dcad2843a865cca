"""onnxruntime lacks kernels for many types that ONNX allows, and does not load a model with one.

Such a node computes in a wider type, or by a formula. The tables describe the CPU provider of
onnxruntime 1.20, the oldest that we support.
"""

from collections.abc import Callable
from typing import Any

import onnx
import onnx_ir as ir

from onnx_ops.graph.editing import attributes_of
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.targets import Target
from onnx_ops.graph.tensors import cast

_T = ir.DataType
_SMALL = {_T.BOOL, _T.UINT8, _T.INT8, _T.INT16}
_ARITHMETIC = "Add Div Einsum Greater GreaterOrEqual Less LessOrEqual Max Min Mul Pow Sub TopK"
# The operators that have no kernel for a type.
_LACKING = {
    dtype: frozenset(names.split())
    for dtype, names in {
        _T.BOOL: "Resize Unique Where",
        _T.UINT8: f"{_ARITHMETIC} Equal Trilu Unique",
        _T.INT8: f"{_ARITHMETIC} Equal NonZero Trilu Where",
        _T.INT16: f"{_ARITHMETIC} ArgMax ArgMin Clip Equal Neg NonZero Pad Relu Resize Trilu"
        " Unique Where",
        _T.INT32: "Col2Im Gemm PRelu Trilu Unique",
        _T.INT64: "Col2Im Gemm PRelu Relu Resize",
        _T.DOUBLE: "Col2Im Acos Acosh Asin Asinh Atan Atanh AveragePool Conv"
        " ConvTranspose Cos Cosh Det Elu Erf GRU Gelu GlobalAveragePool GlobalLpPool GlobalMaxPool"
        " HardSigmoid HardSwish Hardmax InstanceNormalization LRN LSTM LeakyRelu LpPool MaxRoiPool"
        " MaxUnpool Mish NonZero PRelu RNN Resize Selu Sinh Softplus Softsign Tan ThresholdedRelu",
    }.items()
}
# These have a kernel for bfloat16, or do not look at the elements.
_MOVES = """
    BitCast Cast Concat Flatten Gather GatherElements GatherND Identity If Loop Optional
    OptionalGetElement OptionalHasElement Reshape Scan SequenceConstruct SequenceInsert Shape Size
    Slice Split SplitToSequence Squeeze Transpose Unsqueeze
"""


def _below_zero(o: Any, x: ir.Value, below: ir.Value) -> ir.Value:
    return o.Where(o.Less(x, 0), below, x)


def _elu(o: Any, x: ir.Value, alpha: float) -> ir.Value:
    return _below_zero(o, x, o.Mul(o.Sub(o.Exp(x), 1), alpha))


def _softplus(o: Any, x: ir.Value) -> ir.Value:
    return o.Add(o.Relu(x), o.Log(o.Add(o.Exp(o.Neg(o.Abs(x))), 1)))


def _cos(o: Any, x: ir.Value) -> ir.Value:
    half = o.Sin(o.Mul(x, 0.5))
    return o.Sub(1, o.Mul(o.Add(half, half), half))


def _cosh(o: Any, x: ir.Value) -> ir.Value:
    return o.Mul(o.Add(o.Exp(x), o.Exp(o.Neg(x))), 0.5)


# Each takes `graph.op`, the inputs and the attributes, and keeps the precision of its type.
_FORMULAS: dict[str, Callable[..., ir.Value]] = {
    "Cos": _cos,
    "Cosh": _cosh,
    "Elu": _elu,
    "HardSigmoid": lambda o, x, alpha, beta: o.Clip(o.Add(o.Mul(x, alpha), beta), 0, 1),
    "HardSwish": lambda o, x: o.Div(o.Mul(x, o.Clip(o.Add(x, 3), 0, 6)), 6),
    "LeakyRelu": lambda o, x, alpha: _below_zero(o, x, o.Mul(x, alpha)),
    "Mish": lambda o, x: o.Mul(x, o.Tanh(_softplus(o, x))),
    "NonZero": lambda o, x: o.NonZero(o.Cast(x, to=_T.BOOL)),
    "PRelu": lambda o, x, slope: _below_zero(o, x, o.Mul(x, slope)),
    "Relu": lambda o, x: o.Where(o.Less(x, 0), 0, x),
    "Selu": lambda o, x, alpha, gamma: o.Mul(_elu(o, x, alpha), gamma),
    "Sinh": lambda o, x: o.Mul(o.Tanh(x), _cosh(o, x)),
    "Softplus": _softplus,
    "Softsign": lambda o, x: o.Div(x, o.Add(o.Abs(x), 1)),
    "Tan": lambda o, x: o.Div(o.Sin(x), _cos(o, x)),
    "ThresholdedRelu": lambda o, x, alpha: o.Where(o.Greater(x, alpha), x, 0),
}


def _typed_port(node: ir.Node) -> int:
    return 1 if node.op_type == "Where" else 0


def type_without_kernel(node: ir.Node, opset: int, target: Target) -> ir.DataType | None:
    value = node.inputs[_typed_port(node)] if node.inputs and not node.domain else None
    if value is None or not isinstance(value.type, ir.TensorType):
        return None
    dtype = value.type.dtype
    if dtype == _T.BFLOAT16:
        # The CUDA provider has its own kernels for it.
        return None if target == "cuda" or node.op_type in _MOVES.split() else dtype
    if dtype == _T.FLOAT16 and node.op_type.startswith("Scatter"):
        return None if node.attributes.get_string("reduction", "none") == "none" else dtype
    if node.op_type in _LACKING.get(dtype, ()):
        # The runtime has a formula of its own for this form of Gelu.
        return None if node.attributes.get_string("approximate") == "tanh" else dtype
    # torch's exporter also emits small types that ONNX itself does not allow.
    if dtype in _SMALL and onnx.defs.has(node.op_type, opset):
        allowed = onnx.defs.get_schema(node.op_type, opset).inputs[_typed_port(node)].types
        return None if f"tensor({dtype.name.lower()})" in allowed else dtype
    return None


def rewrite(graph: Graph, node: ir.Node) -> list[ir.Value]:
    dtype = node.inputs[_typed_port(node)].dtype  # type: ignore[union-attr]
    assert dtype is not None
    if dtype != _T.BFLOAT16 and node.op_type in _FORMULAS:
        declared = onnx.defs.get_schema(node.op_type, graph.opset).attributes
        defaults = {name: each.default_value.f for name, each in declared.items()}
        return [_FORMULAS[node.op_type](graph.op, *node.inputs, **defaults | attributes_of(node))]
    if (wide := _wider(node.op_type, dtype)) is None:
        advice = "its kernels are complete only for float32, so use that"
        raise ValueError(f"onnxruntime has no {node.op_type} for {dtype.numpy()}; {advice}")
    return in_wider_type(graph, node, dtype, wide)


def in_wider_type(
    graph: Graph, node: ir.Node, dtype: ir.DataType, wide: ir.DataType
) -> list[ir.Value]:
    """Return a node's outputs, having computed in `wide` what it computes in `dtype`."""
    schema = onnx.defs.get_schema(node.op_type, graph.opset)
    group = schema.inputs[_typed_port(node)].type_str

    def is_narrow(x: ir.Value, ports: Any, position: int) -> bool:
        return ports[min(position, len(ports) - 1)].type_str == group or x.dtype == dtype != _T.BOOL

    inputs = [
        cast(graph, x, wide) if x and is_narrow(x, schema.inputs, i) else x
        for i, x in enumerate(node.inputs)
    ]
    settings, count = node.attributes.values(), len(node.outputs)
    graph.nodes.append(new := ir.Node("", node.op_type, inputs, settings, num_outputs=count))
    return [
        cast(graph, y, dtype) if is_narrow(old, schema.outputs, i) else y
        for i, (y, old) in enumerate(zip(new.outputs, node.outputs, strict=True))
    ]


def _wider(op_type: str, dtype: ir.DataType) -> ir.DataType | None:
    """Return a type that holds every value of `dtype`, and that has a kernel."""
    if dtype in (_T.BFLOAT16, _T.FLOAT16):
        return _T.FLOAT
    choices = [_T.INT32, _T.INT64] if dtype in _SMALL or dtype == _T.INT32 else []
    return next((wide for wide in choices if op_type not in _LACKING[wide]), None)
