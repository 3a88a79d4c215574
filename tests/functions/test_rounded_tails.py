"""Correct rounding in the gates, the activations and their inverses, on inputs beside a midpoint or a float."""

import math
from fractions import Fraction

import gmpy2
import numpy as np
import pytest
from functions.samples import around, array, each_wide_format, uniform

import nolibm
from nolibm._core.formats import FLOAT64, FORMATS

# Between these arguments, the results fall from the least normal numbers to 0.
UNDERFLOW = {
    "sigmoid": (-770, -707),
    "softplus": (-770, -707),
    "silu": (-770, -713),
    "ndtr": (-39.1, -37.4),
    "gelu": (-39.1, -37.5),
    "gelu_tanh": (-22.1, -21.1),
}
DENSITY = 1 / math.sqrt(math.tau)  # the slope at 0 of ndtr, and of gelu_tanh's gate
pytestmark = [
    pytest.mark.parametrize(
        "options",
        [{"ulp": 0.5}, {"ulp": 0.5, "ops": "minimal"}, {"rounding": "up"}, {"rounding": "down"}],
        ids=lambda options: "-".join(map(str, options.values())),
    ),
    pytest.mark.thinned,
]


def assert_rounds_correctly(function, fmt, options, *columns):
    report = nolibm.check(function, fmt, inputs=tuple(array(column, fmt) for column in columns), threads=1, **options)
    assert report.passed, report


def both_signs(x):
    return np.concatenate([x, np.negative(x)])


def tiny_arguments(function):
    """At these, the series' second term is a whole number of half ulps of the first, to within about 2**-52 of one."""
    k = np.arange(1.0, 41)
    if function in ("silu", "gelu", "gelu_tanh"):  # x / 2 + slope x**2, where x / 2 is a float
        slope = 0.25 if function == "silu" else DENSITY
        return around(np.sqrt(np.outer(k, np.exp2(np.arange(-108.0, -98))) / slope).ravel(), "float64", 1)
    if function == "softplus":
        below = float(gmpy2.context(precision=200).sub(gmpy2.context(precision=200).log(2), math.log(2)))
        return around(2 * (both_signs(k) * 2.0**-54 - below), "float64", 2)
    return around(k * 2.0**-55 / (0.25 if function == "sigmoid" else DENSITY), "float64", 2)


@pytest.mark.parametrize("function", UNDERFLOW)
def test_tiny_arguments_and_both_ends_of_a_gate(function, options):
    """Half an odd multiple of the smallest float is a midpoint, from which only x**2 leads away."""
    halves = np.append(np.arange(9) * FLOAT64.smallest, around(2 * FLOAT64.smallest_normal * np.ones(1), "float64", 4))
    sizes = np.outer([1, 1.5, 1.7], np.exp2(np.arange(-1070.0, 1023, 7))).ravel()
    limits = around([2.0**-800, 2.0**-60, 2.0**-40, 19, 22, 30, 36, 39, 600, 760], "float64", 2)
    x = both_signs(np.concatenate([tiny_arguments(function), halves, sizes, limits, [FLOAT64.largest, math.inf]]))
    tails = uniform(*UNDERFLOW[function], "float64", 600), uniform(0, 770, "float64", 100), np.arange(0, 45, 0.125)
    assert_rounds_correctly(function, "float64", options, np.concatenate([x, *tails]))


def test_erfinv_beside_zero_and_one(options):
    """The convergents of sqrt(pi) / 2 give tiny arguments whose results are within 2**-100 of a midpoint or a float."""
    with gmpy2.context(precision=300):
        slope = Fraction(*map(int, (gmpy2.sqrt(gmpy2.const_pi()) / 2).as_integer_ratio()))
    best = [(slope * 2**e).limit_denominator(2**bits).denominator for e in (0, 1, 2) for bits in range(48, 54)]
    tiny = np.outer(np.array(best, float), np.exp2([-1074.0, -1073, -900, -500, -120])).ravel()
    ends = np.arange(50) * FLOAT64.smallest, 1 - np.exp2(uniform(-54, -10, "float64", 300))
    x = np.concatenate([tiny, *ends, around([0.5, 1 - 2.0**-13, 1], "float64", 20)])
    assert_rounds_correctly("erfinv", "float64", options, both_signs(x))


def test_ndtri_in_both_tails_and_beside_a_half(options):
    small = np.exp2(uniform(-54, -10, "float64", 200))
    far = np.exp2(uniform(-1074, -30, "float64", 300)), np.arange(20) * FLOAT64.smallest
    edges = around([2.0**-30, 0.25, 0.5, 0.75, 1 - 2.0**-30, 1], "float64", 20)
    assert_rounds_correctly(
        "ndtri", "float64", options, np.concatenate([*far, 1 - small, 0.5 + both_signs(small), edges])
    )


def logaddexp_pairs(fmt):
    """Returns pairs that cancel, that lie beside a midpoint, that have tiny results, and that are extreme."""
    least = math.log2(fmt.smallest)
    greater = -np.append(uniform(0, 0.7, fmt.name, 300), np.exp2(uniform(least, 0, "float64", 300)).astype(fmt.dtype))
    nudges = np.resize([0, 0, 0, 1e-12, -1e-8, 1e-6, 1e-4, -1e-2, 0.3, -0.6, 1.5, -1.5, 9], len(greater))
    pairs = [*zip(greater, np.log(-np.expm1(greater.astype(float))) + nudges, strict=True)]
    for k, a in enumerate(both_signs(np.exp2(uniform(least, 8, "float64", 200))).astype(fmt.dtype)):
        tail = math.log(k % 5 + 1) + math.log(abs(np.spacing(a))) - math.log(2)  # some half ulps
        pairs.append((a, a + tail))
    pairs += [(0, b) for b in math.log(fmt.smallest) + np.linspace(-3, 40, 100)]
    ends = both_signs([0, fmt.smallest, fmt.smallest_normal, 1e-30, 0.5, 2, 600, 900, 2.0**32, fmt.largest, math.inf])
    return [*pairs, *((a, b) for a in ends for b in [*ends, math.nan])]


@each_wide_format
def test_logaddexp_where_it_cancels_or_hugs_a_midpoint(fmt, options):
    a, b = np.array(logaddexp_pairs(FORMATS[fmt]), float).T
    assert_rounds_correctly("logaddexp", fmt, options, [*a, *b], [*b, *a])
