"""What each `install()` shares."""

from collections.abc import Iterable, Mapping
from typing import Any

from _nolibm_start.settings import IfKnown
from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Accuracy
from nolibm._math.catalog import best_ulp
from nolibm._math.functions import Function
from nolibm._runtime.call import runnable_ops
from nolibm._runtime.mode import default_mode
from nolibm._runtime.operands import warn_of_loosened


def parse_tier(ulp: Any, functions: Iterable[tuple[str, Function]]) -> float:
    """0.5, 1 or 3.5. A warning gives the host's names of the functions that cannot be correctly rounded."""
    asked = Accuracy.parse(ulp).ulp or 1
    tier = max(bound for bound in (0.5, 1.0, 3.5) if bound <= asked)
    runnable_ops("standard")  # any warning about the processor belongs here
    with default_mode():
        lacking = {
            name if best_ulp(f, FLOAT32, tier) > tier else f"{name} in float64"
            for name, f in functions
            if tier < 1 <= best_ulp(f, FLOAT64, tier)
        }
    if lacking:
        warn_of_loosened(lacking)
    return tier


def listed_names(exclude: Any) -> tuple[str, ...]:
    """`exclude` is one name or several."""
    names = tuple(exclude) if isinstance(exclude, Iterable) and not isinstance(exclude, str) else (exclude,)
    if not all(isinstance(name, str) for name in names):
        raise OperandError(f"exclude takes the names of functions, not {exclude!r}")
    return names


def parse_exclude(exclude: Any, known: Mapping[str, Iterable[str]]) -> frozenset[str]:
    """The functions that one name or several leave to the host. `known` has the functions that each name stands for."""
    names = [name for name in listed_names(exclude) if name in known or not isinstance(name, IfKnown)]
    if unknown := [name for name in names if name not in known]:
        raise RequestError(f"cannot exclude {unknown[0]!r}; this switch takes over {', '.join(sorted(known))}")
    return frozenset(function for name in names for function in known[name])
