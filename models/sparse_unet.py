"""A sparse UNet in spconv that labels each voxel: `python -m models.sparse_unet [OUT.onnx]`."""

from collections.abc import Sequence

import spconv.pytorch as spconv
import torch
from torch import nn

from models.spconv_example import Example, block, main, seeded, tensors_of
from onnx_ops.voxels import Voxels

WIDTHS = (16, 32, 48, 64)
CLASSES = 16


class Level(spconv.SparseModule):
    """One resolution, and inside it the coarser ones."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        width, *coarser = widths
        same, down = f"same{len(widths)}", f"down{len(widths)}"
        self.encode = block(spconv.SubMConv3d(width, width, 3, bias=False, indice_key=same))
        self.detour = None
        if coarser:
            self.detour = spconv.SparseSequential(
                block(spconv.SparseConv3d(width, coarser[0], 2, 2, bias=False, indice_key=down)),
                Level(coarser),
                block(spconv.SparseInverseConv3d(coarser[0], width, 2, down, bias=False)),
            )
            self.decode = block(spconv.SubMConv3d(2 * width, width, 3, bias=False, indice_key=same))

    def forward(self, x: spconv.SparseConvTensor) -> spconv.SparseConvTensor:
        x = self.encode(x)
        if self.detour is None:
            return x
        both = torch.cat([x.features, self.detour(x).features], dim=1)
        return self.decode(x.replace_feature(both))


class SparseUNet(nn.Module):
    def __init__(self, channels: int, grid: Sequence[int]) -> None:
        super().__init__()
        self.grid = list(grid)
        key = f"same{len(WIDTHS)}"
        stem = spconv.SubMConv3d(channels, WIDTHS[0], 3, bias=False, indice_key=key)
        self.layers = spconv.SparseSequential(
            block(stem), Level(WIDTHS), nn.Linear(WIDTHS[0], CLASSES)
        )

    def forward(self, features: torch.Tensor, indices: torch.Tensor) -> torch.Tensor:
        return self.layers(spconv.SparseConvTensor(features, indices, self.grid, 1)).features


def example(voxels: Voxels) -> Example:
    model = SparseUNet(voxels.values.shape[1], voxels.shape[1:].tolist())
    return seeded(model), tensors_of(voxels)


if __name__ == "__main__":
    main(example)
