"""What each `install()` shares."""

from collections.abc import Iterable
from typing import Any

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Accuracy
from nolibm._math.catalog import best_ulp
from nolibm._math.functions import Function
from nolibm._runtime.call import runnable_ops
from nolibm._runtime.mode import default_mode
from nolibm._runtime.operands import warn_of_loosened


def parse_tier(ulp: Any, functions: Iterable[tuple[str, Function]]) -> float:
    """0.5, 1 or 3.5. A warning gives the host's names of the functions that cannot meet it."""
    asked = Accuracy.parse(ulp).ulp or 1
    tier = max(bound for bound in (0.5, 1.0, 3.5) if bound <= asked)
    runnable_ops("standard")  # any warning about the processor belongs here
    with default_mode():
        lacking = {
            name if best_ulp(f, FLOAT32, tier) > tier else f"{name} in float64"
            for name, f in functions
            if best_ulp(f, FLOAT64, tier) > tier
        }
    if lacking:
        warn_of_loosened(lacking)
    return tier
