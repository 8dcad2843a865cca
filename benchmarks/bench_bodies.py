"""What the library buys: cases of the other suites, run without it.

Here "ours" is the standard body on stock onnxruntime, and the limit is our kernel.
"""

import dataclasses
import importlib
import re
from collections.abc import Iterator

from benchmarks.harness import Case
from models.timing import Settings

# Patterns for the names of each suite's cases. The first case that matches is taken.
_CHOSEN = {
    "mode": ["^7x512x512", "^100000x15", "^1024x1024 float32", "^1x4000000 int32"],
    "pixel_shuffle": [
        "^shuffle NCHW.*float32",
        "^shuffle NCHW.*uint8",
        "^shuffle NHWC",
        "^unshuffle",
    ],
    "sparse_pool": ["k2 s2 C16", "k3 s2 p1 C64"],
    "sparse_sites": ["submanifold k3", "strided k3", "to NCDHW", "from dense", "add C20 moved"],
    "sparse_networks": ["^centerpoint", "^sparse_unet", "^part_a2_head"],
}


class _WithoutLibrary(Settings):
    session = Settings.stock_session


def cases(settings: Settings) -> Iterator[Case]:
    stock = _WithoutLibrary(**dataclasses.asdict(settings))
    for suite, patterns in _CHOSEN.items():
        module = importlib.import_module(f"benchmarks.bench_{suite}")
        pairs = list(zip(module.cases(stock), module.cases(settings), strict=True))
        for pattern in patterns:
            body, kernel = next(pair for pair in pairs if re.search(pattern, pair[0].name))
            yield Case(f"{suite}: {body.name}", body.ours, body.peers, limit=kernel.ours)
