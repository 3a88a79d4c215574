"""The short tables of `cells.py`, and the axes along which they are searched."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.constants import Entries, Search
from nolibm._math.constants.minimax import Real, fit_polynomial
from nolibm._math.constants.pieces import cut_at, expansion, scaled
from nolibm._math.functions.logarithm.cells import CellFits, Cells

_FUNCTIONS = {"e": "log", "2": "log2", "1+": "log1p"}
_NEIGHBOURS = 32  # on each side of a cell's ideal inverse, among which one has a logarithm within 1/64 ulp of a float
_SWEPT = 0.97  # of the bound, on a sample; a sweep finds a little more
_ROUNDINGS = {FLOAT32: 3, FLOAT64: 4}  # of a first stage's bend: r**2, the polynomial, the sum, and float64's test
_WIDEST_MARGIN = 16  # roundings of the bend; the timed arguments are mostly far from 1, and would hide a wider one
_STAGE_AXES: dict[Format, dict[str, Sequence[int]]] = {
    FLOAT32: {"index_bits": (3, 4, 5), "terms": range(3, 7)},
    FLOAT64: {"index_bits": (3, 4, 7), "terms": range(5, 13)},
}


class _Table(NamedTuple):
    lowest: float
    inverses: tuple[float, ...]
    logs: list[Real]  # -log c
    reach: tuple[Real, Real]  # of r


def constants() -> Entries:
    shapes: dict[str, Sequence[int]] = {"index_bits": (0, 3, 4), "split_from": (0, 2)}
    for name, function in _FUNCTIONS.items():
        axes = shapes | {"terms": range(4, 11)}
        search = Search(partial(_plainly, name), axes, [(function, FLOAT32, 3.5)], 3.5 * _SWEPT)
        yield CellFits.plainly.entry(FLOAT32, search, name)
    axes = shapes | {"words": (1, 2), "terms": range(3, 12)}
    yield CellFits.carefully.entry(FLOAT32, Search(_carefully, axes, [("log", FLOAT32, 1.0)], _SWEPT))
    for name, (kind, fmt) in product("e2", (("avx2", FLOAT32), ("avx512", FLOAT32), ("avx512", FLOAT64))):
        kernels = [(function, fmt, 0.5) for function in (("log2",) if name == "2" else ("log", "log1p"))]
        search = Search(partial(_first_stage, name, fmt), _STAGE_AXES[fmt], kernels)
        yield CellFits.first_stage.entry(fmt, search, f"{name} {kind}")


def _unit(name: str) -> Real:
    return gmpy2.log(2) if name == "2" else gmpy2.mpfr(1)


def _plainly(name: str, index_bits: int, split_from: int, terms: int) -> Cells:
    """log(1 + r) = r p(r)."""
    unit, table = _unit(name), _table(name, FLOAT32, index_bits, exact=False)
    fit = fit_polynomial(lambda r: gmpy2.log1p(r) / r / unit, partial(_in_ulps, unit), table.reach, terms, FLOAT32)
    return _in_float32(name, table, 1, fit.coefficients, split_from)


def _carefully(index_bits: int, split_from: int, words: int, terms: int) -> Cells:
    """ln(1 + r) = r + r**2 p(r). With two words of -log c, c can be short enough for an exact r."""
    if words > 1 and not index_bits:
        raise ArithmeticError("there is no table")
    table = _table("e", FLOAT32, index_bits, exact=words > 1)
    fit = fit_polynomial(_bend, lambda r: r * _in_ulps(1, r), table.reach, terms, FLOAT32)
    return _in_float32("e", table, words, fit.coefficients, split_from)


def _in_float32(name: str, table: _Table, words: int, polynomial: tuple[float, ...], split_from: int) -> Cells:
    logs = tuple(zip(*(expansion(log, FLOAT32, words) for log in table.logs), strict=True))
    log_two, slope = FLOAT32.round(gmpy2.log(2) / _unit(name)), FLOAT32.round(1 / _unit(name))
    return Cells(table.lowest, table.inverses, logs, (log_two,), slope, polynomial, split_from, 0.0)


def _first_stage(name: str, fmt: Format, index_bits: int, terms: int) -> Cells:
    """log(1 + r) = slope r + r**2 p(r). In base 2 the polynomial starts one term lower, with what the slope lacks."""
    unit, table = _unit(name), _table(name, fmt, index_bits, exact=True)
    # In float64, any exponent times the first piece of log 2 is exact, and so is its sum with a first word.
    places = [fmt.bits - 2 * fmt.precision] if fmt is FLOAT64 else []
    words = [cut_at(x, fmt, places) if places else expansion(x, fmt, 2) for x in (*table.logs, gmpy2.log(2) / unit)]
    slope, lacking = expansion(1 / unit, fmt, 2)
    fit = fit_polynomial(lambda r: _bend(r) / unit, lambda r: unit / _bend(r), table.reach, terms, fmt)
    if fit.error > scaled(_WIDEST_MARGIN, -fmt.precision):
        raise ArithmeticError("too many arguments near 1 would need the second stage")
    error = fit.error + scaled(_ROUNDINGS[fmt], -fmt.precision)
    return Cells(
        table.lowest,
        table.inverses,
        tuple(zip(*words[:-1], strict=True)),
        (1.0,) if name == "2" else words[-1],
        slope,
        (lacking, *fit.coefficients) if lacking else fit.coefficients,
        0,
        FLOAT32.round(error if fmt is FLOAT32 else error / unit),  # in float64, twice what a proof should find
    )


def _bend(r: Real) -> Real:
    return (gmpy2.log1p(r) - r) / r**2


def _in_ulps(unit: Real, r: Real) -> Real:
    """Returns what an error in the factor of r is worth, beside the binade of log(1 + r)."""
    return scaled(r, -gmpy2.get_exp(gmpy2.log1p(r) / unit))


def _table(name: str, fmt: Format, index_bits: int, *, exact: bool) -> _Table:
    """The cells start near sqrt(1/2), and the middle one has 1 at the middle of its bit patterns."""
    if not index_bits:  # from 3/4 on, log1p's r is exact
        lowest = 0.75 if name == "1+" else fmt.round(gmpy2.sqrt(0.5))
        return _Table(lowest, (1.0,), [], (lowest - 1, 2 * lowest - 1))
    width = 1 << (fmt.mantissa_bits - index_bits)
    start = fmt.encode(fmt.round(gmpy2.sqrt(0.5))) // width * width + width // 2
    edges = [gmpy2.mpfr(fmt.decode(start + j * width)) for j in range((1 << index_bits) + 1)]
    choose = partial(_short_inverse, index_bits) if exact else partial(_lucky_inverse, _unit(name), fmt)
    inverses = [1.0 if low < 1 < high else choose(low, high) for low, high in pairwise(edges)]
    ends = [m * c - 1 for c, cell in zip(inverses, pairwise(edges), strict=True) for m in cell]
    logs = [0 - gmpy2.log(c) / _unit(name) for c in inverses]
    return _Table(float(edges[0]), tuple(inverses), logs, (min(ends), max(ends)))


def _short_inverse(index_bits: int, low: Real, high: Real) -> float:
    """Returns the c with the least |r| among those that make m c - 1 exact.

    A multiple of 2**-n does so while |r| is at most 2**-n, or twice that where m is over 1.
    """

    def candidates() -> Iterator[tuple[Real, float]]:
        for n, side in product(range(index_bits + 3), (gmpy2.floor, gmpy2.ceil)):
            c = scaled(side(scaled(2 / (low + high), n)), -n)
            if (reach := max(abs(m * c - 1) for m in (low, high))) <= scaled(2 if low > 1 else 1, -n):
                yield reach, float(c)

    return min(candidates())[1]


def _lucky_inverse(unit: Real, fmt: Format, low: Real, high: Real) -> float:
    """Returns the c near the cell's ideal inverse whose logarithm is nearest to a float (Gal's accurate tables)."""
    ideal = fmt.encode(fmt.round(2 / (low + high)))
    near = map(fmt.decode, range(ideal - _NEIGHBOURS, ideal + _NEIGHBOURS))
    return min(near, key=lambda c: abs(expansion(gmpy2.log(c) / unit, fmt, 2)[1]))
