"""`from_onnx`, and what the command line needs of an ONNX source."""

import os
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnx_ir as ir
from onnx_ir.passes import common

from onnx_ops.converters.errors import UnsupportedOpsError
from onnx_ops.converters.loading import Source, blaming, load_model, read_side_files
from onnx_ops.converters.onnx.opset import change_opset
from onnx_ops.converters.onnx.shuffles import may_shuffle, recognise_shuffles
from onnx_ops.converters.sessions import open_session
from onnx_ops.graph.annotation import annotated, forget_sizes
from onnx_ops.graph.description import Description, TensorDescription
from onnx_ops.graph.editing import nodes_of
from onnx_ops.graph.naming import name_values
from onnx_ops.graph.schema import DOMAIN
from onnx_ops.graph.targets import DEFAULT_OPSET, OPSETS, Target, check_opset, check_target
from onnx_ops.operators.catalog import SCHEMAS
from onnx_ops.passes.attach_bodies import detach_bodies
from onnx_ops.passes.fast_pooling import SCALAR_AVERAGE_OPSET
from onnx_ops.passes.pipeline import finalize
from onnx_ops.passes.repairs import lost_kernels, repair, repair_reads_sizes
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
    if inside and (opset != current or any(map(may_shuffle, inside)) or _repaired(model)):
        _inline(model)
    if any(map(repair_reads_sizes, model.graph.all_nodes())) and _repaired(model):
        forget_sizes(model)
    return opset


def _inline(model: ir.Model) -> None:
    """ONNX lets a function import another opset, in which its operators have the same versions."""
    for function in model.functions.values():
        function.opset_imports.update(model.opset_imports)
    common.InlinePass()(model)


def _repaired(source: ir.Model) -> ir.Model | None:
    """Return a copy with the repairs alone, or None if it needs none."""
    model = source.clone()
    detach_bodies(model)
    model.opset_imports.setdefault("", DEFAULT_OPSET)
    # The nodes of a function have no types until it is inlined.
    _inline(model)
    with annotated(model):
        change_opset(model, max(model.opset_imports[""], OPSETS[0]))
        nodes = list(model.graph.all_nodes())
        return model if repair(model, "cpu") or nodes != list(model.graph.all_nodes()) else None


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


@working_on_graphs()
def run_source(path: str | os.PathLike[str], feeds: dict[str, np.ndarray]) -> list[np.ndarray]:
    """Return onnxruntime's answer for the file as it is or, where that is wrong, once repaired."""
    if (model := _repaired(load_model(path))) is None:
        return open_session(path).run(None, feeds)
    name_values(model)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "model.onnx")
        ir.save(model, copy, "protobuf", "weights", 1024, convert_attributes=True)
        return open_session(copy).run(None, feeds)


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
