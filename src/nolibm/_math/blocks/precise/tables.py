"""The constants of this package."""

from typing import NamedTuple, TypeAlias

from nolibm._core.formats import FLOAT64
from nolibm._math.constants import Stored

Columns: TypeAlias = tuple[tuple[float, ...], ...]


class Taylor(NamedTuple):
    terms: Columns  # each coefficient as words


class Numbers(NamedTuple):
    """Each of these numbers has four words."""

    pi: tuple[float, ...]
    inverse_pi: tuple[float, ...]
    ln2: tuple[float, ...]
    inverse_ln2: tuple[float, ...]
    ln10: tuple[float, ...]
    inverse_ln10: tuple[float, ...]
    root_half: tuple[float, ...]
    half_root_pi: tuple[float, ...]
    third: tuple[float, ...]


class FastExp(NamedTuple):
    columns: Columns  # T, and the logarithm of what it misses
    inverse: float  # of the step
    step: tuple[float, ...]
    polynomial: tuple[float, ...]  # e**r = 1 + r + r**2 p(r)
    error: float  # absolute, of T e**r
    cubic: tuple[float, ...]  # e**r = 1 + r + r**2 / 2 + r**3 p(r)
    cubic_error: float  # relative, of T e**r less a power of two

    @property
    def table_bits(self) -> int:
        return len(self.columns[0]).bit_length() - 1


class FastSine(NamedTuple):
    columns: Columns
    cosine: tuple[float, ...]
    sine: tuple[float, ...]
    error: float


class Arcs(NamedTuple):
    """This is an inverse function f at the multiples of a step, and near 0, where f(t) = t + t**3 p(t**2)."""

    step: float
    angles: Columns
    cosines: Columns  # for the arcsine
    polynomial: tuple[float, ...]
    error: float
    terms: Columns  # p in words


class Fits:
    numbers = Stored(Numbers)
    fast_exp = Stored(FastExp)
    fast_sine = Stored(FastSine)
    arctangent = Stored(Arcs)  # for depths 3 and 4
    arcsine = Stored(Arcs)
    exp = Stored(Taylor)  # (e**r - 1 - r) / r**2
    log = Stored(Taylor)  # (log(1 + r) - r) / r**2
    sine = Stored(Taylor)  # sin(2 pi t) / t, in t**2
    cosine = Stored(Taylor)  # cos(2 pi t), in t**2


def numbers() -> Numbers:
    return Fits.numbers(FLOAT64)
