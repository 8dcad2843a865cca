"""Small spconv models, their inputs, and spconv's answers."""

import numpy as np
import spconv.pytorch as spconv
import torch
from torch.utils import _pytree as pytree

from models.spconv_example import on_the_cpu, seeded
from tests.references.sparse import random_sites
from tests.references.sparse_conv import assert_close
from tests.torch_converter.compare import run

BATCH, GRID, CHANNELS = 2, [9, 10, 11], 3


class Network(torch.nn.Module):
    """`function(x, *layers)`, on a sparse tensor that `forward` builds."""

    def __init__(self, function, *layers, ndim=3):
        super().__init__()
        self.function, self.layers, self.grid = function, torch.nn.ModuleList(layers), GRID[-ndim:]
        seeded(self)

    def forward(self, features, indices):
        x = spconv.SparseConvTensor(features, indices, self.grid, BATCH)
        return self.function(x, *self.layers)


def chain(*layers, ndim=3):
    return Network(lambda x, stack: stack(x).dense(), spconv.SparseSequential(*layers), ndim=ndim)


def voxels(count, ndim=3, batch=BATCH):
    """Return features and indices, in no order."""
    rng = np.random.default_rng(count)
    sites = random_sites(rng, [batch, *[1] * (3 - ndim), *GRID[-ndim:]], count)
    indices = np.delete(sites, range(1, 4 - ndim), axis=1).copy()
    features = rng.standard_normal((len(indices), CHANNELS), np.float32)
    return torch.from_numpy(features), torch.from_numpy(indices)


def assert_matches_spconv(model, module, *args):
    """Compare a model whose results are dense, or in the order of its input's rows."""
    with on_the_cpu(module):
        expected = pytree.tree_leaves(module(*args))
    for actual, wanted in zip(run(model, *args), expected, strict=True):
        assert wanted.abs().max() > 0
        assert_close(actual, wanted.numpy())
