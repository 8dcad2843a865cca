"""What the builders emit, and what they refuse."""

import numpy as np
import onnx_ir as ir
import pytest

import onnx_ops
from onnx_ops import adaptive_avg_pool, adaptive_max_pool, avg_pool, max_pool, max_unpool
from tests.backends import feeds_of, model_of
from tests.pooling.trials import run


def operators(build, shape, dtype=np.float32, target="cpu"):
    graph = onnx_ops.Graph()
    model = graph.build({"y": build(graph, graph.input("x", dtype, shape))}, target)
    return [node.op_type for node in model.graph.node]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("shape", [(1, 3, 224, 224), ("batch", 3, "height", "width")])
@pytest.mark.parametrize(
    ("build", "operator"),
    [
        (lambda g, x: max_pool(g, x, 2), "MaxPool"),
        (lambda g, x: max_pool(g, x, 3, 2, 1, ceil_mode=True), "MaxPool"),
        (lambda g, x: max_pool(g, x, 3, 1, "SAME"), "MaxPool"),
        (lambda g, x: avg_pool(g, x, 2), "AveragePool"),
        (lambda g, x: avg_pool(g, x, 2, ceil_mode=True, exclusive=False), "AveragePool"),
        (lambda g, x: adaptive_avg_pool(g, x, 1), "GlobalAveragePool"),
        (lambda g, x: adaptive_max_pool(g, x, 1), "GlobalMaxPool"),
    ],
)
def test_the_ordinary_case_is_one_node(build, operator, shape, dtype):
    assert operators(build, shape, dtype) == [operator]


@pytest.mark.parametrize("target", ["cuda", "standard"])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_dilation_is_one_node_for_other_targets(rank, target):
    shape = [None] * (rank + 2)
    assert operators(lambda g, x: max_pool(g, x, 3, dilation=2), shape, target=target) == [
        "MaxPool"
    ]


def test_outputs_keep_the_names_of_batch_and_channels():
    graph = onnx_ops.Graph()
    x = graph.input("x", np.float32, ["batch", 9, "width", "channels"])
    y = avg_pool(graph, x, 3, 2, "SAME", data_format="NHWC")
    assert y.shape == ir.Shape(["batch", 5, None, "channels"])


def test_an_output_size_may_be_computed():
    def build(graph, x, size):
        return adaptive_max_pool(graph, x, [size]), adaptive_avg_pool(graph, x, [size])

    x, size = np.float32([[[1, 2, 3, 4, 5]]]), np.array(3, np.int32)
    results = run(model_of(build, x, size), feeds_of(x, size))
    np.testing.assert_allclose(np.ravel(results), [2, 4, 5, 1.5, 3, 4.5], rtol=1e-6)


def test_bfloat16():
    def build(graph, x):
        x = graph.op.Cast(x, to=ir.DataType.BFLOAT16)
        results = [max_pool(graph, x, 2), avg_pool(graph, x, 2), adaptive_max_pool(graph, x, 1)]
        assert {y.dtype for y in results} == {ir.DataType.BFLOAT16}
        return [graph.op.Cast(y, to=ir.DataType.FLOAT) for y in results]

    x = np.float32([[[1, 2]]])
    assert np.ravel(run(model_of(build, x), feeds_of(x))).tolist() == [2, 1.5, 2]


def test_unpooling_defaults_to_the_smallest_input():
    x, indices = np.float32([[[7, 8, 9]]]), np.int64([[[0, 2, 4]]])
    model = model_of(lambda g, *inputs: max_unpool(g, *inputs, 3, 2, 1), x, indices)
    assert run(model, feeds_of(x, indices))[0].tolist() == [[[7, 0, 8, 0, 9]]]


@pytest.mark.parametrize("index", [-1, 4])
def test_unpooling_refuses_an_index_outside_the_plane(index):
    x, indices = np.ones((1, 2, 2), np.float32), np.int32([[[0, index], [0, 2]]])
    model = model_of(lambda g, *inputs: max_unpool(g, *inputs, 2), x, indices)
    with pytest.raises(Exception, match="out of data bounds"):
        run(model, feeds_of(x, indices))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda g, x: max_pool(g, x, 0), "max_pool: kernel_size is 0"),
        (lambda g, x: max_pool(g, x, 2.5), "kernel_size is 2.5"),
        (lambda g, x: max_pool(g, x, (2, 2, 2)), "give one integer or 2"),
        (lambda g, x: max_pool(g, x, 2, -1), "stride is -1"),
        (lambda g, x: max_pool(g, x, 2, padding=2**62), "padding is 4611686018427387904"),
        (lambda g, x: max_pool(g, x, 2, padding="FULL"), "'SAME' or 'VALID'"),
        (lambda g, x: max_pool(g, x, 2, padding=[(1, 1)] * 4), "cannot be padded"),
        (lambda g, x: max_pool(g, x, 3, 1, dilation=4), "window of 9 does not fit a size of 8"),
        (lambda g, x: max_pool(g, x, 9, convention="torch"), "does not fit"),
        (lambda g, x: max_pool(g, x, 2, data_format="NCL"), "use NCHW or NHWC"),
        (lambda g, x: max_pool(g, x, 2, convention="jax"), "convention is 'jax'"),
        (lambda g, x: max_pool(g, g.op.Flatten(x), 2), "1 to 3 spatial axes"),
        (lambda g, x: max_pool(g, g.input("u", np.float32, None), 2), "rank of 'u' is unknown"),
        (lambda g, x: avg_pool(g, g.op.Cast(x, to=ir.DataType.INT32), 2), "input is int32"),
        (lambda g, x: avg_pool(g, x, 2, divisor_override=0), "divisor_override is 0"),
        (lambda g, x: adaptive_avg_pool(g, x, 0), "output_size is 0"),
        (lambda g, x: adaptive_max_pool(g, x, [2]), "give one integer or 2"),
        (lambda g, x: max_unpool(g, x, x, 2), "indices: the input is float32"),
        (lambda g, x: onnx_ops.avg_pool_backward(g, x, x, 2), r"needs \[1, 3, 4, 4\]"),
    ],
)
def test_bad_arguments_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        operators(build, (1, 3, 8, 8))
