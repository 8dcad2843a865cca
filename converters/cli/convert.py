"""`onnx-ops convert`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx_ir as ir

from onnx_ops.converters.cli.sources import route_for
from onnx_ops.converters.cli.staging import staged
from onnx_ops.converters.cli.terminal import Terminal
from onnx_ops.converters.cli.writing import write_inline
from onnx_ops.targets import Target

# Protobuf holds 2 GiB; the rest is room for the graph.
LARGEST_INLINE_WEIGHTS = 2**31 - 2**27


def _tensors(model: ir.Model) -> Iterator[ir.TensorProtocol]:
    for graph in model.graphs():
        yield from (v.const_value for v in graph.initializers.values() if v.const_value is not None)
        for node in graph:
            attributes = node.attributes.values()
            yield from (a.as_tensor() for a in attributes if a.type == ir.AttributeType.TENSOR)


def _save(model: ir.Model, path: Path, source: Path, output: Path) -> None:
    """Write to `path`, which will become `output`. Weights that were in a side file stay in one."""
    tensors = list(_tensors(model))
    side_files = {Path(t.path).resolve() for t in tensors if isinstance(t, ir.ExternalTensor)}
    side_file = output.with_name(f"{output.name}.data")
    if output in side_files or (side_file in side_files and output != source):
        raise ValueError(f"writing {output} would replace weights that the source needs")
    if side_files or sum(tensor.nbytes for tensor in tensors) > LARGEST_INLINE_WEIGHTS:
        # Shape inference cannot read small constants, such as shapes, from a side file.
        ir.save(model, path, "protobuf", side_file.name, 1024, convert_attributes=True)
    else:
        write_inline(model, path)


def convert(
    terminal: Terminal,
    source: Path,
    output: Path,
    target: Target,
    opset: int | None,
    verify: bool,
    inputs: list[str],
    tolerance: float | None,
) -> None:
    route = route_for(source)
    if output.suffix.lower() in {".json", ".pdmodel", ".pdiparams", ".pt2"}:
        raise ValueError(f"{output} is named like a source model; name the output .onnx")
    data: dict[str, Any] = {"output": str(output), "target": target}
    lines = []
    with staged(output) as path:
        with terminal.step(f"Converting {source}"):
            model = route.convert_to_ir(source, opset=opset, target=target)
        with terminal.step(f"Writing {output}"):
            _save(model, path, source.resolve(), output.resolve())
        data["side_files"] = sorted(file.name for file in path.parent.iterdir() if file != path)
        if verify:
            from onnx_ops.converters.cli.verify import verify_conversion

            with terminal.step("Verifying"):
                result = verify_conversion(route, source, model, path, inputs, tolerance)
            data["verification"], lines = result.data(), result.lines()
            if not result.matches:
                terminal.report(data | {"output": None, "side_files": []}, lines)
                raise ValueError(f"the result differs from the source; {output} was not written")
    data |= {"opset": model.opset_imports[""], "nodes": len(model.graph)}
    written = " and ".join([str(output), *data["side_files"]])
    summary = f"Wrote {written} (target {target}, opset {data['opset']}, nodes: {data['nodes']})"
    terminal.report(data, [*lines, summary])
