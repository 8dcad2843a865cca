"""Sharing neighbour maps and fusing layers change a graph, and never its answer."""

from collections import Counter

import numpy as np
import onnx
import onnx_ir as ir
import pytest

import onnx_ops
from onnx_ops import sparse_conv3d, sparse_inverse_conv3d, subm_conv3d
from onnx_ops.graph.naming import name_values
from onnx_ops.passes.pipeline import finalize
from tests.backends import Backend
from tests.references.sparse import random_sites

C = 4
RNG = np.random.default_rng(0)
SHAPE = np.array([2, 7, 8, 9])
INDICES = random_sites(RNG, SHAPE, 200)
FEEDS = {
    "indices": INDICES,
    "values": RNG.standard_normal((len(INDICES), C), np.float32),
    "shape": SHAPE,
    "row": np.ones((1, C), np.float32),
}
WEIGHT = RNG.normal(0, 0.3, (3, 3, 3, C, C)).astype(np.float32)
VECTORS = RNG.uniform(0.5, 2, (4, C)).astype(np.float32)


def operators_after_passes(network):
    """Check the answer against the graph as built, and count the nodes that are left."""
    graph = onnx_ops.Graph()
    x = onnx_ops.sparse_input(graph, C)
    results = network(graph, x)
    results = results if isinstance(results, list) else [results]
    model = graph.to_model({f"y{i}": value for i, value in enumerate(results)})
    name_values(model)
    before = ir.serde.serialize_model(model)
    after = ir.serde.serialize_model(finalize(model, "cpu"))
    onnx.checker.check_model(after, full_check=True)
    assert ir.serde.serialize_model(finalize(model, "cpu")).graph == after.graph

    feeds = {value.name: FEEDS[value.name] for value in model.graph.inputs}
    answers = (Backend().session(each).run(None, feeds) for each in (after, before))
    for actual, expected in zip(*answers, strict=True):
        np.testing.assert_allclose(actual, expected, 1e-4, 1e-4, strict=True)
    return Counter(node.op_type for node in model.graph.all_nodes())


def subm(graph, x):
    return subm_conv3d(graph, x, WEIGHT, VECTORS[0]).values


def norm(graph, values):
    return graph.op.BatchNormalization(values, *VECTORS, epsilon=0.1)


FUSED = {
    "batch norm": lambda g, x: norm(g, subm(g, x)),
    "no bias": lambda g, x: norm(g, subm_conv3d(g, x, WEIGHT).values),
    "scale and shift": lambda g, x: g.op.Add(VECTORS[:1], g.op.Mul(VECTORS[1], subm(g, x))),
    "standardise": lambda g, x: g.op.Div(g.op.Sub(subm(g, x), VECTORS[1]), 3.0),
    "residual block": lambda g, x: g.op.Relu(g.op.Add(x.values, norm(g, subm(g, x)))),
    "through Identity": lambda g, x: g.op.Relu(g.op.Identity(subm(g, x))),
    "transposed weight": lambda g, x: norm(
        g, subm_conv3d(g, x, g.op.Transpose(g.constant(WEIGHT), perm=[2, 0, 1, 4, 3])).values
    ),
}


@pytest.mark.parametrize("name", FUSED)
def test_fuses(name):
    assert operators_after_passes(FUSED[name]) == {"SubmanifoldNeighbors": 1, "SparseConv": 1}


def used_twice(graph, x):
    y = subm(graph, x)
    return [graph.op.Relu(y), y]


KEPT = {
    "a result that is also an output": ("Relu", used_twice),
    "norm after ReLU": ("BatchNormalization", lambda g, x: norm(g, g.op.Relu(subm(g, x)))),
    "scale after a residual": ("Mul", lambda g, x: g.op.Mul(g.op.Add(subm(g, x), x.values), 2.0)),
    "residual after ReLU": ("Add", lambda g, x: g.op.Add(g.op.Relu(subm(g, x)), x.values)),
    "a result added to itself": ("Add", lambda g, x: g.op.Add(*[subm(g, x)] * 2)),
    "rows that may broadcast": (
        "Add",
        lambda g, x: g.op.Add(subm(g, x), g.input("row", np.float32, [None, C])),
    ),
    "channels that broadcast": (
        "Add",
        lambda g, x: g.op.Add(subm(g, x), g.op.ReduceSum(x.values, [1])),
    ),
    "a constant that adds an axis": ("Mul", lambda g, x: g.op.Mul(subm(g, x), VECTORS[None, :1])),
    "subtracted from": ("Sub", lambda g, x: g.op.Sub(VECTORS[0], subm(g, x))),
    "divided into": ("Div", lambda g, x: g.op.Div(VECTORS[0], subm(g, x))),
    "an infinite scale": ("Mul", lambda g, x: g.op.Mul(subm(g, x), np.inf)),
}


@pytest.mark.parametrize("name", KEPT)
def test_does_not_fuse(name):
    operator, network = KEPT[name]
    assert operators_after_passes(network)[operator] == 1


def test_a_unet_builds_each_map_once_and_fuses_its_skips():
    def unet(graph, x):
        window = {"stride": 2, "padding": 1}
        branches = []
        for _ in range(2):
            down = sparse_conv3d(graph, x, WEIGHT, **window)
            branches.append(graph.op.Add(subm(graph, down), graph.op.Tanh(down.values)))
        down = down._replace(values=graph.op.Mul(*branches))
        up = sparse_inverse_conv3d(graph, down, WEIGHT, like=x, **window)
        return [graph.op.Add(subm(graph, up), subm(graph, x)), down.indices]

    counts = operators_after_passes(unet)
    maps = [counts[f"{kind}Neighbors"] for kind in ("Submanifold", "Strided", "Inverse")]
    assert maps == [2, 1, 1]
    # The one that is left works out the shape.
    assert counts["Add"] == 1


def test_unknown_row_counts_are_not_taken_to_be_equal():
    def network(graph, x):
        pooled = onnx_ops.sparse_max_pool3d(graph, x, (7, 8, 9))
        one_row = graph.op.Compress(pooled.values, graph.constant([True]), axis=0)
        one_row.shape = ir.Shape([None, C])
        return graph.op.Add(sparse_conv3d(graph, x, WEIGHT, padding=1).values, one_row)

    assert operators_after_passes(network)["Add"] == 1


def test_different_windows_and_sites_keep_their_own_maps():
    def network(graph, x):
        mirrored = x._replace(indices=graph.op.Sub(np.int32(SHAPE - 1), x.indices))
        return [
            subm(graph, x),
            subm(graph, mirrored),
            subm_conv3d(graph, x, WEIGHT, dilation=2).values,
            subm_conv3d(graph, x, WEIGHT[:1]).values,
        ]

    assert operators_after_passes(network)["SubmanifoldNeighbors"] == 4


@pytest.mark.parametrize(("outer_first", "maps"), [(True, 1), (False, 3)])
def test_a_branch_shares_only_the_maps_in_its_scope(outer_first, maps):
    def network(graph, x):
        def branch():
            inner = onnx_ops.Graph()
            return inner.to_ir([inner.op.Relu(subm(inner, x))])

        outer = subm(graph, x) if outer_first else None
        condition = graph.op.Greater(graph.op.Size(x.values), 0)
        chosen = graph.op.If(condition, then_branch=branch(), else_branch=branch())
        chosen.type, chosen.shape = x.values.type, x.values.shape
        return [chosen, outer or subm(graph, x)]

    counts = operators_after_passes(network)
    assert (counts["SubmanifoldNeighbors"], counts["Relu"]) == (maps, 0)
