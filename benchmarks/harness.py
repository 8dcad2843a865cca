"""What a benchmark suite is made of, and how it is timed.

A suite is a module `bench_NAME.py` with `cases(settings) -> Iterator[Case]`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from models.timing import Contender, Work, median_milliseconds


@dataclass(frozen=True)
class Case:
    name: str
    ours: Contender
    peers: Mapping[str, Contender] = field(default_factory=dict)
    # What the machine could do at best, such as a copy of the input.
    limit: Contender | None = None
    # The useful work, for a case whose rate matters.
    gflop: float | None = None


@dataclass(frozen=True)
class Result:
    """Median milliseconds."""

    suite: str
    name: str
    ours: float
    peers: dict[str, float]
    limit: float | None
    gflop: float | None

    @property
    def speedup(self) -> float | None:
        return min(self.peers.values()) / self.ours if self.peers else None


def copy_of(array: np.ndarray) -> Contender:
    """The copy limit: one thread's `memcpy` into memory that is already mapped."""

    def prepare() -> Work:
        destination = array.copy()
        return lambda: np.copyto(destination, array)

    return prepare


def measure(suite: str, case: Case, seconds: float, with_peers: bool = True) -> Result:
    peers = case.peers if with_peers else {}
    return Result(
        suite,
        case.name,
        median_milliseconds(case.ours, seconds),
        {name: median_milliseconds(peer, seconds) for name, peer in peers.items()},
        median_milliseconds(case.limit, seconds) if case.limit else None,
        case.gflop,
    )
