"""A Part-A2 style head in spconv: `python -m models.part_a2_head [OUT.onnx]`.

Each region of interest is one small sparse grid of a batch. The head scores it and refines its box.
"""

from itertools import pairwise

import numpy as np
import spconv.pytorch as spconv
import torch
from torch import nn

from models.spconv_example import Example, block, main, seeded
from onnx_ops.voxels import Voxels

REGIONS = 128
SIDE = 14


def _stack(*widths: int, key: str) -> spconv.SparseSequential:
    pairs = pairwise(widths)
    return spconv.SparseSequential(
        *(block(spconv.SubMConv3d(a, b, 3, bias=False, indice_key=key)) for a, b in pairs)
    )


class PartA2Head(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.parts = _stack(3, 64, 64, key="parts")
        self.semantics = _stack(channels, 64, 64, key="semantics")
        self.merge = spconv.SparseSequential(
            _stack(128, 128, key="merged"),
            spconv.SparseMaxPool3d(2, stride=2),
            _stack(128, 64, key="pooled"),
            spconv.ToDense(),
        )
        self.shared = nn.Sequential(
            nn.Flatten(), nn.Linear(64 * (SIDE // 2) ** 3, 128), nn.ReLU(), nn.Dropout(0.3)
        )
        self.score = nn.Linear(128, 1)
        self.box = nn.Linear(128, 7)

    def forward(self, features: torch.Tensor, indices: torch.Tensor) -> torch.Tensor:
        """Return [region, score and seven box offsets]."""
        x = spconv.SparseConvTensor(features, indices, [SIDE] * 3, REGIONS)
        places = x.replace_feature((indices[:, 1:].float() + 0.5) / SIDE)
        both = torch.cat([self.parts(places).features, self.semantics(x).features], dim=1)
        hidden = self.shared(self.merge(x.replace_feature(both)))
        return torch.cat([self.score(hidden), self.box(hidden)], dim=1)


def example(voxels: Voxels) -> Example:
    """Cubes around random voxels take the place of a first stage's proposals."""
    sites = voxels.indices[:, 1:]
    features, indices = [], []
    for region, centre in enumerate(np.random.default_rng(0).choice(sites, REGIONS)):
        offsets = sites - (centre - SIDE // 2)
        inside = ((offsets >= 0) & (offsets < SIDE)).all(axis=1)
        features.append(torch.from_numpy(voxels.values[inside]))
        indices.append(torch.from_numpy(np.insert(offsets[inside], 0, region, axis=1)))
    return seeded(PartA2Head(voxels.values.shape[1])), (torch.cat(features), torch.cat(indices))


if __name__ == "__main__":
    main(example)
