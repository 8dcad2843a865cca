"""CenterPoint's sparse backbone in spconv: `python -m models.centerpoint [OUT.onnx]`.

It has 17 submanifold and 4 strided layers, and ends in a bird's-eye map.
"""

from collections.abc import Sequence

import spconv.pytorch as spconv
import torch
from torch import nn

from models.spconv_example import Example, block, main, seeded, tensors_of
from onnx_ops.voxels import Voxels


class Residual(spconv.SparseModule):
    def __init__(self, channels: int, key: str) -> None:
        super().__init__()
        self.first = block(spconv.SubMConv3d(channels, channels, 3, indice_key=key))
        self.second = spconv.SubMConv3d(channels, channels, 3, indice_key=key)
        self.norm = nn.BatchNorm1d(channels, eps=1e-3)

    def forward(self, x: spconv.SparseConvTensor) -> spconv.SparseConvTensor:
        y = self.second(self.first(x))
        return y.replace_feature(torch.relu(self.norm(y.features) + x.features))


class CenterPointBackbone(nn.Module):
    def __init__(self, channels: int, grid: Sequence[int]) -> None:
        super().__init__()
        self.grid = list(grid)
        openings = [
            spconv.SubMConv3d(channels, 16, 3, bias=False, indice_key="stage0"),
            spconv.SparseConv3d(16, 32, 3, stride=2, padding=1, bias=False),
            spconv.SparseConv3d(32, 64, 3, stride=2, padding=1, bias=False),
            spconv.SparseConv3d(64, 128, 3, stride=2, padding=(0, 1, 1), bias=False),
        ]
        self.stages = spconv.SparseSequential()
        for stage, opening in enumerate(openings):
            residuals = [Residual(opening.out_channels, f"stage{stage}") for _ in range(2)]
            self.stages.add(spconv.SparseSequential(block(opening), *residuals))
        self.squash = block(spconv.SparseConv3d(128, 128, (3, 1, 1), stride=(2, 1, 1), bias=False))

    def forward(self, features: torch.Tensor, indices: torch.Tensor) -> torch.Tensor:
        x = spconv.SparseConvTensor(features, indices, self.grid, batch_size=1)
        volume = self.squash(self.stages(x)).dense()
        batch, channels, depth, height, width = volume.shape
        return volume.view(batch, channels * depth, height, width)


def example(voxels: Voxels) -> Example:
    model = CenterPointBackbone(voxels.values.shape[1], voxels.shape[1:].tolist())
    return seeded(model), tensors_of(voxels)


if __name__ == "__main__":
    main(example)
