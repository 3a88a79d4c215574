"""The switch for `scipy.special`."""

import itertools
import warnings

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed, run_python
from hypothesis import given, settings
from hypothesis import strategies as st

import nolibm
from nolibm._frontends.fuse.scipy_names import KIN

special = pytest.importorskip("scipy.special")
from nolibm._frontends.scipy.switch import served  # noqa: E402

OWN = {f"{loop.ufunc.__name__} {loop.types}": loop for loop in served() if loop.ufunc.__name__ not in KIN}
OTHERS = {loop.ufunc.__name__: loop for loop in served() if loop.ufunc.__name__ in KIN and loop.types[-1] == "d"}
X = np.linspace(0.1, 30, 3000)


@pytest.fixture
def switched():
    with nolibm.scipy.install():
        yield


@pytest.mark.thinned
@pytest.mark.parametrize("name", OWN)
def test_a_ufunc_has_the_bits_of_nolibms_function(name, switched):
    loop = OWN[name]
    operands = [mixed(dtype, seed=k) for k, dtype in enumerate(loop.dtypes[:-1])]
    operands = [np.where(x == -np.inf, 0.5, x) for x in operands]
    assert_same_bits(loop.ufunc(*operands), getattr(nolibm, served()[loop].name)(*operands))


@pytest.mark.thinned
@pytest.mark.parametrize("name", OTHERS)
def test_kin_have_scipys_meaning_and_edge_values(name):
    loop = OTHERS[name]
    floats, integers = [-np.inf, -1.5, 0, 0.25, 0.75, 1, 3, 7.5, np.inf], [-9, -1, 0, 1, 3, 9]
    grid = list(itertools.product(*(floats if dtype.kind == "f" else integers for dtype in loop.dtypes[:-1])))
    operands = [np.array(column, dtype) for column, dtype in zip(zip(*grid, strict=True), loop.dtypes, strict=False)]
    expected = loop.ufunc(*operands)
    with nolibm.scipy.install():
        found = loop.ufunc(*operands)
    differs = ~np.isclose(found, expected, rtol=1e-13, atol=0, equal_nan=True)
    if name == "gdtrix":  # nolibm gives the limit at an infinite shape, and SciPy NaN
        differs &= ~(np.isnan(expected) & (operands[1] == np.inf))
    if name == "_beta_ppf":  # where one shape is infinite, SciPy gives NaN too, unless the other is exactly 1
        differs &= np.isfinite(operands[1] + operands[2])
    assert not [(grid[k], found[k], expected[k]) for k in np.flatnonzero(differs)]


def test_gammaln_keeps_scipys_value_at_minus_infinity(switched):
    assert special.gammaln(-np.inf) == -np.inf


@settings(max_examples=25)
@given(st.integers(1, 3), st.integers(0, 2500), st.booleans())
def test_strides_and_overwriting(step, size, in_place):
    x = np.resize(mixed("f8"), 3 * size)[::step][:size]
    expected = nolibm.erfc(x)
    with nolibm.scipy.install():
        assert_same_bits(special.erfc(x, out=x if in_place else None), expected)


def test_reduce_and_accumulate(switched):
    x = np.linspace(2, 3, 2000)
    expected = list(itertools.accumulate(x, special.xlog1py))[:300]
    assert_same_bits(special.xlog1py.accumulate(x[:300]), np.array(expected))
    assert special.xlog1py.reduce(x[:300]) == expected[-1]


@pytest.mark.parametrize(
    ("name", "x", "kind"),
    [("gammaln", -1.0, "singular"), ("ndtri", 2.0, "domain"), ("erfinv", 2.0, "domain"), ("erfc", 40.0, "underflow")],
)
def test_errstate(name, x, kind, switched):
    ufunc, values = getattr(special, name), np.r_[np.full(2500, 0.5), x, 0.5]
    with special.errstate(**{kind: "raise"}):
        ufunc(values[:2500])
        with pytest.raises(special.SpecialFunctionError, match=kind):
            ufunc(copy := values.copy(), out=copy)
    with special.errstate(**{kind: "warn"}), pytest.warns(special.SpecialFunctionWarning):
        warned = ufunc(values)
    with warnings.catch_warnings(action="error"), np.errstate(all="raise"):
        assert_same_bits(ufunc(values), warned)


def test_exclude_and_uninstall():
    stock = special.gammaln(X)
    assert not np.array_equal(stock, nolibm.lgamma(X))
    with nolibm.scipy.install(exclude="lgamma"):
        assert_same_bits((special.gammaln(X), special.loggamma(X)), (stock, stock))
    with nolibm.scipy.install(exclude="loggamma", ulp=3.5):
        assert_same_bits((special.gammaln(X), special.loggamma(X)), (nolibm.lgamma(X, ulp=3.5), stock))
        with pytest.raises(ValueError, match="cannot exclude 'struve'"):
            nolibm.scipy.install(exclude="struve")
        nolibm.scipy.uninstall()
        assert_same_bits(special.gammaln(X), stock)
    assert_same_bits(special.gammaln(X), stock)


def test_correct_rounding_warns_of_what_lacks_it():
    with pytest.warns(UserWarning, match="j0"), nolibm.scipy.install(ulp=0.5):
        assert_same_bits((special.erf(X), special.j0(X)), (nolibm.erf(X, ulp=0.5), nolibm.j0(X)))


def test_the_whole_programs_switch_waits_for_scipy_and_passes_the_audit():
    code = """
        import sys, numpy as np, nolibm
        nolibm.install()
        print("scipy.special" in sys.modules)
        from scipy import stats
        x = np.linspace(-9, 9, 99)
        with nolibm.audit() as outside:
            p = stats.t.sf(x, 5)
        print(np.array_equal(p, nolibm.stdtr(5.0, -x)), len(outside))
    """
    assert run_python(code).split() == ["False", "True", "0"]
