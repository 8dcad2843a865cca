"""`onnx-ops convert --verify`."""

import dataclasses
from pathlib import Path
from typing import Any

from onnx_ops.converters.cli.feeds import feeds_text, load_feeds
from onnx_ops.converters.cli.terminal import table
from onnx_ops.converters.sessions import open_session
from onnx_ops.converters.verification import verify


def verification_report(
    source: Path, model: Path, inputs: list[str], tolerance: float | None
) -> tuple[dict[str, Any], list[str]]:
    try:
        given = load_feeds(inputs, open_session(model)) if inputs else {}
        result = verify(source, model, given, tolerance=tolerance)
    except ValueError as error:
        advice = "Nothing was written. Drop --verify to convert unchecked."
        raise ValueError(f"{error}\n{advice}") from None
    data = {
        "matches": result.matches,
        "inputs": {name: list(array.shape) for name, array in result.feeds.items()},
        "made_up": result.made_up,
        "outputs": [dataclasses.asdict(x) | {"matches": x.matches} for x in result.outputs],
    }
    rows = ((x.name, "ok" if x.matches else "MISMATCH", x) for x in result.outputs)
    inputs_text = feeds_text(result.feeds, result.made_up)
    return data, [f"Compared with the source on {inputs_text}:", *table(rows)]
