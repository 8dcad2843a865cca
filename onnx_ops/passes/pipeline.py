"""The passes that every builder and converter ends with."""

import onnx_ir as ir
from onnx_ir.passes import common

from onnx_ops.targets import Target, check_target


def finalize(model: ir.Model, target: Target) -> ir.Model:
    """Rewrite a model for a target, in place, and return it."""
    check_target(target)
    common.RemoveUnusedNodesPass()(model)
    common.NameFixPass()(model)
    common.LiftConstantsToInitializersPass(size_limit=0)(model)
    common.RemoveUnusedOpsetsPass()(model)
    return model
