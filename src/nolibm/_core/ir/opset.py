"""Op sets: the operations and types that a graph may use."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

from nolibm._core.errors import RequestError
from nolibm._core.ir.nodes import LEAVES, STRUCTURES

_NINE = frozenset({"and", "or", "add", "mul", "idiv", "neg", "cmpne", "cmplt", "where"})
_ESSENTIAL = _NINE | {"cast", "bitcast"} | LEAVES | STRUCTURES
_WIDE_TYPES = frozenset({"float64", "int64"})
_FURTHER = frozenset("sub xor shl shr abs rint lookup min max cmpeq cmple div sqrt fma".split())
_OFFERED = {"minimal": _ESSENTIAL | _WIDE_TYPES, "standard": _ESSENTIAL | _WIDE_TYPES | _FURTHER}
_REMOVABLE = _OFFERED["standard"] - _ESSENTIAL

# All that a recipe may adapt to. Every other operation is a matter of spelling, which changes no bit.
NUMERIC_FEATURES = ("fma", "div", "sqrt", "float64", "int64")

# A correctly rounded result is unique, so the JIT may put a first stage before it that suits the processor. Each kind
# of processor has the features of those before it.
PROCESSORS = ("avx2", "avx512")


@dataclass(frozen=True, repr=False)
class OpSet:
    """A set of operations and types: `OpSet.MINIMAL`, `OpSet.STANDARD`, or what `without` makes of them."""

    _base: str
    _removed: frozenset[str] = frozenset()
    _processor: str = ""  # one of `PROCESSORS`, if the graph may have a first stage for it

    MINIMAL: ClassVar[OpSet]
    STANDARD: ClassVar[OpSet]

    def without(self, *names: str) -> OpSet:
        """This op set less some operations or types, as in `OpSet.STANDARD.without("fma", "float64")`."""
        for name in names:
            if not isinstance(name, str) or name not in _REMOVABLE:
                raise RequestError(f"cannot do without {name!r}; the choices are {', '.join(sorted(_REMOVABLE))}")
        return OpSet(self._base, (self._removed | frozenset(names)) & _OFFERED[self._base])

    def __contains__(self, name: str) -> bool:
        """Whether an operation, `float64` or `int64` (which stands for uint64 too) is available."""
        return name in _OFFERED[self._base] and name not in self._removed

    def _can(self, feature: str) -> bool:
        """Whether one of `NUMERIC_FEATURES` or `PROCESSORS` is available: the one question that a recipe may ask."""
        if feature in PROCESSORS:
            return bool(self._processor) and PROCESSORS.index(feature) <= PROCESSORS.index(self._processor)
        assert feature in NUMERIC_FEATURES, f"{feature} is a matter of spelling; leave it to the legaliser"
        return feature in self

    def _on(self, processor: str) -> OpSet:
        return OpSet(self._base, self._removed, processor)

    def __str__(self) -> str:
        if self._processor:
            return f"{self._on('')} on {self._processor}"
        return self._base + (f" without {', '.join(sorted(self._removed))}" if self._removed else "")

    def __repr__(self) -> str:
        removed = f".without({', '.join(map(repr, sorted(self._removed)))})" if self._removed else ""
        return f"OpSet.{self._base.upper()}{removed}" + (f"._on({self._processor!r})" if self._processor else "")


OpSet.MINIMAL = OpSet("minimal")
OpSet.STANDARD = OpSet("standard")


def parse_ops(spec: object) -> OpSet:
    """The op set that `ops=` names. It reads what `str` of an op set writes."""
    if isinstance(spec, OpSet):
        return spec
    if isinstance(spec, str):
        base, _, removed = spec.strip().lower().partition(" without ")
        if base in _OFFERED:
            return OpSet(base).without(*removed.replace(",", " ").split())
    raise RequestError(f"unknown op set {spec!r}; the op sets are {', '.join(_OFFERED)}")


def numeric_variants() -> Iterator[OpSet]:
    """Op sets that between them give every result that any op set gives."""
    for count in range(len(NUMERIC_FEATURES) + 1):
        for removed in combinations(NUMERIC_FEATURES, count):
            yield OpSet.STANDARD.without(*removed)
