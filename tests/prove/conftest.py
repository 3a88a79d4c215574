import pytest

from nolibm._analysis.prove import require_provers
from nolibm._core.errors import RequestError

try:
    require_provers()
    MISSING = None
except RequestError as error:
    MISSING = str(error)


class _Skipped(pytest.Module):
    def collect(self):
        pytest.skip(MISSING)


def pytest_pycollect_makemodule(module_path, parent):
    """These modules import the provers."""
    return _Skipped.from_parent(parent, path=module_path) if MISSING else None


@pytest.fixture
def wide():
    from nolibm._analysis.prove.proof import wide_balls

    with wide_balls():
        yield
