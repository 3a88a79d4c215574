"""The graphs against MPC, and against CPython's table."""

import cmath
import math
import sysconfig
from fractions import Fraction
from functools import cache
from pathlib import Path

import gmpy2
import numpy as np
import pytest
from complex.points import assert_same, hard, interpreted, ordinary
from selection import slow

import nolibm
from nolibm._math.functions import COMPLEX

INF, NAN, M = math.inf, math.nan, np.finfo(float).max
WITHOUT_FLOAT64 = "minimal without float64, int64"


@cache
def function(name, dtype="complex128", **options):
    return interpreted(nolibm.graph(name, dtype, **options))


def assert_passes(name, dtype, inputs, **options):
    report = nolibm.check(name, dtype, of=function(name, dtype, **options), inputs=inputs, ulp=options.get("ulp"))
    assert report.passed, str(report)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("name", COMPLEX)
@pytest.mark.thinned
def test_each_part_keeps_its_bound(name, dtype):
    assert_passes(name, dtype, hard(name, dtype))


@slow
@pytest.mark.parametrize(("dtype", "ops"), [("complex128", "minimal"), ("complex64", WITHOUT_FLOAT64)])
@pytest.mark.parametrize("name", COMPLEX)
@pytest.mark.thinned
def test_nine_operations_suffice(name, dtype, ops):
    assert {node.op for node in nolibm.graph(name, dtype, ops=ops).every_node()} <= set(
        "and or add mul idiv neg cmpne cmplt where cast bitcast input const call loop".split()
    )
    assert_passes(name, dtype, hard(name, dtype), ops=ops)


@pytest.mark.parametrize("name", ["exp", "sqrt", "cos"])
def test_a_looser_bound_has_another_graph(name):
    assert nolibm.graph(name, "complex128", ulp=3.5).accuracy.ulp == 3.5
    assert_passes(name, "complex128", tuple(x[361:] for x in hard(name, "complex128")), ulp=3.5)


@cache
def cpython_table():
    folder = Path(sysconfig.get_path("stdlib"), "test")
    found = [path for place in (folder, folder / "mathdata") if (path := place / "cmath_testcases.txt").exists()]
    if not found:
        pytest.skip("this Python has no test package")
    rows = [line.split() for line in found[0].read_text().splitlines() if line.strip() and not line.startswith("--")]
    return [(row[1], complex(*map(float, row[2:4])), complex(*map(float, row[5:7])), row[7:]) for row in rows]


@pytest.mark.parametrize("name", [name for name in COMPLEX if hasattr(cmath, name)])
@pytest.mark.thinned
def test_cpythons_table(name):
    """MPC judges the finite parts, since the table is off by a few ULP. The table judges the signs and the rest."""
    rows = [row for row in cpython_table() if row[0] == name]
    z = np.array([row[1] for row in rows])
    assert len(z) > 50
    assert_passes(name, "complex128", z)
    for (_, given, listed, flags), found in zip(rows, function(name)(z), strict=True):
        zero = given.imag if name == "tan" else given.real
        if name in ("tan", "tanh", "acosh") and zero == 0 and not cmath.isfinite(given):
            continue  # C23 changed these, and only Python 3.14 follows it
        for side, own, other in (("real", found.real, listed.real), ("imag", found.imag, listed.imag)):
            own, other = (abs(own), abs(other)) if f"ignore-{side}-sign" in flags else (own, other)
            is_special = not math.isfinite(other) or own == other
            assert repr(float(own)) == repr(other) if is_special else own == pytest.approx(other, 1e-14, 1e-322), given


@pytest.mark.parametrize(("dtype", "part"), [("complex64", np.float32), ("complex128", np.float64)])
def test_expm1_where_its_real_part_cancels_furthest(dtype, part):
    """Of some thousands of points on the curve, these are the nearest to it."""
    random = np.random.default_rng(0)
    with gmpy2.context(precision=200):
        heights = (random.uniform(0, 1.5, 4000) * 2.0 ** random.integers(-12, 1, 4000)).astype(part).tolist()
        curve = [(-gmpy2.log(gmpy2.cos(y)), y) for y in heights]
        nearest = sorted((abs(float(part(float(x))) / x - 1), complex(float(x), y)) for x, y in curve)[:40]
    assert nearest[0][0] < np.finfo(part).eps / 2000
    assert_passes("expm1", dtype, np.array([z for _, z in nearest]))


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("divide", (complex(M, -M), 2 + 2j), complex(0, -8.988465674311579e307)),
        ("divide", (1, complex(-2, 0)), complex(-0.5, -0.0)),
        ("divide", (5e-324j, 5e-324 + 5e-324j), 0.5 + 0.5j),
        ("divide", (1, 0), complex(INF, NAN)),
        ("divide", (0, 0), complex(NAN, NAN)),
        ("divide", (complex(INF, NAN), 1 + 1j), complex(INF, -INF)),
        ("divide", (1 + 1j, complex(-INF, NAN)), complex(-0.0, -0.0)),
        ("multiply", (1e200 + 1e200j, 1e200 - 1e200j), complex(INF, 0)),
        ("multiply", (complex(INF, INF), 1), complex(INF, INF)),
        ("multiply", (INF, 1e-300), complex(INF, NAN)),
        ("pow", (1j, 21), 1j),
        ("pow", (-1, 0.5), 1j),
        ("pow", (1 + 2j, 5), 41 - 38j),
        ("pow", (10, -2), complex(0.01, 0)),
        ("pow", (complex(NAN, NAN), 0), 1),
        ("pow", (0, 2.5 + 1j), 0),
        ("pow", (0, -1), complex(NAN, NAN)),
        ("pow", (0.5, INF), 0),
        ("pow", (INF, 0.5), INF),
        ("sqrt", (complex(-4, -0.0),), complex(0, -2)),
        ("log2", (complex(0.125, -0.0),), complex(-3, -0.0)),
        ("log10", (1000,), 3),
    ],
)
def test_exact_and_special_values(name, operands, expected):
    assert_same(function(name)(*(np.array([z], complex) for z in operands)), np.array([expected], complex))


def test_small_whole_powers_are_products():
    z, times, power = ordinary(complex, 500), function("multiply"), function("pow")
    square = times(z, z)
    for n, product in ((1, z), (2, square), (3, times(square, z)), (4, times(square, square))):
        assert_same(power(z, z * 0 + n), product)
        assert_same(power(z, z * 0 - n), function("divide")(np.ones_like(z), product))


def test_a_product_has_the_plain_formula_and_a_quotient_by_a_real_is_correctly_rounded():
    z, w = ordinary(complex, 300), ordinary(complex, 300, seed=1)
    assert_same(function("multiply")(z, w).real, z.real * w.real - z.imag * w.imag)
    assert not function("multiply")(z, z.conj()).imag.any()
    quotients = [float(Fraction(a) / Fraction(b)) for a, b in zip(z.imag, w.real, strict=True)]
    assert_same(function("divide")(z, w.real + 0j).imag, np.array(quotients))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("exp", {"ulp": 0.5}, "its bound is 1 ULP"),
        ("multiply", {"ulp": 1}, "its bound is 2.25 ULP"),
        ("pow", {"ulp": 3.5}, "its bound is 8 ULP"),
        ("exp", {"rtol": 1e-3}, "takes no atol, rtol or domain"),
        ("erf", {}, "erf takes no complex numbers; these do: exp"),
        ("exp", {"ops": "standard without float64"}, "needs float64"),
    ],
)
def test_what_cannot_be_met_is_refused(name, options, message):
    with pytest.raises(ValueError, match=message):
        nolibm.graph(name, "complex128", **options)
