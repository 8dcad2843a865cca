"""Folding against onnxruntime, control flow and run-time checks."""

import numpy as np
import onnx_ir as ir
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onnx_ops.graph.checks import checked
from onnx_ops.graph.control_flow import branch, loop, scan
from onnx_ops.graph.folding import FoldingGraph
from onnx_ops.graph.values import constant_of
from tests.backends import Backend

BOUND = st.integers(-5, 5)
AXES = st.sampled_from([[], [0], [-1], [0, 1]])
STEPS = st.one_of(
    st.tuples(
        st.sampled_from(["Add", "Sub", "Mul", "Div", "Mod", "Max", "Min"]), BOUND.filter(bool)
    ),
    st.tuples(st.sampled_from(["ReduceSum", "ReduceProd"]), AXES),
    st.tuples(st.sampled_from(["Neg", "Abs", "Transpose", "Identity"])),
    st.tuples(st.sampled_from(["Less", "Greater", "GreaterOrEqual", "Equal"]), BOUND),
    st.tuples(
        st.just("Slice"),
        *(BOUND.map(lambda n: [n]) for _ in range(2)),
        st.sampled_from([[0], [-1]]),
        st.sampled_from([[1], [2], [-1]]),
    ),
)


@settings(max_examples=200)
@given(st.lists(STEPS, min_size=1, max_size=3))
def test_folding_gives_what_onnxruntime_does(steps):
    def chain(graph, x):
        for op_type, *operands in steps:
            x = graph.op.Cast(graph.standard(op_type, x, *operands), to=ir.DataType.INT64)
        return x

    x, folding = np.array([[-3, 1, 2], [2, -1, 3]]), FoldingGraph()
    folded = constant_of(chain(folding, folding.constant(x)))
    np.testing.assert_array_equal(folded, Backend().run(chain, x)[0], strict=True)


def test_a_loop_carries_stacks_and_stops_early():
    def doublings(graph, x, most):
        def step(_, value):
            doubled = graph.op.Add(value, value)
            (kept,) = branch(graph, graph.op.Less(value, 4), lambda: [value], lambda: [x])
            return graph.op.Less(doubled, 16), doubled, kept

        return list(loop(graph, most, [x], step, graph.constant(True)))

    for most, expected in (2, [4, [1, 2]]), (9, [16, [1, 2, 1, 1]]):
        assert [
            y.tolist() for y in Backend().run(doublings, np.array(1), np.array(most))
        ] == expected


@pytest.mark.parametrize("shape", [(3,), (2, 3), (0, 3), (2, 0)])
def test_a_scan(shape):
    x = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    (y,) = Backend().run(lambda graph, x: scan(graph, x, -1, 0, graph.op.Add), x)
    np.testing.assert_array_equal(y, x.cumsum(-1), strict=True)


@pytest.mark.parametrize("value", [np.float32([-0.0, np.nan]), np.array(True), np.zeros((0, 2))])
def test_a_check_passes_any_value_on_or_names_the_problem(value):
    def network(graph, x, wrong):
        return checked(graph, x, wrong, "this is the problem")

    assert Backend().run(network, value, np.array([False, False]))[0].tobytes() == value.tobytes()
    with pytest.raises(Exception, match="this is the problem"):
        Backend().run(network, value, np.array([False, True]))
