"""The natural logarithm, from the cells of `table_log`."""

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Value, minimum
from nolibm._core.ir.claims import Allowance, Computes, state
from nolibm._math.blocks import exponential, table_log
from nolibm._math.blocks.doubleword import fast_two_sum, two_product, two_sum
from nolibm._math.blocks.multiword import Words, add_words, distil
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.blocks.precise.number import FAST, Precise
from nolibm._math.blocks.precise.tables import Fits
from nolibm._math.blocks.table_log import add_logs, find_any_cell, find_cell


def log(x: Precise) -> Precise:
    """Computes log x, for any positive float. In several words x must be normal, and for a fast path under 2**1000."""
    x = x.tidy()
    return _claimed(_log(x, x.hi, x.words[1:]), x.words)


def log1p(w: Precise, doublings: Value | None = None) -> Precise:
    """Computes log((1 + w) 2**doublings)."""
    w = w.tidy()
    lead, low = two_sum(w.hi.const(1), w.hi)
    y = _log(w, lead, [low, *w.words[1:]], doublings)
    return _claimed(y, [lead, low, *w.words[1:]], doublings)


def _claimed(y: Precise, argument: Words, doublings: Value | None = None) -> Precise:
    """Near 1, an argument's low word may cancel its high one."""
    if not y.is_fast:
        least, floor = (2.0**-800, 2.0**-185) if argument[1:] else (FLOAT64.smallest, 0.0)
        allowance = Allowance(2.0**-140, floor=floor)
        state(Computes(y.words, "log", argument, (least, FLOAT64.largest), allowance, doublings=doublings))
        return y
    c = table_log.Fits.table(y.hi)
    allowance = Allowance(c.error, *c.far_errors) if len(argument) < 3 else Allowance(c.error)
    domain, floor = ((2.0**-1001, 2.0**1001), 2.0**-99) if argument[1:] else ((FLOAT64.smallest, FLOAT64.largest), 0.0)
    state(Computes(y.words, "log", argument, domain, allowance._replace(floor=floor)))
    return y


def absolute_error(y: Precise) -> Value:
    """Bounds the absolute error of a fast logarithm, in base 2 or more.

    Far from 1 it is well under the relative error's share.
    """
    c, size = table_log.Fits.table(y.hi), abs(y.hi)
    return minimum(size * y.hi.format.round(c.error), mul_add(size, c.far_errors[1], c.far_errors[0]))


def single_margin(y: Precise) -> Value | None:
    """In float32 the tighter bound spares more retries than it costs."""
    return absolute_error(y) if y.hi.type is FLOAT32 else None


def _log(like: Precise, lead: Value, lows: Words, doublings: Value | None = None) -> Precise:
    c = table_log.Fits.table(lead)
    cell = find_cell(lead, c) if lows else find_any_cell(lead, c)
    if doublings is not None:
        cell = cell._replace(k=cell.k + doublings)

    def halvings(times: float) -> Value:
        """Returns `times` over 2**k."""
        return (cell.m.bits - lead.bits + lead.format.encode(times)).bitcast(lead.type)

    if like.is_fast and not lows:
        return Precise(add_logs(cell, c), FAST, c.error, loose=True)
    if like.is_fast:
        scale = cell.inverse * halvings(1)
        r, r_low = fast_two_sum(cell.r, lows[0] * scale)
        r_low = mul_add(lows[1], scale, r_low) if len(lows) > 1 else r_low
        hi, lo = add_logs(cell._replace(r=r), c)
        return Precise((hi, lo + mul_add(mul_add(r, r, -r), r_low, r_low)), FAST, c.error + like.error, loose=True)
    products = [word for low in lows for word in two_product(low * 0.25 * halvings(4), cell.inverse)]
    excess = Precise(distil([cell.r, *products]) if lows else [cell.r], like.depth)
    bend = excess * excess * excess.series(Fits.log(lead).terms)
    first, *pieces = (cell.k * piece for piece in exponential.Fits.log_two(lead).pieces)
    start = distil([first + cell.log[0], *cell.log[1:], *pieces])
    return Precise(add_words(like.depth + 1, start, excess.words, bend.words), like.depth)
