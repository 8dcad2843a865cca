"""What the spconv examples share: a block, seeded weights, and a comparison with spconv."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnx
import spconv.pytorch as spconv
import torch
from spconv.pytorch.conv import SparseConvolution
from torch import nn

import onnx_ops
from models import lidar
from onnx_ops.converters import from_torch
from onnx_ops.voxels import Voxels

# A model, and the features and indices to call it with.
Example = tuple[nn.Module, tuple[torch.Tensor, torch.Tensor]]


def block(convolution: SparseConvolution) -> spconv.SparseSequential:
    norm = nn.BatchNorm1d(convolution.out_channels, eps=1e-3)
    return spconv.SparseSequential(convolution, norm, nn.ReLU())


def seeded(model: nn.Module, seed: int = 0) -> nn.Module:
    """Give a model weights and statistics that keep its activations from fading, in eval mode."""
    generator = torch.Generator().manual_seed(seed)
    for name, tensor in model.state_dict().items():
        if tensor.ndim > 1:
            tensor.normal_(0, (2 / tensor[0].numel()) ** 0.5, generator=generator)
        elif name.endswith(("weight", "running_var")):
            tensor.uniform_(0.5, 1.5, generator=generator)
        elif tensor.is_floating_point():
            tensor.normal_(0, 0.1, generator=generator)
    return model.eval()


def tensors_of(voxels: Voxels) -> tuple[torch.Tensor, torch.Tensor]:
    return torch.from_numpy(voxels.values), torch.from_numpy(voxels.indices)


@contextlib.contextmanager
def on_the_cpu(model: nn.Module, threads: int = 1) -> Iterator[None]:
    """Let spconv run a model without a GPU. Its answers are right with one thread alone."""
    # On the CPU, spconv adds a convolution's bias only in training mode.
    convolutions = [layer for layer in model.modules() if isinstance(layer, SparseConvolution)]
    with contextlib.ExitStack() as restore, torch.no_grad():
        restore.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(threads)
        for layer in convolutions:
            restore.callback(layer.train, layer.training)
            layer.train()
        yield


def main(example: Callable[[Voxels], Example]) -> None:
    """Convert an example, compare it with spconv, and save it if the command line names a file."""
    points = lidar.simulated_scan()
    model, args = example(onnx_ops.voxelize(points, lidar.VOXEL_SIZE, lidar.ORIGIN, lidar.GRID))
    converted = from_torch(model, args)
    feeds = {"features": args[0].numpy(), "indices": args[1].numpy()}
    (result,) = onnx_ops.InferenceSession(converted).run(None, feeds)
    with on_the_cpu(model):
        expected = model(*args).numpy()
    error = np.abs(result - expected).max() / np.abs(expected).max()
    print(f"{len(args[0])} voxels -> {list(result.shape)}; relative error {error:.1e}")
    for path in sys.argv[1:2]:
        onnx.save(converted, Path(path))
