import functools

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import onnx_ops
from tests.backends import feeds_of, model_of
from tests.references.mode import mode as reference

DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"]
NAN, INF = np.nan, np.inf


@functools.cache
def session_for(backend, dtype, rank, axis, keepdim=False, threads=2):
    example = np.zeros([1] * rank, dtype)
    model = model_of(lambda graph, x: onnx_ops.mode(graph, x, axis, keepdim), example)
    return backend.session(model, threads)


def assert_same_bits(actual, expected):
    for got, wanted in zip(actual, expected, strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        bits = f"u{got.itemsize}"
        np.testing.assert_array_equal(got.view(bits), wanted.view(bits))


def check(backend, x, axis=-1, keepdim=False, threads=2):
    session = session_for(backend, x.dtype, x.ndim, axis, keepdim, threads)
    assert_same_bits(session.run(None, feeds_of(x)), reference(x, axis, keepdim))


def any_bits(rng, shape, dtype):
    if dtype == "bool":
        return rng.random(shape) < 0.5
    count = np.prod(shape, dtype=int) * np.dtype(dtype).itemsize
    return rng.integers(0, 256, count, np.uint8).view(dtype).reshape(shape)


def extremes(rng, shape, dtype):
    if np.dtype(dtype).kind == "f":
        pool = [NAN, -NAN, INF, -INF, 0.0, -0.0, np.finfo(dtype).smallest_subnormal]
    elif dtype == "bool":
        pool = [False, True]
    else:
        pool = [np.iinfo(dtype).min, np.iinfo(dtype).max, np.iinfo(dtype).max - 1, 0]
    return rng.choice(np.array(pool, dtype), shape)


def mostly(common, rare, share):
    def make(rng, shape, dtype):
        chosen = rng.random(shape) < share
        return np.where(chosen, common(rng, shape, dtype), rare(rng, shape, dtype))

    return make


def between(low, high):
    return lambda rng, shape, dtype: rng.integers(low, high, shape).astype(dtype)


def few_far_apart(rng, shape, dtype):
    return rng.choice(any_bits(rng, [300], dtype), shape)


def ascending(make):
    return lambda rng, shape, dtype: np.sort(make(rng, shape, dtype), min(1, len(shape) - 1))


DISTRIBUTIONS = [
    any_bits,
    extremes,
    few_far_apart,
    between(-3, 4),
    between(-700, 700),
    mostly(between(0, 1), any_bits, 0.7),
    mostly(between(0, 50), any_bits, 0.9999),
    mostly(few_far_apart, any_bits, 0.5),
    mostly(extremes, any_bits, 0.9),
    mostly(between(-700, 700), extremes, 0.99),
    ascending(few_far_apart),
    ascending(between(-30_000, 30_000)),
]


@pytest.mark.parametrize(
    ("row", "value", "index"),
    [
        ([3, 1, 3, 1, 2], 1, 3),
        ([0] * 17, 0, 16),
        ([NAN, NAN, 1], 1, 2),
        ([2, NAN, 1, NAN, 2], 2, 4),
        ([NAN, NAN], NAN, 1),
        ([NAN, INF, NAN], INF, 1),
        ([0.0, 1, 1, -0.0], -0.0, 3),
        ([-0.0, -1, 0.0], 0.0, 2),
    ],
)
def test_ties_zeros_and_nan(backend, row, value, index):
    actual = backend.run(onnx_ops.mode, np.float32(row))
    assert_same_bits(actual, [np.array(value, np.float32), np.array(index)])


@given(data=st.data(), dtype=st.sampled_from(DTYPES), keepdim=st.booleans())
def test_any_small_tensor(backend, data, dtype, keepdim):
    x = data.draw(hnp.arrays(dtype, hnp.array_shapes(min_dims=0, max_dims=4, max_side=7)))
    rank = max(x.ndim, 1)
    check(backend, x, data.draw(st.integers(-rank, rank - 1)), keepdim)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_length_and_layout(backend, dtype):
    rng = np.random.default_rng(0)
    lengths = [*range(1, 19), 31, 32, 33, 49, 64, 100, 129, 255, 256, 257, 512, 1100, 2049, 4096]
    layouts = [(70, 1), (1, 67), (23, 3), (3, 1), (2, 19)]
    for i, length in enumerate(lengths):
        for outer, inner in [layouts[i % 5], layouts[(i + 2) % 5]]:
            make = DISTRIBUTIONS[rng.integers(len(DISTRIBUTIONS))]
            check(backend, make(rng, (outer, length, inner), dtype), axis=1)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("length", [5000, 263_001])
def test_long_rows(backend, dtype, length):
    rng = np.random.default_rng(1)
    check(backend, np.stack([make(rng, [length], dtype) for make in DISTRIBUTIONS]))


@pytest.mark.parametrize(
    "shape", [(9000, 5, 1), (3, 7, 4001), (2, 140_000, 3), (1, 140_000, 2), (1, 300_000, 1)]
)
@pytest.mark.parametrize("threads", [1, 3])
def test_many_tasks(backend, shape, threads):
    x = np.random.default_rng(2).integers(0, shape[1], shape) * 1_000_003
    check(backend, x, axis=1, threads=threads)


@pytest.mark.parametrize("length", [255, 256, 2048, 70_000, 200_000])
@pytest.mark.parametrize(("dtype", "fill"), [("uint8", 255), ("int16", -1), ("float32", NAN)])
def test_a_count_can_reach_the_length(backend, length, dtype, fill):
    x = np.full((40 if length < 3000 else 2, length), fill, dtype)
    x[1, 7] = 3
    check(backend, x)


@pytest.mark.parametrize("edge", [2**31 - 1, 2**31, -(2**31), -(2**31) - 1, 2**32])
def test_int64_at_the_edge_of_32_bits(backend, edge):
    check(backend, np.random.default_rng(3).choice([edge, 0, -1], (64, 5)))


@pytest.mark.parametrize("edge", [-0.0, -INF, NAN, 2.0**20 + 1, 2.0**21 + 1, 5e-324])
def test_float64_at_the_edge_of_32_bits(backend, edge):
    check(backend, np.random.default_rng(3).choice([edge, 0, -1, 2**21], (64, 5)))


@pytest.mark.parametrize("length", [6400, 262_144])
def test_common_keys_that_do_not_win(backend, length):
    """The places that a sample might look at hold one value, and the rest another."""
    for step in (length // 64 - 1, 1024):
        x = np.full(length, 7e9, np.float32)
        x[np.arange(length) % step < 16] = -1
        check(backend, x)


def test_a_mode_that_the_sample_misses(backend):
    x = np.random.default_rng(4).integers(0, 5000, (256, 1024), np.int32)
    x[:, 100:110] = 10**9
    check(backend, x.ravel())


@pytest.mark.parametrize("length", [4000, 200_000])
def test_keys_that_collide(backend, length):
    """Against each round's hash in turn, keys that all fall in slot 0."""
    for rounds in range(3):
        multiplier = 0x9E3779B97F4A7C15 * 0xD1342543DE82EF95**rounds
        x = np.arange(length, dtype=np.uint64) * np.uint64(pow(multiplier, -1, 2**64))
        x[5] = x[-9]
        check(backend, x.view(np.int64))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("length", [2, 3])
def test_rows_of_two_and_three(backend, dtype, length):
    rng = np.random.default_rng(6)
    for make in (extremes, any_bits):
        for outer, inner in [(2500, 1), (3, 1100)]:
            check(backend, make(rng, (outer, length, inner), dtype), axis=1)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "int32", "int64"])
@pytest.mark.parametrize("shape", [(2, 40, 601), (1, 300, 1030), (44, 600, 3)])
def test_many_rows_along_another_axis(backend, dtype, shape):
    check(backend, between(-50, 50)(np.random.default_rng(7), shape, dtype), axis=1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("length", [5003, 263_003])
def test_whole_numbers_and_what_a_sample_of_them_misses(backend, dtype, length):
    """Between the places that a sample looks at lies a rival, as frequent as the mode or more."""
    rng = np.random.default_rng(8)
    labels = rng.permutation(np.arange(length) % 1000 - 500).astype(dtype)
    most = length // 1000 + 1
    tiny = np.finfo(dtype).smallest_subnormal
    rivals = [-0.0, NAN, INF, -600.5, 0.5, tiny, -tiny, 2**22 - 1, 2**22, -(2**22), 3 * 2.0**51]
    rows = np.tile(labels, (len(rivals), 2, 1))
    for pair, rival in zip(rows, rivals, strict=True):
        pair[0, 20 : 20 + most] = pair[1, 20 : 21 + most] = rival
    # Fractions that outnumber the mode together, but not singly.
    rows[1, 0, 200:400] = np.arange(200) + 0.5
    check(backend, rows if length < 10_000 else rows[:6, 1])


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32"])
@pytest.mark.parametrize("length", [5003, 263_003])
def test_a_few_repeats_among_distinct_values(backend, dtype, length):
    """Two values tie. A byte cannot hold the larger counts."""
    rng = np.random.default_rng(9)
    repeats = [1, 2, 3, 255, 256, 257]
    rows = np.tile((rng.permutation(length) - 999) * 1001, (len(repeats), 1)).astype(dtype)
    for row, count in zip(rows, repeats, strict=True):
        for places in rng.choice(length, (2, count), replace=False):
            row[places] = row[places[0]]
    check(backend, rows)


@pytest.mark.slow
def test_hundreds_of_buckets(backend):
    x = np.arange(17_000_000, 0, -1, dtype=np.int32) * 101
    x[[5, 9_000_000]] = x[[-77, 12_000_000]]
    actual = backend.run(onnx_ops.mode, x)
    assert_same_bits(actual, [np.array(x[5]), np.array(len(x) - 77)])


def test_a_wide_window(backend):
    check(backend, np.random.default_rng(10).integers(-70_000, 70_000, 300_000, np.int32))


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32"])
@pytest.mark.parametrize("shape", [(1100, 3), (70, 9), (2, 3000)])
def test_values_alone(backend, dtype, shape):
    x = extremes(np.random.default_rng(5), shape, dtype)
    model = model_of(lambda graph, x: onnx_ops.mode(graph, x)[0], x)
    del model.graph.node[0].output[1:]
    for unnamed in ([], [""]):
        model.graph.node[0].output.extend(unnamed)
        assert_same_bits(backend.session(model).run(None, feeds_of(x)), reference(x)[:1])


@pytest.mark.parametrize("shape", [(0, 3, 2), (2, 3, 0)])
def test_no_rows(backend, shape):
    check(backend, np.zeros(shape, np.float32), axis=1)


def test_an_empty_axis_is_an_error(backend):
    with pytest.raises(Exception, match=r"Mode: axis -1 of shape \[2, 0\] is empty"):
        backend.run(onnx_ops.mode, np.zeros((2, 0), np.float32))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("axis", 2, r"Mode: axis 2 is out of range for shape \[2, 3\]; use -2 to 1"),
        ("axis", -(2**63), "Mode: axis -9223372036854775808 is out of range"),
        ("keepdims", 2, "Mode node .*keepdims must be 0 or 1, got 2"),
    ],
)
def test_the_kernel_refuses_bad_attributes(backend, name, value, message):
    x = np.zeros((2, 3), np.float32)
    model = model_of(onnx_ops.mode, x)
    next(a for a in model.graph.node[0].attribute if a.name == name).i = value
    with pytest.raises(Exception, match=message):
        backend.session(model).run(None, feeds_of(x))


@pytest.mark.parametrize(
    ("dtype", "shape", "axis", "message"),
    [
        ("float32", [2, 3], 2, "Mode: axis 2 is out of range for rank 2"),
        ("float32", [2, 0], 1, "Mode: axis 1 of shape .* is empty"),
        ("uint32", [2], 0, "Mode: x is uint32"),
    ],
)
def test_the_builder_refuses(dtype, shape, axis, message):
    graph = onnx_ops.Graph()
    with pytest.raises(ValueError, match=message):
        onnx_ops.mode(graph, graph.input("x", dtype, shape), axis)


@pytest.mark.parametrize(("keepdim", "expected"), [(False, ["n", 4]), (True, ["n", 1, 4])])
def test_the_builder_keeps_named_sizes(keepdim, expected):
    graph = onnx_ops.Graph()
    values, indices = onnx_ops.mode(graph, graph.input("x", "int32", ["n", "m", 4]), 1, keepdim)
    model = graph.build({"values": values, "indices": indices})
    onnx.checker.check_model(model, full_check=True)
    for output in model.graph.output:
        assert [d.dim_param or d.dim_value for d in output.type.tensor_type.shape.dim] == expected
