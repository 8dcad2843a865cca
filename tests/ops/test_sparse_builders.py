"""The builders of sparse pooling, neighbour maps, and dense and added tensors."""

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onnx_ops
from onnx_ops.builders import sparse
from tests.backends import Backend
from tests.ops import sparse_inputs as inputs
from tests.ops.sparse_inputs import assert_same_bits
from tests.references import sparse as reference

fixed_or_not = pytest.mark.parametrize("fixed", [True, False], ids=["fixed", "varying"])


def run(builder, indices, values, shape, fixed):
    graph = onnx_ops.Graph()
    x = onnx_ops.sparse_input(graph, values.shape[1], shape if fixed else None)
    model = graph.build({f"y{i}": y for i, y in enumerate(builder(graph, x))})
    onnx.checker.check_model(model, full_check=True)
    feeds = {"indices": indices, "values": values} | ({} if fixed else {"shape": np.int64(shape)})
    return Backend().session(model).run(None, feeds)


def check_pool(rng, shape, fixed, window, **arguments):
    indices = reference.random_sites(rng, shape, 200)
    values = inputs.random_values(rng, (len(indices), 2))
    expected = reference.sparse_max_pool3d(indices, values, shape, **window)
    result = run(
        lambda graph, x: onnx_ops.sparse_max_pool3d(graph, x, window["kernel_shape"], **arguments),
        *(indices, values, shape, fixed),
    )
    assert_same_bits(result, [*expected, reference.output_shape(shape, **window)])
    return result[2].tolist()


@fixed_or_not
@settings(max_examples=20)
@given(rng=inputs.generators, placed=inputs.windows())
def test_uneven_pads(fixed, rng, placed):
    window, shape = placed
    padding = list(zip(window["pads"][:3], window["pads"][3:], strict=True))
    arguments = {"stride": window["strides"], "dilation": window["dilations"]}
    check_pool(rng, shape.tolist(), fixed, window, padding=padding, **arguments)


@fixed_or_not
@settings(max_examples=20)
@given(rng=inputs.generators, placed=inputs.windows(), sizes=inputs.several(1, 12))
def test_same_padding(fixed, rng, placed, sizes):
    window = placed[0]
    kernel, strides, dilations = (
        np.array(window[name]) for name in ("kernel_shape", "strides", "dilations")
    )
    counts = -(-np.array(sizes) // strides)
    total = np.maximum((counts - 1) * strides + dilations * (kernel - 1) + 1 - sizes, 0)
    window["pads"] = [*total // 2, *(total - total // 2)]
    arguments = {"stride": window["strides"], "dilation": window["dilations"]}
    assert check_pool(rng, [2, *sizes], fixed, window, padding="SAME", **arguments) == [2, *counts]


@fixed_or_not
@settings(max_examples=20)
@given(
    rng=inputs.generators,
    kernel=st.integers(1, 4),
    stride=st.integers(1, 4),
    pad=st.integers(0, 2),
    sizes=inputs.several(4, 12),
)
def test_ceil_mode_keeps_windows_that_start_before_the_end(fixed, rng, kernel, stride, pad, sizes):
    pad, size = min(pad, kernel // 2), np.array(sizes)
    counts = -(-(size + 2 * pad - kernel) // stride) + 1
    counts -= (counts - 1) * stride >= size + pad
    after = np.maximum((counts - 1) * stride + kernel - size - pad, 0)
    window = inputs.cube(kernel, stride) | {"pads": [pad, pad, pad, *after]}
    check_pool(rng, [1, *sizes], fixed, window, stride=stride, padding=pad, ceil_mode=True)


def test_the_stride_defaults_to_the_kernel():
    assert check_pool(np.random.default_rng(0), [1, 7, 9, 3], True, inputs.cube(3, 3)) == [
        1,
        2,
        3,
        1,
    ]


@pytest.mark.parametrize("coordinate", [-1, 5])
def test_same_padding_at_run_time_moves_no_site_into_the_grid(coordinate):
    with pytest.raises(Exception, match=r"row 0 of indices.*outside"):
        run(
            lambda graph, x: onnx_ops.sparse_max_pool3d(graph, x, 3, 2, "SAME"),
            *(np.int32([[0, 0, 0, coordinate]]), np.float32([[1]]), [1, 5, 5, 5], False),
        )


def test_a_fixed_shape_is_folded_through_the_layers():
    graph = onnx_ops.Graph()
    x = onnx_ops.sparse_input(graph, 4, (2, 41, 100, 60))
    x = onnx_ops.sparse_max_pool3d(graph, onnx_ops.sparse_max_pool3d(graph, x, 3, 2, 1), 2)
    dense = onnx_ops.sparse_to_dense(graph, x, "NCDHW")
    assert list(dense.shape) == [2, 4, 10, 25, 15]
    operators = [node.op_type for node in graph.build({"y": dense}).graph.node]
    assert [name for name in operators if name != "Constant"] == [
        *["SparseMaxPool3D"] * 2,
        "SparseToDense",
    ]


@fixed_or_not
def test_the_other_builders_together(fixed):
    def builder(graph, x):
        again = onnx_ops.dense_to_sparse(graph, onnx_ops.sparse_to_dense(graph, x))
        sites, down, shape = sparse.strided_neighbors(graph, x, 3, 2, 1)
        maps = sparse.submanifold_neighbors(graph, x, 3), sparse.inverse_neighbors(graph, down, x)
        return [*onnx_ops.sparse_add(graph, x, again), again.shape, sites, down, shape, *maps]

    rng, shape, window = np.random.default_rng(0), (2, 5, 6, 7), inputs.cube(3, 2, 1)
    indices = reference.random_sites(rng, shape, 100)
    values = rng.standard_normal((len(indices), 3), np.float32)
    sites, down = reference.strided_neighbors(indices, shape, **window)
    expected = [
        *reference.sparse_add(indices.astype(np.int64), values, indices, values),
        *(np.int64(shape), np.int64(shape), sites, down, np.int64([2, 3, 3, 4])),
        reference.submanifold_neighbors(indices, [3, 3, 3]),
        reference.inverse_neighbors(down, indices),
    ]
    assert_same_bits(run(builder, indices, values, shape, fixed), expected)


def other(graph, channels=4, shape=(1, 8, 8, 8), **types):
    return onnx_ops.sparse_input(graph, channels, shape, prefix="other_", **types)


@pytest.mark.parametrize(
    ("builder", "message"),
    [
        (lambda g, x: other(g, shape=(8, 8, 8)), r"shape is \(8, 8, 8\)"),
        (lambda g, x: onnx_ops.sparse_max_pool3d(g, x, 0), "SparseMaxPool3D.*kernel_size"),
        (lambda g, x: onnx_ops.sparse_max_pool3d(g, x, 9), "does not fit"),
        (lambda g, x: onnx_ops.sparse_max_pool3d(g, x, 4000, 1), "the limit is 32768"),
        (lambda g, x: onnx_ops.sparse_max_pool3d(g, x, 2, 2, 2**62), "SparseMaxPool3D.*pad"),
        (lambda g, x: onnx_ops.sparse_max_pool3d(g, other(g, dtype=np.int32), 2), "is int32"),
        (lambda g, x: onnx_ops.sparse_max_pool3d(g, x._replace(indices=x.shape), 2), "nnz, 4"),
        (lambda g, x: sparse.submanifold_neighbors(g, x, 33), "35937 taps"),
        (lambda g, x: onnx_ops.sparse_to_dense(g, x, "NCHW"), "got 'NCHW'"),
        (lambda g, x: onnx_ops.dense_to_sparse(g, x.values), "N, D, H, W, C"),
        (lambda g, x: onnx_ops.sparse_add(g, x, other(g, channels=5)), r"got \[4, 5\]"),
        (lambda g, x: onnx_ops.sparse_add(g, x, other(g, shape=(1, 8, 8, 9))), "must be equal"),
    ],
)
def test_bad_arguments_are_refused_while_building(builder, message):
    graph = onnx_ops.Graph()
    with pytest.raises(ValueError, match=message):
        builder(graph, onnx_ops.sparse_input(graph, 4, (1, 8, 8, 8)))
