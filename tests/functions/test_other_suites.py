"""NumPy's and CPython's own tables of cases, read from where they are installed."""

import csv
import importlib.util
from pathlib import Path

import numpy as np
import pytest

import nolibm
from nolibm._analysis.check.reference import correctly_rounded
from nolibm._analysis.check.tally import differ

NUMPY_TABLES = sorted(Path(np.__file__).parent.glob("_core/tests/data/umath-validation-set-*.csv"))


def steps_apart(a, b):
    ranks = (
        np.where(bits < 0, np.iinfo(bits.dtype).min - bits, bits) for bits in (x.view(f"i{x.itemsize}") for x in (a, b))
    )
    return np.where(np.isnan(a) & np.isnan(b), 0, abs(np.subtract(*(rank.astype(object) for rank in ranks))))


@pytest.mark.skipif(not NUMPY_TABLES, reason="this NumPy was installed without its tests")
@pytest.mark.parametrize("path", NUMPY_TABLES, ids=lambda path: path.stem.rpartition("-")[2])
def test_numpys_validation_set(path):
    name = path.stem.rpartition("-")[2]
    rows = list(csv.DictReader(line for line in path.read_text().splitlines() if line and line[0] not in "#$"))
    for dtype in ("float32", "float64"):
        own, bits = [row for row in rows if row["dtype"] == f"np.{dtype}"], dtype.replace("float", "uint")
        x, listed = (np.array([int(row[key], 16) for row in own], bits).view(dtype) for key in ("input", "output"))
        allowed = np.array([int(row["ulperrortol"]) for row in own])
        assert np.all(steps_apart(getattr(nolibm, name)(x), listed) <= allowed)
    assert rows


def test_cpythons_math_testcases():
    spec = importlib.util.find_spec("test")
    folders = [Path(place) for place in (spec and spec.submodule_search_locations) or ()]
    paths = [path for folder in folders for path in folder.glob("**/math_testcases.txt")]
    if not paths:
        pytest.skip("this Python was installed without its tests")
    cases = [line.partition("--")[0].split() for line in paths[0].read_text().splitlines()]
    by_function = {}
    for _, function, argument, _, listed, *_ in filter(None, cases):
        by_function.setdefault({"gamma": "tgamma"}.get(function, function), []).append((float(argument), float(listed)))
    assert {"erf", "erfc", "lgamma", "tgamma", "expm1", "log1p"} <= by_function.keys()
    for function, pairs in by_function.items():
        x, listed = np.array(pairs).T
        found, special = getattr(nolibm, function)(x), ~np.isfinite(listed) | (listed == 0)
        assert not differ(found, listed)[special].any(), function
        # CPython's own test allows 5 ULP or more. Two of its values, at subnormal arguments, are 8 from MPFR's.
        allowed = np.maximum(1, steps_apart(correctly_rounded(function, "float64", x), listed))
        assert np.all(steps_apart(found, listed) <= allowed) and np.sum(allowed > 1) <= 2, function
