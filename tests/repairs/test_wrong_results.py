"""Each test shows onnxruntime's wrong answer, and then the right one after the repair.

When a first half fails on a new onnxruntime, that repair serves only the older ones.
"""

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from onnx_ops.converters import from_onnx, verify
from tests.backends import Backend
from tests.bodies.runtimes import run_reference, run_stock
from tests.repairs.sources import built, converted, parse

NAN = np.nan


def test_scatter_nd_loses_updates(route):
    source = parse("""(float[8,16] x, int64[N,1] i, float[N,16] v) => (float[8,16] y) {
        y = ScatterND<reduction = "add">(x, i, v) }""")
    count = 200_000
    x, v = np.zeros((8, 16), np.float32), np.ones((count, 16), np.float32)
    feeds = {"x": x, "i": np.arange(count)[:, None] % 8, "v": v}

    def loses_updates(model, runs):
        session = Backend().session(model, threads=4)
        return any((session.run(None, feeds)[0] != count / 8).any() for _ in range(runs))

    assert loses_updates(source, 5000)
    assert not loses_updates(route(source), 20)


@given(st.data(), st.sampled_from(["add", "mul", "max", "min"]), st.booleans())
def test_a_repaired_scatter_is_onnxs_at_any_rank(data, reduction, ranks_known):
    shape = data.draw(arrays.array_shapes(max_dims=4, max_side=3))
    depth = data.draw(st.integers(0 if ranks_known else 1, len(shape)))
    batch = data.draw(arrays.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=3))
    rng, sizes = np.random.default_rng(0), np.array(shape[:depth], np.int64)
    feeds = {
        "x": rng.integers(-3, 4, shape).astype(np.float32),
        "i": rng.integers(-sizes, sizes, (*batch, depth)),
        "v": rng.integers(-3, 4, (*batch, *shape[depth:])).astype(np.float32),
    }
    x, i, v = (str(list(a.shape)) if ranks_known else "[]" for a in feeds.values())
    source = parse(f"""(float{x} x, int64{i} i, float{v} v) => (float{x} y) {{
        y = ScatterND<reduction = "{reduction}">(x, i, v) }}""")
    model = converted(source)
    assert "ScatterND" not in {node.op_type for node in model.graph.node}
    np.testing.assert_array_equal(
        run_stock(model, feeds), run_reference(source, feeds), strict=True
    )


def test_unique_loses_numbers_to_nan(route):
    source = parse(
        """(float[N] x) => (float[?] y, int64[?] f, int64[?] i, int64[?] c) {
        y, f, i, c = Unique(x) }"""
    )
    feeds = {"x": np.float32([NAN, 2, 1, NAN, 2])}
    assert len(run_stock(source, feeds)[0]) == 1
    expected = [1, 2, NAN, NAN], [2, 1, 0, 3], [2, 1, 0, 3, 1], [1, 2, 1, 1]
    np.testing.assert_equal(tuple(run_stock(route(source), feeds)), expected)


def test_unique_rows_keep_nan(route):
    source = parse("(float[N,2] x) => (float[?,2] y) { y = Unique<axis = 0>(x) }")
    feeds = {"x": np.float32([[NAN, 1], [3, 1], [0, 1], [3, 1]])}
    assert len(run_stock(source, feeds)[0]) == 1
    np.testing.assert_equal(run_stock(route(source), feeds)[0], [[0, 1], [3, 1], [NAN, 1]])


@given(
    arrays.arrays(
        np.float32,
        arrays.array_shapes(min_dims=2, max_dims=3, max_side=4),
        elements=st.sampled_from([-np.inf, -1.0, 0.0, 2.0, np.inf]),
    ),
    st.sampled_from(["", ", axis = 0", ", axis = 1", ", axis = -1"]),
    st.sampled_from([0, 1]),
)
def test_a_repaired_unique_is_the_same_without_nan(x, axis, ordered):
    source = parse(f"""(float{list(x.shape)} x)
        => (float[] y, int64[?] f, int64[?] i, int64[?] c) {{
        y, f, i, c = Unique<sorted = {ordered}{axis}>(x) }}""")
    np.testing.assert_equal(run_stock(converted(source), {"x": x}), run_stock(source, {"x": x}))


@pytest.mark.parametrize(
    "node", ["y = DFT<onesided = 1>(x)", "s = STFT(x, length, , length) y = Squeeze(s, first)"]
)
def test_transforms_lose_digits(route, node):
    source = parse(f"""(float[1,N,1] x) => (float[1,?,2] y)
        <int64 length = {{5000}}, int64[1] first = {{0}}> {{ {node} }}""")
    x = np.random.default_rng(0).standard_normal((1, 5000, 1), np.float32)
    expected = np.fft.rfft(x.ravel().astype(np.float64))

    def error(model):
        (y,) = run_stock(model, {"x": x})
        assert y.dtype == np.float32
        return abs(y[0] @ [1, 1j] - expected).max() / abs(expected).max()

    assert error(source) > 1e-4
    assert error(route(source)) < 1e-6


@pytest.mark.parametrize(("opset", "weights"), [(18, 2), (21, 4)])
def test_group_norm_is_noise_far_from_zero(route, opset, weights):
    if route is built and opset < 21:
        pytest.skip("onnx has deprecated this version, so only a file can hold it")
    source = parse(
        f"""(float[N,4,H,W] x, float[{weights}] s, float[{weights}] b) => (float[N,4,H,W] y) {{
        y = GroupNormalization<num_groups = 2, epsilon = 0.25>(x, s, b) }}""",
        opset,
    )
    x = np.random.default_rng(0).standard_normal((3, 4, 5, 7), np.float32) + 1000
    scale = np.arange(1, weights + 1, dtype=np.float32)
    groups = x.astype(np.float64).reshape(3, 2, -1)
    y = (groups - groups.mean(2, keepdims=True)) / np.sqrt(groups.var(2, keepdims=True) + 0.25)
    expected = (y.reshape(3, weights, -1) * scale[:, None] - scale[:, None]).reshape(x.shape)
    feeds = {"x": x, "s": scale, "b": -scale}
    assert not abs(run_stock(source, feeds)[0] - expected).max() < 0.05
    np.testing.assert_allclose(run_stock(route(source), feeds)[0], expected, atol=2e-3)


def padded_pool(pool, amount, between):
    return parse(
        f"""(float[1,1,1,3] x) => (float[1,1,1,?] y)
        <int64[8] pads = {{0, 0, 0, {amount}, 0, 0, 0, {amount}}}> {{
        a = Pad(x, pads)
        b = {between}(a)
        y = {pool}<kernel_shape = [1, 2], pads = [0, 0, 0, 0]>(b) }}""",
        18,
    )


@pytest.mark.parametrize("between", ["Identity", "Cast<to = 1>", "Dropout"])
@pytest.mark.parametrize(
    ("pool", "amount", "folded", "right"),
    [
        ("MaxPool", 1, [-1, -1, -2, -3], [0, -1, -2, 0]),
        ("AveragePool", 1, [-1, -1.5, -2.5, -3], [-0.5, -1.5, -2.5, -1.5]),
        ("MaxPool", 2, None, [0, 0, -1, -2, 0, 0]),
    ],
)
def test_a_pool_misses_the_zeros_of_a_pad(route, between, pool, amount, folded, right):
    """1.32 no longer has the fault. `tests/packaging` runs this on 1.20."""
    source, feeds = padded_pool(pool, amount, between), {"x": np.float32([[[[-1, -2, -3]]]])}
    if onnxruntime.__version__.startswith("1.20.") and folded:
        assert run_stock(source, feeds)[0].ravel().tolist() == folded
    elif onnxruntime.__version__.startswith("1.20."):
        with pytest.raises(Exception, match="Pad should be smaller than kernel"):
            run_stock(source, feeds)
    model = route(source)
    assert [len(node.input) for node in model.graph.node if node.op_type == "Pad"] == [4]
    assert run_stock(model, feeds)[0].ravel().tolist() == right


def test_repairs_need_no_types_after_another_librarys_operator():
    source = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
        g (float[2,3] x, int64[4,2] places, float[4] v) => (float[2,3] y) <int32 zero = {0}> {
            a = com.microsoft.Gelu(x)
            i = com.microsoft.ExpandDims(places, zero)
            u = com.microsoft.ExpandDims(v, zero)
            y = ScatterND<reduction = "add">(a, i, u) }""")
    feeds = {
        "x": np.zeros((2, 3), np.float32),
        "places": np.array([[1, -1]] * 4),
        "v": np.ones(4, np.float32),
    }
    model = converted(source)
    assert "ScatterND" not in {node.op_type for node in model.graph.node}
    assert run_stock(model, feeds)[0].tolist() == [[0, 0, 0], [0, 0, 4]]


@pytest.mark.parametrize(
    "text",
    [
        "(float[-1,-1] x) => (float[?] y) { y = Unique(x) }",
        # As after making an input dynamic by hand.
        "(float[N,M] x) => (float[?] y) <float[1,1] a> { a = Abs(x) b = Abs(a) y = Unique(b) }",
        """(float[N,M] x) => (float[] y) <float[1,1] a, int64[1,2] i = {0, 0}, float[1] v = {1}> {
            a = Abs(x) y = ScatterND<reduction = "add">(a, i, v) }""",
        """(float[N,M] x) => (float[?] y) <int64 n = {3}, float[1] one = {1}> {
            y = Loop<body = step (int64 i, bool go, float[1] a) => (bool on, float[?] b) {
                on = Identity(go) u = Unique(a) m = Add(u, u) b = Concat<axis = 0>(u, m)
            }>(n, , one) }""",
    ],
)
def test_repairs_do_not_rely_on_sizes_that_a_file_declares_wrongly(text):
    source, feeds = parse(text), {"x": np.float32([[1, 2, 3], [4, 5, 6]])}
    np.testing.assert_equal(run_stock(converted(source), feeds), run_stock(source, feeds))


def test_a_pad_of_another_rank_than_the_pool(route):
    source = parse("""(float[1,1,1,2] x) => (float[1,1,?] y)
        <int64[8] pads = {0, 0, 0, 1, 0, 0, 0, 1}, int64[3] flat = {1, 1, -1}> {
        a = Pad(x, pads) b = Reshape(a, flat) y = MaxPool<kernel_shape = [2]>(b) }""")
    assert run_stock(route(source), {"x": np.float32([[[[-1, -2]]]])})[0].tolist() == [[[0, -1, 0]]]


def test_verify_does_not_blame_a_model_for_its_repairs(tmp_path):
    onnx.save(
        source := parse("(float[N] x) => (float[?] y) { y = Unique(x) }", 13), tmp_path / "a.onnx"
    )
    feeds = {"x": np.float32([NAN, 1, 2])}
    assert verify(tmp_path / "a.onnx", from_onnx(source), feeds).matches
    assert not verify(tmp_path / "a.onnx", source, feeds).matches
