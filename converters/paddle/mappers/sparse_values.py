"""Sparse ops that work row by row: activations, batch norm and arithmetic."""

from dataclasses import replace

import onnx_ir as ir

import onnx_ops
from onnx_ops.converters.paddle.coo import Coo, coalesced, if_sorted, mark_sorted
from onnx_ops.converters.paddle.op import Op
from onnx_ops.converters.paddle.registry import built_in_mappers, mapper
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.tensors import cast, fill
from onnx_ops.graph.values import rank
from onnx_ops.operators.sparse.tensor import SparseTensor

_LIKE_DENSE = "abs asin asinh atan atanh expm1 log1p relu relu6 sin sinh sqrt square tan tanh"


@mapper(*(f"{name}_coo_sp" for name in _LIKE_DENSE.split()))
def like_dense(graph: Graph, op: Op) -> Coo:
    x: Coo = op.input(0)
    dense = op.with_input(0, x.tensor.values)
    dense.plain_name = op.name.removesuffix("_coo_sp")
    return x.with_values(built_in_mappers()[dense.plain_name](graph, dense))


_WITH_A_NUMBER = {"pow_coo_sp": ("Pow", "factor"), "divide_scalar_coo_sp": ("Div", "scalar")}


@mapper(*_WITH_A_NUMBER)
def with_a_number(graph: Graph, op: Op) -> Coo:
    x: Coo = op.input(0)
    op_type, attribute = _WITH_A_NUMBER[op.name]
    return x.with_values(graph.standard(op_type, x.tensor.values, op.attr(attribute)))


@mapper("scale_coo_sp")
def scale(graph: Graph, op: Op) -> Coo:
    x: Coo = op.input(0)
    op.require("bias", 0)
    op.ignore("bias_after_scale")
    return x.with_values(graph.op.Mul(x.tensor.values, op.attr("scale")))


@mapper("leaky_relu_coo_sp")
def leaky_relu(graph: Graph, op: Op) -> Coo:
    x: Coo = op.input(0)
    return x.with_values(graph.op.LeakyRelu(x.tensor.values, alpha=op.attr("alpha")))


@mapper("softmax_coo_sp")
def softmax(graph: Graph, op: Op) -> Coo:
    x: Coo = op.input(0)
    op.require("axis", -1, 4 - x.planar)
    return x.with_values(graph.op.Softmax(x.tensor.values, axis=1))


@mapper("cast_coo_sp")
def cast_parts(graph: Graph, op: Op) -> Coo:
    x: Coo = op.input(0)
    op.ignore("value_dtype")  # The declared type repeats it.
    indices, values, shape = x.tensor
    types = {
        "int32": ir.DataType.INT32,
        "int64": ir.DataType.INT64,
        "Undefined(ALL_DTYPE)": indices.dtype,
    }
    indices = cast(graph, indices, op.choice("index_dtype", types))
    return Coo(SparseTensor(indices, cast(graph, values, op.dtype()), shape), x.planar)


@mapper("batch_norm_sp_")
def batch_norm(graph: Graph, op: Op) -> Coo:
    x, mean, variance, weight, bias = op.inputs()
    op.ignore("momentum", "data_format")  # The values are [nnz, C] in either format.
    testing = op.attr("is_test") & (not op.attr("trainable_statistics"))
    if not (op.attr("use_global_stats") or testing):
        op.refuse("it uses each batch's own statistics; save the layer in eval mode")
    inputs = x.tensor.values, weight, bias, mean, variance
    return x.with_values(graph.op.BatchNormalization(*inputs, epsilon=op.attr("epsilon")))


@mapper("add_coo_dense_sp")
def add_bias(graph: Graph, op: Op) -> Coo:
    x, bias = op.inputs()
    if rank(bias) != 1:
        op.refuse("Paddle can add only a vector of channels to a sparse tensor")
    return x.with_values(graph.op.Add(x.tensor.values, bias))


_BINARY = {"add_coo_coo_sp": "Add", "subtract_coo_coo_sp": "Sub", "multiply_coo_coo_sp": "Mul"}


@mapper(*_BINARY)
def binary(graph: Graph, op: Op) -> Coo:
    x, y = op.inputs()
    op_type = _BINARY[op.name]
    a, b = x.tensor, y.tensor
    if a.indices is not b.indices:
        name = f"sparse {op.name.partition('_')[0]}"
        a, b = (
            coalesced(graph, t._replace(values=if_sorted(graph, t.values, t, name))) for t in (a, b)
        )
    if a.indices is b.indices:
        return replace(x, tensor=a).with_values(graph.standard(op_type, a.values, b.values))
    if op_type == "Add":
        return Coo(mark_sorted(onnx_ops.sparse_add(graph, a, b)), x.planar)
    a, b = _on_union(graph, a, b), _on_union(graph, b, a)
    return Coo(a, x.planar).with_values(graph.standard(op_type, a.values, b.values))


def _on_union(graph: Graph, x: SparseTensor, other: SparseTensor) -> SparseTensor:
    zeros = fill(graph, graph.op.Shape(other.values), 0, other.values.dtype)
    return mark_sorted(onnx_ops.sparse_add(graph, x, other._replace(values=zeros)))
