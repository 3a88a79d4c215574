"""Any valid graph: the interpreter, the JIT and emitted C give the same bits."""

import ctypes
import random
import shutil
import subprocess

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import nolibm
from nolibm._codegen.llvm.machine import host
from nolibm._core.errors import RequestError
from nolibm._core.formats import BOOL, FLOAT32, INT32, TYPES
from nolibm._core.ir import Node, Tracer, lookup, rare, trace, where
from nolibm._core.ir.interpreter import interpret
from nolibm._core.ir.nodes import COMPARISONS, LEAVES, STRUCTURES
from nolibm._core.ir.operations import OPERATIONS
from nolibm._core.ir.serialize import from_json, to_json
from nolibm._runtime.kernels import compile_graph

CHOICES = [*sorted(OPERATIONS.keys() - LEAVES - STRUCTURES), "where", "cast", "lookup"]


def constant(rng, tracer, type):
    small = type.encode(rng.choice([0, 1, 1 if type is BOOL else 3]))
    return tracer.add(Node("const", type, bits=rng.choice([small, rng.getrandbits(type.bits)])))


def defined(x, op, type):
    """The operand, kept from what a graph leaves open: the bits of a NaN, and casts of floats out of range."""
    if x.type.kind != "float":
        return x
    wide = x.cast(FLOAT32) if x.type.is_narrow else x
    if op == "cast" and type.is_integer:
        return where((wide >= 0) & (wide < 100), x, 1)
    return where(wide != wide, 1, x) if op == "bitcast" else x


def random_node(rng, tracer, values):
    def pick(type):
        known = [value for value in values if value.type is type]
        return rng.choice(known[-4:]) if known and rng.random() < 0.8 else constant(rng, tracer, type)

    op, x, type = rng.choice(CHOICES), rng.choice(values[-8:]), rng.choice(list(TYPES.values()))
    if op == "lookup":
        table = tuple(rng.getrandbits(type.bits) for _ in range(2 << rng.randrange(6)))
        return Node(op, type, (x.id,), table=table)
    if op in ("cast", "bitcast"):
        return Node(op, type, (defined(x, op, type).id,))
    if op == "where":
        return Node(op, x.type, (pick(BOOL).id, x.id, pick(x.type).id), rare=rng.random() < 0.6)
    others = [pick(x.type) for _ in range(OPERATIONS[op].arity - 1)]
    if op in ("shl", "shr", "idiv"):
        others = [x.const(rng.randrange(x.type.bits))]
    return Node(op, BOOL if op in COMPARISONS else x.type, (x.id, *(other.id for other in others)))


def random_graph(rng):
    tracer = Tracer()
    values = [tracer.input(rng.choice(list(TYPES.values())), k) for k in range(3)]
    for _ in range(150):
        try:
            values.append(tracer.add(random_node(rng, tracer, values)))
        except RequestError:  # ill-typed
            continue
    return from_json(to_json(tracer.finish("random", values[-4:] + rng.sample(values, 3))))


def run_as_c(graph, inputs, folder):
    library = folder / f"{graph.digest}.so"
    command = ["gcc", "-O2", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(command, input=nolibm.emit(graph, to="c"), text=True, check=True)
    fmt = next((t for t in (*graph.input_types, *graph.output_types) if t.kind == "float"), graph.input_types[0])
    results = tuple(np.empty(inputs[0].size, type.dtype) for type in graph.output_types)
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (*inputs, *results)]
    ctypes.CDLL(library)[f"nolibm_{graph.function}_{fmt}_array"](*pointers, ctypes.c_size_t(inputs[0].size))
    return results


def assert_all_agree(graph, folder):
    inputs = [mixed(type.dtype, 203, seed) for seed, type in enumerate(graph.input_types)]
    expected = interpret(graph, *inputs)
    results = compile_graph(graph)(*inputs)
    assert_same_bits(results if isinstance(results, tuple) else (results,), expected)
    if host().arch == "x86_64" and any(node.op == "fma" for node in graph.nodes):
        results = compile_graph(graph, host().capped("sse2"))(*inputs)
        assert_same_bits(results if isinstance(results, tuple) else (results,), expected)
    if not shutil.which("gcc"):
        pytest.skip("the JIT agrees; C needs gcc")
    assert_same_bits(run_as_c(graph, inputs, folder), expected)


@settings(derandomize=True, max_examples=40, deadline=None, phases=[Phase.generate])
@given(seed=st.integers(0, 2**32))
def test_random_graphs(seed, tmp_path_factory):
    assert_all_agree(random_graph(random.Random(seed)), tmp_path_factory.getbasetemp())


def test_a_table_of_two_integers(tmp_path):
    assert_all_agree(trace("pair", lambda n: lookup([7, -1], n, INT32), [INT32]), tmp_path)


def nested(x, depth, same_condition):
    y = x
    for k in range(depth):
        y = rare(x > (0 if same_condition else k / 256), x, lambda y=y: y + 1)
    return y


def entangled(x):
    """Each repair needs both selections of the level below, so branches would double at every level."""
    a = b = x
    for k in range(15):
        a, b = rare(x > k / 4, x, lambda a=a, b=b: a + b), rare(x < -k / 4, x, lambda a=a, b=b: a - b)
    return a


@pytest.mark.parametrize("body", [lambda x: nested(x, 1000, False), lambda x: nested(x, 1000, True), entangled])
def test_rare_selections_nested_beyond_reason(body, tmp_path):
    assert_all_agree(trace("nested", body, [FLOAT32]), tmp_path)
