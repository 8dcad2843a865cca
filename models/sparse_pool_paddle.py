"""Saves a Paddle model that max-pools LiDAR voxels twice: `python -m models.sparse_pool_paddle`.

Inputs: `indices`, int32 [4, nnz], with rows n, d, h and w; and `values`, float32 [nnz, 5].
Outputs: the pooled indices and values.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import paddle
from paddle.static import InputSpec

from models.lidar import GRID
from onnx_ops.converters.paddle import save_layer


class SparsePool(paddle.nn.Layer):
    def __init__(self, grid: Sequence[int] = GRID, channels: int = 5) -> None:
        super().__init__()
        self.dense_shape = [1, *grid, channels]
        self.pools = paddle.nn.Sequential(
            paddle.sparse.nn.MaxPool3D(2), paddle.sparse.nn.MaxPool3D(3, stride=2, padding=1)
        )

    def forward(self, indices: Any, values: Any) -> Any:
        return self.pools(paddle.sparse.sparse_coo_tensor(indices, values, self.dense_shape))


def save(layer: SparsePool, folder: Path) -> Path:
    spec = [InputSpec([4, None], "int32"), InputSpec([None, layer.dense_shape[-1]], "float32")]
    return save_layer(layer, spec, folder)


if __name__ == "__main__":
    print(save(SparsePool(), Path(__file__).with_name("saved") / "sparse_pool"))
