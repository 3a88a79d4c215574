"""Generated constants. A folder's `fits.py` says what to compute, and `python -m tools.refresh` writes the
`constants.json` beside it. Code that needs a constant declares it, and that declaration is all that joins the two:

    class Fits:
        quarter = Stored(QuarterPolynomials)

    Fits.quarter(x)                                          # in a kernel: the record for x's format
    yield Fits.quarter.entry(FLOAT32, QuarterPolynomials(...))  # in fits.py
"""

import json
import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeAlias, TypeVar

from nolibm._core.errors import RequestError
from nolibm._core.formats import Format

Fields = TypeVar("Fields", bound=tuple[Any, ...])
Entries: TypeAlias = Iterator[tuple[str, Any]]
"""This is what `constants()` in a `fits.py` yields. It runs under a 256-bit MPFR context."""


class Context(Protocol):
    """This is a traced value, or the setting of a recipe: a format, and the features of an op set."""

    @property
    def format(self) -> Format: ...

    def can(self, feature: str) -> bool: ...


class Rungs(NamedTuple):
    """This is the record of a ladder: approximations of rising degree, as the generator measured them."""

    steps: tuple[Any, ...]


class Search(NamedTuple):
    """In `fits.py`, this stands for a record whose shape `python -m tools.tuning search` chooses.

    The record must tell the kernel whatever it needs to know of the choice, as the length of a table does.
    """

    fit: Callable[..., Any]
    """This takes a keyword for each axis and returns the record. It raises ArithmeticError if there can be none."""
    axes: Mapping[str, Sequence[int | float | str]]
    """The last axis must rise in cost, as a number of terms does. Until a search has run, the first record stands."""
    kernels: Sequence[tuple[str, Format, float]]
    """Each function, format and bound in ULP that is checked and timed with a candidate."""
    most_ulp: float = math.inf
    """The sampled error must stay under this too, which leaves room for a sweep or a proof."""


class Stored(Generic[Fields]):
    """This is a generated record for each format, and perhaps for each of some variants, such as a logarithm's base."""

    def __init__(self, record: Callable[..., Fields]) -> None:
        self._record = record

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = f"{owner.__name__}.{name}"
        self._path = Path(str(sys.modules[owner.__module__].__file__)).with_name("constants.json")

    def __call__(self, where: Context | Format, variant: str = "") -> Fields:
        """Returns the record for a format. Where there is no FMA, it is the one made for that case, if one was."""
        fmt, fused = (where, True) if isinstance(where, Format) else (where.format, where.can("fma"))
        known = read(self._path)
        fields = known.get(self._key(fmt, variant, fused)) or known.get(self._key(fmt, variant, True))
        if fields is None:
            raise RequestError(f"{self._path} lacks {self._key(fmt, variant, True)}; run `python -m tools.refresh`")
        return self._record(**{name: _decode(value) for name, value in fields.items()})

    def pick(self, variant: str = "", fmt: Format | None = None) -> Callable[[Context], Fields]:
        """Fixes the variant, and perhaps the format, for a row of recipes."""
        return lambda where: self(fmt or where, variant)

    def entry(self, fmt: Format, record: Fields | Search, variant: str = "", *, fused: bool = True) -> tuple[str, Any]:
        return self._key(fmt, variant, fused), record

    def _key(self, fmt: Format, variant: str, fused: bool) -> str:
        return " ".join(filter(None, (self._name, fmt.name, variant, "" if fused else "unfused")))


@cache
def read(path: Path) -> dict[str, Any]:
    """Returns a generated file, or nothing if there is none yet."""
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _decode(value: Any) -> Any:
    """Lists become tuples, and hex floats become floats."""
    if isinstance(value, list):
        return tuple(map(_decode, value))
    return float.fromhex(value) if isinstance(value, str) else value
