"""The tails of the beta and gamma distributions in Arb's balls, by other means than the kernels use.

Arb's own incomplete functions give up at large shapes. So a tail is a hypergeometric series of positive terms, or for
large shapes an integral of the density. As in the kernels, a gamma distribution has None for its b.
"""

import math
from functools import cache
from typing import NamedTuple

from flint import acb, arb, ctx

_NEGLIGIBLE = 1000  # a tail under e**-this rounds to 0 in every format
_INTEGRATED = 300  # from shapes of this size, the integral is quicker than the series
REACH = 3000  # beyond this |w|, every inverse rounds to 0, 1 or infinity


class Place(NamedTuple):
    """This is a point x of a distribution. y is 1 - x, with its own relative accuracy, or 1 if there is no b."""

    a: arb
    b: arb | None
    x: arb
    y: arb

    @property
    def excess(self) -> arb:
        return self.x - self.a if self.b is None else self.b * self.x - self.a * self.y

    @property
    def log_mass(self) -> arb:
        """Returns the logarithm of the density in w, which is logit x or log x."""
        a, b, x, y = self
        if b is None:
            return a * x.log() - x - a.lgamma()
        return a * x.log() + b * y.log() + (a + b).lgamma() - a.lgamma() - b.lgamma()


def at(a: arb, b: arb | None, w: arb) -> Place:
    return Place(a, b, w.exp(), arb(1)) if b is None else Place(a, b, 1 / (1 + (-w).exp()), 1 / (1 + w.exp()))


def spare_bits(*shapes: arb | None) -> int:
    """Returns the bits that cancel among the logarithms of large shapes, or in the complement at a small one."""
    return 16 + max(abs(math.frexp(float(shape))[1]) for shape in shapes if shape is not None)


def tail(place: Place, upper: bool, bits: int) -> arb:
    """Encloses a tail, aiming at so many bits. For one that is negligible in every format, it gives an upper bound."""
    a, b, x, y = place
    if b is not None and x.mid() > 0.5:
        return tail(Place(b, a, y, x), not upper, bits)
    log_mass, excess = place.log_mass, place.excess
    is_past = bool(excess.mid() > 0)
    if abs(excess) > 0 and (bound := log_mass - abs(excess).log()) < -_NEGLIGIBLE:  # since the mass is log-concave
        near, is_upper = bound.mid().exp(), is_past
    elif a > _INTEGRATED and (b is None or b > _INTEGRATED):
        near, is_upper = log_mass.exp() * _integral(place, is_past, bits), is_past
    elif b is None and (a < 2.0**-100 or (is_past and x > 2 * bits + 2 * a)) and (upper or is_past):
        near, is_upper = x.gamma_upper(a, regularized=1), True
    else:
        lost = int(max(0, -1.5 * float(log_mass))) if upper and is_past else 0
        with ctx.workprec(ctx.prec + lost):
            place = Place(a, b, x.mid(), y if b is None else 1 - x.mid())  # x's own radius must not grow as 1 cancels
            lower = place.log_mass.exp() / a * _series(place, bits + lost + (spare_bits(a.min(1)) if upper else 0))
            return 1 - lower if upper else lower
    return near if is_upper == upper else 1 - near


def _series(place: Place, bits: int) -> arb:
    """Sums the k-th terms (a + b)_k x**k / (a + 1)_k, which rise for at most 2 d of them and then fall."""
    a, b, x, _ = place
    scaled = float(x if b is None else (a + b) * x)
    ratio = max(scaled / (float(a) + 1), 0 if b is None else float(x), 1e-300)
    count = 2 * max(0, scaled - float(a)) + 2.5 * math.sqrt(bits * scaled) + 1.2 * bits
    count = min(count, 1.1 * bits / -math.log2(ratio)) if ratio < 1 else count
    count += 2 * scaled if b is None else 0  # Arb's bound on the rest needs these
    return acb(x).hypgeom([1] if b is None else [a + b, 1], [a + 1], n=int(count) + 8).real


@cache
def _gauss_rule(count: int) -> list[tuple[arb, arb]]:
    with ctx.workprec(2 * count + 64):
        return [
            ((1 + x) / 2, weight / 2)
            for x, weight in (arb.legendre_p_root(count, k, weight=True) for k in range(count))
        ]


def _integral(place: Place, upper: bool, bits: int) -> arb:
    """Integrates the mass over w from the place outward, in units of its value there.

    The mass is close to a Gaussian, for which Gauss's rule gains over two bits a node. That error is estimated, not
    enclosed, and a test compares this with the series.
    """
    a, b, x, y = place
    variance = x if b is None else (a + b) * x * y
    step = ((1 if upper else -1) / (abs(place.excess) + variance.sqrt())).mid()

    def mass(t: arb) -> arb:
        rise = x * t.expm1()
        return (a * t - (rise if b is None else (a + b) * rise.log1p())).exp()

    end, tolerance = 8 * step, arb(2) ** -bits
    while mass(end) > tolerance:
        end *= 1.125
    total = sum(mass(end * node) * weight for node, weight in _gauss_rule(bits // 16 * 8 + 16))
    return total * abs(end) * arb(1, tolerance)


def root(a: arb, b: arb | None, p: arb, upper: bool, bits: int) -> arb:
    """Encloses the w at which a tail is p, or returns an end of the reach if it lies beyond.

    Newton's steps on log T run inside a bracket. The ball's radius is the last step, which is far above the error.
    """
    if p > 0.5:
        p, upper = 1 - p, not upper
    w, sign, goal = (a.max(1) if b is None else a.max(1) / b.max(1)).log().mid(), -1 if upper else 1, p.log()
    if (a if b is None else a.min(b)) > arb(4) ** (bits + 8):  # the root is within 40 standard deviations of the mean
        return w + arb(0, arb(2) ** -bits)
    low, high, working = arb(-REACH), arb(REACH), 32
    for _ in range(200):
        place = at(a, b, w)
        value = tail(place, upper, working + spare_bits(a.min(1), b if b is None else b.min(1)))
        if not value > 0:
            break
        miss, slope = value.log() - goal, sign * (place.log_mass - value.log()).exp()
        newton, bend = -miss / slope, (-place.excess - slope).mid()
        if abs(newton) < arb(2) ** -bits:
            return w + arb(0, abs(newton).upper())
        if (size := abs(newton) * (1 + abs(bend))) < 2.0**-10:
            working, w = bits + 8, (w + newton / (1 + bend * newton / 2)).mid()
            continue
        low, high = (w, high) if newton.mid() > 0 else (low, w)
        if low == REACH or high == -REACH:
            return w
        y = (bend * newton).mid().max(-0.9)
        w = (w + (newton * y.log1p() / y if abs(y) > 0 and size > 0 else newton)).mid().max(-REACH).min(REACH)
        if not (low < w < high or (abs(w) == REACH and w in (low, high))):
            w = ((low + high) / 2).mid()
    return arb.nan()
