"""Searches for the floats that lie nearest to the zeros of the Bessel functions and of digamma."""

import gmpy2
import numpy as np

from nolibm._math.functions.polygamma.truth import digamma


def first_bessel_zeros(name, count):
    """Takes Newton's steps from McMahon's estimate. At a zero, the other order's value gives the slope."""
    order, function = int(name[1]), getattr(gmpy2, name)
    other = getattr(gmpy2, f"{name[0]}{1 - order}")
    with gmpy2.context(precision=70):
        for k in range(1, count + 1):
            x = (k + order / 2 - (0.25 if name[0] == "j" else 0.75)) * gmpy2.const_pi()
            x -= (4 * order - 1) / (8 * x)
            for _ in range(5 if k < 10 else 1):
                x -= function(x) / other(x) * (1 if order else -1)
            yield float(x)


def far_bessel_zeros(name, fmt, exponents):
    """Yields a float of each binade that is very near a zero.

    In half turns, the phase is nearly a straight line in the float's mantissa. Each denominator of the continued
    fraction of its slope is a step that moves the phase by little, so those steps in turn bring it toward a zero.
    """
    order = int(name[1])
    for exponent in exponents:
        with gmpy2.context(precision=exponent + 200):
            pi, ulp = gmpy2.const_pi(), gmpy2.exp2(exponent - fmt.mantissa_bits)

            def miss(m, pi=pi, ulp=ulp):
                x = m * ulp
                half_turns = (x + (4 * order - 1) / (8 * x)) / pi - order / 2 + (0.25 if name[0] == "j" else -0.25)
                return half_turns - gmpy2.rint(half_turns)

            m = 3 << (fmt.mantissa_bits - 1)
            rest, before, step = ulp / pi, 0, 1
            while step < 1 << fmt.mantissa_bits:
                slope = miss(m + step) - miss(m)
                tried = m - step * int(gmpy2.rint(miss(m) / (slope - gmpy2.rint(slope))))
                if tried >> fmt.mantissa_bits == 1 and abs(miss(tried)) < abs(miss(m)):
                    m = tried
                rest = 1 / gmpy2.frac(rest)
                before, step = step, int(gmpy2.floor(rest)) * step + before
            yield float(m * ulp)


def digamma_zeros(fmt, tries):
    """Returns the first 40 negative zeros, and in each later binade the 4 nearest floats that the tries find.

    At a zero -(n + r), cot(pi r) = -digamma(1 + n + r) / pi. A try solves that for r, rounds it, and solves for n.
    """
    random = np.random.default_rng(0)
    wholes = [np.arange(40.0), *(np.floor(2.0**k * random.uniform(1, 2, tries)) for k in range(5, fmt.precision - 6))]
    found = []
    for n in (whole.astype(np.longdouble) for whole in wholes):
        t = n + 0.6
        for _ in range(20 if n[0] < 1000 else 3):
            t = n + 1 - np.arctan(np.pi / digamma.wide(1 + t)) % np.pi / np.pi
        t = t.astype(fmt.dtype).astype(np.longdouble)
        if n[0] >= 2.0 ** (fmt.precision // 2):  # a step of n then moves the zero by less than an ulp
            t += np.rint(np.exp(-np.pi / np.tan(np.pi * (t - n - 1))) - t - 0.5)
        t = np.unique(t.astype(fmt.dtype))
        found += list(t if not found else t[np.argsort(abs(digamma.wide(-t.astype(np.longdouble))))[:4]])
    return -np.array(found)
