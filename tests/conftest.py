import gc
import os
import sys
import tempfile

import pytest
from hypothesis import settings
from selection import EVERYTHING, left_out

# The graphs that tests leave in caches hold millions of tuples, which every full collection would walk again.
gc.set_threshold(100_000)

# PyTorch imports Triton if it can, which crashes once lavapipe has loaded the system's LLVM. No test needs it.
sys.modules["triton"] = None

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """The run has a cache of kernels of its own. Its workers and subprocesses inherit the variable."""
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="nolibm-cache-")
        config.add_cleanup(folder.cleanup)
        os.environ["NOLIBM_CACHE_DIR"] = folder.name


def pytest_collection_modifyitems(config, items):
    """A run that names its files, or has -k, keeps every case of a `thinned` test."""
    from nolibm._math.functions import FUNCTIONS  # only now, since the cache's folder must be set first

    is_whole = config.args_source is pytest.Config.ArgsSource.TESTPATHS and not config.option.keyword
    if is_whole and not EVERYTHING:
        dropped = left_out(items, FUNCTIONS)
        config.hook.pytest_deselected(items=list(dropped))
        items[:] = [item for item in items if item not in dropped]
