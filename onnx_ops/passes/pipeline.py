"""The passes that every builder and converter ends with."""

import onnx_ir as ir
from onnx_ir.passes import common

from onnx_ops.graph.naming import name_values
from onnx_ops.graph.targets import Target, check_target
from onnx_ops.passes.attach_bodies import attach_bodies, detach_bodies
from onnx_ops.passes.drop_unused_outputs import drop_unused_outputs
from onnx_ops.passes.fast_pooling import speed_up_pooling
from onnx_ops.passes.fuse_sparse_conv import fuse_sparse_conv
from onnx_ops.passes.lower_to_standard import lower_to_standard
from onnx_ops.passes.plain_averages import make_averages_plain
from onnx_ops.passes.repairs import NoKernelError, repair
from onnx_ops.passes.share_neighbor_maps import share_neighbor_maps


def finalize(model: ir.Model, target: Target) -> ir.Model:
    """Rewrite a model for a target, in place, and return it."""
    check_target(target)
    detach_bodies(model)
    common.RemoveUnusedNodesPass()(model)
    # Another target's runtime may have the kernels that onnxruntime's CPU provider lacks.
    if (refusals := repair(model, target)) and target == "cpu":
        raise NoKernelError(refusals)
    drop_unused_outputs(model)
    share_neighbor_maps(model)
    fuse_sparse_conv(model)
    if target == "cpu":
        speed_up_pooling(model)
    if target == "cuda":
        make_averages_plain(model)
    if target == "standard":
        lower_to_standard(model)
    common.RemoveUnusedNodesPass()(model)
    name_values(model)
    common.LiftConstantsToInitializersPass(size_limit=0)(model)
    common.RemoveUnusedOpsetsPass()(model)
    attach_bodies(model)
    return model
