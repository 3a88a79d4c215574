"""The special functions of several arguments, where their regimes meet and where other libraries fail."""

import itertools
import json
import math
from fractions import Fraction
from pathlib import Path

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits
from selection import slow

import nolibm
from nolibm._analysis.check.reference import correctly_rounded
from nolibm._core.formats import FLOAT32, FLOAT64, FORMATS
from nolibm._core.ir.interpreter import interpret
from nolibm._math.functions import FUNCTIONS
from nolibm._math.functions.incomplete import FAMILY

pytest.importorskip("flint")

NAMES = [function.name for function in FAMILY.functions]
HARD_CASES = json.loads(Path(__file__).with_name("hard_cases_of_several.json").read_text())


def drawn(name, count, fmt=FLOAT64):
    with np.errstate(all="ignore"):
        columns = FUNCTIONS[name].outputs[0].truth().draw(fmt, count, np.random.default_rng(0))
        return [x.astype(fmt.dtype) for x in columns]


@pytest.mark.parametrize("name", NAMES)
def test_hard_cases(name):
    """They are extremes that need scaling, and then the worst that `find_hard_cases_of_several.py` found."""
    report = nolibm.check(name, "float64", inputs=tuple(np.array(HARD_CASES[name]).T), threads=1)
    assert report.passed and report.bound.ulp == FUNCTIONS[name].bound, report


@pytest.mark.parametrize(
    ("name", "tables", "arguments", "result"),
    [
        ("gammainc", "igamma_small igamma_med igamma_int igamma_big", (0, 1), 5),
        ("gammaincc", "igamma_small igamma_med igamma_int igamma_big", (0, 1), 3),
        ("gammaincinv", "gamma_inv gamma_inv_big gamma_inv_small", (0, 1), 2),
        ("gammainccinv", "gamma_inv gamma_inv_big gamma_inv_small", (0, 1), 3),
        ("betainc", "ibeta_small ibeta ibeta_int ibeta_large", (0, 1, 2), 5),
        ("betaincc", "ibeta_small ibeta ibeta_int ibeta_large", (0, 1, 2), 6),
        ("betaincinv", "ibeta_inv", (0, 1, 2), 3),
        ("betainccinv", "ibeta_inv", (0, 1, 2), 4),
    ],
)
def test_boosts_tables(name, tables, arguments, result):
    """SciPy's wheel carries them. Their results are rounded to float64, which adds half an ULP."""
    path = Path(pytest.importorskip("scipy.special").__file__).parent / "tests" / "data" / "boost.npz"
    if not path.exists():
        pytest.skip("this SciPy was installed without its test data")
    with np.load(path) as data:
        rows = np.concatenate([data[f"{table}_data_ipp-{table}_data"] for table in tables.split()])
    errors = abs(getattr(nolibm, name)(*rows.T[list(arguments)]) - rows[:, result]) / np.spacing(rows[:, result])
    assert len(rows) > 400 and errors.max() <= FUNCTIONS[name].bound, rows[errors.argmax()]


@pytest.mark.parametrize("name", [*NAMES, "xlogy", "xlog1py"])
def test_the_edge_values_are_scipys(name):
    """Three differ on purpose. SciPy's stdtrit(df, 0) is +inf, and its betaln at a pole ignores a NaN. Its beta
    inverses are NaN at an infinite shape too, except beside a shape of 1.
    """
    values = [0.0, -1.0, -2.0, -1.5, 0.5, 1.0, 2.0, np.inf, -np.inf, np.nan]
    arguments = np.array(list(itertools.product(values, repeat=FUNCTIONS[name].arity))).T
    expected = getattr(pytest.importorskip("scipy.special"), name)(*arguments)
    if name == "stdtrit":
        expected[(arguments[0] > 0) & (arguments[1] == 0)] = -np.inf
    if name in ("betaincinv", "betainccinv"):
        expected[np.isinf(arguments[:2]).any(axis=0) & (arguments[2] == 0.5)] = np.nan
    expected[np.isnan(arguments).any(axis=0)] = np.nan
    np.testing.assert_allclose(getattr(nolibm, name)(*arguments), expected, rtol=1e-13)


def test_values_that_are_floats_are_exact():
    def binomial(a, b, x):
        return sum(math.comb(a + b - 1, k) * x**k * (1 - x) ** (a + b - 1 - k) for k in range(a, a + b))

    points = itertools.product(range(1, 24, 2), range(1, 24, 3), (Fraction(k, 8) for k in (2, 3, 4, 7)))
    rows = [(*point, value) for point in points if float(value := binomial(*point)) == value]
    a, b, x, p = np.array(rows, float).T
    assert len(p) > 150
    assert_same_bits(nolibm.betainc(a, b, x), p)
    assert_same_bits(nolibm.betaincc(b, a, 1 - x), p)
    assert_same_bits(nolibm.betaincinv(a, b, p), x)
    shapes = np.geomspace(1e-300, 1e300, 99)
    assert {*nolibm.betainc(shapes, shapes, 0.5), *nolibm.betaincinv(shapes, shapes, 0.5)} == {0.5}
    assert {*nolibm.stdtr(shapes, 0.0)} == {0.5} and {*nolibm.stdtrit(shapes, 0.5)} == {0}


@pytest.mark.parametrize(
    ("name", "shapes", "scale"),
    [
        ("betainc", (2, 1), 1 / 32),
        ("betainc", (1, 3), 2.0**-80),
        ("betainc", (1, 0.75), 2.0**-80),
        ("gammainc", (2,), 2.0**-60),
    ],
)
def test_a_narrow_format_settles_ties_and_near_ties(name, shapes, scale):
    fmt = FORMATS["bfloat16"]
    arguments = [np.array(x).astype(fmt.dtype) for x in (*shapes, np.arange(64, 256) / 8 * scale)]
    assert_same_bits(getattr(nolibm, name)(*arguments), correctly_rounded(name, fmt, *arguments))


def test_a_bound_of_its_own_is_the_default_and_less_is_refused():
    assert nolibm.graph("gammainc", "float64").accuracy.ulp == 8
    assert nolibm.graph("gammainc", "float32").accuracy.ulp == 1
    usual = nolibm.gammainc(2.0, 3.0)
    assert nolibm.gammainc(2.0, 3.0, domain=(1, 9)) == nolibm.gammainc(2.0, 3.0, atol=1e-9) == usual
    assert nolibm.fuse(lambda x: nolibm.gammainc(2.0, x))(np.array([3.0]))[0] == usual
    for less in ({"ulp": 1}, {"ulp": 3.5}):
        with pytest.raises(ValueError, match="its bound is 8 ULP"):
            nolibm.gammainc(2.0, 3.0, **less)


@slow
def test_an_op_set_without_64_bit_types_gives_the_same_bits():
    graph = nolibm.graph("gammainc", "float32", ops=nolibm.OpSet.STANDARD.without("float64", "int64"))
    arguments = drawn("gammainc", 64, FLOAT32)
    assert max(node.type.bits for node in graph.every_node()) == 32
    assert_same_bits(graph(*arguments), nolibm.gammainc(*arguments))


def test_the_oracles_series_and_integral_agree(monkeypatch):
    from nolibm._math.functions.incomplete import balls

    cases = [(301, None, 290), (301, None, 700), (400, None, 100), (301, 305, 0.5), (301, 1e9, 4e-7), (900, 301, 0.25)]
    with balls.ctx.workprec(300):
        places = [
            balls.Place(balls.arb(a), b and balls.arb(b), balls.arb(x), 1 - balls.arb(x) * bool(b)) for a, b, x in cases
        ]
        integrals = [balls.tail(place, bool(place.excess > 0), 128) for place in places]
        monkeypatch.setattr(balls, "_INTEGRATED", math.inf)
        for place, integral in zip(places, integrals, strict=True):
            assert abs(balls.tail(place, bool(place.excess > 0), 128) / integral - 1) < 2.0**-120


SLOPES = {
    "gammainc": [(1e-3, 0.5), (0.5, 1e-30), (1, 1), (3, 50), (20, 19), (100, 110), (1e6, 1.001e6), (1e6, 0.97e6)],
    "gammainccinv": [(0.01, 0.3), (2, 1e-200), (500, 0.75)],
    "betaincc": [
        (1e-3, 1e-3, 0.3),
        (2, 3, 0.4),
        (0.5, 1e6, 1e-5),
        (1e6, 2, 0.9999),
        (1e5, 2e5, 0.334),
        (40, 0.01, 0.9),
    ],
    "betaincinv": [(2, 3, 0.4), (0.1, 300, 1e-9), (1e4, 50, 0.99)],
    "stdtr": [(1, 0.5), (0.01, -1e100), (5, -3), (30, 2), (1e6, -30)],
    "stdtrit": [(3, 0.975), (100, 1e-50)],
    "betaln": [(0.5, 0.25), (3, 7), (1e6, 1e-3), (-1.5, 0.75)],
    "xlogy": [(3, 2), (-1e-9, 1e9)],
    "xlog1py": [(3, 1e-20), (-2, -0.5)],
}


@pytest.mark.parametrize(
    "name", [name if name in ("gammainc", "xlogy") else pytest.param(name, marks=slow) for name in SLOPES]
)
@pytest.mark.thinned(each_function=False)
def test_first_derivatives_in_every_argument(name):
    """The true slopes are central differences of Arb's values, with a step of 2**-60 of the argument."""
    torch = pytest.importorskip("torch")
    leaves = [
        torch.tensor(column, dtype=torch.float64, requires_grad=True) for column in zip(*SLOPES[name], strict=True)
    ]
    slopes = torch.autograd.grad(getattr(nolibm, name)(*leaves).sum(), leaves)
    exact = FUNCTIONS[name].outputs[0].truth().exact
    with gmpy2.context(precision=400):
        for (i, point), k in itertools.product(enumerate(SLOPES[name]), range(len(leaves))):
            step = gmpy2.mpfr(point[k]) * 2.0**-60
            above, below = ([gmpy2.mpfr(x) + h * (j == k) for j, x in enumerate(point)] for h in (step, -step))
            right = (exact(*above) - exact(*below)) / (2 * step)
            assert abs(slopes[k][i].item() - right) <= 1e-11 * abs(right), (point, k, slopes[k][i], float(right))


@slow
def test_the_density_can_be_differentiated_again_but_a_shapes_slope_cannot():
    torch = pytest.importorskip("torch")
    a, x = (torch.tensor([value], dtype=torch.float64, requires_grad=True) for value in (3.0, 5.0))
    by_shape, density = torch.autograd.grad(nolibm.gammainc(a, x), (a, x), create_graph=True)
    (bend,) = torch.autograd.grad(density, x, retain_graph=True)
    assert bend.item() == pytest.approx((5 - 12.5) * math.exp(-5), rel=1e-14)
    with pytest.raises(ValueError, match="has no derivative"):
        torch.autograd.grad(by_shape, a)


@pytest.mark.parametrize("name", ["gammainc", "betainc"])
def test_sorting_the_lanes_changes_no_bit(name):
    from nolibm._codegen.llvm.gathered import branches

    graph, function, arguments = nolibm.graph(name, "float64"), getattr(nolibm, name), drawn(name, 2100)
    (expected,) = interpret(graph, *arguments)
    assert len(branches(graph)) >= 4
    for part in (slice(1), slice(15), slice(3, 1028), slice(None), slice(None, None, -2)):
        assert_same_bits(function(*(x[part] for x in arguments)), expected[part])
    assert_same_bits(function(*arguments, out=arguments[-1]), expected)


def test_an_integer_that_float64_would_round_is_refused():
    assert nolibm.gammainc(np.array([2**53]), 2.0**53)[0] == pytest.approx(0.5)
    for shape in (2**53 + 1, np.array([2**53 + 1])):
        with pytest.raises(TypeError, match="convert it to a float"):
            nolibm.gammainc(shape, 2.0**53)
