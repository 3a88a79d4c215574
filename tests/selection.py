"""Which tests a run takes. NOLIBM_TEST_SLOW is the one switch.

Unset, the run is quick: it skips the tests marked `slow`. With 1, as in CI, it takes them. In both, a run of the whole
suite takes about a third of the cases of those marked `thinned`, and one that names a folder or file takes them all.
With "all", tests also try every function, format and tier, for hours.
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
slow = pytest.mark.skipif(not SLOW, reason="slow; set NOLIBM_TEST_SLOW=1")


def left_out(items, functions):
    """Returns the cases that a thinned run drops. A thinned test keeps a third for each function, and at least one."""
    groups = defaultdict(list)
    for item in items:
        if item.get_closest_marker("thinned"):
            named = [value for value in item.callspec.params.values() if isinstance(value, str) and value in functions]
            groups[item.path, item.originalname, *named].append(item)
    dropped = set()
    for cases in groups.values():
        cases.sort(key=lambda item: zlib.crc32(item.name.encode()))  # so that formats and op sets take turns
        dropped.update(cases[max(1, len(cases) // 3) :])
    return dropped
