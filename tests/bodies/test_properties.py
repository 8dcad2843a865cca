"""Bodies on drawn inputs and attributes."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from onnx_ir import DataType

import onnx_ops
from onnx_ops.operators.catalog import SCHEMAS
from onnx_ops.operators.mode.schema import MODE
from tests.backends import Backend, model_of
from tests.bodies.cases import Case, awkward
from tests.bodies.runtimes import assert_same, run_stock, stock_session
from tests.references import mode, pixel_shuffle, sparse

FORMS = st.fixed_dictionaries(
    {"target": st.sampled_from(["cpu", "standard"]), "dynamic": st.booleans()}
)


def integers(count, low, high):
    return st.tuples(*[st.integers(low, high)] * count)


def assert_matches(form, operator, inputs, attributes, expected):
    case = Case(operator, "", inputs, attributes, lambda: expected)
    assert_same(run_stock(case.model(**form), case.feeds), case.expected)


@given(FORMS, st.sampled_from(MODE.types["T"]), arrays.array_shapes(min_side=0), st.data())
def test_mode(form, dtype, shape, data):
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    keepdims = data.draw(st.integers(0, 1))
    assume(shape[axis] > 0)
    x = data.draw(arrays.arrays(dtype.numpy(), shape))
    attributes = {"axis": axis, "keepdims": keepdims}
    assert_matches(form, "Mode", (x,), attributes, mode.mode(x, axis, keepdims))


@given(
    FORMS,
    st.sampled_from(["SparseMaxPool3D", "StridedNeighbors", "SubmanifoldNeighbors"]),
    integers(4, 1, 9),
    st.fixed_dictionaries(
        {
            "kernel_shape": integers(3, 1, 4),
            "dilations": integers(3, 1, 4),
            "strides": integers(3, 1, 6),
            "pads": integers(6, 0, 7),
        }
    ),
    st.integers(0, 200),
)
def test_windows(form, operator, grid, window, count):
    grid = np.array(grid)
    assume(sparse.output_shape(grid, **window).min() > 0)
    indices = sparse.random_sites(np.random.default_rng(count), grid, count)
    inputs = indices, grid
    if operator == "SparseMaxPool3D":
        inputs = indices, awkward("float32", (len(indices), count % 4)), grid
        expected = sparse.sparse_max_pool3d(*inputs, **window)
    elif operator == "StridedNeighbors":
        expected = sparse.strided_neighbors(*inputs, **window)
    else:
        window = {key: window[key] for key in ("kernel_shape", "dilations")}
        expected = sparse.submanifold_neighbors(indices, **window)
    assert_matches(form, operator, inputs, window, expected)


@pytest.mark.parametrize("target", ["cpu", "standard"])
@pytest.mark.parametrize("dtype", [DataType.FLOAT16, DataType.INT8, DataType.BOOL])
def test_a_rounding_cast_before_a_body_survives_optimisation(target, dtype):
    x = np.float32([[3.0001, 3.0002, 3.0003, 0, 0]])

    def build(graph, x):
        return onnx_ops.mode(graph, graph.op.Cast(x, to=dtype))

    results = run_stock(model_of(build, x, target=target), {"x0": x})
    assert_same(results, mode.mode(x.astype(dtype.numpy())))


@pytest.mark.parametrize("target", ["cpu", "standard"])
def test_shuffling_bfloat16(target):
    x = np.arange(24, dtype=np.float32).reshape(1, 4, 2, 3)

    def build(graph, x):
        y = onnx_ops.pixel_shuffle(graph, graph.op.Cast(x, to=DataType.BFLOAT16), 2)
        return graph.op.Cast(y, to=DataType.FLOAT)

    results = run_stock(model_of(build, x, target=target), {"x0": x})
    assert_same(results, [pixel_shuffle.pixel_shuffle(x, 2)])


@pytest.mark.parametrize("target", ["cpu", "standard"])
@pytest.mark.parametrize("dynamic", [False, True])
def test_float16_arithmetic_is_rounded_before_a_body(target, dynamic):
    """onnxruntime computes float16 in float32, and drops the casts that it thinks are idle."""
    large = np.float16([2048, 2048, 2048, 1, 1]).reshape(1, 1, 1, 1, 5)
    small = np.float16([0.25, 0.5, 0.75, 0, 0]).reshape(large.shape)
    tiny = np.full(large.shape, 1e-5, np.float16)

    def build(graph, large, small, tiny):
        _, index = onnx_ops.mode(graph, graph.op.Add(large, small))
        return index, onnx_ops.dense_to_sparse(graph, graph.op.Mul(tiny, tiny)).indices

    model = model_of(build, large, small, tiny, target=target, dynamic=dynamic)
    index, sites = run_stock(model, {"x0": large, "x1": small, "x2": tiny})
    assert index.item() == 2
    assert len(sites) == 0


@pytest.mark.parametrize(
    "operator", ["SparseMaxPool3D", "StridedNeighbors", "SubmanifoldNeighbors", "SparseToDense"]
)
def test_body_and_kernel_accept_the_same_sites(operator):
    names = [port.name for port in SCHEMAS[operator].inputs]
    window = {} if operator == "SparseToDense" else {"kernel_shape": (1, 2, 3)}
    rng = np.random.default_rng(0)

    def draw():
        count = rng.integers(0, 4)
        tensors = {
            "indices": rng.integers(0, 2, (count, 4)) - (rng.random((count, 4)) < 0.02),
            "values": np.ones((count, 1), np.float32),
            "shape": rng.integers(0, 7, 4),
        }
        return Case(operator, "", tuple(tensors[name] for name in names), window)

    def outcome(session, feeds):
        try:
            return [result.tolist() for result in session.run(None, feeds)]
        except Exception:
            return None

    model = draw().model()
    body, kernel = stock_session(model), Backend().session(model)
    outcomes = [(outcome(body, x), outcome(kernel, x)) for x in (draw().feeds for _ in range(200))]
    assert all(first == second for first, second in outcomes)
    assert {first is None for first, _ in outcomes} == {False, True}
