"""spconv models as code bases write them, and what conversion leaves behind."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spconv.pytorch as spconv
import torch
from spconv.pytorch.conv import SparseConvolution
from torch import nn
from torch.utils import _pytree as pytree

from models.spconv_example import block, on_the_cpu, seeded
from onnx_ops.converters import from_torch
from onnx_ops.converters.errors import ConversionError, UnsupportedOpsError
from onnx_ops.converters.pytorch.spconv import traceable
from tests.references.sparse_conv import assert_close
from tests.torch_converter.compare import convert, run
from tests.torch_converter.spconv_models import (
    BATCH,
    GRID,
    Network,
    assert_matches_spconv,
    chain,
    voxels,
)


def encoder():
    return spconv.SparseSequential(
        block(spconv.SubMConv3d(3, 4, 3, padding=1, indice_key="subm1")),
        block(spconv.SubMConv3d(4, 4, 3, padding=1, indice_key="subm1")),
        block(spconv.SparseConv3d(4, 6, 3, 2, (0, 1, 1), indice_key="down")),
    )


def assert_same_sparse(features, indices, expected):
    order = np.lexsort(expected.indices.numpy().T[::-1])
    np.testing.assert_array_equal(indices, expected.indices[order].numpy(), strict=True)
    assert_close(features, expected.features[order].numpy())


class BatchDictionary(nn.Module):
    """OpenPCDet: one dictionary in and out, float coordinates and a NumPy grid."""

    def __init__(self):
        super().__init__()
        self.grid, self.encoder = np.array(GRID), encoder()
        self.training_head = spconv.SparseAvgPool3d(2)

    def forward(self, batch):
        counts = torch.clamp_min(batch["counts"].view(-1, 1), 1.0)
        x = spconv.SparseConvTensor(
            features=(batch["voxels"].sum(dim=1) / counts).contiguous(),
            indices=batch["coords"].int(),
            spatial_shape=self.grid,
            batch_size=batch["batch_size"],
        )
        batch.update({"encoded": self.encoder(x), "stride": 2})
        return batch


@pytest.mark.slow
def test_a_batch_dictionary():
    def batch(count):
        features, indices = voxels(count)
        return {
            "voxels": torch.stack([features, 2 * features], 1),
            "counts": torch.full((len(features),), 2.0),
            "coords": indices.float(),
            "batch_size": BATCH,
        }

    module = seeded(BatchDictionary())
    model = convert(module, batch(40))
    *_, features, indices = run(model, *list(batch(200).values())[:3])
    with on_the_cpu(module):
        assert_same_sparse(features, indices, module(batch(200))["encoded"])


class SizesFromInputs(nn.Module):
    """mmdetection3d takes the batch size from the coordinates, and Pointcept the grid too."""

    def __init__(self):
        super().__init__()
        self.encoder, self.up = encoder(), spconv.SparseInverseConv3d(6, 2, 3, "down")

    def forward(self, features, coors):
        grid = (coors[:, 1:].max(dim=0).values + 3).tolist()
        x = self.encoder(spconv.SparseConvTensor(features, coors, grid, coors[:, 0].max() + 1))
        dense = x.dense()
        n, c, d, h, w = dense.shape
        return dense.view(n, c * d, h, w), self.up(x).features


@pytest.mark.slow
def test_a_batch_size_and_a_grid_that_follow_the_inputs():
    module = seeded(SizesFromInputs())
    model = convert(module, *voxels(100))
    for count, batch in (3, 1), (200, 5):
        assert_matches_spconv(model, module, *voxels(count, batch=batch))


@pytest.mark.slow
def test_a_sparse_tensor_in_and_out():
    module = seeded(encoder())
    model = convert(module, spconv.SparseConvTensor(*voxels(40), GRID, BATCH))
    assert [x.name for x in model.graph.input] == ["input_features", "input_indices"]
    with on_the_cpu(module):
        expected = module(spconv.SparseConvTensor(*voxels(200), GRID, BATCH))
    assert_same_sparse(*run(model, *voxels(200)), expected)


@pytest.mark.slow
def test_sites_that_torch_code_prunes_and_merges():
    """VoxelNeXt drops weak voxels, and then sums each column into a 2D tensor."""

    def network(x, refine, head):
        keep = x.features[:, 0] > 0
        x = refine(spconv.SparseConvTensor(x.features[keep], x.indices[keep], GRID, BATCH))
        columns, rows = torch.unique(x.indices[:, [0, 2, 3]], dim=0, return_inverse=True)
        sums = x.features.new_zeros((columns.shape[0], x.features.shape[1]))
        sums.index_add_(0, rows, x.features)
        return head(spconv.SparseConvTensor(sums, columns, GRID[1:], BATCH)).dense()

    module = Network(network, block(spconv.SubMConv3d(3, 4, 3)), block(spconv.SubMConv2d(4, 2, 3)))
    assert_matches_spconv(convert(module, *voxels(40)), module, *voxels(300))


class Doubled(spconv.SubMConv3d):
    def forward(self, x):
        return super().forward(x.replace_feature(2 * x.features))


def test_subclasses_and_hooks_run_and_nothing_is_left_changed():
    def state():
        owners = spconv.SparseConvTensor, SparseConvolution, spconv.functional, module.layers[0][0]
        return [dict(vars(owner)) for owner in owners], set(pytree.SUPPORTED_NODES)

    module = chain(block(Doubled(3, 4, 3))).train()
    module.layers[0].register_forward_hook(lambda _, args, y: y.minus())
    before, weights = state(), {name: x.clone() for name, x in module.state_dict().items()}
    model = convert(module, *voxels(40), dynamic_shapes=({0: "voxels"}, None))
    assert state() == before
    torch.testing.assert_close(module.state_dict(), weights, rtol=0, atol=0)
    assert model.graph.input[1].type.tensor_type.shape.dim[0].dim_param == "voxels"
    assert_matches_spconv(model, module.eval(), *voxels(90))


def test_other_threads_keep_the_real_spconv():
    module = chain(spconv.SparseMaxPool3d(2))
    with traceable(module), ThreadPoolExecutor() as pool:
        during = pool.submit(module, *voxels(40)).result()
    assert torch.equal(during, module(*voxels(40)))


def test_names_every_layer_that_does_not_convert():
    original = SparseConvolution.forward
    module = chain(
        spconv.SparseConvTranspose3d(3, 3, 2),
        spconv.SubMConv3d(3, 3, 2),
        spconv.SubMConv4d(3, 3, 3),
        spconv.SparseAvgPool3d(2),
        spconv.SparseGlobalMaxPool(),
    )
    with pytest.raises(UnsupportedOpsError) as caught:
        from_torch(module, voxels(40))
    assert list(caught.value.reasons) == [
        f"spconv.{type(layer).__name__} at 'layers.0.{place}'"
        for place, layer in enumerate(module.layers[0].children())
    ]
    assert SparseConvolution.forward is original


def keyed(kind, kernel, *window):
    return kind(3, 3, kernel, *window, indice_key="key")


REFUSED = {
    "takes 5 channels, and got 3": lambda: chain(spconv.SubMConv3d(5, 3, 3)),
    "does not fit a grid": lambda: chain(spconv.SparseConv3d(3, 3, 10)),
    "must be that of an earlier": lambda: chain(keyed(spconv.SparseInverseConv3d, 3)),
    "is taken": lambda: chain(keyed(spconv.SubMConv3d, 3), keyed(spconv.SparseConv3d, 3)),
    "different kind": lambda: chain(keyed(spconv.SubMConv3d, 3), keyed(spconv.SubMConv3d, 5)),
    "another kernel": lambda: chain(
        keyed(spconv.SparseConv3d, 3, 2), keyed(spconv.SparseInverseConv3d, 2)
    ),
    "was set on a grid": lambda: chain(
        keyed(spconv.SubMConv3d, 3), spconv.SparseMaxPool3d(2), keyed(spconv.SubMConv3d, 3)
    ),
    "before a sparse_add": lambda: Network(
        lambda x, layer: layer(spconv.functional.sparse_add(layer(x), x)).features,
        keyed(spconv.SubMConv3d, 3),
    ),
    "voxels would be fixed": lambda: Network(
        lambda x, layer: layer(x).features / len(x.features), spconv.SubMConv3d(3, 3, 3)
    ),
    "cast it to float32": lambda: chain(spconv.SubMConv3d(3, 3, 3)).double(),
}


@pytest.mark.slow
def test_refuses_to_fix_a_voxel_count_that_the_user_named():
    with pytest.raises(ConversionError, match="40"):
        from_torch(REFUSED["voxels would be fixed"](), voxels(40), dynamic_shapes=[{0: "n"}] * 2)


class Shifted(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = spconv.SubMConv3d(3, 3, 3)

    def forward(self, features, indices, scale, shift):
        x = spconv.SparseConvTensor(features * scale + shift, indices, GRID, BATCH)
        return self.layer(x).features


@pytest.mark.slow
def test_inputs_that_do_not_count_voxels_keep_their_shape():
    module, others = Shifted(), (torch.tensor([1.0, 2, 3]), torch.ones(1, 3))
    model = convert(module, *voxels(40), *others)
    assert [x.type.tensor_type.shape.dim[0].dim_value for x in model.graph.input] == [0, 0, 3, 1]
    assert_matches_spconv(model, module, *voxels(90), *others)


@pytest.mark.slow
@pytest.mark.parametrize("message", REFUSED)
def test_refuses(message):
    with pytest.raises(ConversionError, match=message):
        from_torch(REFUSED[message](), voxels(40))
