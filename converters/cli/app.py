"""Arguments and help. Each command imports its work when called, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated

import typer

from onnx_ops.converters.cli.terminal import reporting
from onnx_ops.graph.targets import DEFAULT_OPSET, OPSETS, Target


def _examples(*commands: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  onnx-ops {command}" for command in commands)


def _pairs(arguments: list[str] | None) -> list[str]:
    for argument in arguments or []:
        if "=" not in argument:
            raise typer.BadParameter(f"write an input as NAME=FILE.npy, not {argument!r}")
    return arguments or []


app = typer.Typer(
    help="Convert PaddlePaddle, PyTorch and ONNX models, and run them on fast, exact operators.",
    epilog=_examples("convert model.json -o model.onnx --verify", "run model.onnx x=image.npy"),
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_SOURCES = "A Paddle .json, .pdmodel or folder, a PyTorch .pt2, or an .onnx file."
Source = Annotated[Path, typer.Argument(help=_SOURCES)]
Model = Annotated[Path, typer.Argument(help="An .onnx file.")]
Inputs = Annotated[
    list[str] | None,
    typer.Argument(metavar="[NAME=FILE.npy]...", help="The model's inputs.", callback=_pairs),
]
Json = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]
Threads = Annotated[int, typer.Option(min=0, max=1024, help="Threads to use; 0 is one per core.")]


@app.command(
    epilog=_examples(
        "convert model.json -o model.onnx --verify",
        "convert model.pt2 -o model.onnx --verify --input x=image.npy",
        "convert model.onnx -o plain.onnx --target standard",
    )
)
def convert(
    source: Source,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .onnx file to write.")],
    target: Annotated[
        Target, typer.Option(help="cpu and cuda use our operators; standard is plain ONNX.")
    ] = "cpu",
    opset: Annotated[
        int | None,
        typer.Option(min=OPSETS[0], max=OPSETS[-1], help=f"ONNX opset; {DEFAULT_OPSET} if unset."),
    ] = None,
    verify: Annotated[
        bool,
        typer.Option("--verify", help="Write only if source and result give the same outputs."),
    ] = False,
    inputs: Annotated[
        list[str] | None,
        typer.Option(
            "--input",
            "-i",
            metavar="NAME=FILE.npy",
            help="An input for --verify. Those not given are made up.",
            callback=_pairs,
        ),
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(min=0, help="What --verify allows, as a share of a float output's largest."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Convert a model to ONNX."""
    if not verify and (inputs or tolerance is not None):
        raise typer.BadParameter("--input and --tolerance need --verify")
    with reporting(source, as_json) as terminal:
        from onnx_ops.converters.cli.convert import convert

        convert(terminal, source, output, target, opset, verify, inputs or [], tolerance)


@app.command(
    epilog=_examples(
        "run model.onnx x=image.npy -o result.npz",
        "run backbone.onnx indices=sites.npy values=features.npy --json",
    )
)
def run(
    model: Model,
    inputs: Inputs = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the outputs to this .npz file.")
    ] = None,
    threads: Threads = 0,
    as_json: Json = False,
) -> None:
    """Run an ONNX model on .npy files."""
    with reporting(model, as_json) as terminal:
        from onnx_ops.converters.cli.run import run

        run(terminal, model, inputs or [], output, threads)


@app.command(epilog=_examples("inspect model.onnx", "inspect model.json --json"))
def inspect(model: Source, as_json: Json = False) -> None:
    """List inputs, outputs, operators, and what will not convert."""
    with reporting(model, as_json) as terminal:
        from onnx_ops.converters.cli.inspect import inspect

        inspect(terminal, model)


@app.command(epilog=_examples("bench model.onnx", "bench model.onnx x=image.npy --threads 2"))
def bench(
    model: Model,
    inputs: Inputs = None,
    seconds: Annotated[float, typer.Option(min=0, max=3600, help="How long to time for.")] = 1.0,
    threads: Threads = 0,
    as_json: Json = False,
) -> None:
    """Measure latency, and time by operator.

    Inputs that are not given are made up.
    """
    with reporting(model, as_json) as terminal:
        from onnx_ops.converters.cli.bench import bench

        bench(terminal, model, inputs or [], seconds, threads)
