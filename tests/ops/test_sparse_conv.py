"""The SparseConv kernel, on neighbour maps given as inputs."""

import numpy as np
import onnx_ir as ir
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onnx_ops
from onnx_ops.operators.sparse_conv.schema import SPARSE_CONV
from tests.backends import Backend
from tests.references.sparse_conv import assert_close, sparse_conv

PORTS = [port.name for port in SPARSE_CONV.inputs]


def operands(rows=40, out_rows=50, kernel=(1, 1, 3), channels=(3, 5), density=0.5, seed=0):
    rng = np.random.default_rng(seed)
    neighbors = rng.integers(0, max(rows, 1), (np.prod(kernel), out_rows), np.int32)
    neighbors[rng.random(neighbors.shape) >= (density if rows else 0)] = -1
    return {
        "values": rng.standard_normal((rows, channels[0]), np.float32),
        "neighbors": neighbors,
        "weight": rng.standard_normal((*kernel, *channels), np.float32),
        "bias": rng.standard_normal(channels[1], np.float32),
        "residual": rng.standard_normal((out_rows, channels[1]), np.float32),
    }


def session_of(backend, arrays, constant=("weight",), threads=2, **attributes):
    graph = onnx_ops.Graph()

    def declare(name):
        if name not in arrays:
            return None
        if name in constant:
            return graph.constant(arrays[name])
        return graph.input(name, arrays[name].dtype, None)

    (out,) = graph.custom(SPARSE_CONV, list(map(declare, PORTS)), [None], **attributes)
    return backend.session(ir.serde.serialize_model(graph.to_model({"out": out})), threads)


def with_indices(arrays):
    return {"indices": np.zeros((len(arrays["values"]), 4), np.int32)} | arrays


def run(backend, arrays, **options):
    arrays = with_indices(arrays)
    session = session_of(backend, arrays, **options)
    return session.run(None, {x.name: arrays[x.name] for x in session.get_inputs()})[0]


@given(
    rows=st.integers(0, 70),
    out_rows=st.integers(0, 300),
    kernel=st.tuples(*[st.integers(1, 3)] * 3),
    channels=st.tuples(st.integers(1, 40), st.integers(1, 90)),
    density=st.sampled_from([0, 0.03, 0.5, 1]),
    absent=st.sets(st.sampled_from(["bias", "residual"])),
    constant=st.sampled_from([(), ("weight", "bias")]),
    activation=st.sampled_from(["none", "relu"]),
)
def test_matches_the_reference(
    backend, rows, out_rows, kernel, channels, density, absent, constant, activation
):
    arrays = operands(rows, out_rows, kernel, channels, density)
    arrays = {name: array for name, array in arrays.items() if name not in absent}
    actual = run(backend, arrays, constant=constant, activation=activation)
    assert_close(actual, sparse_conv(**arrays, activation=activation))


def test_every_register_block(backend):
    """Each width of the last panel, with each number of rows left over."""
    session = session_of(backend, with_indices(operands()), constant=())
    for width in range(1, 134, 3):
        for count in range(1, 18):
            arrays = operands(9, count, (1, 1, 2), (3, width), density=1)
            assert_close(session.run(None, with_indices(arrays))[0], sparse_conv(**arrays))


@pytest.mark.parametrize("channels", [(128, 128), (129, 17), (300, 70), (2, 1000)])
def test_wide_layers(backend, channels):
    arrays = operands(200, 700, channels=channels)
    assert_close(run(backend, arrays), sparse_conv(**arrays))


def test_bits_depend_on_neither_threads_nor_tiles_nor_packing(backend):
    arrays = operands(3000, 20000, (3, 3, 3), (7, 20), density=0.2)
    whole = run(backend, arrays, threads=1)
    assert_close(whole, sparse_conv(**arrays))
    for threads in (2, 5):
        assert run(backend, arrays, threads=threads, constant=()).tobytes() == whole.tobytes()
    part = {
        "neighbors": arrays["neighbors"][:, 777:1000].copy(),
        "residual": arrays["residual"][777:1000],
    }
    assert run(backend, arrays | part).tobytes() == whole[777:1000].tobytes()


def test_avx2_and_avx512_give_the_same_bits():
    if not Backend("avx512").available():
        pytest.skip("this processor lacks avx512")
    arrays = operands(300, 500, (3, 3, 3), (150, 70))
    assert run(Backend("avx2"), arrays).tobytes() == run(Backend("avx512"), arrays).tobytes()


def test_nan_reaches_only_its_neighbours_and_survives_relu(backend):
    arrays = operands()
    arrays["values"][7, 0] = np.nan
    fed = (arrays["neighbors"] == 7).any(axis=0)
    assert fed.any()
    assert (np.isnan(run(backend, arrays, activation="relu")) == fed[:, None]).all()


def test_absent_neighbours_never_meet_an_infinite_weight(backend):
    arrays = operands()
    arrays["weight"][0, 0, 1] = np.inf
    finite = np.isfinite(run(backend, arrays)).all(axis=1)
    assert (finite == (arrays["neighbors"][1] < 0)).all()


def test_a_weight_that_the_caller_overrides_is_not_taken_from_the_packed_copy(backend):
    arrays = with_indices(operands())
    graph = onnx_ops.Graph()
    inputs = [graph.input(name, arrays[name].dtype, arrays[name].shape) for name in PORTS]
    model = graph.to_model({"out": graph.custom(SPARSE_CONV, inputs, [None])[0]})
    inputs[2].const_value = ir.tensor(np.zeros_like(arrays["weight"]), name="weight")
    model.graph.register_initializer(inputs[2])
    (actual,) = backend.session(ir.serde.serialize_model(model)).run(None, arrays)
    assert_close(actual, sparse_conv(**operands()))


@pytest.mark.parametrize("entry", [40, -2, 2**31 - 1, -(2**31)])
@pytest.mark.parametrize("place", [(0, 0), (1, 21), (2, 49)])
def test_refuses_an_entry_that_is_not_a_row(backend, entry, place):
    arrays = operands()
    arrays["neighbors"][place] = entry
    message = rf"SparseConv.*neighbors\[{place[0]}, {place[1]}\] is {entry}, but values has 40 rows"
    with pytest.raises(Exception, match=message):
        run(backend, arrays)


def test_refuses_any_entry_when_there_are_no_rows(backend):
    arrays = operands(rows=0)
    arrays["neighbors"][1, 3] = 0
    with pytest.raises(Exception, match="is 0, but values has 0 rows"):
        run(backend, arrays)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("values", (40, 4)),
        ("values", (40,)),
        ("neighbors", (2, 50)),
        ("neighbors", (150,)),
        ("weight", (3, 3, 5)),
        ("weight", (1, 1, 3, 3, 0)),
        ("bias", (4,)),
        ("bias", (1, 5)),
        ("residual", (1, 5)),
        ("indices", (39, 4)),
    ],
)
def test_refuses_tensors_that_do_not_fit(backend, name, shape):
    arrays = with_indices(operands())
    arrays[name] = np.zeros(shape, arrays[name].dtype)
    with pytest.raises(Exception, match=rf"SparseConv.*{name} has shape \[{shape[0]}"):
        run(backend, arrays)


def test_refuses_an_unknown_activation(backend):
    with pytest.raises(Exception, match=r"SparseConv.*activation is 'gelu'"):
        run(backend, operands(), activation="gelu")
