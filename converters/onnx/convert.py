"""`from_onnx`, and what the command line needs of an ONNX source."""

import os
from collections import Counter

import numpy as np
import onnx
import onnx_ir as ir
from onnx_ir.passes import common

from onnx_ops.converters.errors import UnsupportedOpsError
from onnx_ops.converters.loading import Source, blaming, load_model, read_side_files
from onnx_ops.converters.onnx.opset import change_opset
from onnx_ops.converters.onnx.shuffles import may_shuffle, recognise_shuffles
from onnx_ops.converters.sessions import open_session
from onnx_ops.graph.annotation import annotated
from onnx_ops.graph.description import Description, TensorDescription
from onnx_ops.graph.editing import nodes_of
from onnx_ops.graph.schema import DOMAIN
from onnx_ops.graph.targets import DEFAULT_OPSET, OPSETS, Target, check_opset, check_target
from onnx_ops.operators.catalog import SCHEMAS
from onnx_ops.passes.attach_bodies import detach_bodies
from onnx_ops.passes.fast_pooling import SCALAR_AVERAGE_OPSET
from onnx_ops.passes.pipeline import finalize
from onnx_ops.passes.repairs import lost_kernels, repair
from onnx_ops.patches import working_on_graphs


def from_onnx(
    source: Source, *, opset: int | None = None, target: Target = "cpu"
) -> onnx.ModelProto:
    """Rewrite an ONNX model, given as a path, bytes or a ModelProto, which is left unchanged.

    Like `onnx.load`, this reads side files into the result. `convert_to_ir` leaves them on disk.
    """
    model = convert_to_ir(source, opset=opset, target=target)
    with blaming(source):
        read_side_files(model)
        return ir.serde.serialize_model(model)


@working_on_graphs()
def convert_to_ir(source: Source, *, opset: int | None = None, target: Target = "cpu") -> ir.Model:
    check_target(target)
    if opset is not None:
        check_opset(opset)
    model = load_model(source)
    with blaming(source):
        opset = _prepare(model, opset)
        with annotated(model) as contents:
            if target != "standard":
                recognise_shuffles(model, contents)
            change_opset(model, opset)
            return finalize(model, target)


def _prepare(model: ir.Model, opset: int | None) -> int:
    """Inline the model's functions if their nodes may change, and return the target opset."""
    current = model.opset_imports.setdefault("", opset or DEFAULT_OPSET)
    if opset is None:
        opset = _default_opset(model, current)
    if model.ir_version < 4:
        # Weights had to be listed as inputs then; now that would stop them being constants.
        for graph in model.graphs():
            inputs = [value for value in graph.inputs if not value.is_initializer()]
            graph.inputs.clear()
            graph.inputs.extend(inputs)
        model.ir_version = 4
    detach_bodies(model)
    inside = [node for function in model.functions.values() for node in function.all_nodes()]
    if inside and (opset != current or any(map(may_shuffle, inside)) or _needs_repair(model)):
        common.InlinePass()(model)
    return opset


def _needs_repair(model: ir.Model) -> bool:
    """Try it on a copy, since the nodes of a function have no types until it is inlined."""
    trial = model.clone()
    for function in trial.functions.values():
        function.opset_imports.update(trial.opset_imports)
    common.InlinePass()(trial)
    nodes = list(trial.graph.all_nodes())
    with annotated(trial):
        return bool(repair(trial, "cpu")) or nodes != list(trial.graph.all_nodes())


def _default_opset(model: ir.Model, current: int) -> int:
    converted = DOMAIN in model.opset_imports or model.producer_name == "onnx-ops"
    if converted and current in OPSETS:
        return current
    # An opset must not take a kernel away from the model, or the vector one from its averages.
    operators = {node.op_type for node in nodes_of(model) if not node.domain}
    if "AveragePool" in operators and current < SCALAR_AVERAGE_OPSET:
        return SCALAR_AVERAGE_OPSET - 1
    if operators.intersection(lost_kernels.OPERATORS) and all(
        onnx.defs.has(operator, lost_kernels.LAST_OPSET) for operator in operators
    ):
        return lost_kernels.LAST_OPSET
    return max(current, DEFAULT_OPSET)


def run_source(path: str | os.PathLike[str], feeds: dict[str, np.ndarray]) -> list[np.ndarray]:
    """Return onnxruntime's answer for the file as it is."""
    load_model(path)
    return open_session(path).run(None, feeds)


@working_on_graphs()
def describe(path: str | os.PathLike[str]) -> Description:
    model = load_model(path)
    nodes = model.graph.all_nodes()
    operators = Counter(f"{node.domain}::{node.op_type}".removeprefix("::") for node in nodes)
    ours = {node.op_type for node in nodes_of(model) if node.domain == DOMAIN}
    with_body = {name for domain, name, _ in model.functions if domain == DOMAIN}
    inputs = [value for value in model.graph.inputs if not value.is_initializer()]
    description = Description(
        list(map(TensorDescription.of_value, inputs)),
        list(map(TensorDescription.of_value, model.graph.outputs)),
        dict(operators),
        {f"{DOMAIN}::{name}": "needs a newer onnx-ops" for name in sorted(ours - SCHEMAS.keys())},
        faster_with_library=sorted(ours & with_body),
        need_library=sorted(ours - with_body),
    )
    try:
        with blaming(path):
            opset = _prepare(model, None)
            with annotated(model):
                change_opset(model, opset)
                description.unsupported.update(repair(model, "cpu"))
    except UnsupportedOpsError as error:
        description.unsupported.update(error.reasons)
    return description
