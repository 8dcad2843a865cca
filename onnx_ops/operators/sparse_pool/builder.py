"""Max pooling over the sites that exist."""

from onnx_ops.graph.nodes import Graph
from onnx_ops.operators.sliding import Ints, Padding
from onnx_ops.operators.sparse.placement import place_window
from onnx_ops.operators.sparse.tensor import SparseTensor, channels_of
from onnx_ops.operators.sparse_pool.schema import SPARSE_MAX_POOL_3D


def sparse_max_pool3d(
    graph: Graph,
    x: SparseTensor,
    kernel_size: Ints,
    stride: Ints | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    dilation: Ints = 1,
) -> SparseTensor:
    """Take the maximum of each window that holds a site. Rows of the result are sorted.

    Absent sites are ignored, so a maximum can be negative. `stride` defaults to `kernel_size`.
    `padding` is "SAME", "VALID", one number, one for each axis, or (before, after) for each.
    `ceil_mode` keeps a partial last window, unless it would start in the padding.
    """
    window = place_window(
        graph, SPARSE_MAX_POOL_3D.name, x, kernel_size, stride, padding, dilation, ceil_mode
    )
    indices, values = graph.custom(
        SPARSE_MAX_POOL_3D,
        [window.indices, x.values, window.shape],
        [[None, 4], [None, channels_of(x)]],
        **window.attributes,
    )
    return SparseTensor(indices, values, window.out_shape)
