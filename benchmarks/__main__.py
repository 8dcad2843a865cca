"""Runs benchmark suites, and prints each ratio beside the machine's limit."""

import dataclasses
import importlib
import json
import os
import re
from pathlib import Path
from typing import Annotated

import typer

SUITES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))


def main(
    suites: Annotated[list[str] | None, typer.Argument(help=f"Any of {', '.join(SUITES)}.")] = None,
    match: Annotated[str, typer.Option("-k", help="Only cases that match this pattern.")] = "",
    threads: int = 2,
    instruction_set: Annotated[str | None, typer.Option(help="baseline, avx2 or avx512.")] = None,
    seconds: Annotated[float, typer.Option(help="Time spent on each figure.")] = 0.15,
    peers: bool = True,
    save: Annotated[Path | None, typer.Option(help="Write the figures as JSON.")] = None,
    chart: Annotated[Path | None, typer.Option(help="Draw the ratios, as SVG or PNG.")] = None,
) -> None:
    if unknown := set(suites or []) - set(SUITES):
        raise typer.BadParameter(f"no suite {min(unknown)}; use any of {', '.join(SUITES)}")
    # torch, Paddle and spconv read this when they are imported.
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(threads)
    from benchmarks.harness import measure
    from models.timing import Settings

    settings = Settings(threads, instruction_set, seconds)
    results = []
    for suite in suites or SUITES:
        print(f"\n{suite:<52}{'ours, ms':>10}{'limit':>9}{'vs best peer':>14}  peers")
        for case in importlib.import_module(f"benchmarks.bench_{suite}").cases(settings):
            if not re.search(match, case.name):
                continue
            result = measure(suite, case, seconds, peers)
            results.append(result)
            limit = f"{result.limit:.3f}" if result.limit else ""
            speedup = f"{result.speedup:.1f}x" if result.speedup else ""
            others = ", ".join(f"{name} {time:.3f}" for name, time in result.peers.items())
            row = f"{case.name:<52}{result.ours:>10.3f}{limit:>9}{speedup:>14}  {others}"
            if result.gflop:
                row += f"  (ours: {1000 * result.gflop / result.ours:.0f} GFLOP/s)"
            print(row, flush=True)
    if save:
        save.write_text(json.dumps(list(map(dataclasses.asdict, results)), indent=1))
    if chart:
        from benchmarks.chart import draw

        draw(results, chart)


if __name__ == "__main__":
    typer.run(main)
