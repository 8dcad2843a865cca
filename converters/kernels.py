"""Keeps a converted model to the element types that onnxruntime has kernels for.

ONNX allows many types that the runtime lacks, and a model with one such node does not load. The
tables describe the CPU provider of onnxruntime 1.20, the oldest that we support.
"""

from collections.abc import Callable
from typing import Any

import onnx
import onnx_ir as ir
from onnx_ir.passes import common

from onnx_ops.graph import Graph
from onnx_ops.passes.replace import replace_node
from onnx_ops.targets import Target

_T = ir.DataType
_SMALL = {_T.BOOL, _T.UINT8, _T.INT8, _T.INT16}
_ARITHMETIC = "Add Div Einsum Greater GreaterOrEqual Less LessOrEqual Max Min Mul Pow Sub TopK"
_ON_FLOAT32_ALONE = "Col2Im DeformConv"
# The operators that have no kernel for a type.
_LACKING = {
    dtype: frozenset(names.split())
    for dtype, names in {
        _T.BOOL: "Resize Unique Where",
        _T.UINT8: f"{_ARITHMETIC} Equal Trilu Unique",
        _T.INT8: f"{_ARITHMETIC} Equal NonZero Trilu Where",
        _T.INT16: f"{_ARITHMETIC} ArgMax ArgMin Clip Equal Neg NonZero Pad Relu Resize Trilu"
        " Unique Where",
        _T.INT32: f"{_ON_FLOAT32_ALONE} Gemm PRelu Trilu Unique",
        _T.INT64: f"{_ON_FLOAT32_ALONE} Gemm PRelu Relu Resize",
        _T.DOUBLE: f"{_ON_FLOAT32_ALONE} Acos Acosh Asin Asinh Atan Atanh AveragePool Conv"
        " ConvTranspose Cos Cosh Det Elu Erf GRU Gelu GlobalAveragePool GlobalLpPool GlobalMaxPool"
        " HardSigmoid HardSwish Hardmax InstanceNormalization LRN LSTM LeakyRelu LpPool MaxRoiPool"
        " MaxUnpool Mish NonZero PRelu RNN Resize Selu Sinh Softplus Softsign Tan ThresholdedRelu",
    }.items()
}
# These have a kernel for bfloat16, or do not look at the elements.
_MOVES = "Cast Concat Flatten Gather GatherElements GatherND Identity If Loop Reshape Scan Shape"
_MOVES += " SequenceConstruct SequenceInsert Size Slice Split Squeeze Transpose Unsqueeze"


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


def fit_to_kernels(model: ir.Model, target: Target) -> dict[ir.Node, str]:
    """Compute in a wider type or by a formula where a kernel is missing. Return what is left."""
    opset = model.opset_imports[""]
    misfits = [
        (node, dtype)
        for node in model.graph.all_nodes()
        if (dtype := _type_without_kernel(node, opset)) is not None
        # The CUDA provider has its own kernels for bfloat16.
        and (dtype, target) != (_T.BFLOAT16, "cuda")
    ]
    if misfits:
        common.RemoveUnusedNodesPass()(model)
    left = {}
    for node, dtype in misfits:
        if node.graph is not None and not _rewrite(node, dtype, opset):
            left[node] = f"onnxruntime has no {node.op_type} for {dtype.numpy()}; use float32"
    return left


def _typed_port(node: ir.Node) -> int:
    return 1 if node.op_type == "Where" else 0


def _type_without_kernel(node: ir.Node, opset: int) -> ir.DataType | None:
    value = node.inputs[_typed_port(node)] if node.inputs and not node.domain else None
    if value is None or not isinstance(value.type, ir.TensorType):
        return None
    dtype = value.type.dtype
    if dtype == _T.BFLOAT16:
        return None if node.op_type in _MOVES.split() else dtype
    if dtype == _T.FLOAT16 and node.op_type.startswith("Scatter"):
        return None if node.attributes.get_string("reduction", "none") == "none" else dtype
    if node.op_type in _LACKING.get(dtype, ()):
        return dtype
    # torch's exporter also emits small types that ONNX itself does not allow.
    if dtype in _SMALL:
        allowed = onnx.defs.get_schema(node.op_type, opset).inputs[_typed_port(node)].types
        return None if f"tensor({dtype.name.lower()})" in allowed else dtype
    return None


def _rewrite(node: ir.Node, dtype: ir.DataType, opset: int) -> bool:
    graph, schema = Graph(opset), onnx.defs.get_schema(node.op_type, opset)
    attributes = {name: attribute.value for name, attribute in node.attributes.items()}
    if dtype != _T.BFLOAT16 and node.op_type in _FORMULAS:
        defaults = {name: each.default_value.f for name, each in schema.attributes.items()}
        results = [_FORMULAS[node.op_type](graph.op, *node.inputs, **defaults | attributes)]
    elif wide := _wider(node.op_type, dtype):
        inputs = [
            graph.op.Cast(x, to=wide) if x is not None and x.dtype == dtype else x
            for x in node.inputs[_typed_port(node) :]
        ]
        inputs = [*node.inputs[: _typed_port(node)], *inputs]
        made = graph.standard(node.op_type, *inputs, outputs=len(node.outputs), **attributes)
        group = schema.inputs[_typed_port(node)].type_str
        results = [
            graph.op.Cast(y, to=dtype) if port.type_str == group else y
            for y, port in zip(made if node.outputs[1:] else [made], schema.outputs, strict=False)
        ]
    else:
        return False
    replace_node(node, graph, results)
    return True


def _wider(op_type: str, dtype: ir.DataType) -> ir.DataType | None:
    """Return a type that holds every value of `dtype`, and that has a kernel."""
    if dtype in (_T.BFLOAT16, _T.FLOAT16):
        return _T.FLOAT
    choices = [_T.INT32, _T.INT64] if dtype in _SMALL or dtype == _T.INT32 else []
    return next((wide for wide in choices if op_type not in _LACKING[wide]), None)
