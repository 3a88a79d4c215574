"""What the records of the special functions of one argument share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from nolibm._math.functions.record import Function, Input, Output


def special(
    name: str, doc: str, example: list[float], x: Input, y: Output, called: Mapping[str, str] = {}, **fields: Any
) -> Function:
    """Builds a record. SciPy has the function under our name, and no other library has it unless `called` names it."""
    names = {"numpy": "", "torch": "", "jax": "", "mkl": "", "svml": "", "c": "", **called}
    return Function(
        name, doc, (example,), [x], [y], fields.pop("reduced_by", None), special=True, called=names, **fields
    )


def polynomial(t: Any, coefficients: Sequence[float]) -> Any:
    total = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = total * t + coefficient
    return total


def by_cases(
    m: Any, condition: Any, x: Any, then: Callable[[Any], Any], otherwise: Callable[[Any], Any], boundary: float
) -> Any:
    """Chooses one of two formulas for a derivative. The other gets the boundary for x, so that it stays finite."""
    return m.where(condition, then(m.where(condition, x, boundary)), otherwise(m.where(condition, boundary, x)))
