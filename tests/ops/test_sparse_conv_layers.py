"""Whole layers from the builders: neighbour search and convolution together."""

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onnx_ops
from tests.references import sparse_conv as reference
from tests.references.sparse import random_sites
from tests.references.sparse_conv import assert_close

SHAPE = (2, 7, 8, 9)


def triples(low, high):
    return st.tuples(*[st.integers(low, high)] * 3)


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def sites(count, dtype=np.int32):
    return random_sites(np.random.default_rng(count), SHAPE, count, dtype)


def check_layers(backend, indices, shape, kernel, strides, pads, dilations):
    """Run one layer of each kind, with the shape as an input."""
    values, weight, bias = normal(len(indices), 3), normal(*kernel, 3, 5), normal(5)
    up_weight = normal(*kernel, 5, 2)
    graph = onnx_ops.Graph()
    x = onnx_ops.sparse_input(graph, 3, index_dtype=indices.dtype)
    window = {"stride": strides, "padding": pads, "dilation": dilations}
    down = onnx_ops.sparse_conv3d(graph, x, weight, bias, **window)
    outputs = {
        "same": onnx_ops.subm_conv3d(graph, x, weight, bias, dilations).values,
        "sites": down.indices,
        "down": down.values,
        "up": onnx_ops.sparse_inverse_conv3d(graph, down, up_weight, like=x, **window).values,
    }
    model = graph.build(outputs)
    feeds = {"indices": indices, "values": values, "shape": np.array(shape)}
    same, out_indices, out_values, up = backend.session(model).run(None, feeds)

    window = strides, pads * 2, dilations
    assert_close(same, reference.subm_conv3d(indices, values, weight, bias, dilations))
    expected = reference.sparse_conv3d(indices, values, shape, weight, bias, *window)
    np.testing.assert_array_equal(out_indices, expected[0], strict=True)
    assert_close(out_values, expected[1])
    assert_close(
        up, reference.sparse_inverse_conv3d(indices, expected[1], shape, up_weight, None, *window)
    )
    return model


@given(
    count=st.sampled_from([0, 1, 30, 150]),
    dtype=st.sampled_from([np.int32, np.int64]),
    window=st.tuples(triples(1, 4), triples(1, 3), triples(0, 2), triples(1, 2)),
)
def test_layers_match_the_reference(backend, count, dtype, window):
    check_layers(backend, sites(count, dtype), SHAPE, *window)


def test_a_grid_far_past_32_bits(backend):
    shape = (32, 41, 65536, 65536)
    corner = (np.array(shape) - SHAPE).astype(np.int32)
    indices = np.concatenate([sites(200) + corner, sites(200)])
    model = check_layers(backend, indices, shape, (3, 3, 3), (2, 2, 2), (1, 1, 1), (1, 1, 1))
    onnx.checker.check_model(model, full_check=True)


def test_a_full_grid_gives_what_dense_convolution_gives(backend):
    dense, weight, bias = normal(*SHAPE, 3), normal(2, 3, 3, 3, 4), normal(4)

    def both(graph, x):
        y = onnx_ops.dense_to_sparse(graph, x)
        y = onnx_ops.sparse_conv3d(graph, y, weight, bias, (1, 2, 3), (1, 1, 0), (2, 1, 2))
        return onnx_ops.sparse_to_dense(graph, y, "NCDHW"), graph.op.Conv(
            graph.op.Transpose(x, perm=[0, 4, 1, 2, 3]),
            weight.transpose(4, 3, 0, 1, 2).copy(),
            bias,
            strides=(1, 2, 3),
            pads=(1, 1, 0) * 2,
            dilations=(2, 1, 2),
        )

    assert_close(*backend.run(both, dense))


@pytest.mark.parametrize("layer", [onnx_ops.subm_conv3d, onnx_ops.sparse_conv3d])
@pytest.mark.parametrize(
    ("indices", "rows", "message"),
    [
        ([[0, 1, 2, 3], [0, 1, 2, 3]], 2, r"\[0, 1, 2, 3\]"),
        ([[0, 1, 2, 3], [0, 7, 2, 3]], 2, "row 1"),
        ([[0, 1, 2, 3], [0, 2, 2, 3]], 3, "values has 3 rows"),
    ],
)
def test_refuses_bad_sites(backend, layer, indices, rows, message):
    graph = onnx_ops.Graph()
    y = layer(graph, onnx_ops.sparse_input(graph, 2, SHAPE), normal(3, 3, 3, 2, 2))
    session = backend.session(graph.build({"y": y.values}))
    with pytest.raises(Exception, match=message):
        session.run(None, {"indices": np.int32(indices), "values": normal(rows, 2)})


@pytest.mark.parametrize(
    ("weight", "bias", "message"),
    [
        (normal(3, 3, 2, 4), None, r"weight has shape \(3, 3, 2, 4\)"),
        (normal(3, 3, 3, 2, 0), None, "no size of 0"),
        (normal(4, 3, 3, 3, 2), None, "values has 2 channels"),
        (normal(3, 3, 3, 2, 4), normal(3), r"bias has shape \(3,\); give \[4\]"),
    ],
)
def test_builders_refuse_bad_weights(weight, bias, message):
    graph = onnx_ops.Graph()
    with pytest.raises(ValueError, match=f"SparseConv: .*{message}"):
        onnx_ops.subm_conv3d(graph, onnx_ops.sparse_input(graph, 2), weight, bias)


def test_builders_refuse_other_types():
    graph = onnx_ops.Graph()
    x = onnx_ops.sparse_input(graph, 2, dtype=np.float16)
    with pytest.raises(ValueError, match="values is float16; cast it to float32"):
        onnx_ops.subm_conv3d(graph, x, normal(3, 3, 3, 2, 2))


def test_an_inverse_layer_needs_the_window_of_the_layer_it_undoes():
    graph, weight = onnx_ops.Graph(), normal(2, 2, 2, 2, 2)
    x = onnx_ops.sparse_input(graph, 2, SHAPE)
    down = onnx_ops.sparse_conv3d(graph, x, weight, stride=2)
    with pytest.raises(ValueError, match="pass the stride"):
        onnx_ops.sparse_inverse_conv3d(graph, down, weight, like=x, stride=1)
