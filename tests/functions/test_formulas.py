"""ulp=0.5 from a formula: the two error bounds that it rests on, and the inputs that a sample would not find."""

import math
from fractions import Fraction
from functools import partial
from pathlib import Path

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits
from functions.samples import proved_share, proved_slow_error

import nolibm
from nolibm._analysis.bench.arguments import draw
from nolibm._analysis.check.inputs import read_cases
from nolibm._analysis.check.reference import correctly_rounded
from nolibm._analysis.check.wide import REFERENCES
from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import OpSet, trace
from nolibm._core.ir.interpreter import interpret
from nolibm._math.catalog.selector import stages
from nolibm._math.functions import FUNCTIONS
from nolibm._math.functions.recipe import Setting

HARD_CASES = Path(__file__).parents[3] / "shared" / "hard-cases"
LISTS = sorted(HARD_CASES.rglob("*.txt"))
# test_rounded.py has the formulas that do without the ordinary kernel.
FORMULAS = {name: f.formula[0] for name, f in FUNCTIONS.items() if f.formula and not f.formula[0].guarded}
# The bits of each slow path, as docs/correct-rounding.md states them. lgamma's are of the larger of 1 and its result.
SLOW_BITS = {"atan2": 190, "atan2pi": 190, "hypot": 174, "pow": 130, "tgamma": 130}
SLOW_BITS |= dict.fromkeys(("erfc", "ndtr", "gelu", "gelu_tanh", "ndtri", "erfinv"), 140)
BY_LOG = ("asinh", "acosh", "atanh", "lgamma", "softplus")
GATED = ("sigmoid", "silu", "gelu", "gelu_tanh", "ndtr")
SIZES = (-52, 0), (-1074, 1023)
main_op_sets = pytest.mark.parametrize("ops", [OpSet.STANDARD, OpSet.MINIMAL], ids=str)
wide_formats = pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64], ids=str)


def spread(function, count):
    """Ordinary arguments; small ones, and as near 1; those up to overflow; and any."""
    random = np.random.default_rng(0)

    def column(ordinary):
        small, any_size = (random.choice([-1, 1], count) * np.exp2(random.uniform(*e, count)) for e in SIZES)
        large = random.uniform(-1, 1, count) * random.choice([30, 200, 750], count)
        return np.concatenate([ordinary, small, 1 + small[::2], large, any_size[::2]])

    return [column(ordinary) for ordinary in draw(function, FLOAT64, "ordinary", 2 * count)]


def both_paths(function, ops, *inputs):
    made, one = stages(FUNCTIONS[function], FORMULAS[function], Setting.of(FLOAT64, ops)), inputs[0].const(1)
    fast, slow = made.fast(*inputs), made.accurate(*inputs)
    field = one.const(0, FLOAT64.signed) if slow.field is None else slow.field.signed_bits
    first = fast.hi, fast.lo, abs(one if fast.scale is None else fast.scale) * fast.error, fast.finish(one)
    return *made.limits(*inputs), *first, field >> 52, slow.signed(one), *slow.value.words


def measure(function, ops, count):
    """The largest share of its margin that the fast path uses, and the slow path's largest error."""
    arrays, (reference,) = spread(function, count), REFERENCES[function]
    results = interpret(trace(function, partial(both_paths, function, ops), [FLOAT64] * len(arrays), ops), *arrays)
    shares, errors = [], []
    with gmpy2.context(precision=260):
        for x, row in zip(np.transpose(arrays).tolist(), np.transpose(results).tolist(), strict=True):
            unusual, settled, hi, lo, margin, factor, exponent, sign, *words = row
            true = 0 if settled else reference.exact(*map(gmpy2.mpfr, x))
            if true and not is_clamped(function, *x):
                slow = gmpy2.fsum(words) * gmpy2.exp2(exponent) * sign
                errors.append(abs(slow - true) / max(abs(true), function == "lgamma"))
                shares += [] if unusual else [abs(gmpy2.fsum([hi, lo]) - true / factor) / margin]
    assert len(shares) > count and not any(map(gmpy2.is_nan, shares + errors))
    return max(shares), max(errors)


def is_clamped(function, x, other=None):
    """Where a formula holds its argument, since the rounded result no longer changes."""
    if function.startswith("atan2"):
        flattest = -69 if function == "atan2" else -109 if other < 0 else -1300
        return math.log2(abs(x)) - math.log2(abs(other)) < flattest
    if function in GATED:
        return abs(x) < 2.0**-60
    return abs(x) > {"erf": 5.9, "tanh": 20}.get(function, math.inf) or (function.endswith("m1") and x < -19)


@main_op_sets
@pytest.mark.parametrize("function", FORMULAS)
@pytest.mark.thinned
def test_both_paths_stay_within_their_bounds(function, ops):
    share, error = measure(function, ops, 100)
    assert 1e-4 < share < 0.8  # the margin also holds the test's own rounding
    assert ops != OpSet.STANDARD or share < proved_share(function)
    cleared = 2.0**-174 if function == "hypot" else 0  # as noise, wherever the result may be a midpoint
    assert ops != OpSet.STANDARD or error < proved_slow_error(function) + cleared
    assert error < 2.0 ** -SLOW_BITS.get(function, 135 if "log" in function or function in BY_LOG else 145)


def assert_rounds_correctly(function, fmt, ops, *columns):
    with np.errstate(over="ignore"):
        arrays = [np.array(column, float).astype(fmt.dtype) for column in columns]
    assert_same_bits(getattr(nolibm, function)(*arrays, ulp=0.5, ops=ops), correctly_rounded(function, fmt, *arrays))


@pytest.mark.parametrize("function", FORMULAS)
@pytest.mark.thinned
def test_a_sample_with_the_edges(function):
    """The other op sets, and every float32, are in the accuracy records."""
    for fmt in (FLOAT32, FLOAT64):
        report = nolibm.check(function, fmt, ulp=0.5, samples=2000, threads=1)
        assert report.passed, report


@pytest.mark.parametrize("function", [name for name in FORMULAS if FUNCTIONS[name].arity == 1])
def test_arguments_whose_series_lands_on_a_midpoint(function):
    """Short multiples of a power of two, beside 0 or 1; and those whose results are barely subnormal."""
    steps = np.outer([-3, -1, 1, 3, 5, 15], np.exp2(np.arange(-56.0, -18))).ravel()
    near = np.append(steps + np.outer(range(-3, 4), np.spacing(steps)), 1 + steps)
    assert_rounds_correctly(function, FLOAT64, "standard", [*near, *np.linspace(-4, 4, 201) * FLOAT64.smallest_normal])


@main_op_sets
@wide_formats
@pytest.mark.parametrize("function", ["exp10", "exp2m1", "exp10m1"])
def test_whole_exponents_include_midpoints(function, fmt, ops):
    assert_rounds_correctly(function, fmt, ops, range(-330, 330))


@main_op_sets
@wide_formats
def test_powers_that_are_midpoints(fmt, ops):
    """j**n has one bit too many, or lies halfway between subnormals; x is j**(2**k). Their neighbours come too."""
    pairs = [(2.0**e, (fmt.emin - fmt.precision) / e) for e in range(fmt.emin - fmt.mantissa_bits, fmt.emax) if e]
    for n in range(2, 36):
        top = int(gmpy2.iroot(2 ** (fmt.precision + 1), n)[0])
        for j in {3, 5, *range(top | 1, max(top - 24, 2), -2)}:
            for k in (k for k in range(6) if j ** (2**k) < 2**fmt.precision):
                lowest = (fmt.emin - fmt.precision) // n
                pairs += [(math.ldexp(j ** (2**k), e << k), n / 2**k) for e in (0, -2, 1, lowest)]
    x, y = np.array(pairs).astype(fmt.dtype).T
    assert_rounds_correctly("pow", fmt, ops, [*x, *-x, *np.nextafter(x, 0), *x], [*y, *y, *y, *np.nextafter(y, 99)])


@main_op_sets
@wide_formats
def test_hypotenuses_that_are_midpoints(fmt, ops):
    """Euclid's triples, and thin triangles whose sides differ by half an ulp, or nearly."""
    random, pairs = np.random.default_rng(0), []
    for m, n in random.integers(2 ** (fmt.precision // 2 - 2), 2 ** (fmt.precision / 2 + 0.5), (3000, 2)).tolist():
        if (m * m + n * n) >> fmt.precision == 1 and (m + n) % 2:
            pairs.append((m * m - n * n, 2 * m * n))
    assert len(pairs) > 100
    for b in random.integers(2 ** (fmt.precision / 2 + 0.5), 2 ** (fmt.precision / 2 + 1), 300).tolist():
        pairs += [(b * b // 2, b), (b * b // 2 + 2, b)]
    x, y = np.array(pairs, float).astype(fmt.dtype).T
    for scale in (1, fmt.smallest, fmt.smallest_normal, 2.0 ** (fmt.emax - fmt.precision)):
        assert_rounds_correctly("hypot", fmt, ops, np.tile(x, 2) * scale, np.append(y, np.nextafter(y, 0)) * scale)


@main_op_sets
@wide_formats
def test_a_quotient_that_is_a_subnormal_midpoint_gives_an_angle_below_it(fmt, ops):
    odd, run = np.meshgrid([1, 3, 5, -7, 2**20 + 1, 2**20 + 3], [2, 6, 10, 3 * 2**40])
    assert_rounds_correctly("atan2", fmt, ops, (odd * (run / 2) * fmt.smallest).ravel(), run.ravel())


@pytest.mark.parametrize(("function", "unit"), [("atan2", 1), ("atan2pi", "pi")])
def test_quotients_that_come_nearest_to_a_midpoint(function, unit):
    """The convergents of the tangent of a midpoint, which a random pair misses by some fifty bits more."""
    random, pairs = np.random.default_rng(0), []
    with gmpy2.context(precision=400):
        for odd, e in zip(random.integers(2**53, 2**54, 300).tolist(), random.integers(55, 130, 300), strict=True):
            angle = gmpy2.mpfr(odd | 1) * (gmpy2.const_pi() if unit == "pi" else 1)
            scale = gmpy2.exp2(gmpy2.get_exp(tangent := gmpy2.tan(angle / gmpy2.exp2(int(e) + 1))))
            best = Fraction(*map(int, (tangent / scale).as_integer_ratio())).limit_denominator(2**53)
            pairs.append((best.numerator * float(scale), best.denominator))
    assert_rounds_correctly(function, FLOAT64, "standard", *zip(*pairs, strict=True))


@pytest.mark.skipif(not HARD_CASES.is_dir(), reason="the hard-to-round cases are not part of the repository")
@pytest.mark.parametrize("function", [path.stem for path in LISTS if path.stem in FORMULAS])
def test_published_hard_cases(function):
    (path,) = (path for path in LISTS if path.stem == function)
    columns = read_cases(path, FUNCTIONS[function].arity).rounded(FLOAT64)
    assert_rounds_correctly(function, FLOAT64, "standard", *(column[:1000] for column in columns))


def test_the_largest_graph_can_be_saved_and_opened():
    graph = nolibm.graph("tgamma", "float64", ulp=0.5, ops="minimal")
    assert nolibm.Graph.from_json(graph.to_json()) == graph


def test_a_refusal_names_what_is_missing():
    with pytest.raises(ValueError, match=r"j0 has no float64 recipe at ulp=0.5.*sin, cos, tan, sincos"):
        nolibm.j0(1.0, ulp=0.5)
    with pytest.raises(ValueError, match=r"tanh in float32 at ulp=0.5 needs float64"):
        nolibm.graph("tanh", "float32", ulp=0.5, ops="standard without float64")
