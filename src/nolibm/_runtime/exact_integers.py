"""A call must not round an integer operand first if it rounds in a direction, or would then lose its bound."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from nolibm._core.errors import OperandError
from nolibm._core.formats import INT64, UINT64, Format, Type
from nolibm._runtime.operands import Kind, is_rounded
from nolibm._runtime.plan import Feed


def checking_feed(name: str, kinds: Sequence[Kind], types: Sequence[Type]) -> Feed | None:
    """Returns a feed that refuses the integers which a kernel of these input types would round, if it may meet any."""
    pairs = enumerate(zip(kinds, types, strict=True))
    checked = {k: type for k, (kind, type) in pairs if kind in (INT64, UINT64, int) and isinstance(type, Format)}
    return partial(_checked, name, checked) if checked else None


def refuse_large_types(name: str, kinds: Sequence[Kind]) -> None:
    """Refuses the integer types of 64 bits, for a caller that cannot look at the values."""
    for kind in kinds:
        if kind in (INT64, UINT64):
            raise OperandError(
                f"{name} cannot round in a direction here, since float64 may not hold its {kind} operand; "
                "convert that to a float"
            )


def _checked(name: str, formats: dict[int, Format], operands: Sequence[Any]) -> list[Any]:
    for k, fmt in formats.items():
        if not _holds(fmt, operands[k]):
            raise OperandError(f"{name} would be wrong for an integer that {fmt} does not hold; convert it to a float")
    return list(operands)


def _holds(fmt: Format, x: Any) -> bool:
    if type(x) is int:
        return not is_rounded(x, fmt)
    with np.errstate(invalid="ignore"):
        wide = np.asarray(x, fmt.dtype)
        return bool(np.all((wide.astype(x.dtype) == x) & (wide < np.iinfo(x.dtype).max + 1.0)))
