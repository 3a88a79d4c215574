"""docs/compilers.md stays true to the code."""

import re
from pathlib import Path

import pytest

import nolibm
from nolibm._core.formats import TYPES
from nolibm._core.ir.operations import OPERATIONS

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "compilers.md").read_text()


@pytest.mark.parametrize(("fmt", "limits"), [("float32", (130, 50, 40)), ("float64", (400, 130, 60))])
def test_minimal_graphs_stay_small(fmt, limits):
    for function, limit in zip(("sin", "log2", "exp2"), limits, strict=True):
        assert nolibm.graph(function, fmt, ops="minimal").operations <= limit, function


def test_every_operation_and_type_is_described():
    section = PAGE.split("\n## Operations\n")[1].split("\n## ")[0]
    first_cells = "".join(re.findall(r"(?m)^\| (`.*?) \|", section))
    assert set(re.findall(r"`(\w+)", first_cells)) == set(OPERATIONS)
    assert set(TYPES) <= set(re.findall(r"`(\w+)`", section))
