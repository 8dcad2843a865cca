"""From a module, an exported program or a `.pt2` file to a finished model."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import onnx
import onnx_ir as ir
import torch
from onnx_ir.passes import common
from torch.export import ExportedProgram
from torch.export.graph_signature import ConstantArgument

from onnx_ops.converters.errors import ConversionError, UnsupportedOpsError
from onnx_ops.converters.pytorch.export import export_module, export_program
from onnx_ops.converters.pytorch.failures import reported
from onnx_ops.converters.pytorch.internals import Operator
from onnx_ops.converters.pytorch.program import load_program, user_inputs, user_outputs
from onnx_ops.converters.pytorch.simplify import simplify
from onnx_ops.graph.description import Description, TensorDescription
from onnx_ops.graph.targets import DEFAULT_OPSET, Target, check_opset, check_target
from onnx_ops.passes.pipeline import finalize
from onnx_ops.passes.repairs import repair
from onnx_ops.patches import working_on_graphs

Source: TypeAlias = torch.nn.Module | ExportedProgram | str | os.PathLike[str]


def from_torch(
    source: Source,
    args: Any = (),
    *,
    kwargs: Mapping[str, Any] | None = None,
    dynamic_shapes: Any = None,
    input_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
    opset: int | None = None,
    target: Target = "cpu",
) -> onnx.ModelProto:
    """Convert a module, an `ExportedProgram` or a `.pt2` file.

    A module needs example `args` or `kwargs`; a copy of it is exported, in eval mode.
    `dynamic_shapes` names the sizes that may vary, as for `torch.onnx.export`:
    `({0: "batch"},)`. Reading a `.pt2` file unpickles, so it must be one that you trust.
    """
    args = tuple(args) if isinstance(args, tuple | list) else (args,)
    if isinstance(source, torch.jit.ScriptModule) or not isinstance(
        source, torch.nn.Module | ExportedProgram | str | os.PathLike
    ):
        raise ConversionError(
            f"cannot convert a {type(source).__name__}; "
            "pass a torch.nn.Module that is not scripted, an ExportedProgram or a .pt2 file"
        )
    if not isinstance(source, torch.nn.Module) and (args or kwargs or dynamic_shapes):
        raise ConversionError(
            "an exported program has its inputs and their shapes already; "
            "give args, kwargs and dynamic_shapes to torch.export.export instead"
        )
    example = args, dict(kwargs or {}), dynamic_shapes
    model = convert_to_ir(source, example, input_names, output_names, opset=opset, target=target)
    return ir.serde.serialize_model(model)


@working_on_graphs()
def convert_to_ir(
    source: Source,
    example: tuple[tuple[Any, ...], dict[str, Any], Any] = ((), {}, None),
    input_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
    *,
    opset: int | None = None,
    target: Target = "cpu",
) -> ir.Model:
    """`from_torch`, before serialising. The model shares the source's weights."""
    opset = check_opset(DEFAULT_OPSET if opset is None else opset)
    check_target(target)
    if isinstance(source, str | os.PathLike):
        source = load_program(source)

    with reported("torch cannot export the model"):
        if isinstance(source, ExportedProgram):
            model = export_program(source, opset)
        else:
            model = export_module(source, *example, opset)
        # Simplifying renames an input that is also an output.
        own_names = [str(value.name) for value in model.graph.inputs]
        _make_runnable(model, target)
    outputs = output_names or _output_names(len(model.graph.outputs), input_names or own_names)
    _rename(model, input_names or own_names, outputs)
    return finalize(model, target)


def _make_runnable(model: ir.Model, target: Target) -> None:
    simplify(model)
    if refusals := repair(model, target):
        raise UnsupportedOpsError(refusals)


@working_on_graphs()
def describe(path: str | os.PathLike[str]) -> Description:
    """Return the inputs, outputs and operators of a `.pt2` file, and what will not convert."""
    program = load_program(path)
    unsupported = {}
    try:
        with reported(f"{path}: torch cannot export it"):
            _make_runnable(export_program(program, DEFAULT_OPSET), "cpu")
    except UnsupportedOpsError as error:
        unsupported = error.reasons
    examples = {node.name: node.meta.get("val") for node in program.graph.nodes}
    inputs, outputs = (
        [each.name for each in leaves if not isinstance(each, ConstantArgument)]
        for leaves in (user_inputs(program), user_outputs(program))
    )
    operators = Counter(
        str(node.target)
        for module in program.graph_module.modules()
        for node in module.graph.nodes
        if isinstance(node.target, Operator)
    )
    names = _output_names(len(outputs), inputs)
    return Description(
        [_describe_tensor(name, examples[name]) for name in inputs],
        [_describe_tensor(name, examples[own]) for name, own in zip(names, outputs, strict=True)],
        dict(operators),
        unsupported,
    )


def _describe_tensor(name: str, example: Any) -> TensorDescription:
    if not isinstance(example, torch.Tensor):
        scalars = {torch.SymBool: "bool", torch.SymFloat: "float32"}
        return TensorDescription(name, scalars.get(type(example), "int64"), [])
    return TensorDescription.of(name, str(example.dtype).removeprefix("torch."), example.shape)


def _output_names(count: int, inputs: Sequence[str]) -> list[str]:
    stem = "result" if any(name.startswith("output") for name in inputs) else "output"
    return [stem] if count == 1 else [f"{stem}_{position}" for position in range(count)]


def _rename(model: ir.Model, inputs: Sequence[str], outputs: Sequence[str]) -> None:
    graph = model.graph
    for kind, values, names in (
        ("input", graph.inputs, inputs),
        ("output", graph.outputs, outputs),
    ):
        if isinstance(names, str) or len(names) != len(values):
            raise ConversionError(f"{kind}_names is {names!r}; give a list of {len(values)}")
    if len({*inputs, *outputs} - {""}) != len(inputs) + len(outputs):
        raise ConversionError(f"each input and output needs its own name: {[*inputs, *outputs]}")
    # Each output is made by a node, as in the models that our builders make.
    for position, value in enumerate(graph.outputs):
        if value.is_initializer():
            graph.append(node := ir.node("Identity", [value]))
            graph.outputs[position] = node.outputs[0]
            node.outputs[0].type, node.outputs[0].shape = value.type, value.shape
    for value, name in zip([*graph.inputs, *graph.outputs], [*inputs, *outputs], strict=True):
        value.name = name
    common.NameFixPass()(model)
