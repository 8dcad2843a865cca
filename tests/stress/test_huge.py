"""Tensors of over 2^31 elements. Each test needs up to 8 GB of memory."""

import numpy as np
import pytest

from tests.references import pixel_shuffle as reference
from tests.stress.calls import Call, Unpooled

pytestmark = pytest.mark.slow


def patterned(*shape, dtype=np.uint8):
    """Bytes with a long prime period, so that an offset that wraps reads another value."""
    assert np.prod(shape) > 2**31
    period = np.random.default_rng(0).integers(256, size=1_000_003).astype(dtype)
    return np.resize(period, shape)


@pytest.mark.parametrize(
    ("layout", "shape"), [("NCHW", (4, 23200, 23200)), ("NHWC", (13400, 13400, 12))]
)
def test_shuffle_and_unshuffle(layout, shape):
    deep = patterned(*shape)
    attributes = {"data_format": layout}
    (wide,) = Call("PixelShuffle", {"x": deep}, attributes | {"upscale_factor": 2}).run(Unpooled())
    height = 1 if layout == "NCHW" else 0
    for row in (*range(0, shape[height], 997), shape[height] - 1):
        expected = reference.pixel_shuffle(deep.take([row], height), 2, layout)
        np.testing.assert_array_equal(wide.take([2 * row, 2 * row + 1], height), expected)
    (back,) = Call("PixelUnshuffle", {"x": wide}, attributes | {"downscale_factor": 2}).run(
        Unpooled()
    )
    assert all(map(np.array_equal, back, deep))


def test_mode_of_one_row():
    # More sevens than an int32 counts, the last of them past 2^31.
    x = np.full(2**31 + 1000, 7, np.uint8)
    x[-10:] = 3
    values, indices = Call("Mode", {"x": x}).run(Unpooled())
    assert (values, indices) == (7, x.size - 11)


@pytest.mark.parametrize(("shape", "axis"), [((2**15 + 9, 2**16), 1), ((2**6 + 1, 2**25), 0)])
def test_mode_of_many_rows(shape, axis):
    x = np.zeros(shape, np.uint8)
    rows = np.moveaxis(x, axis, -1)
    rows[-1, 1:] = 5
    values, indices = Call("Mode", {"x": x}, {"axis": axis}).run(Unpooled())
    assert values[-1] == 5 and not values[:-1].any()
    assert (indices == shape[axis] - 1).all()


@pytest.mark.parametrize("layout", ["NDHWC", "NCDHW"])
def test_to_dense_and_back(layout):
    shape = np.int64([1, 1030, 1024, 1024])
    indices = np.int64([[0, 0, 0, 1], [0, 1025, 3, 4], [0, 1029, 1023, 1023]])
    values = np.int8([[1, 2], [3, 4], [5, 6]])
    inputs = {"indices": indices, "values": values, "shape": shape}
    (dense,) = Call("SparseToDense", inputs, {"data_format": layout}).run(Unpooled())
    assert dense.size > 2**31 and np.count_nonzero(dense) == values.size
    channels_last = dense if layout == "NDHWC" else np.moveaxis(dense, 1, -1)
    np.testing.assert_array_equal(channels_last[tuple(indices.T)], values)
    if layout == "NDHWC":
        outputs = Call("DenseToSparse", {"dense": dense}).run(Unpooled())
        assert [y.tolist() for y in outputs] == [indices.tolist(), values.tolist()]


def test_pooling():
    rows = 2**19 + 8
    indices = np.zeros((rows, 4), np.int32)
    indices[:, 3] = np.arange(rows)
    values = patterned(rows, 4096, dtype=np.int8)
    inputs = {"indices": indices, "values": values, "shape": np.int64([1, 1, 1, rows])}
    _, pooled = Call("SparseMaxPool3D", inputs, {"kernel_shape": [1, 1, 2]}).run(Unpooled())
    assert pooled.shape == (rows - 1, 4096)
    for row in (*range(0, rows - 1, 9973), rows - 2):
        np.testing.assert_array_equal(pooled[row], values[row : row + 2].max(axis=0))


def test_convolution():
    # Pages of zeros that nothing reads take no memory.
    values = np.zeros((2**21 + 8, 1024), np.float32)
    values[-1], values[3] = 2, 1
    inputs = {
        "values": values,
        "neighbors": np.int32([[len(values) - 1, 3, -1]]),
        "weight": np.ones((1, 1, 1, 1024, 1), np.float32),
        "indices": np.zeros((len(values), 4), np.int32),
    }
    assert Call("SparseConv", inputs).run(Unpooled())[0].ravel().tolist() == [2048, 1024, 0]
