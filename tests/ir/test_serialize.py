"""Graph JSON: what is written loads again, and whatever else is offered loads safely or is refused."""

import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nolibm
from nolibm import Graph
from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import TYPES
from nolibm._core.ir import Accuracy
from nolibm._core.ir.interpreter import interpret
from nolibm._core.ir.operations import OPERATIONS
from nolibm._core.ir.serialize import MAX_BYTES, MAX_NODES

seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)

EXAMPLE = {
    "format": "nolibm-graph",
    "version": 1,
    "function": "example",
    "nodes": [
        {"op": "input", "type": "float32", "index": 0},
        {"op": "const", "type": "float32", "bits": "0x3f800000"},
        {"op": "add", "type": "float32", "args": [0, 1]},
    ],
    "outputs": [2],
}

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 40) | st.integers() | st.floats() | st.text(max_size=5)
    | st.sampled_from([*OPERATIONS, *TYPES, "0x1", "0xffffffffffffffff", "minimal"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["op", "ulp", "domain"]), inner),
    max_leaves=4,
)  # fmt: skip


def with_node(**changes):
    return json.dumps(EXAMPLE | {"nodes": [*EXAMPLE["nodes"][:2], EXAMPLE["nodes"][2] | changes]})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_one_loads(encoding):
    assert Graph.from_json(json.dumps(EXAMPLE).encode(encoding))(np.float32(2)) == 3


@settings(seeded, max_examples=25)
@given(
    st.sampled_from(["sin", "exp", "log1p", "pow", "sincos"]),
    st.sampled_from(["float32", "float64", "bfloat16"]),
    st.sampled_from([{}, {"ulp": 3.5, "domain": (0, math.inf)}, {"rtol": 0.01}, {"ops": "minimal"}]),
)
def test_what_is_written_loads_again(name, fmt, request):
    graph = nolibm.graph(name, fmt, **request)
    assert Graph.from_json(graph.to_json()) == graph


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        (json.dumps(EXAMPLE)[:-9], "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        (b"\xff\xff", "not valid JSON"),
        ("[]", "no nolibm graph"),
        (json.dumps(EXAMPLE | {"version": 3}), "newer"),
        (json.dumps(EXAMPLE | {"outputs": [3]}), "outputs"),
        (json.dumps(EXAMPLE | {"nodes": EXAMPLE["nodes"] * MAX_NODES}), "the limit is"),
        (json.dumps(EXAMPLE | {"ops": "minimal without div"})[:-1] + ', "outputs": [0]}', "twice"),
        (json.dumps(EXAMPLE | {"accuracy": {"ulp": 1, "atol": 1}}), "not both"),
        (json.dumps(EXAMPLE | {"accuracy": {"rtol": None}}), "must state"),
        (json.dumps(EXAMPLE | {"accuracy": {"ulp": 1, "domain": "12"}}), "two hex floats"),
        (" " * (MAX_BYTES + 1), "limited to"),
        (with_node(args=[0, 2]), "node 2: .*no cycles"),
        (with_node(args=[0, -1]), "no cycles"),
        (with_node(args=[0]), "takes 2"),
        (with_node(args=[0, True]), "node numbers"),
        (with_node(type="float64"), "cannot give float64"),
        (with_node(op="and"), "cannot give"),
        (with_node(op="sin"), "unknown operation"),
        (with_node(op="const", args=[], bits="0x100000000"), "does not fit"),
        (with_node(op="input", args=[], index=0), "each used once"),
    ],
    ids=lambda value: str(value)[-20:] if len(value) < 30 else "",
)
def test_refusals(text, message):
    with pytest.raises(RequestError, match=message):
        Graph.from_json(text)


def test_only_text_is_json():
    with pytest.raises(OperandError):
        Graph.from_json(EXAMPLE)


@seeded
@given(st.data())
def test_a_damaged_graph_is_refused_or_runs(data):
    document = json.loads(nolibm.graph("sin", "float32", atol=1e-2).to_json())
    entry = data.draw(st.sampled_from([document, document["accuracy"]]) | st.sampled_from(document["nodes"]))
    key = data.draw(st.sampled_from(list(entry)))
    if isinstance(entry[key], list) and data.draw(st.booleans()):
        entry, key = entry[key], data.draw(st.integers(0, len(entry[key]) - 1))
    if data.draw(st.integers(0, 5)):
        entry[key] = data.draw(VALUES)
    else:
        del entry[key]
    try:
        graph = Graph.from_json(json.dumps(document))
    except RequestError:
        return
    assert Graph.from_json(graph.to_json()) == graph
    results = interpret(graph, *(np.ones(3, type.dtype) for type in graph.input_types))
    assert [result.dtype for result in results] == [type.dtype for type in graph.output_types]


@seeded
@given(VALUES, VALUES, VALUES, VALUES | st.tuples(st.floats(), st.floats()))
def test_an_accuracy_is_refused_or_sound(ulp, atol, rtol, domain):
    for arguments in (
        (ulp, None, None, None),
        (None, atol, None, None),
        (None, 1, rtol, None),
        (1, None, None, domain),
    ):
        try:
            accuracy = Accuracy.parse(*arguments)
        except RequestError:
            continue
        assert accuracy.ulp >= 0.5 if accuracy.ulp else 0 < (accuracy.atol or 0) + (accuracy.rtol or 0) < math.inf
        assert accuracy.domain is None or accuracy.domain[0] <= accuracy.domain[1]
        assert Accuracy.parse(**vars(accuracy)) == accuracy
