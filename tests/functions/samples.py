"""Inputs and parameters that the tests of the function families share."""

import numpy as np
import pytest

import nolibm
from nolibm._analysis.check import check
from nolibm._core.formats import FORMATS
from nolibm._math.blocks.ziv import MARGINS
from nolibm._math.constants import read
from tools.refresh import proofs, slow_paths

STANDARD = nolibm.OpSet.STANDARD
WIDE = ["float32", "float64"]

# With and without FMA, and with and without the divider.
each_op_set = pytest.mark.parametrize(
    "ops", [STANDARD, STANDARD.without("fma"), STANDARD.without("div", "sqrt"), nolibm.OpSet.MINIMAL], ids=str
)
each_tier = pytest.mark.parametrize("ulp", [1, 3.5])
each_wide_format = pytest.mark.parametrize("fmt", WIDE)


def array(values, fmt):
    return np.asarray(values, np.float64).astype(FORMATS[fmt].dtype)


def around(centres, fmt, reach):
    """The floats up to `reach` steps from each centre, shuffled so that neighbouring lanes differ."""
    x = array(centres, fmt)
    bits = x.view(f"i{x.itemsize}")
    near = (bits[:, None] + np.arange(-reach, reach + 1, dtype=bits.dtype)).ravel().view(x.dtype)
    return np.random.default_rng(0).permutation(near)


def uniform(low, high, fmt, count=4000):
    return array(np.random.default_rng(0).uniform(low, high, count), fmt)


def assert_within(bound, function, fmt, inputs, **options):
    """The contract holds on these inputs, and the error is under `bound`."""
    report = check(function, fmt, inputs=inputs, **options)
    assert report.passed, report
    assert report.max_ulp < bound, report


def proved_share(function):
    """The proved error of correct rounding's fast path, in float64 and `standard`, over its estimate."""
    (factor,) = (entry["factor"] for entry in read(MARGINS).values() if entry["function"] == function)
    return factor * proofs.load()[nolibm.graph(function, "float64", ulp=0.5, ops=STANDARD).digest]["margin_used"]


def proved_slow_error(function):
    """The proved error of correct rounding's slow path, in float64 and `standard`, or infinity if it is sampled."""
    return slow_paths.load().get(function, {"error": np.inf})["error"]
