"""The modified Bessel functions. The tables hold the scaled ones, and the others multiply them by an exponential."""

import math

from nolibm._core.formats import Format
from nolibm._core.ir import Value, minimum
from nolibm._math.blocks.bits import flip_sign, sign_of
from nolibm._math.blocks.doubleword import Double
from nolibm._math.blocks.long_rows import LongRows
from nolibm._math.constants import Stored
from nolibm._math.functions.regions import (
    VANISHED,
    Rounder,
    by_regions,
    moderated,
    times_exp,
    with_edges,
    with_singularity,
    with_slope_of_half,
)


class Fits:
    rows = Stored(LongRows)  # for each scaled function
    logs = Stored(LongRows)


def i0(x: Value, rounded: Rounder, scaled: bool) -> Value:
    t = _size(x, scaled)
    y = _finished(by_regions(t, Fits.rows(x, "i0e"), root=True), t, rounded, scaled)
    return with_edges(t, y, 1, 0 if scaled else math.inf)


def i1(x: Value, rounded: Rounder, scaled: bool, stored: Format) -> Value:
    t = _size(x, scaled)
    y = _finished(by_regions(t, Fits.rows(x, "i1e"), root=True), t, rounded, scaled)
    y = with_slope_of_half(t, y, stored, -1 if scaled else 1)
    return flip_sign(with_edges(t, y, 0, 0 if scaled else math.inf), sign_of(x))


def k0(x: Value, rounded: Rounder, scaled: bool) -> Value:
    t = _size(x, scaled)
    y = with_singularity(t, by_regions(t, Fits.rows(x, "k0e"), root=True), Fits.logs(x, "k0e"))
    return with_edges(x, _finished(y, -t, rounded, scaled), math.inf, 0)


def k1(x: Value, rounded: Rounder, scaled: bool) -> Value:
    t, scale = moderated(_size(x, scaled), -1)
    y = with_singularity(t, by_regions(t, Fits.rows(x, "k1e"), root=True), Fits.logs(x, "k1e"), pole=[1])
    return with_edges(x, _finished(y, -t, rounded, scaled) * scale, math.inf, 0)


def _size(x: Value, scaled: bool) -> Value:
    return abs(x) if scaled else minimum(VANISHED, abs(x))


def _finished(y: Double, v: Value, rounded: Rounder, scaled: bool) -> Value:
    """Rounds a scaled function, or its product with e**v."""
    if scaled:
        return rounded(y)
    product, scale = times_exp(y, v)
    return rounded(product) * scale
