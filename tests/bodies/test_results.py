"""Bodies against the slow references and the kernels, on every runtime."""

import functools
import re

import onnxruntime
import pytest
from packaging.version import Version

from onnx_ops.graph.targets import DEFAULT_OPSET, OPSETS
from onnx_ops.operators.catalog import SCHEMAS
from tests.backends import Backend
from tests.bodies.browser import run_on_web
from tests.bodies.cases import CASES, FIRST_CASES
from tests.bodies.refusals import REFUSALS
from tests.bodies.runtimes import assert_same, check, run_reference, run_stock

FORMS = {
    "function": {"target": "cpu"},
    "standard": {"target": "standard"},
    "standard-static": {"target": "standard", "dynamic": False},
}


@functools.cache
def model_in(form, position):
    return CASES[position].model(**FORMS[form])


def test_every_operator_has_cases():
    assert {case.operator for case in CASES} == SCHEMAS.keys()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("position", range(len(CASES)), ids=map(str, CASES))
def test_bodies_match_the_reference(position, form):
    case, model = CASES[position], model_in(form, position)
    check(model)
    assert_same(run_stock(model, case.feeds), case.expected)
    assert_same(run_reference(model, case.feeds), case.expected)
    if form == "function":
        assert_same(run_stock(model, case.feeds, optimise=False), case.expected)
        assert_same(Backend().session(model).run(None, case.feeds), case.expected)
    else:
        assert not model.functions
        assert [opset.domain for opset in model.opset_import] == [""]


@pytest.mark.parametrize("opset", [OPSETS[0], OPSETS[-1]])
@pytest.mark.parametrize("target", ["cuda", "standard"])
@pytest.mark.parametrize("case", FIRST_CASES, ids=str)
def test_other_opsets(case, target, opset):
    model = case.model(opset=opset, target=target)
    check(model)
    if opset > DEFAULT_OPSET and Version(onnxruntime.__version__) < Version("1.23"):
        pytest.skip("this onnxruntime is older than the opset")
    assert_same(run_stock(model, case.feeds), case.expected)


@pytest.mark.parametrize(("case", "message"), REFUSALS, ids=[str(case) for case, _ in REFUSALS])
def test_bodies_refuse_what_kernels_refuse(case, message):
    model = case.model()
    with pytest.raises(Exception, match=case.operator):
        Backend().session(model).run(None, case.feeds)
    # When constant folding meets the failure, onnxruntime 1.20 leaves out the node's name.
    with pytest.raises(Exception, match=f"{message}|INVALID_ARGUMENT : indices element out of"):
        run_stock(model, case.feeds)
    with pytest.raises((IndexError, ValueError, TypeError)):
        run_reference(model, case.feeds)
    # What is wrong in every run is refused when the model is built.
    with pytest.raises(Exception, match=message):
        run_stock(case.model(target="standard"), case.feeds)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["function", "standard"])
def test_bodies_match_on_the_web(form, tmp_path):
    jobs = [(model_in(form, position), case.feeds) for position, case in enumerate(CASES)]
    for case, result in zip(CASES, run_on_web(jobs, tmp_path), strict=True):
        assert not isinstance(result, str), f"{case}: {result}"
        assert_same(result, case.expected, str(case))


@pytest.mark.slow
def test_bodies_refuse_on_the_web(tmp_path):
    results = run_on_web([(case.model(), case.feeds) for case, _ in REFUSALS], tmp_path)
    for (case, message), result in zip(REFUSALS, results, strict=True):
        assert isinstance(result, str), case
        assert re.search(message, result), case
