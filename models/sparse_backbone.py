"""CenterPoint's sparse backbone with seeded weights, made with the builders alone."""

from collections.abc import Sequence

import numpy as np
import onnx

import onnx_ops
from models.lidar import GRID
from onnx_ops import SparseTensor
from onnx_ops.graph.targets import Target


def build(
    channels: int = 5, grid: Sequence[int] = GRID, seed: int = 0, target: Target = "cpu"
) -> onnx.ModelProto:
    """Return a model from `indices` and `values` to `birds_eye`.

    `grid` is (D, H, W), with D at least 25. On 41 x 1440 x 1440 the map is [1, 256, 180, 180], and
    it is zero away from the voxels.
    """
    rng = np.random.default_rng(seed)
    graph = onnx_ops.Graph()

    def weights(*shape: int) -> tuple[np.ndarray, np.ndarray]:
        spread = np.sqrt(2 / np.prod(shape[:-1]))
        return spread * rng.standard_normal(shape, np.float32), rng.normal(0, 0.1, shape[-1])

    def relu(x: SparseTensor) -> SparseTensor:
        return x._replace(values=graph.op.Relu(x.values))

    def residual_blocks(x: SparseTensor, width: int) -> SparseTensor:
        for _ in range(2):
            y = relu(onnx_ops.subm_conv3d(graph, x, *weights(3, 3, 3, width, width)))
            y = onnx_ops.subm_conv3d(graph, y, *weights(3, 3, 3, width, width))
            x = relu(y._replace(values=graph.op.Add(y.values, x.values)))
        return x

    x = onnx_ops.sparse_input(graph, channels, shape=(1, *grid))
    x = residual_blocks(relu(onnx_ops.subm_conv3d(graph, x, *weights(3, 3, 3, channels, 16))), 16)
    for width, padding in (32, (1, 1, 1)), (64, (1, 1, 1)), (128, (0, 1, 1)):
        weight, bias = weights(3, 3, 3, width // 2, width)
        x = onnx_ops.sparse_conv3d(graph, x, weight, bias, stride=2, padding=padding)
        x = residual_blocks(relu(x), width)
    x = relu(onnx_ops.sparse_conv3d(graph, x, *weights(3, 1, 1, 128, 128), stride=(2, 1, 1)))

    volume = onnx_ops.sparse_to_dense(graph, x, "NCDHW")
    assert volume.shape is not None
    return graph.build({"birds_eye": graph.op.Reshape(volume, [1, -1, *volume.shape[3:]])}, target)
