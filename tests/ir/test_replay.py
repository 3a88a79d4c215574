"""The builder's protocol, which is public."""

from collections import Counter

import numpy as np
import pytest

import nolibm
from nolibm._core import ir
from nolibm._core.formats import FLOAT32, INT32
from nolibm._core.ir import lookup, rare, where
from nolibm._core.ir.interpreter import interpret
from nolibm._core.ir.operations import OPERATIONS

MINIMAL = {"const", "cast", "bitcast", "and_", "or_", "add", "mul", "idiv", "neg", "cmpne", "cmplt", "where"}


def trace(*arguments):
    return nolibm.Graph.of(ir.trace(*arguments))


class Recorder:
    def __init__(self):
        self.calls = []

    def __getattr__(self, name):
        def record(*arguments):
            self.calls.append((name, *arguments))
            return f"v{len(self.calls)}"

        return record


class Scalar:
    """Evaluates one element, and counts what it evaluates."""

    def __init__(self):
        self.counts = Counter()

    def __getattr__(self, name):
        def evaluate(*operands):
            self.counts[name] += 1
            return OPERATIONS[name.rstrip("_")].meaning(None, *operands)

        return evaluate

    def const(self, value, type):
        return np.array([value], type)

    def cast(self, x, type):
        return x.astype(type)

    def bitcast(self, x, type):
        return x.view(type)

    def lookup(self, index, table, type):
        return np.array(table, type)[index % len(table)]


class Branching(Scalar):
    def rare(self, condition, usual, repair):
        return repair() if condition[0] else usual


def test_operands_come_first_then_attributes():
    def body(x, y):
        count = (x.cast(INT32) << 3) & -2
        return where(~(x < y), lookup((0.5, -0.0), count, FLOAT32), y), count.bits

    recorder = Recorder()
    assert trace("example", body, [FLOAT32, FLOAT32]).replay(recorder, "x", "y") == ("v10", "v11")
    assert repr(recorder.calls) == repr(
        [
            ("cast", "x", "int32"),
            ("const", 3, "int32"),
            ("shl", "v1", "v2"),
            ("const", -2, "int32"),
            ("and_", "v3", "v4"),
            ("cmplt", "x", "y"),
            ("const", True, "bool"),
            ("cmpne", "v6", "v7"),
            ("lookup", "v5", (0.5, -0.0), "float32"),
            ("where", "v8", "v9", "y"),
            ("bitcast", "v5", "uint32"),
        ]
    )


@pytest.mark.parametrize("function", ["sin", "log2", "exp2", "tan", "sqrt"])
@pytest.mark.parametrize("format", ["float16", "float32", "float64"])
def test_twelve_methods_serve_the_minimal_op_set(function, format):
    recorder, graph = Recorder(), nolibm.graph(function, format, ops="minimal")
    graph.replay(recorder, "x")
    assert {name for name, *_ in recorder.calls} <= MINIMAL
    assert len(recorder.calls) == len(graph) - 1


@pytest.mark.parametrize("function", ["sincos", "log2", "exp2", "pow"])
@pytest.mark.parametrize("ops", ["minimal", "standard"])
@pytest.mark.parametrize("builder", [Scalar, Branching])
def test_replay_gives_the_interpreters_bits(function, ops, builder):
    graph = nolibm.graph(function, "float32", ops=ops)
    for value in (0.7, 3e30, -0.0, 1e-42, -140.5, np.inf):
        inputs = [np.float32([value]), np.float32([3])][: len(graph.input_types)]
        with np.errstate(all="ignore"):
            results = graph.replay(builder(), *inputs)
        assert repr(np.ravel(results).tolist()) == repr(np.ravel(interpret(graph, *inputs)).tolist())


def test_a_builder_that_branches_skips_the_repair():
    graph, flat, branching = nolibm.graph("sin", "float64"), Scalar(), Branching()
    for builder in (flat, branching):
        graph.replay(builder, np.float64([0.7]))
    assert branching.counts.total() < 0.7 * flat.counts.total()


def test_a_value_made_inside_one_branch_is_not_used_in_another():
    def body(x):
        first = rare(x < 0, x, lambda: x * x)
        return rare(first > 9, first, lambda: x * x + first)

    graph = trace("example", body, [FLOAT32])
    assert [graph.replay(Branching(), np.float32([x]))[0] for x in (2, -2, 10, -4)] == [2, 4, 110, 32]


def test_missing_methods_are_named_before_any_is_called():
    class Partial(Recorder):
        fma = and_ = None

    builder = Partial()
    with pytest.raises(TypeError, match=r"these methods: and_, fma; or .* ops=OpSet.STANDARD.without\('fma'\)"):
        nolibm.graph("log2", "float32").replay(builder, "x")
    assert not builder.calls


def test_wrong_counts_are_refused():
    class Careless(Recorder):
        def rare(self, condition, usual, repair):
            return usual[0]

    graph = nolibm.graph("exp2", "float32")
    with pytest.raises(TypeError, match="exp2 takes 1 input"):
        graph.replay(Recorder(), "x", "y")
    with pytest.raises(TypeError, match="rare must return a tuple"):
        graph.replay(Careless(), "x")
