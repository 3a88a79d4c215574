"""What each `install()` shares."""

from collections.abc import Iterable
from typing import Any

from nolibm._arrays.call import runnable_ops
from nolibm._arrays.mode import default_mode
from nolibm._arrays.operands import warn_of_loosened
from nolibm._catalog import best_ulp
from nolibm._formats import FLOAT32, FLOAT64
from nolibm._functions import Function
from nolibm._ir import Accuracy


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
