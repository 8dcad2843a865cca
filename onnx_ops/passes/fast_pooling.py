"""Re-express the pools that onnxruntime's CPU provider runs slowly, as faster standard ONNX."""

import math
from dataclasses import replace

import onnx_ir as ir
from onnx_ir.passes import common

from onnx_ops.graph.editing import replace_node
from onnx_ops.graph.nodes import Graph
from onnx_ops.graph.sizes import known
from onnx_ops.graph.targets import OPSETS
from onnx_ops.graph.tensors import cast
from onnx_ops.operators.pooling.maximum import POSITIONS_TAG, plane_starts
from onnx_ops.operators.pooling.windows import Windows
from onnx_ops.operators.sliding import Axis
from onnx_ops.passes.pool_forms.blocked import BLOCK, Operator
from onnx_ops.passes.pool_forms.nodes import stated_axes, stated_windows
from onnx_ops.passes.pool_forms.positions import pool_with_positions
from onnx_ops.passes.pool_forms.values import pool_values

# Below this many taps in all, one node is done before several have started.
LEAST_WORK = 50_000
# From this opset on, onnxruntime has a scalar kernel for averages that are not blocked.
SCALAR_AVERAGE_OPSET = 19
# Before this opset, shape inference counts a last window that the kernel drops in ceil mode.
_CEIL_MODE_OPSET = 22
# Below this, the slices for indices outweigh the output, and pass four times input plus output.
_LEAST_SHARE = 0.6
_FLOATS = (ir.DataType.FLOAT16, ir.DataType.FLOAT, ir.DataType.DOUBLE)


def speed_up_pooling(model: ir.Model) -> None:
    """Replace each slow `MaxPool` and `AveragePool`. Run it after unused outputs are removed."""
    opset = model.opset_imports.get("", 0)
    pools = [
        node
        for node in model.graph.all_nodes()
        if node.domain == "" and node.op_type in ("MaxPool", "AveragePool")
    ]
    # The new forms read sizes, and onnxruntime would fold those to the wrongly inferred ones.
    if opset not in OPSETS or (opset < _CEIL_MODE_OPSET and any(map(_misleads_inference, pools))):
        return
    candidates = [node for node in pools if _is_slow_unless_blocked(node, opset)]
    if any(x is not None and x.shape is None for node in candidates for x in node.inputs):
        common.ShapeInferencePass(check_type=False, strict_mode=False)(model)
    for node in candidates:
        _rewrite(node, Graph(opset))


def _misleads_inference(node: ir.Node) -> bool:
    return bool(node.attributes.get_int("ceil_mode")) and any(
        axis.rounded_up("torch") != axis.rounded_up("paddle") for axis in stated_axes(node)
    )


def _has_indices(node: ir.Node) -> bool:
    return any(value.uses() or value.is_graph_output() for value in node.outputs[1:])


def _is_slow_unless_blocked(node: ir.Node, opset: int) -> bool:
    """Tell from its attributes whether a node can gain from a new form."""
    axes = stated_axes(node)
    if len(axes) > 3 or all(axis.kernel == 1 for axis in axes):
        return False
    # The new forms copy every element, and one node reads only those in a window.
    reads_per_element = math.prod(axis.kernel / axis.stride for axis in axes)
    if reads_per_element < (1 if _has_indices(node) else 0.4):
        return False
    if _has_indices(node):
        return not node.attributes.get_int("storage_order") and _slices_beat_branches(axes)
    if node.op_type == "MaxPool":
        return any(axis.dilation > 1 for axis in axes)
    # Small tiles are read once, and the scalar kernel keeps up with the frameworks there.
    tiled = all(axis.span == axis.kernel <= min(axis.stride, 3) for axis in axes)
    return opset >= SCALAR_AVERAGE_OPSET and not (tiled and len(axes) < 3)


def _slices_beat_branches(axes: list[Axis]) -> bool:
    """In a long window a new maximum is rare, so the one node's branches predict well.

    Slices then win only by sharing work between windows, which strides take away.
    """
    last = axes[-1]
    taps = math.prod(axis.kernel for axis in axes)
    if taps == last.kernel:
        return taps <= 3 or last.dilation % last.stride == 0
    return taps <= 9 or last.stride <= 2


def _rewrite(node: ir.Node, graph: Graph) -> None:
    (x,) = node.inputs
    if x is None or x.dtype not in _FLOATS or x.shape is None:
        return
    # onnxruntime fuses a pool between quantisation nodes into an integer one.
    if (source := x.producer()) and source.op_type == "DequantizeLinear":
        return
    stated = stated_windows(node, graph, x)
    if stated is None or not stated.fit_attributes:
        return
    windows, operator = stated, Operator("MaxPool")
    if node.attributes.get_int("ceil_mode"):
        windows = replace(stated, axes=[axis.rounded_up("torch") for axis in stated.axes])
    if node.op_type == "AveragePool":
        operator = Operator("AveragePool", node.attributes.get_int("count_include_pad", 0))
    if not _worth_rewriting(node, x, windows):
        return
    if operator.count_include_pad and windows.axes != stated.axes:
        return  # The pad that ceil mode adds is not counted, and the stated one is.

    wide = x if x.dtype == ir.DataType.DOUBLE else cast(graph, x, ir.DataType.FLOAT)
    if not _has_indices(node):
        if not windows.fit_attributes:
            if not operator.is_max:
                return
            wide, windows = windows.padded(wide, -math.inf)
        y = pool_values(operator, windows, wide, wide is x and node.outputs[0].is_graph_output())
        replace_node(node, graph, [cast(graph, y, x.dtype)])
        return
    values, positions = pool_with_positions(windows, wide)
    indices = graph.op.Add(positions, plane_starts(windows))
    # The builder turns indices into the very positions that they are made of here.
    users = [user for step in node.outputs[1].consumers() for user in step.successors()]
    replace_node(node, graph, [cast(graph, values, x.dtype), indices])
    for user in users:
        if POSITIONS_TAG in user.metadata_props:
            _take_over(user.outputs[0], positions)


def _take_over(old: ir.Value, new: ir.Value) -> None:
    new.name, new.shape, old.name = old.name, old.shape, None
    old.replace_all_uses_with(new, replace_graph_outputs=True)


def _worth_rewriting(node: ir.Node, x: ir.Value, windows: Windows) -> bool:
    channels = known(windows.sizes[1])
    blocked = len(windows.axes) == 2 and channels is not None and channels % BLOCK == 0
    if blocked and x.dtype == ir.DataType.FLOAT and not _has_indices(node):
        return False
    counts = [known(size) for size in [*windows.sizes[:2], *windows.counts]]
    if any(count is not None and count < 1 for count in counts):
        return False
    # Positions are int32 on the way.
    if _has_indices(node) and math.prod(known(size) or 1 for size in windows.spatial) >= 2**31:
        return False
    if _has_indices(node) and _share_that_starts_windows(windows) < _LEAST_SHARE:
        return False
    return None in counts or math.prod(filter(None, counts)) * windows.taps >= LEAST_WORK


def _share_that_starts_windows(windows: Windows) -> float:
    """Return how much of a plane is left by the windows' spans, over the axes of known size."""
    return math.prod(
        min(count * axis.stride / size, 1)
        for axis, size, count in zip(windows.axes, windows.spatial, windows.counts, strict=True)
        if isinstance(size, int) and isinstance(count, int)
    )
