import math

import numpy as np
import pytest
from array_checks import assert_same_bits
from functions.samples import around, array, each_wide_format

import nolibm
from nolibm._core.formats import FORMATS
from nolibm._core.ir import OpSet
from nolibm._core.ir.opset import PROCESSORS

EDGES = np.r_[np.arange(88, 128) / 128, np.arange(64, 97) / 64, math.sqrt(0.5), math.sqrt(2)]  # of every table's cells
each_function = pytest.mark.parametrize("function", ["log", "log2", "log1p"])


def at_the_seams(function, fmt):
    """Gives the edges of the cells in the binades where the terms cancel, and where a scale or the 1 is lost."""
    limits = FORMATS[fmt]
    exponents = [-9, -8, -1, 0, 1, 2, limits.mantissa_bits, limits.precision, limits.emax - 3, limits.emax]
    totals = np.outer(np.exp2(exponents), EDGES).ravel()
    return around(totals - 1 if function == "log1p" else totals, fmt, 2)


@each_function
@each_wide_format
@pytest.mark.parametrize("ulp", [1, 3.5])
def test_the_bound_holds_where_cells_and_binades_meet(function, fmt, ulp):
    assert nolibm.check(function, fmt, ulp=ulp, inputs=at_the_seams(function, fmt)).passed


@each_function
@each_wide_format
@pytest.mark.thinned(each_function=False)
@pytest.mark.parametrize("processor", PROCESSORS)
def test_each_first_stage_rounds_correctly_there(function, fmt, processor):
    graph = nolibm.graph(function, fmt, ulp=0.5, ops=OpSet.STANDARD._on(processor))
    assert nolibm.check(graph, inputs=at_the_seams(function, fmt)).correctly_rounded == 1


@each_wide_format
@pytest.mark.parametrize("ulp", [0.5, 1, 3.5])
def test_log1p_keeps_a_tiny_argument_and_log2_is_exact_at_powers_of_two(fmt, ulp):
    limits = FORMATS[fmt]
    tiny = array([-0.0, 0.0, 2 * limits.smallest, -limits.smallest_normal, 2.0**-60, -(3.0**-40)], fmt)
    assert_same_bits(nolibm.log1p(tiny, ulp=ulp), tiny)
    exponents = np.arange(limits.emin - limits.mantissa_bits, limits.emax + 1).astype(fmt)
    assert_same_bits(nolibm.log2(np.ldexp(array([1], fmt), exponents.astype(int)), ulp=ulp), exponents)
