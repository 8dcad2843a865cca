"""Every mapper against Paddle. Each module in `cases/` has a list `CASES`."""

import importlib
from pathlib import Path

import pytest

from onnx_ops.converters.paddle.registry import built_in_mappers

CASES = {
    f"{file.stem}-{number}-{case.ops[0]}": case
    for file in sorted(Path(__file__).with_name("cases").glob("*.py"))
    for number, case in enumerate(
        importlib.import_module(f"tests.paddle_converter.cases.{file.stem}").CASES
    )
}


@pytest.mark.parametrize("name", CASES)
def test_op_matches_paddle(name):
    CASES[name].check()


def test_every_mapper_has_a_case():
    covered = {op for case in CASES.values() for op in case.ops}
    assert not (missing := built_in_mappers().keys() - covered), " ".join(sorted(missing))
