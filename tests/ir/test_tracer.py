import json

import pytest

import nolibm
from nolibm._core.formats import FLOAT16, FLOAT32, FLOAT64, INT32
from nolibm._core.ir import OpSet, lookup, parse_ops, rare, trace, where
from nolibm._core.ir.schedule import Branch, schedule


def operations(graph):
    return [node.op for node in graph.nodes if node.op not in ("input", "const")]


def test_equal_nodes_are_shared_and_unused_ones_dropped():
    assert operations(trace("f", lambda x: [x - 1, (x + 1) * (x + 1)][1], [FLOAT32])) == ["add", "mul"]


def test_arithmetic_is_never_simplified():
    assert operations(trace("f", lambda x: ((x + 4) - 4) * 0 + 0, [FLOAT32])) == ["add", "sub", "mul", "add"]


@pytest.mark.parametrize(
    ("body", "types", "message"),
    [
        (lambda x, y: x + y, [FLOAT32, FLOAT64], r"add cannot give float32 from \(float32, float64\)"),
        (lambda x: x * x, [FLOAT16], "mul cannot give float16"),
        (lambda x: x.cast(FLOAT64), [FLOAT16], "cast cannot give float64"),
        (lambda x: x & x, [FLOAT32], "and cannot give"),
        (lambda x: x.bitcast(FLOAT64), [FLOAT32], "bitcast cannot give"),
        (lambda x: where(x, x, x), [FLOAT32], "where cannot give"),
        (lambda x: x * 0.1, [FLOAT32], "0.1 is not exact in float32"),
        (lambda n: n << n, [INT32], "constant count"),
        (lambda n: n.idiv(0), [INT32], "positive constant divisor"),
        (lambda n: lookup([1, 2, 3], n, FLOAT32), [INT32], "power of two"),
    ],
)
def test_ill_typed_steps_are_refused(body, types, message):
    with pytest.raises(ValueError, match=message):
        trace("f", body, types)


def test_work_that_only_repairs_need_stays_behind_their_tests():
    def body(x):
        first, second = rare(x > 1, (x, x + 1), lambda: (x / 3, x / 3 - 1))
        return rare(x < 0, first * second, lambda: x / 3)

    graph = trace("f", body, [FLOAT32])
    steps = schedule(graph)
    branches = [step for step in steps if isinstance(step, Branch)]
    assert "div" not in [graph.nodes[step].op for step in steps if isinstance(step, int)]
    assert [len(branch.merges) for branch in branches] == [2, 1]
    assert all("div" in [graph.nodes[step].op for step in branch.steps] for branch in branches)


def test_op_sets_are_values_that_read_back():
    poor = OpSet.STANDARD.without("fma", "float64")
    assert poor == OpSet.STANDARD.without("float64").without("fma") == parse_ops(str(poor)) == eval(repr(poor))
    assert OpSet.MINIMAL.without("fma") == OpSet.MINIMAL
    with pytest.raises(ValueError, match=r"cannot do without 'add'.*fma"):
        OpSet.STANDARD.without("add")
    with pytest.raises(ValueError, match=r"unknown op set 'tiny'.*minimal, standard"):
        parse_ops("tiny")


@pytest.mark.parametrize(
    ("fmt", "options", "message"),
    [
        ("float64", {"ops": OpSet.STANDARD.without("float64")}, "needs float64"),
        ("float64", {"ops": OpSet.MINIMAL.without("int64")}, "needs int64"),
        ("float32", {"ops": OpSet.STANDARD.without("float64"), "ulp": 0.5}, "needs float64"),
        ("float32", {"ulp": 0.4}, "cannot be met"),
    ],
)
def test_a_request_that_no_recipe_serves_names_what_is_missing(fmt, options, message):
    with pytest.raises(ValueError, match=message):
        nolibm.graph("sin", fmt, **options)


def test_any_bound_picks_the_cheapest_recipe_that_meets_it():
    stated = [json.loads(nolibm.graph("sin", "float32", ulp=ulp).to_json())["accuracy"] for ulp in (0.9, 1, 3.4, 1e9)]
    assert stated == [{"ulp": 0.5}, {"ulp": 1}, {"ulp": 1}, {"ulp": 3.5}]
