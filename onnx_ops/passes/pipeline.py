"""The passes that every builder and converter ends with."""

import logging

import onnx_ir as ir
from onnx_ir.passes import common

from onnx_ops.passes.attach_bodies import attach_bodies, detach_bodies
from onnx_ops.passes.drop_unused_outputs import drop_unused_outputs
from onnx_ops.passes.fast_pooling import speed_up_pooling
from onnx_ops.passes.fuse_sparse_conv import fuse_sparse_conv
from onnx_ops.passes.name_values import name_values
from onnx_ops.passes.plain_averages import make_averages_plain
from onnx_ops.passes.share_neighbor_maps import share_neighbor_maps
from onnx_ops.targets import Target, check_target

# Importing Paddle sets the root logger to INFO, which would print each step of onnx_ir's passes.
_PASS_LOGGER = logging.getLogger("onnx_ir.passes")
_PASS_LOGGER.setLevel(_PASS_LOGGER.level or logging.WARNING)


def finalize(model: ir.Model, target: Target) -> ir.Model:
    """Rewrite a model for a target, in place, and return it."""
    check_target(target)
    detach_bodies(model)
    common.RemoveUnusedNodesPass()(model)
    drop_unused_outputs(model)
    share_neighbor_maps(model)
    fuse_sparse_conv(model)
    if target == "cpu":
        speed_up_pooling(model)
    if target == "cuda":
        make_averages_plain(model)
    if target == "standard":
        # It loads onnx's reference evaluator, which the other targets need not wait for.
        from onnx_ops.passes.lower_to_standard import lower_to_standard

        lower_to_standard(model)
    common.RemoveUnusedNodesPass()(model)
    name_values(model)
    common.LiftConstantsToInitializersPass(size_limit=0)(model)
    common.RemoveUnusedOpsetsPass()(model)
    attach_bodies(model)
    return model
