"""The special functions of one argument: at their zeros, where their regions meet, and on others' tables."""

import math
from functools import cache
from pathlib import Path

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits
from functions.samples import around, array, assert_within, each_wide_format
from functions.special_cases import digamma_zeros, far_bessel_zeros, first_bessel_zeros
from selection import EVERYTHING, SLOW, slow

import nolibm
from nolibm._analysis.check.runs import CHUNK, float32_values, from_bits
from nolibm._analysis.check.wide import REFERENCES
from nolibm._core.formats import FLOAT32, FLOAT64, FORMATS
from nolibm._core.ir.interpreter import interpret
from nolibm._core.ir.opset import numeric_variants
from nolibm._math.catalog.selector import choose
from nolibm._math.functions import FUNCTIONS
from nolibm._math.functions.recipe import Setting

pytest.importorskip("flint")

NAMES = [name for name, function in FUNCTIONS.items() if function.special and function.arity == 1]
OP_SETS = ["standard", "minimal"] if SLOW else ["standard"]
each_function = pytest.mark.parametrize("name", NAMES)


@each_wide_format
@pytest.mark.parametrize("name", ["j0", "j1", "y0", "y1"])
def test_the_floats_nearest_to_the_zeros_of_a_bessel_function(name, fmt):
    """The search comes within 2**-precision, where an angle in double-words would have no right digit left."""
    format, count = FORMATS[fmt], 20_000 if EVERYTHING else 100
    exponents = range(8, format.emax, 1 if EVERYTHING or format is FLOAT32 else 9)
    far = array(list(far_bessel_zeros(name, format, exponents)), fmt)
    assert np.min(abs(getattr(nolibm, name)(far)) * np.sqrt(far)) < 2.0**-format.precision
    zeros = np.array(list(first_bessel_zeros(name, count)))
    windows = zeros[:30, None] + np.linspace(-3, 3, 20) * 2.0**-10
    for ops in OP_SETS:
        assert_within(
            0.8, name, fmt, np.concatenate([far, around(zeros, fmt, 1), array(windows.ravel(), fmt)]), ops=ops
        )


@each_wide_format
def test_the_floats_nearest_to_the_zeros_of_digamma(fmt):
    zeros = digamma_zeros(FORMATS[fmt], 1 << 17 if EVERYTHING else 64)
    assert np.count_nonzero(abs(nolibm.digamma(zeros[40:])) < 2.0**-12) > FORMATS[fmt].precision
    assert np.min(abs(nolibm.digamma(zeros[40:]))) < 2.0 ** (8 - FORMATS[fmt].precision)
    windows = zeros[:40, None] + np.linspace(-0.012, 0.012, 50)
    x = np.concatenate([around([1.4616321449683623, *zeros], fmt, 1), array(windows.ravel(), fmt)])
    for ops in OP_SETS:
        assert_within(0.9, "digamma", fmt, x, ops=ops)


@each_wide_format
@each_function
@pytest.mark.thinned
def test_where_rows_and_regions_meet(name, fmt):
    p = FORMATS[fmt].precision
    ends = np.outer(2.0 ** np.arange(-6, 7), [1, 1.25, 1.5, 1.75]).ravel()
    others = [48, math.sqrt(48), math.sqrt(96), 63.984375, 0.3725074107813666, 800, 2.0 ** (p // 2), 2.0**-29]
    points = np.array([*ends, *others, *(2.0 ** (sign * (2 * p + k)) for sign in (1, -1) for k in (0, 12))])
    assert_within(0.9, name, fmt, around([*points, *-points, *(1 - ends)], fmt, 2))


def test_values_that_others_get_wrong():
    assert nolibm.i0(713.0) == 6.705128263670996e307
    assert nolibm.j0(36.917175397041404) == 1.0117682201713165e-5


@each_function
def test_edge_values_are_scipys(name):
    """At an infinity, SciPy gives NaN for some functions that have a limit. It also drops the sign of i1(-0)."""
    special = pytest.importorskip("scipy.special")
    x = np.array([0.0, -0.0, 1, -1, 2, -2, 3, np.inf, -np.inf, np.nan])
    with np.errstate(all="ignore"):
        theirs = special.polygamma(1, x) if name == "trigamma" else FUNCTIONS[name].find_in("scipy", special)(x)
    limits = {"j0": [0, 0], "j1": [0, -0.0], "y0": [0, np.nan], "y1": [0, np.nan], "sinc": [0, 0]}
    theirs[7:9] = (limits | {"i0": [np.inf, np.inf], "i1": [np.inf, -np.inf]}).get(name, theirs[7:9])
    if name in ("i1", "i1e"):
        theirs[1] = -0.0
    ours, edge = getattr(nolibm, name)(x), ~np.isfinite(theirs) | (theirs == 0)
    assert_same_bits(ours[edge], theirs[edge])
    np.testing.assert_allclose(ours, theirs, rtol=1e-14, atol=1e-16)


@pytest.mark.parametrize(
    ("name", "tables", "order"),
    [
        ("digamma", "digamma_data digamma_neg_data digamma_root_data digamma_small_data", None),
        ("erfcinv", "erfc_inv_data", None),  # the arguments of erfc_inv_big_data are not floats
        ("expi", "expinti_data expinti_data_double expinti_data_long", None),
        ("exp1", "expint_1_data expint_data expint_small_data", 1),
        ("ellipk", "ellint_k_data", None),
        ("ellipe", "ellint_e_data", None),
        *((f"{kind}{order}", f"bessel_{kind}_int_data", order) for kind in "jik" for order in (0, 1)),
        *((f"y{order}", "bessel_y01_data", order) for order in (0, 1)),
    ],
)
def test_boosts_tables_in_scipys_wheel(name, tables, order):
    """Their values are rounded, so ours is the same float or its neighbour. The elliptic ones take the modulus."""
    path = Path(pytest.importorskip("scipy.special").__file__).parent / "tests" / "data" / "boost.npz"
    if not path.exists():
        pytest.skip("this SciPy was installed without its tests")
    with np.load(path) as data:
        rows = np.vstack([data[f"{table}_ipp-{table}"] for table in tables.split()])
    x, right = (rows if order is None else rows[rows[:, 0] == order, 1:]).T
    ours = getattr(nolibm, name)(x * x if name.startswith("ellip") else x)
    assert len(x) >= 14 and np.max(abs(ours.view(np.int64) - right.copy().view(np.int64))) <= 1


@pytest.mark.parametrize(("name", "start"), [("j1", -40.0), ("y0", 3000.0), ("j0", 2.0**100), ("digamma", -0.5)])
def test_a_sweep_trusts_only_values_that_are_right(name, start):
    (reference,), first, values = REFERENCES[name], FLOAT32.encode(start) // CHUNK * CHUNK, np.empty(CHUNK)
    fill, (least, _) = float32_values(reference, first, 2 * CHUNK)
    fill(1, values)
    chosen = np.flatnonzero(abs(values) >= least)
    assert len(chosen) > 0.8 * CHUNK
    chosen = np.concatenate([chosen[::999], chosen[np.argsort(abs(values[chosen]))[:20]]])
    right = reference.settle(FLOAT64, [from_bits(first + CHUNK + chosen)]).right
    np.testing.assert_allclose(values[chosen], right, rtol=2.0**-41)


def test_every_op_set_has_the_bits_of_standard_or_of_minimal():
    graphs = {choose(FUNCTIONS["k0"], Setting.of(FLOAT32, ops), 1).traced for ops in numeric_variants()}
    x = np.linspace(0.01, 40, 5000, dtype=np.float32)
    found = {interpret(graph, x)[0].tobytes() for graph in graphs}
    assert len(found) == 2 and found == {nolibm.k0(x, ops=ops).tobytes() for ops in ("standard", "minimal")}


def derivative(name, x, order):
    """Takes central differences of the true values. The step is far below the distance to any pole."""
    with gmpy2.context(precision=700):
        step = gmpy2.mpfr(min(abs(x), 1) or 1) * 2.0**-60
        terms = (
            (-1) ** k * math.comb(order, k) * true_value(name, x + (order - 2 * k) * step) for k in range(order + 1)
        )
        return sum(terms) / (2 * step) ** order


@cache
def true_value(name, x):
    return FUNCTIONS[name].outputs[0].truth().exact(x)


@slow
@each_wide_format
@each_function
@pytest.mark.thinned
def test_derivatives(name, fmt):
    """The first is within 64 ULP, beside the effect of 2 ULP in an x of up to 100. The second is within 4,096."""
    torch, limits = pytest.importorskip("torch"), np.finfo(fmt)
    sizes = [1e-9, 0.01, 0.24, 0.26, 0.49, 0.51, 0.999, 1.001, 1.9, 2.9, 3.1, 8.2, 23.6, 24.4, 80.3, 100_000.25]
    points = array([*sizes, *np.negative(sizes)], fmt).tolist()
    x = torch.tensor(points, dtype=getattr(torch, fmt), requires_grad=True)
    found, compared = getattr(nolibm, name)(x), 0
    for order, ulps in ((1, 64), (2, 4096)):
        (found,) = torch.autograd.grad(found.sum(), x, create_graph=True)
        for point, value in zip(points, found.tolist(), strict=True):
            right = derivative(name, point, order)
            if abs(right) < limits.max / 16 and abs(derivative(name, point, 0)) < limits.max:
                drift = min(abs(point), 100) * abs(derivative(name, point, order + 1))
                allowed = float(limits.eps) * (ulps * abs(right) + 2 * drift) + float(limits.tiny)
                assert abs(value - right) <= allowed, (point, order, value, float(right))
                compared += 1
    assert compared >= 14


@slow
@pytest.mark.parametrize(
    ("point", "slopes"),
    [
        (0.0, {"j0": 0, "j1": 0.5, "i0": 0, "i1": 0.5, "i0e": 0, "i1e": 0.5, "sinc": 0, "ellipk": math.pi / 8}),
        (0.0, dict.fromkeys(["y0", "y1", "digamma", "logit"], math.inf)),
        (0.0, dict.fromkeys(["k0", "k1", "k0e", "k1e", "exp1", "trigamma", "erfcinv"], -math.inf)),
        (1.0, {"ellipk": math.inf, "ellipe": -math.inf, "logit": math.inf}),
        (math.inf, dict.fromkeys("digamma trigamma erfcx log_ndtr j1 y1 i0e i1e k1 k0e k1e exp1 sinc".split(), 0)),
        (math.inf, dict.fromkeys(["i0", "i1", "expi"], math.inf)),
        (-math.inf, {"erfcx": -math.inf, "log_ndtr": math.inf, "log_expit": 1, "ellipk": 0, "ellipe": 0, "expi": 0}),
    ],
)
def test_slopes_at_the_edges_are_their_limits(point, slopes):
    torch = pytest.importorskip("torch")
    x = torch.tensor(point, dtype=torch.float64, requires_grad=True)
    assert {name: torch.autograd.grad(getattr(nolibm, name)(x), x)[0].item() for name in slopes} == slopes
