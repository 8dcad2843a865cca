import itertools

import numpy as np
import onnx
import onnx_ir as ir
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onnx_ops
from onnx_ops.operators.pixel_shuffle.schema import PIXEL_SHUFFLE, PIXEL_UNSHUFFLE
from tests.backends import feeds_of, model_of
from tests.references import pixel_shuffle as reference

LAYOUTS = ["NCHW", "NHWC"]
SIZES = [np.uint8, np.float16, np.float32, np.int64]


def random_bits(shape, dtype):
    """Any bit pattern, so that NaN payloads and signed zeros must survive too."""
    data = np.random.default_rng(0).bytes(int(np.prod(shape)) * np.dtype(dtype).itemsize)
    array = np.frombuffer(data, np.uint8)
    return (array & 1 if dtype == np.bool_ else array).view(dtype).reshape(shape)


class RoundTrip:
    """Runs both operators, for one factor, layout and type, on any sizes."""

    def __init__(self, backend, factor, layout, dtype, rank=4, threads=2):
        def both(graph, deep, wide):
            return (
                onnx_ops.pixel_shuffle(graph, deep, factor, layout),
                onnx_ops.pixel_unshuffle(graph, wide, factor, layout),
            )

        example = np.empty([0] * rank, dtype)
        self.session = backend.session(model_of(both, example, example), threads)
        self.factor, self.layout, self.dtype = factor, layout, dtype

    def check(self, batch, channels, height, width):
        depth = channels * self.factor**2
        shape = (depth, height, width) if self.layout == "NCHW" else (height, width, depth)
        deep = random_bits((*batch, *shape), self.dtype)
        wide = reference.pixel_shuffle(deep, self.factor, self.layout)
        results = self.session.run(None, feeds_of(deep, wide))
        for result, expected in zip(results, (wide, deep), strict=True):
            assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
            same = result.tobytes() == expected.tobytes()
            assert same, f"wrong for a deep shape of {deep.shape}"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_channel_order(backend, layout):
    deep = np.arange(8, dtype=np.float32).reshape((8, 1, 1) if layout == "NCHW" else (1, 1, 8))
    (wide,) = backend.run(lambda graph, x: onnx_ops.pixel_shuffle(graph, x, 2, layout), deep)
    planes = wide if layout == "NCHW" else wide.transpose(2, 0, 1)
    assert planes.tolist() == [[[0, 1], [2, 3]], [[4, 5], [6, 7]]]
    np.testing.assert_array_equal(reference.pixel_unshuffle(wide, 2, layout), deep)


@pytest.mark.parametrize("dtype", SIZES)
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("factor", [1, 2, 3, 4, 5, 7, 8, 11, 17])
def test_runs_around_each_vector_size(backend, factor, layout, dtype):
    trip = RoundTrip(backend, factor, layout, dtype)
    size = np.dtype(dtype).itemsize
    around = {edge // size + step for edge in (16, 32, 64) for step in (-1, 0, 1)}
    for run in sorted(around | {1, 2, 3}):
        # Short runs need many lines before the table of lookups is worth making.
        lines = 3 if run * size >= 16 else max(37, 1200 // factor**2)
        trip.check((2,), *((3, lines, run) if layout == "NCHW" else (run, 3, lines)))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("factor", [2, 3])
def test_many_tiny_images(backend, factor, layout, dtype):
    trip = RoundTrip(backend, factor, layout, dtype)
    for sizes in itertools.product([1, 3, 7], repeat=3):
        trip.check((131,), *sizes)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("layout", "sizes"),
    [
        ("NCHW", (2, 181, 203)),
        ("NCHW", (301, 19, 23)),
        ("NCHW", (1, 15001, 5)),
        ("NCHW", (9001, 3, 3)),
        ("NHWC", (3, 181, 203)),
        ("NHWC", (3, 2, 30011)),
        ("NHWC", (37, 2, 2003)),
    ],
)
def test_work_split_among_threads(backend, layout, sizes, threads):
    RoundTrip(backend, 3, layout, np.uint8, threads=threads).check((1,), *sizes)


@pytest.mark.parametrize("factor", [3, 8])
def test_a_tensor_large_enough_to_prefetch(backend, factor):
    RoundTrip(backend, factor, "NCHW", np.float32).check((1,), 2, 7200 // factor**2, 301)


@given(
    factor=st.integers(1, 9),
    layout=st.sampled_from(LAYOUTS),
    dtype=st.sampled_from(SIZES),
    batch=st.lists(st.integers(0, 3), max_size=2),
    sizes=st.permutations([4, 12, 70]).flatmap(
        lambda limits: st.tuples(*(st.integers(0, limit) for limit in limits))
    ),
)
def test_any_shape(backend, factor, layout, dtype, batch, sizes):
    RoundTrip(backend, factor, layout, dtype, rank=len(batch) + 3).check(batch, *sizes)


# onnxruntime's Python API does not pass bfloat16 arrays.
@pytest.mark.parametrize(
    "dtype", [t.numpy() for t in PIXEL_SHUFFLE.types["T"] if t.numpy().kind in "biuf"], ids=str
)
def test_every_numpy_type(backend, dtype):
    RoundTrip(backend, 2, "NCHW", dtype).check((1,), 2, 3, 19)


def test_bfloat16(backend):
    def in_bfloat16(graph, x):
        y = onnx_ops.pixel_shuffle(graph, graph.op.Cast(x, to=ir.DataType.BFLOAT16), 2)
        return graph.op.Cast(y, to=ir.DataType.FLOAT)

    x = np.arange(240, dtype=np.float32).reshape(4, 3, 20)
    np.testing.assert_array_equal(backend.run(in_bfloat16, x)[0], reference.pixel_shuffle(x, 2))


def test_shapes_are_declared():
    graph = onnx_ops.Graph()
    x = graph.input("x", np.float32, ["n", 5, "w", 18])
    wide = onnx_ops.pixel_shuffle(graph, x, 3, "NHWC")
    deep = onnx_ops.pixel_unshuffle(graph, wide, 5, "NHWC")
    assert list(wide.shape) == ["n", 15, None, 2]
    assert list(deep.shape) == ["n", 3, None, 50]
    onnx.checker.check_model(graph.build({"y": deep}), full_check=True)


BAD_SHAPES = [
    (onnx_ops.pixel_shuffle, "NCHW", (1, 6, 4, 4), "PixelShuffle: the channel count .* 4 .* got 6"),
    (onnx_ops.pixel_shuffle, "NHWC", (1, 4, 4, 6), "PixelShuffle: the channel count .* 4 .* got 6"),
    (onnx_ops.pixel_unshuffle, "NCHW", (1, 2, 3, 4), "PixelUnshuffle: the height .* got 3"),
    (onnx_ops.pixel_unshuffle, "NHWC", (0, 2, 5, 4), "PixelUnshuffle: the width .* got 5"),
    (onnx_ops.pixel_shuffle, "NCHW", (4, 4), "PixelShuffle: x needs rank 3"),
]


@pytest.mark.parametrize(("builder", "layout", "shape", "message"), BAD_SHAPES)
def test_bad_shapes(backend, builder, layout, shape, message):
    graph = onnx_ops.Graph()
    with pytest.raises(ValueError, match=message):
        builder(graph, graph.input("known", np.float32, shape), 2, layout)
    graph = onnx_ops.Graph()
    y = builder(graph, graph.input("x", np.float32, None), 2, layout)
    with pytest.raises(Exception, match=message):
        backend.session(graph.build({"y": y})).run(None, {"x": np.zeros(shape, np.float32)})


@pytest.mark.parametrize(
    ("factor", "layout", "message"),
    [
        (0, "NCHW", "scale_factor must be .*from 1 to 65536, got 0"),
        (-2, "NCHW", "scale_factor must be .*from 1 to 65536, got -2"),
        (2**32, "NCHW", "scale_factor must be .*from 1 to 65536, got 4294967296"),
        (2, "CHWN", "data_format must be NCHW or NHWC, got 'CHWN'"),
    ],
)
@pytest.mark.parametrize(
    ("builder", "schema"),
    [(onnx_ops.pixel_shuffle, PIXEL_SHUFFLE), (onnx_ops.pixel_unshuffle, PIXEL_UNSHUFFLE)],
)
def test_bad_attributes(backend, builder, schema, factor, layout, message):
    x = np.zeros((4, 2, 2), np.float32)
    with pytest.raises(ValueError, match=f"{schema.name}: .*{message}"):
        model_of(lambda graph, x: builder(graph, x, factor, layout), x)
    model = model_of(lambda graph, x: builder(graph, x, 2), x)
    (node,) = model.graph.node
    del node.attribute[:]
    node.attribute.extend(map(onnx.helper.make_attribute, schema.attributes, (factor, layout)))
    with pytest.raises(Exception, match=f"{schema.name} .*{message}"):
        backend.session(model)


def test_size_overflow_in_an_empty_tensor(backend):
    x = np.empty((0, 2**62, 1), np.uint8)
    with pytest.raises(Exception, match="PixelShuffle: the height overflows"):
        backend.run(lambda graph, x: onnx_ops.pixel_shuffle(graph, x, 4), x)
