"""Keeps the number of voxels variable, whether or not the user asked."""

from typing import Any

import onnx_ir as ir
import torch
from spconv.pytorch import SparseConvTensor, SparseModule

from onnx_ops.converters.errors import ConversionError
from onnx_ops.converters.pytorch.internals import combine_args, map_with_path, pytree
from onnx_ops.operators.catalog import inputs_holding


def with_dynamic_voxel_count(
    module: torch.nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any], dynamic_shapes: Any
) -> Any:
    """Let the first axis of each input vary, where the model allows it. Call under `traceable`."""
    leaves = pytree.tree_leaves((args, kwargs), lambda x: isinstance(x, SparseConvTensor))
    if not any(
        isinstance(x, SparseModule | SparseConvTensor) for x in [*module.modules(), *leaves]
    ):
        return dynamic_shapes
    tensors = [x for x in pytree.tree_leaves(leaves) if isinstance(x, torch.Tensor) and x.ndim]
    one_voxel = all(len(x) == 1 for x in tensors)

    def with_rows(_: Any, example: Any, stated: Any = None) -> Any:
        if not isinstance(example, torch.Tensor):
            return stated
        axes = dict(stated if isinstance(stated, dict) else enumerate(stated or ()))
        # Otherwise a size of 1 is there to broadcast.
        if example.ndim and axes.get(0) is None and (len(example) != 1 or one_voxel):
            axes[0] = torch.export.Dim.AUTO
        return axes or None

    inputs = combine_args(module, args, kwargs)
    if isinstance(dynamic_shapes, tuple | list):
        inputs = type(dynamic_shapes)(inputs.values())
    stated = [dynamic_shapes] if dynamic_shapes else []
    return map_with_path(with_rows, inputs, *stated, tree_name="inputs")


def check_voxel_count(model: ir.Model) -> None:
    """Refuse a model that would accept only as many voxels as its example had."""
    from_inputs = set(model.graph.inputs)
    for node in model.graph.all_nodes():
        if from_inputs.isdisjoint(node.inputs):
            continue
        from_inputs.update(node.outputs)
        for value in from_inputs.intersection(inputs_holding(node, "sites")):
            if value.shape and isinstance(value.shape[0], int) and value.shape[0] > 0:
                raise ConversionError(
                    f"the number of voxels would be fixed at {value.shape[0]}. In forward, write "
                    "x.shape[0] rather than len(x) or int(...), and name the axis that counts "
                    "voxels in dynamic_shapes"
                )
