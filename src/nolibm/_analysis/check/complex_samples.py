"""Complex inputs for a check: every magnitude, both sides of each cut, and each curve on which a part cancels."""

from collections.abc import Callable
from itertools import product

import numpy as np

from nolibm._analysis.check.samples import Batch
from nolibm._core.formats import Array, Complex, Format
from nolibm._math.functions import ComplexFunction

Parts = tuple[Array, Array]


class _Sampler:
    """Each public method draws `count` points of one kind, as float64 parts that have not yet been rounded."""

    def __init__(self, fmt: Format, rng: np.random.Generator, count: int) -> None:
        self._fmt, self._rng, self._count = fmt, rng, count
        self._least = fmt.emin - fmt.precision

    def _uniform(self, low: float, high: float) -> Array:
        return self._rng.uniform(low, high, self._count)

    def _among(self, *choices: float) -> Array:
        return self._rng.choice(choices, self._count)

    def _sizes(self, low: float, high: float) -> Array:
        """Returns numbers of either sign from 2**low to 2**high, with each binade as likely as any other."""
        mantissas = self._among(-1, 1) * self._uniform(1, 2)
        return np.asarray(np.ldexp(mantissas, np.floor(self._uniform(low, high)).astype(int)))

    def _small(self) -> Array:
        """Returns numbers under 1, of which half are near enough to show in a sum with 1."""
        return np.where(self._among(0, 1), self._sizes(-self._fmt.precision - 4, 0), self._sizes(self._least, 0))

    def _rounded(self, x: Array) -> Array:
        return x.astype(self._fmt.dtype).astype(np.float64)

    def _either_way(self, x: Array, y: Array) -> Parts:
        swapped = self._among(0, 1)
        return np.where(swapped, y, x), np.where(swapped, x, y)

    def ordinary(self) -> Parts:
        reach = self._among(1.5, 10)
        return reach * self._uniform(-1, 1), reach * self._uniform(-1, 1)

    def moderate(self) -> Parts:
        return self._sizes(-30, 30), self._sizes(-30, 30)

    def anywhere(self) -> Parts:
        return self._sizes(self._least, self._fmt.emax + 1), self._sizes(self._least, self._fmt.emax + 1)

    def alike(self) -> Parts:
        x = self._sizes(self._least, self._fmt.emax + 1)
        return self._either_way(x, x * self._uniform(-1, 1))

    def beside_an_axis(self) -> Parts:
        """The axes hold every branch cut and branch point."""
        along = np.where(self._among(0, 1), self._among(-1, 1) + self._small(), self._sizes(-8, 8))
        return self._either_way(along, self._small() * self._among(0, 1, 1, 1))

    def on_a_circle(self) -> Parts:
        """The real part of log cancels on the unit circle, and that of log1p on the one around -1."""
        y = self._rounded(np.where(self._among(0, 1), self._uniform(-1, 1), self._small()))
        x, y = self._either_way(self._among(-1, 1) * np.sqrt(1 - y * y), y)
        return np.choose(self._among(0, 1, 2), [x, x - 1, -y * y / (1 + np.sqrt(1 - y * y))]), y

    def where_expm1_cancels(self) -> Parts:
        """On this curve e**x cos y is 1. Some points are moved a little off it."""
        turns = 2 * np.pi * np.rint(self._sizes(0, 12))
        y = self._rounded(np.choose(self._among(0, 1, 2), [self._small(), self._sizes(-1, 60), turns]))
        x = -0.5 * np.where(abs(np.sin(y)) < 0.5, np.log1p(-(np.sin(y) ** 2)), np.log(np.cos(y) ** 2))
        return x * (1 + self._among(0, 1) * self._sizes(-24, 0)), y

    def on_a_parabola(self) -> Parts:
        """With few digits in y, x = +-y**2 / 2 is exact, and cancels the leading terms of expm1 or log1p entirely."""
        y = np.ldexp(self._among(1, 3, 5, 15), np.floor(self._uniform(self._least / 2, -3)).astype(int))
        return self._among(-0.5, 0.5) * y * y, y

    def near_overflow(self) -> Parts:
        """e**x overflows or underflows here, while its product with a small sine may not."""
        x = self._among(-1, 1) * self._uniform(0.1, 2.2) * self._fmt.emax
        return self._either_way(x, np.where(self._among(0, 1), self._small(), self._uniform(-4, 4)))

    def near_a_quarter_turn(self) -> Parts:
        quarter = self._among(np.pi / 2, np.pi / 2 / np.log(2))  # the second is for exp2
        y = quarter * np.rint(self._sizes(0, 30))
        return self._either_way(np.where(self._among(0, 1), self._small(), self._uniform(-3, 3)), y)


_KINDS: list[Callable[[_Sampler], Parts]] = [kind for name, kind in vars(_Sampler).items() if not name.startswith("_")]


def joined(type: Complex, x: Array, y: Array) -> Array:
    """Returns complex numbers with these parts, each rounded once. x + 1j * y would lose signs and infinities."""
    with np.errstate(all="ignore"):
        return np.stack([x, y], axis=-1).astype(type.part.dtype).view(type.dtype)[..., 0]


def special_values(type: Complex) -> Array:
    fmt = type.part
    sizes = (0, fmt.smallest, fmt.smallest_normal, 0.5, 1, 2, 3, fmt.largest, np.inf)
    parts = [np.nan, *(sign * size for size in sizes for sign in (1.0, -1.0))]
    return joined(type, *np.array(list(product(parts, repeat=2))).T)


def _drawn(type: Complex, rng: np.random.Generator, count: int) -> Array:
    """Returns points of every kind in a random order, so that unlike ones share a vector."""
    sampler = _Sampler(type.part, rng, -(-count // len(_KINDS)))
    with np.errstate(all="ignore"):
        return rng.permutation(np.concatenate([joined(type, *kind(sampler)) for kind in _KINDS]))[:count]


def _partners(type: Complex, rng: np.random.Generator, z: Array) -> Array:
    """Returns second operands: any at all, ones that cancel a part of a product or a quotient, and likely exponents."""
    count = len(z)
    with np.errstate(all="ignore"):
        near = z * rng.uniform(0.5, 2, count)
        choices = [
            _drawn(type, rng, count),
            near,
            near.conj(),
            rng.integers(-12, 13, count) / rng.choice([1, 1, 2], count),
            rng.uniform(-4, 4, count) + 1j * rng.uniform(-4, 4, count),
            (rng.uniform(-1, 1, count) * type.part.emax + 1j * 2 ** rng.uniform(0, 17, count)) / np.log(z),
        ]
        return np.asarray(np.choose(rng.integers(0, len(choices), count), choices).astype(type.dtype))


def complex_batch(function: ComplexFunction, type: Complex, seed: int, number: int, count: int) -> Batch:
    """Returns one batch of random inputs. The first also has every combination of special parts."""
    rng = np.random.default_rng([seed, number])
    z = _drawn(type, rng, count)
    if number == 0:
        z = np.concatenate([special_values(type), z])
    if function.arity == 2:
        return z, _partners(type, rng, z)
    return (np.ascontiguousarray(z.imag),) if function.real == "argument" else (z,)
