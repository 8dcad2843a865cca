"""`onnx-ops convert`."""

from pathlib import Path
from typing import Any

from onnx_ops.converters.cli.terminal import Terminal
from onnx_ops.converters.saving import write_model
from onnx_ops.converters.sources import route_for
from onnx_ops.converters.staging import staged
from onnx_ops.graph.targets import Target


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
    lines: list[str] = []
    with staged(output) as path:
        with terminal.step(f"Converting {source}"):
            model = route.convert_to_ir(source, opset=opset, target=target)
        with terminal.step(f"Writing {output}"):
            write_model(model, path, output.resolve(), source.resolve())
        data["side_files"] = sorted(file.name for file in path.parent.iterdir() if file != path)
        if verify:
            # It loads onnxruntime, which a plain conversion need not wait for.
            from onnx_ops.converters.cli.verify import verification_report

            with terminal.step("Verifying"):
                data["verification"], lines = verification_report(source, path, inputs, tolerance)
            if not data["verification"]["matches"]:
                terminal.report(data | {"output": None, "side_files": []}, lines)
                raise ValueError(f"the result differs from the source; {output} was not written")
    data |= {"opset": model.opset_imports[""], "nodes": len(model.graph)}
    written = " and ".join([str(output), *data["side_files"]])
    summary = f"Wrote {written} (target {target}, opset {data['opset']}, nodes: {data['nodes']})"
    terminal.report(data, [*lines, summary])
