"""The accuracy that a caller asks for, and that a graph then states."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, TypeAlias, get_args

from nolibm._core.errors import RequestError

Direction: TypeAlias = Literal["up", "down", "zero"]
DIRECTIONS: tuple[Direction, ...] = get_args(Direction)


@dataclass(frozen=True)
class Accuracy:
    """A bound in ULP, or else `atol + rtol * |true value|`; on the whole range, or on `domain`."""

    ulp: float | None = None
    atol: float | None = None
    rtol: float | None = None
    domain: tuple[float, float] | None = None
    rounding: Direction | None = None  # of a correctly rounded result, unless it is to nearest

    @classmethod
    def parse(
        cls, ulp: Any = None, atol: Any = None, rtol: Any = None, domain: Any = None, rounding: Any = None
    ) -> Accuracy:
        """Validate a caller's arguments. With no bound given, it is 1 ULP."""
        if rounding is not None:
            if not isinstance(rounding, str) or rounding not in ("nearest", *DIRECTIONS):
                raise RequestError(f'rounding must be "nearest", "up", "down" or "zero", not {rounding!r}')
            if (ulp is not None and _number("ulp", ulp) != 0.5) or atol is not None or rtol is not None:
                raise RequestError("rounding implies correct rounding, so it takes no ulp but 0.5, and no atol or rtol")
            ulp, rounding = 0.5, None if rounding == "nearest" else rounding
        if ulp is not None and (atol is not None or rtol is not None):
            raise RequestError("give either ulp or a tolerance (atol, rtol), not both")
        if atol is None and rtol is None:
            ulp = 1.0 if ulp is None else _number("ulp", ulp)
            if not ulp >= 0.5:
                raise RequestError(
                    f"ulp={ulp:g} cannot be met, since rounding alone costs 0.5; "
                    "choose 0.5 (correctly rounded), 1, 3.5 or any number from 0.5 up"
                )
        else:
            atol, rtol = _tolerance("atol", atol), _tolerance("rtol", rtol)
            if not atol and not rtol:
                raise RequestError("atol or rtol must be above 0; for correct rounding, use ulp=0.5")
        return cls(ulp, atol, rtol, None if domain is None else _interval(domain), rounding)

    def __str__(self) -> str:
        if self.ulp is None:
            bound = "within " + " + ".join(f"{n} {v:g}" for n, v in (("atol", self.atol), ("rtol", self.rtol)) if v)
        elif self.rounding:
            bound = "correctly rounded " + ("toward zero" if self.rounding == "zero" else self.rounding)
        else:
            bound = "correctly rounded" if self.ulp == 0.5 else f"under {self.ulp:g} ULP"
        return bound + (f" for inputs in [{self.domain[0]!r}, {self.domain[1]!r}]" if self.domain else "")


def _number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise RequestError(f"{name} must be a number, not {value!r}")
    try:
        return float(value)
    except OverflowError:
        raise RequestError(f"{name} is too large for a float") from None


def _tolerance(name: str, value: Any) -> float | None:
    if value is None:
        return None
    if not 0 <= _number(name, value) < math.inf:
        raise RequestError(f"{name} must be finite and not negative, not {value!r}")
    return float(value)


def _interval(domain: Any) -> tuple[float, float]:
    try:
        low, high = domain
    except (TypeError, ValueError):
        raise RequestError(f"domain must be a pair (low, high), not {domain!r}") from None
    low, high = _number("domain's low end", low), _number("domain's high end", high)
    if not low <= high:
        raise RequestError(f"domain must run from low to high, not from {low!r} to {high!r}")
    return low, high
