import gc
import sys
import zlib

import pytest
from emit.cases import THOROUGH
from hypothesis import settings

# The graphs that tests leave in caches hold millions of tuples, which every full collection would walk again.
gc.set_threshold(100_000)

# PyTorch imports Triton if it can, which crashes once lavapipe has loaded the system's LLVM. No test needs it.
sys.modules["triton"] = None

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(config, items):
    """CI runs every case of a `thinned` test, as does a run that names its files or has -k."""
    is_whole = config.args_source is pytest.Config.ArgsSource.TESTPATHS and not config.option.keyword
    if is_whole and not THOROUGH:
        left_out = {i for i in items if i.get_closest_marker("thinned") and zlib.crc32(i.name.encode()) % 3}
        config.hook.pytest_deselected(items=list(left_out))
        items[:] = [i for i in items if i not in left_out]
