"""atanpi and atan2pi: the same octant and tilt, with atan t divided by pi before the start is added."""

from nolibm._core.formats import FLOAT32, Format
from nolibm._core.ir import Value, fma, rare, where
from nolibm._math.blocks import circle
from nolibm._math.blocks.circle import lifted_half_turn, to_half_turns
from nolibm._math.blocks.doubleword import fast_two_sum, multiply
from nolibm._math.blocks.narrowing import round_to_odd
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.functions.arctangent import kernels
from nolibm._math.functions.arctangent.kernels import ArctangentConstants, Octant

_FLAT, _RAISE = 2.0**90, 2.0**60  # a slope under 1 / _FLAT is still its own arctangent when raised


def angle_carefully(octant: Octant, c: ArctangentConstants) -> Value:
    t, start = kernels.rotate_back(octant, c)
    z = t.hi * t.hi
    hi, lo = to_half_turns(start.hi, t.hi, mul_add(z, mul_add(t.hi, kernels.arc_polynomial(z, c), -t.lo), t.lo))
    return abs(hi + (lo + start.lo)) * (1 / lifted_half_turn(z.format))


def angle_plainly(octant: Octant, c: ArctangentConstants) -> Value:
    (small, large, quarters), slope = octant, octant.slope
    t = fma(slope, -large, small) / fma(slope, small, large)
    within = fma(t, horner(t * t, c.polynomial), slope * (2 * c.tilt[0]))
    return abs(fma(quarters, c.quarter_turn[0], where(small != large, within, 0.25)))  # a diagonal is an exact case


def angle_for_narrow(octant: Octant, c: ArctangentConstants, narrow: Format) -> Value:
    """Returns the float32 angle, unless its error could carry it past a midpoint."""
    angle = angle_carefully(octant, c)

    def settle() -> Value:
        flat = (octant.quarters == 0) & (octant.small * _FLAT < octant.large)  # its low word might underflow
        radians = kernels.angle_precisely(octant._replace(small=octant.small * where(flat, _RAISE, 1.0, FLOAT32)))
        lifted = abs(round_to_odd(fast_two_sum(*multiply(radians, circle.Fits.inverse_pi(FLOAT32).words)), narrow))
        return lifted * (1 / lifted_half_turn(FLOAT32)) * where(flat, 1 / _RAISE, 1.0, FLOAT32)

    return rare(kernels.is_near_midpoint(angle, narrow, 2), angle, settle)
