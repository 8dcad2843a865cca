"""`from_onnx`, and what the command line needs of an ONNX source."""

import os
from collections import Counter

import numpy as np
import onnx
import onnx_ir as ir
import onnxruntime
from onnx_ir.passes import common

from onnx_ops.converters.description import Description, TensorDescription
from onnx_ops.converters.errors import UnsupportedOpsError
from onnx_ops.converters.onnx.annotation import annotated
from onnx_ops.converters.onnx.loading import Source, blaming, load_model, read_side_files
from onnx_ops.converters.onnx.opset import change_opset
from onnx_ops.converters.onnx.shuffles import may_shuffle, recognise_shuffles
from onnx_ops.passes.attach_bodies import detach_bodies
from onnx_ops.passes.fast_pooling import SCALAR_AVERAGE_OPSET
from onnx_ops.passes.pipeline import finalize
from onnx_ops.schemas import DOMAIN, SCHEMAS
from onnx_ops.session import InferenceSession
from onnx_ops.targets import DEFAULT_OPSET, OPSETS, Target, check_opset, check_target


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
    if inside and (opset != current or any(map(may_shuffle, inside))):
        common.InlinePass()(model)
    return opset


def _default_opset(model: ir.Model, current: int) -> int:
    converted = DOMAIN in model.opset_imports or model.producer_name == "onnx-ops"
    if converted and current in OPSETS:
        return current
    # An upgrade must not take the vector kernel away from the model's average pools.
    nodes = list(model.graph.all_nodes())
    nodes += (node for function in model.functions.values() for node in function.all_nodes())
    averages = any((node.domain, node.op_type) == ("", "AveragePool") for node in nodes)
    if averages and current < SCALAR_AVERAGE_OPSET:
        return SCALAR_AVERAGE_OPSET - 1
    return max(current, DEFAULT_OPSET)


def run_source(path: str | os.PathLike[str], feeds: dict[str, np.ndarray]) -> list[np.ndarray]:
    """Return onnxruntime's answer for the file as it is."""
    load_model(path)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    return InferenceSession(path, options).run(None, feeds)


def describe(path: str | os.PathLike[str]) -> Description:
    model = load_model(path)
    nodes = list(model.graph.all_nodes())
    operators = Counter(f"{node.domain}::{node.op_type}".removeprefix("::") for node in nodes)
    nodes += (node for f in model.functions.values() for node in f.all_nodes())
    ours = {node.op_type for node in nodes if node.domain == DOMAIN}
    with_body = {name for domain, name, _ in model.functions if domain == DOMAIN}
    description = Description(
        [_describe(value) for value in model.graph.inputs if not value.is_initializer()],
        [_describe(value) for value in model.graph.outputs],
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
    except UnsupportedOpsError as error:
        description.unsupported.update(error.reasons)
    return description


def _describe(value: ir.Value) -> TensorDescription:
    if not isinstance(value.type, ir.TensorType):
        kind = "unknown" if value.type is None else str(value.type)
        return TensorDescription(value.name or "", kind, None)
    dtype = value.type.dtype
    name = {ir.DataType.STRING: "str", ir.DataType.UNDEFINED: "unknown"}.get(dtype)
    dims = [dim if isinstance(dim, int) else dim.value for dim in value.shape or ()]
    return TensorDescription(
        value.name or "", name or str(dtype.numpy()), None if value.shape is None else dims
    )
