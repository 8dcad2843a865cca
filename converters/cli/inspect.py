"""`onnx-ops inspect`."""

import dataclasses
from pathlib import Path

from onnx_ops.converters.cli.terminal import Terminal, shape_text, table
from onnx_ops.converters.sources import route_for


def inspect(terminal: Terminal, model: Path) -> None:
    with terminal.step(f"Reading {model}"):
        description = route_for(model).describe(model)
    sections = {
        "Inputs": [(x.name, x.dtype, shape_text(x.shape)) for x in description.inputs],
        "Outputs": [(x.name, x.dtype, shape_text(x.shape)) for x in description.outputs],
        "Operators": sorted(description.operators.items(), key=lambda item: (-item[1], item[0])),
        "Need the onnx_ops library for speed, and run without it": [
            (name,) for name in description.faster_with_library
        ],
        "Do not run without the onnx_ops library": [(name,) for name in description.need_library],
        "Will not convert": sorted(description.unsupported.items()),
    }
    lines = [
        line for title, rows in sections.items() if rows for line in (f"{title}:", *table(rows))
    ]
    terminal.report(dataclasses.asdict(description), lines)
