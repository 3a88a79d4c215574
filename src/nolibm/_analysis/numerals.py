"""Numbers as users write them: decimal or hexadecimal floats, inf and nan, and complex numbers made of those."""

import math
import re
from typing import Any

import gmpy2

from nolibm._core.formats import Format

MAX_LENGTH = 2048  # characters; the longest float64 has 1,077 in decimal

_NUMERAL = re.compile(
    r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|0x([\da-f]+\.?[\da-f]*|\.[\da-f]+)(p[+-]?\d+)?|inf|infinity|nan)", re.ASCII
)


def is_numeral(text: str) -> bool:
    """Returns whether the text, which must be in lower case, is a number."""
    return bool(_NUMERAL.fullmatch(text))


def complex_parts(text: str) -> tuple[str, str] | None:
    """Returns the numerals of both parts, if the text in lower case is a number such as 1.5, -2j or (1e3+infj)."""
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1]
    if len(text) > 2 * MAX_LENGTH or not text.endswith("j"):
        return (text, "0") if len(text) <= MAX_LENGTH and is_numeral(text) else None
    cuts = [("0", text[:-1]), *((text[:k], text[k:-1]) for k, sign in enumerate(text) if k and sign in "+-")]
    return next((parts for parts in cuts if all(len(part) <= MAX_LENGTH and is_numeral(part) for part in parts)), None)


def nearest(numeral: str, fmt: Format) -> float:
    """Rounds a numeral once, and not by way of float64. A NaN keeps its sign too."""
    return math.copysign(fmt.round(value_of(numeral)), -1 if numeral.startswith("-") else 1)


def value_of(numeral: str) -> Any:
    """Returns an `mpfr` that rounds to every format as the numeral itself does.

    Four bits for each digit keep it on its own side of any tie. Exponents far beyond float64's give infinity or zero.
    """
    with gmpy2.context(precision=4 * MAX_LENGTH, emin=-2000, emax=2000):
        return gmpy2.mpfr(numeral, 0, 0)
