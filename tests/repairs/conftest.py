import pytest

from tests.repairs import sources


@pytest.fixture(params=[sources.converted, sources.built, sources.in_a_function])
def route(request):
    return request.param
