"""Tidies what torch's exporter emits, in place of its own optimiser.

That one changes results: it takes `x + 1e-8` for `x + 0`, and an accumulating scatter for a copy.
"""

import onnx_ir as ir
from onnx_ir.passes import common
from onnxscript import optimizer, rewriter
from onnxscript.rewriter.rules import common as rules

from onnx_ops.converters.pytorch.scatter import order_scatters
from onnx_ops.converters.pytorch.unique import widen_unique

# onnxruntime does the other useful rewrites when it loads a model.
_RULES = (
    rules.cast_constant_of_shape_rule,
    rules.cast_constant_of_shape_without_value_rule,
    rules.collapse_slice_rule,
    rules.collapse_slice2_rule,
    rules.fuse_batchnorm_into_conv_rule,
    rules.fuse_batchnorm_into_conv_transpose_rule,
    rules.materialize_reshape_shape_rule,
    rules.no_op_cast_rule,
    rules.no_op_expand_rule,
    rules.no_op_transpose_rule,
    rules.remove_optional_bias_from_conv_rule,
    rules.remove_optional_bias_from_conv_transpose_rule,
    rules.reshape_reshape_rule,
    rules.squeeze_reshape_1d_rule,
    rules.transpose_transpose_rule,
    rules.unsqueeze_unsqueeze_rule,
)

# Folding runs `onnx.reference`, which need not agree with onnxruntime on windows at an edge.
_NOT_FOLDED = {"AveragePool", "GlobalMaxPool", "LpPool", "MaxPool", "MaxUnpool", "Resize"}


def simplify(model: ir.Model) -> None:
    """Fold constants, and remove what does nothing."""
    common.InlinePass()(model)
    widen_unique(model)
    for _ in range(2):
        optimizer.fold_constants(
            model,
            onnx_shape_inference=True,
            should_fold=lambda node: False if node.op_type in _NOT_FOLDED else None,
        )
        rewriter.rewrite(model, _RULES)
    order_scatters(model)
    ir.passes.Sequential(
        common.LiftConstantsToInitializersPass(lift_all_constants=True, size_limit=0),
        common.LiftSubgraphInitializersToMainGraphPass(),
        common.DeduplicateInitializersPass(),
        common.CommonSubexpressionEliminationPass(),
        common.OutputFixPass(),
        # The exporter's notes hold source lines and paths of the user's machine.
        common.ClearMetadataAndDocStringPass(),
    )(model)
