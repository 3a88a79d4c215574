"""Which tests a run takes. NOLIBM_TEST_SLOW is the one switch.

Unset, the run is quick: it skips the tests marked `slow`. With 1, as in CI, it takes them. A run of the whole
suite takes only some cases of a test that is marked `thinned`, but at least one for each function unless the mark says
`each_function=False`. The special functions are slow to compile, so they take turns in the tests that try every
function. A run that names a file takes every case. With "all", tests also try every function, format and tier,
for hours.
"""

import os
import zlib
from collections import defaultdict

import pytest

_SETTING = os.environ.get("NOLIBM_TEST_SLOW") or "0"
if _SETTING not in ("0", "1", "all"):
    raise pytest.UsageError(f"NOLIBM_TEST_SLOW must be 0, 1 or all, not {_SETTING!r}")

SLOW = _SETTING != "0"
EVERYTHING = _SETTING == "all"
_ONE_CASE_IN, _ONE_SPECIAL_IN = (3, 5) if SLOW else (5, 18)
slow = pytest.mark.skipif(not SLOW, reason="slow; set NOLIBM_TEST_SLOW=1")


def left_out(items, functions):
    """Returns the cases that a run of the whole suite drops."""
    tests = defaultdict(lambda: defaultdict(list))
    for item in items:
        values = item.callspec.params.values() if hasattr(item, "callspec") else ()
        names = (getattr(value, "name", value) for value in values)
        function = next((name for name in names if isinstance(name, str) and name in functions), None)
        if (marker := item.get_closest_marker("thinned")) and not marker.kwargs.get("each_function", True):
            function = None
        tests[item.path, item.originalname][function].append(item)
    dropped = set()
    for (_, test), by_function in tests.items():
        special = [name for name in by_function if name and functions[name].special]
        is_general = len(special) < len(by_function) - 1  # it is not one of the special functions' own tests
        skipped = _beyond_share(special, _ONE_SPECIAL_IN, lambda name, test=test: test + name) if is_general else ()
        for name, cases in by_function.items():
            if name in skipped:
                dropped.update(cases)
            elif cases[0].get_closest_marker("thinned"):
                dropped.update(_beyond_share(cases, _ONE_CASE_IN, lambda item: item.name))
    return dropped


def _beyond_share(choices, one_in, label):
    """Returns all but one in so many, and leaves at least one. They are in a hash's order, so they take turns."""
    return sorted(choices, key=lambda choice: zlib.crc32(label(choice).encode()))[max(1, len(choices) // one_in) :]
