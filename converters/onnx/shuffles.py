"""Finds the nodes that provably are a pixel shuffle or unshuffle, and puts our operator there."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import onnx_ir as ir

from onnx_ops.graph.editing import replace_node
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.schema import DOMAIN, VERSION
from onnx_ops.graph.shape_arithmetic import Contents, reshaped
from onnx_ops.graph.symbolic import ONE, Monomial, monomials_of, multiplied
from onnx_ops.operators.pixel_shuffle.builder import pixel_shuffle, pixel_unshuffle
from onnx_ops.operators.pixel_shuffle.schema import MAX_FACTOR, PIXEL_SHUFFLE


@dataclass(frozen=True)
class _Operator:
    builder: Callable[[Graph, ir.Value, int, str], ir.Value]
    factor: int
    data_format: str = "NCHW"


def may_shuffle(node: ir.Node) -> bool:
    """Whether a node, judged alone, may be a shuffle or its middle."""
    perm = node.attributes.get("perm") if node.op_type == "Transpose" else None
    long_transpose = perm is not None and len(perm.value or ()) > 4
    return long_transpose or node.op_type in ("DepthToSpace", "SpaceToDepth")


def recognise_shuffles(model: ir.Model, contents: Contents) -> None:
    # All are found before any is replaced, since `contents` speaks of the values as they are.
    found = [(node, _match(node, contents)) for node in model.graph.all_nodes()]
    for last, match in found:
        if match is None:
            continue
        first, operator = match
        graph, x = Graph(), first.inputs[0]
        assert x is not None
        try:
            y = operator.builder(graph, x, operator.factor, operator.data_format)
        except ValueError as error:
            raise ValueError(f"node '{last.name}' ({last.op_type}) is invalid: {error}") from None
        replace_node(last, graph, [y])
        model.opset_imports.setdefault(DOMAIN, VERSION)


def _match(node: ir.Node, contents: Contents) -> tuple[ir.Node, _Operator] | None:
    """Return the first node of the shuffle that ends in this one, and what it computes."""
    x = node.inputs[0] if node.inputs else None
    if node.domain or x is None or x.dtype not in (None, *PIXEL_SHUFFLE.types["T"]):
        return None
    if node.op_type in ("DepthToSpace", "SpaceToDepth"):
        operator = _block_operator(node, x)
        return (node, operator) if operator else None
    transpose = _only_feeds(node, "Transpose") if node.op_type == "Reshape" else None
    first = transpose and _only_feeds(transpose, "Reshape")
    if transpose is None or first is None or x.dtype is None:
        return None
    operator = _spelt_out(first, transpose, node, contents)
    return (first, operator) if operator else None


def _only_feeds(node: ir.Node, op_type: str) -> ir.Node | None:
    """Return the node of this type that makes the first input, if its data goes nowhere else."""
    x = node.inputs[0] if node.inputs else None
    producer = None if x is None else x.producer()
    if x is None or producer is None or (producer.domain, producer.op_type) != ("", op_type):
        return None
    shared = x.is_graph_output() or len(x.uses()) > 1
    return None if shared or not producer.inputs else producer


def _block_operator(node: ir.Node, x: ir.Value) -> _Operator | None:
    factor = node.attributes.get_int("blocksize")
    if not isinstance(factor, int) or not 1 <= factor <= MAX_FACTOR:
        return None
    shuffle = node.op_type == "DepthToSpace"
    if x.shape is not None and len(x.shape) != 4:
        return None
    # DCR differs from CRD only in how it orders several wide channels.
    one_channel = x.shape is not None and x.shape[1] == (factor * factor if shuffle else 1)
    mode = node.attributes.get_string("mode", "DCR")
    if mode == "CRD" or (mode == "DCR" and (one_channel or factor == 1)):
        return _Operator(pixel_shuffle if shuffle else pixel_unshuffle, factor)
    return None


def _spelt_out(
    first: ir.Node, transpose: ir.Node, last: ir.Node, contents: Contents
) -> _Operator | None:
    x = None if first.inputs[0] is None else monomials_of(first.inputs[0])
    perm = transpose.attributes.get_ints("perm", ())
    if x is None or len(x) < 3 or sorted(perm) != list(range(len(perm))):
        return None
    # The shapes that the graph computes, and then those that it declares.
    split = reshaped(first, x, contents)
    if split is not None and len(split) == len(perm):
        y = reshaped(last, [split[axis] for axis in perm], contents)
        if y is not None and (operator := _identify(x, split, perm, y)):
            return operator
    split, y = monomials_of(first.outputs[0]), monomials_of(last.outputs[0])
    if split is None or y is None or len(split) != len(perm):
        return None
    return _identify(x, split, perm, y)


def _identify(
    x: list[Monomial], split: list[Monomial], perm: Sequence[int], y: list[Monomial]
) -> _Operator | None:
    """Return the operator that equals reshaping x to `split`, transposing, and reshaping to y."""
    # A Reshape keeps the element count, so where the bounds add up to it, nothing was rounded.
    exact = [multiplied(sizes) for sizes in (split, y) if multiplied(sizes).bound == multiplied(x)]
    whole = frozenset().union(*(size.quotients for size in exact))
    split, y = ([s.bound if s.quotients <= whole else s for s in sizes] for sizes in (split, y))

    sizes, order = _simplest(split, perm)
    factors = sorted({n for size in split if 1 < (n := size.number or 0) <= MAX_FACTOR})
    builders = (pixel_shuffle, pixel_unshuffle)
    for builder, factor, layout in itertools.product(builders, factors, ("NCHW", "NHWC")):
        operator = _Operator(builder, factor, layout)
        its_sizes, its_order, its_y = _definition(operator, x)
        if order == its_order and _equal(sizes, its_sizes) and _equal(y, its_y):
            return operator
    return None


def _definition(
    operator: _Operator, x: list[Monomial]
) -> tuple[list[Monomial], list[int], list[Monomial]]:
    """Return an operator's transpose in its simplest form, and the sizes of its output."""
    r, last = Monomial.of(operator.factor), operator.data_format == "NHWC"
    c, h, w = (x[-1], x[-3], x[-2]) if last else x[-3:]
    shuffle = operator.builder is pixel_shuffle
    c, h, w = (c / (r * r), h, w) if shuffle else (c, h / r, w / r)
    axes = {"n": multiplied(x[:-3]), "c": c, "h": h, "w": w, "i": r, "j": r}
    deep, wide = ("nhwcij", "nhiwjc") if last else ("ncijhw", "nchiwj")
    source, target = (deep, wide) if shuffle else (wide, deep)
    c, h, w = (c, h * r, w * r) if shuffle else (c * r * r, h, w)
    transpose = _simplest([axes[name] for name in source], [source.index(name) for name in target])
    return *transpose, [*x[:-3], *((h, w, c) if last else (c, h, w))]


def _simplest(sizes: list[Monomial], perm: Sequence[int]) -> tuple[list[Monomial], list[int]]:
    """Drop a transpose's axes of size 1, and merge those that stay neighbours.

    The result starts with an axis that stays in place, though it may have size 1.
    """
    kept = [axis for axis, size in enumerate(sizes) if size != ONE]
    rank = {axis: position for position, axis in enumerate(kept)}
    runs: list[list[int]] = [[-1]]
    for position in (rank[axis] for axis in perm if axis in rank):
        if position == runs[-1][-1] + 1:
            runs[-1].append(position)
        else:
            runs.append([position])
    ordered = sorted(runs)
    merged = [multiplied([sizes[kept[i]] for i in run if i >= 0]) for run in ordered]
    return merged, [ordered.index(run) for run in runs]


def _equal(a: list[Monomial], b: list[Monomial]) -> bool:
    """Compare two shapes with one element count, which settles any single pair that is in doubt."""
    if len(a) != len(b):
        return False
    doubts = [(p, q) for p, q in zip(a, b, strict=True) if p != q]
    return len(doubts) <= 1 and all(p.powers or q.powers for p, q in doubts)
