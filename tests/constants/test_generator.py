import gmpy2
import numpy as np
import pytest

from nolibm._core.formats import FLOAT16, FLOAT32, FLOAT64
from nolibm._core.ir import OpSet
from nolibm._math.catalog.narrow import tuning_file
from nolibm._math.catalog.selector import choose
from nolibm._math.constants.minimax import fit_polynomial
from nolibm._math.constants.pieces import closest_approach
from nolibm._math.functions import FUNCTIONS
from nolibm._math.functions.recipe import TUNED, Setting
from tools.refresh import narrow, narrow_directed
from tools.refresh.constants import PACKAGE, as_text, constants_text, folders


def test_remez_finds_chebyshev_s_polynomial():
    fit = fit_polynomial(lambda x: x**5, lambda x: 1, (-1, 1), 5, FLOAT64)
    assert fit.error == pytest.approx(2**-4, rel=2e-3)
    assert fit.coefficients == pytest.approx((0, -5 / 16, 0, 20 / 16, 0), abs=1e-3)


def test_free_terms_absorb_the_rounding_of_coefficients():
    def error(coefficients):
        x = np.linspace(1, 2, 2001)
        return np.abs(np.polynomial.polynomial.polyval(x, coefficients) - np.log(x)).max()

    ideal, rounded = (fit_polynomial(gmpy2.log, lambda x: 1, (1, 2), 9, fmt) for fmt in (FLOAT64, FLOAT32))
    assert rounded.error == pytest.approx(error(rounded.coefficients), rel=0.02)
    assert ideal.error < rounded.error < error([FLOAT32.round(c) for c in ideal.coefficients]) / 4


def test_closest_approach_is_a_close_lower_bound():
    with gmpy2.context(precision=200):
        step = gmpy2.const_pi() / 2
        for exponent in range(1, 16):
            floats = (m * gmpy2.exp2(exponent - 10) for m in range(1024, 2048))
            least = min(abs(gmpy2.remainder(x, step)) for x in floats)
            assert least / 16 < closest_approach(step, FLOAT16, exponent) <= least * (1 + 2.0**-50)


# `make check` regenerates everything; these two show within the tests that doing so gives the committed text.
def test_a_family_regenerates():
    folder = PACKAGE / "_math" / "blocks" / "circle"
    assert constants_text(folder) == (folder / "constants.json").read_text()


def test_a_narrow_tuning_regenerates():
    exp2 = FUNCTIONS["exp2"]
    assert as_text(narrow.tunings(exp2) | narrow_directed.tunings(exp2, afresh=True)) == tuning_file(exp2).read_text()


def test_every_data_file_has_its_source():
    assert sorted(path.parent for path in PACKAGE.rglob("constants.json")) == folders()
    half = Setting.of(FLOAT16, OpSet.STANDARD)
    tuned = {tuning_file(f) for f in FUNCTIONS.values() if choose(f, half, 1).recipe.bound == TUNED}
    assert set(PACKAGE.rglob("tuning/*.json")) == tuned
