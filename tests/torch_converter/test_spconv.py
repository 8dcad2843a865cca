"""Each spconv layer and quirk, against spconv itself."""

import numpy as np
import pytest
import spconv.pytorch as spconv
import torch
from cumm import tensorview
from spconv.pytorch.functional import sparse_add as imported_by_name
from spconv.pytorch.tables import AddTableMisaligned
from torch import nn

from models.spconv_example import block
from tests.torch_converter.compare import convert, operators, run
from tests.torch_converter.spconv_models import Network, assert_matches_spconv, voxels


def check(module, ndim=3):
    """Convert on one voxel count, and compare on others."""
    model = convert(module, *voxels(40, ndim))
    for count in (7, 300):
        assert_matches_spconv(model, module, *voxels(count, ndim))
    return model


def test_a_unet_shares_its_maps_and_fuses_its_blocks():
    def unet(x, stem, down, middle, up, last):
        x = stem(x)
        y = down(x)
        y = up(y + middle(y))
        return last(y.replace_feature(torch.cat([y.features, x.features], 1))).features

    module = Network(
        unet,
        block(spconv.SubMConv3d(3, 32, 3)),
        block(spconv.SparseConv3d(32, 64, 3, 2, 1, bias=False, indice_key="down")),
        spconv.SparseSequential(spconv.SubMConv3d(64, 64, 3), nn.BatchNorm1d(64)),
        block(spconv.SparseInverseConv3d(64, 5, 3, "down")),
        spconv.SubMConv3d(37, 2, 3, indice_key="unused"),
    )
    model = check(module)
    assert sorted(operators(model)) == sorted(
        ["Concat", "InverseNeighbors", "StridedNeighbors"]
        + ["SparseConv"] * 5
        + ["SubmanifoldNeighbors"] * 2
    )
    assert_matches_spconv(model, module, *voxels(1))
    assert run(model, *voxels(0))[0].shape == (0, 2)


@pytest.mark.slow
def test_windows_and_quirks():
    layers = [
        spconv.SubMConv3d(3, 4, (1, 3, 5), dilation=(1, 2, 1)),
        spconv.SubMConv3d(3, 4, 3, stride=2, padding=5),
        spconv.SubMConv3d(3, 4, 1, stride=2),
        spconv.SparseConv3d(3, 4, 1),
        spconv.SparseConv3d(3, 4, 1, stride=2),
        spconv.SparseConv3d(3, 4, (2, 3, 4), (1, 2, 3), (2, 0, 1), (3, 1, 2)),
        spconv.SparseConv3d(3, 4, 2, padding=3),
        spconv.SparseInverseConv3d(3, 4, 1, "never set"),
        spconv.SparseMaxPool3d(2),
        spconv.SparseMaxPool3d((3, 2, 3), (2, 1, 3), (1, 0, 1), (1, 2, 2)),
        spconv.SparseSequential(
            spconv.SparseMaxPool3d(3, 2, 1, indice_key="pool"),
            spconv.SparseInverseConv3d(3, 4, 3, "pool"),
        ),
        spconv.SparseSequential(
            spconv.SparseConv3d(3, 4, 2, 3, dilation=2, indice_key="gaps"),
            spconv.SparseInverseConv3d(4, 2, 2, "gaps"),
        ),
        spconv.SparseSequential(
            spconv.SparseBatchNorm(3),
            spconv.SparseReLU(),
            spconv.Identity(),
            nn.Linear(3, 6),
            nn.LayerNorm(6),
            spconv.RemoveGrid(),
        ),
    ]
    check(Network(lambda x, *all_layers: [layer(x).dense() for layer in all_layers], *layers))


def test_a_1x1_weight_is_reshaped_and_a_pool_starts_from_zero():
    module = Network(
        lambda x, conv, pool: (conv(x).features, pool(x.minus()).features),
        spconv.SubMConv3d(2, 3, 1, bias=False),
        spconv.SparseMaxPool3d(2),
    )
    module.layers[0].weight.data = torch.arange(1.0, 7).reshape(3, 1, 1, 1, 2)
    args = torch.tensor([[1.0, 10]]), torch.zeros(1, 4, dtype=torch.int32)
    model = convert(module, *args)
    assert [y.tolist() for y in run(model, *args)] == [[[41, 52, 63]], [[0, 0]]]
    # An example of one voxel does not fix the count.
    assert len(run(model, torch.ones(2, 2), torch.eye(2, 4, dtype=torch.int32))[0]) == 2


@pytest.mark.slow
@pytest.mark.parametrize("ndim", [1, 2])
def test_fewer_axes(ndim):
    def kind(name):
        return getattr(spconv, f"{name}{ndim}d")

    def network(x, stack, pool):
        y = stack(x)
        again = spconv.SparseConvTensor.from_dense(y.dense(channels_first=False))
        return y.dense(), imported_by_name(pool(again), pool(y)).dense()

    stack = spconv.SparseSequential(
        block(kind("SubMConv")(3, 4, (3, 5)[-ndim:])),
        block(kind("SparseConv")(4, 4, (3, 2)[-ndim:], 2, 1, indice_key="down")),
        block(kind("SubMConv")(4, 4, 3)),
        block(kind("SubMConv")(4, 4, 3)),
        block(kind("SparseInverseConv")(4, 4, (3, 2)[-ndim:], "down")),
        kind("SubMConv")(4, 2, (3, 5)[-ndim:]),
    )
    model = check(Network(network, stack, kind("SparseMaxPool")(3, 2, 1), ndim=ndim), ndim)
    assert operators(model).count("SubmanifoldNeighbors") == 2
    assert "BatchNormalization" not in operators(model)


@pytest.mark.slow
def test_adds_and_tables():
    def network(x, same, wide, tall, after, both):
        a, b = wide(x), tall(x)
        union = imported_by_name(a, b, x)
        return [
            after(union).dense(),
            union.features,
            union.indices,
            spconv.functional.sparse_add(a).features,
            (same(x) + x + x.features).features,
            same(x, x).features,
            spconv.AddTable()(both(x)).features,
            spconv.JoinTable()(both(x)).features,
        ]

    check(
        Network(
            network,
            spconv.SubMConv3d(3, 3, 3),
            spconv.SparseConv3d(3, 3, (1, 1, 3), padding=(0, 0, 1)),
            spconv.SparseConv3d(3, 3, (3, 1, 1), padding=(1, 0, 0)),
            spconv.SubMConv3d(3, 2, 3, indice_key="new"),
            spconv.ConcatTable().add(spconv.SubMConv3d(3, 3, 3)).add(spconv.Identity()),
        )
    )


@pytest.mark.slow
def test_what_spconv_runs_on_a_gpu_alone():
    """A fused ReLU and the hash-based add, against the layers that they stand for."""

    def network(add, *after):
        stack = spconv.SparseSequential(spconv.SparseConv3d(3, 3, 3, padding=1), *after)
        return Network(lambda x, layer: add([layer(x), x]).dense(), stack)

    fused = network(AddTableMisaligned())
    fused.layers[0][0].act_type = tensorview.gemm.Activation.ReLU
    model = convert(fused, *voxels(40))
    plain = network(lambda terms: imported_by_name(*terms), nn.ReLU())
    assert_matches_spconv(model, plain, *voxels(90))
    assert not np.any(run(model, *voxels(0))[0])
