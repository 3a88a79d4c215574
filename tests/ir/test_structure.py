"""Calls and loops mean the same to the interpreter, the JIT, their flattened form and their JSON."""

import json

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed
from emit.cases import calls_and_loops

import nolibm
from nolibm._codegen.llvm.machine import host
from nolibm._core.formats import FLOAT32, UINT32
from nolibm._core.ir import OpSet, call, flatten, loop, trace, where
from nolibm._core.ir.interpreter import interpret
from nolibm._core.ir.serialize import from_json, to_json
from nolibm._math.emulation import legalize
from nolibm._runtime.kernels import compile_graph

GRAPH = trace("structured", calls_and_loops, [FLOAT32, UINT32])
INPUTS = np.concatenate([mixed("f4", 500), np.float32(np.arange(-250, 250))]), mixed("u4", 1000)


def collatz(n):
    def step(n, count):
        following = where((n & 1) == 0, n >> 1, n * 3 + 1)
        return following == 1, following, count + 1

    return loop(20, step, [n, n.const(0)])


def test_each_lane_stops_by_itself_or_at_the_limit():
    graph, n = trace("collatz", collatz, [UINT32]), np.resize(np.uint32([2, 27, 6, 3, 7]), 101)
    right = tuple(np.resize(np.uint32(column), 101) for column in ([1, 274, 1, 1, 1], [1, 20, 8, 7, 16]))
    for results in (interpret(graph, n), interpret(flatten(graph), n), compile_graph(graph)(n)):
        assert_same_bits(results, right)


@pytest.mark.parametrize("isa", ["avx512", "avx2", "sse2"])
def test_the_jit_gives_the_interpreters_bits(isa):
    assert_same_bits(compile_graph(GRAPH, host().capped(isa))(*INPUTS), interpret(GRAPH, *INPUTS))


@pytest.mark.parametrize("kinds", [("call",), ("loop",), ("call", "loop")], ids=" ".join)
def test_flattening_changes_no_bit(kinds):
    flat = flatten(GRAPH, kinds)
    assert {node.op for node in flat.every_node()} & {"call", "loop"} == {"call", "loop"} - set(kinds)
    assert_same_bits(interpret(flat, *INPUTS), interpret(GRAPH, *INPUTS))


def test_the_legaliser_reaches_every_body():
    minimal = legalize(GRAPH, OpSet.MINIMAL)
    assert minimal.bodies and all(node.op in OpSet.MINIMAL for node in minimal.every_node())
    assert_same_bits(interpret(minimal, *INPUTS), interpret(GRAPH, *INPUTS))


def test_only_a_graph_with_a_call_or_a_loop_is_written_as_version_2():
    assert [json.loads(to_json(graph))["version"] for graph in (GRAPH, flatten(GRAPH))] == [2, 1]
    assert from_json(to_json(GRAPH)) == GRAPH


def test_the_digest_sees_into_bodies():
    def counted(limit, step):
        return trace("f", lambda n: loop(limit, lambda m: (m > 9, m + step), [n]), [UINT32]).digest

    assert len({counted(3, 1), counted(3, 1), counted(4, 1), counted(3, 2)}) == 3


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("body", 9, "earlier bodies"),
        ("body", 0, "cannot give"),
        ("index", 7, "cannot give"),
        ("limit", 0, "limit from 1"),
    ],
)
def test_a_malformed_loop_is_refused(key, value, cause):
    document = json.loads(to_json(GRAPH))
    next(node for node in document["nodes"] if node["op"] == "loop")[key] = value
    with pytest.raises(ValueError, match=cause):
        nolibm.Graph.from_json(json.dumps(document))


def test_a_small_file_of_calls_of_calls_is_refused():
    graph = trace("f", lambda n: loop(4096, lambda m: (m == 0, m + 1), [n]), [UINT32])
    for _ in range(7):
        graph = trace("f", lambda n, callee=graph: call(callee, *call(callee, n)), [UINT32])
    with pytest.raises(ValueError, match="every call and pass counted"):
        nolibm.Graph.from_json(to_json(graph))
