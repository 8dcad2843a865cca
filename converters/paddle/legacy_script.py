"""Run by `legacy.py`: translate MODEL.pdmodel to MODEL.json, and list its parameters in REPORT."""

import json
import sys
from pathlib import Path


def translate(model: str, translated: str, report: str) -> None:
    import paddle

    contents = Path(model).read_bytes()
    if not contents:
        raise ValueError("the file is empty")
    paddle.enable_static()
    with paddle.pir_utils.OldIrGuard():
        program = paddle.static.deserialize_program(contents)
        stored = filter(paddle.static.io.is_persistable, program.list_vars())
        parameters = {variable.name: (int(variable.dtype), variable.shape) for variable in stored}
    # Paddle 3.0 requires a version. The reader treats them all alike.
    in_pir = paddle.pir.translate_to_pir(program.desc)
    paddle.base.core.serialize_pir_program(in_pir, translated, pir_version=1)
    Path(report).write_text(json.dumps(parameters))


if __name__ == "__main__":
    try:
        translate(*sys.argv[1:])
    except Exception as error:
        # The last line of stderr becomes the cause that the user sees.
        sys.exit(" ".join(str(error).split()) or type(error).__name__)
