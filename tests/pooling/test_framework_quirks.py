"""The cases in which the frameworks, ONNX and onnxruntime differ, with their right values."""

import numpy as np
import onnx
import pytest

import onnx_ops
from onnx_ops import adaptive_avg_pool, adaptive_max_pool, avg_pool, max_pool
from tests.backends import feeds_of, model_of
from tests.pooling.trials import RUNNABLE_OPSETS, run

FIVE, THREE = [1, 2, 3, 4, 5], [1, 2, 3]
LOWEST = np.finfo(np.float32).min
TORCH = {"convention": "torch"}
CEIL = {"kernel_size": 2, "stride": 2, "padding": 1, "ceil_mode": True}
SUM = {"kernel_size": 2, "stride": 2, "ceil_mode": True, "divisor_override": 1}
UNEVEN = {"kernel_size": 2, "stride": 2, "padding": (0, 1), "exclusive": False}
PADDED = {"kernel_size": 3, "stride": 1, "padding": 1}

CASES = {
    "torch drops a window beyond the input": (max_pool, FIVE, CEIL | TORCH, [1, 3, 5]),
    "Paddle keeps it": (
        max_pool,
        FIVE,
        CEIL | {"return_mask": True},
        [1, 3, 5, LOWEST],
        [0, 2, 4, -1],
    ),
    "its exclusive average": (avg_pool, FIVE, CEIL, [1, 2.5, 4.5, np.nan]),
    "its inclusive average": (avg_pool, FIVE, CEIL | {"exclusive": False}, [0.5, 2.5, 4.5, 0]),
    "SAME with dilation": (
        max_pool,
        FIVE,
        {"kernel_size": 2, "stride": 1, "padding": "SAME", "dilation": 2},
        [2, 3, 4, 5, 4],
    ),
    "SAME with a stride beyond the kernel": (
        max_pool,
        FIVE,
        {"kernel_size": 1, "stride": 3, "padding": "SAME"},
        [1, 4],
    ),
    "a pad as long as the kernel": (
        max_pool,
        FIVE,
        {"kernel_size": 3, "stride": 1, "padding": 3, "dilation": 3},
        [4, 5, 3, 4, 5],
    ),
    "padding is not counted by default": (avg_pool, THREE, PADDED, [1.5, 2, 2.5]),
    "torch counts it": (avg_pool, [3, 6, 9], PADDED | TORCH | {"exclusive": False}, [3, 6, 5]),
    "Paddle never counts a longer end pad": (avg_pool, THREE, UNEVEN, [1.5, 3]),
    "ONNX does": (avg_pool, THREE, UNEVEN | TORCH, [1.5, 1.5]),
    "torch's divisor replaces the count": (avg_pool, THREE, SUM | TORCH, [3, 3]),
    "Paddle's rescales the average": (avg_pool, THREE, SUM, [3, 6]),
    "adaptive average": (adaptive_avg_pool, FIVE, {"output_size": 3}, [1.5, 3, 4.5]),
    "adaptive upsampling": (adaptive_avg_pool, THREE, {"output_size": 5}, [1, 1.5, 2, 2.5, 3]),
    "adaptive max": (
        adaptive_max_pool,
        FIVE,
        {"output_size": 3, "return_mask": True},
        [2, 4, 5],
        [1, 3, 4],
    ),
    "an infinity stays in its window": (
        adaptive_avg_pool,
        [1, 2, 3, 4, np.inf],
        {"output_size": 3},
        [1.5, 3, np.inf],
    ),
    "Paddle pools an input that is a little short": (
        avg_pool,
        [2, 4],
        {"kernel_size": 3, "stride": 2, "padding": (0, 0), "divisor_override": 3},
        [3],
    ),
}


def pool(builder, x, arguments, **options):
    model = model_of(lambda graph, value: builder(graph, value, **arguments), x, **options)
    return run(model, feeds_of(x))


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_value(name, dynamic):
    builder, row, arguments, *expected = CASES[name]
    if dynamic and "short" in name and max(RUNNABLE_OPSETS) < 22:
        pytest.skip("onnxruntime 1.20 gives no window")
    # Several planes, because ONNX counts indices across them and the frameworks do not.
    x = np.tile(np.float32(row), (2, 3, 1))
    for actual, values in zip(pool(builder, x, arguments, dynamic=dynamic), expected, strict=True):
        np.testing.assert_allclose(actual, np.tile(values, (2, 3, 1)), rtol=1e-6)


@pytest.mark.parametrize(("convention", "dtype"), [("paddle", np.int32), ("torch", np.int64)])
def test_mask_type(convention, dtype):
    arguments = {"kernel_size": 2, "return_mask": True, "convention": convention}
    assert pool(max_pool, np.float32([[FIVE]]), arguments)[1].dtype == dtype


@pytest.mark.parametrize("target", ["cpu", "standard"])
@pytest.mark.parametrize(("convention", "mask"), [("paddle", [-1, -1, 4]), ("torch", [0, 1, 4])])
def test_a_window_of_minus_infinity(convention, mask, target):
    x = np.float32([[[-np.inf] * 4 + [1]] * 2])
    arguments = {"kernel_size": 3, "stride": 2, "padding": 1, "return_mask": True}
    values, actual = pool(max_pool, x, arguments | {"convention": convention}, target=target)
    assert (values[..., :2] <= LOWEST).all()
    assert actual.tolist() == [[mask] * 2]


@pytest.mark.parametrize(
    ("convention", "gradient"), [("paddle", [0, 0, 0, 7]), ("torch", [5, 0, 0, 7])]
)
def test_the_gradient_of_minus_infinity(convention, gradient):
    def build(graph, x, out_grad):
        return onnx_ops.max_pool_backward(graph, x, out_grad, 2, convention=convention)

    inputs = np.float32([[[-np.inf] * 3 + [1]]]), np.float32([[[5, 7]]])
    assert run(model_of(build, *inputs), feeds_of(*inputs))[0].tolist() == [[gradient]]


@pytest.mark.parametrize("target", ["cpu", "standard"])
def test_nan_stays_in_its_windows_and_indices_stay_in_the_plane(target):
    x = np.float32([[[np.nan, np.nan, 3, 4, 5]] * 2])
    values, mask = pool(max_pool, x, PADDED | TORCH | {"return_mask": True}, target=target)
    assert values[0, :, 3:].tolist() == [[5, 5]] * 2
    assert (abs(mask - np.arange(5)) <= 1).all() and mask.min() >= 0


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_types_that_onnxruntime_has_no_average_for(dtype):
    (y,) = pool(avg_pool, np.array([[FIVE]], dtype), {"kernel_size": 2})
    np.testing.assert_array_equal(y, np.array([[[1.5, 3.5]]], dtype), strict=True)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"ceil_mode": True}, [1.5, 3.5, 5]),
        ({"padding": (0, 1), "exclusive": False, **TORCH}, [1.5, 3.5, 2.5]),
        ({"dilation": 2}, [2, 4]),
    ],
)
def test_cuda_gets_no_average_that_it_misreads(arguments, expected):
    x = np.float32([[FIVE]])
    model = model_of(lambda graph, value: avg_pool(graph, value, 2, **arguments), x, target="cuda")
    for node in model.graph.node:
        attributes = {each.name: list(each.ints) for each in node.attribute}
        assert "dilations" not in attributes and not any(attributes.get("pads", []))
    assert run(model, feeds_of(x))[0].tolist() == [[expected]]


@pytest.mark.parametrize("dynamic", [False, True])
def test_no_attribute_that_onnxruntime_gets_wrong_is_used(dynamic):
    def build(graph, x):
        y = onnx_ops.max_pool(graph, x, **CEIL, **TORCH)
        return graph.op.Shape(y), onnx_ops.avg_pool(graph, x, 2, 1, "SAME", dilation=2)

    x = np.float32([[FIVE]])
    model = model_of(build, x, dynamic=dynamic, target="standard")
    onnx.checker.check_model(model, full_check=True)
    names = {attribute.name for node in model.graph.node for attribute in node.attribute}
    assert not names & {"ceil_mode", "auto_pad"}
    assert run(model, feeds_of(x))[0].tolist() == [1, 1, 3]
