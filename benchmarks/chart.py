"""The README's chart: every case's speed-up over its fastest peer."""

import statistics
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from benchmarks.harness import Result

ROWS = {
    "mode": "Mode",
    "pixel_shuffle": "Pixel shuffle",
    "sparse_pool": "Sparse max pooling",
    "sparse_networks": "Whole sparse networks",
    "pooling": "Dense pooling",
}


def draw(results: Sequence[Result], path: Path) -> None:
    rows = {
        label: ratios
        for suite, label in ROWS.items()
        if (ratios := [x.speedup for x in results if x.suite == suite and x.speedup])
    }
    figure = Figure(figsize=(8, 1 + 0.45 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for row, ratios in enumerate(rows.values()):
        heights = row + np.random.default_rng(0).uniform(-0.2, 0.2, len(ratios))
        axes.scatter(ratios, heights, s=16, color="#2a6fb0", alpha=0.6, linewidths=0)
        axes.vlines(statistics.median(ratios), row - 0.35, row + 0.35, color="black")
    axes.axvline(1, color="gray", linestyle=":")
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(rows)), list(rows))
    axes.invert_yaxis()
    axes.set_xlabel("Speed relative to the fastest peer: a dot for each case, a bar at the median")
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "onnx-ops"}):
        figure.savefig(path, metadata={"Date": None})
