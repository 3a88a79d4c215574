"""The JIT against the interpreter, at every vector width that this processor can run or stand in for."""

import re

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed

import nolibm
from nolibm._codegen.llvm.loops import array_module
from nolibm._codegen.llvm.machine import Machine, host
from nolibm._codegen.llvm.objects import compile_object
from nolibm._codegen.llvm.strided import add_ufunc_loop
from nolibm._core.formats import FLOAT32, FLOAT64, FORMATS, INT32, UINT64
from nolibm._core.ir import OpSet, fma, lookup, trace
from nolibm._core.ir.interpreter import interpret
from nolibm._core.ufunc import make_ufunc
from nolibm._math.functions import FUNCTIONS
from nolibm._runtime.kernels import Kernel, compile_graph

AVX512 = Machine("x86_64-unknown-linux-gnu", "skylake-avx512", frozenset({"avx512f", "avx2", "fma", "f16c", "sse4.1"}))
GATHERING = Machine(AVX512.triple, "sapphirerapids", AVX512.features | {"avx512fp16"})
NEON = Machine("aarch64-unknown-linux-gnu", "generic", frozenset({"neon"}))
STANDARD = OpSet.STANDARD if host().has_fma else OpSet.STANDARD.without("fma")
on_x86 = pytest.mark.skipif(host().arch != "x86_64", reason="needs an x86-64 processor")


def agree(graph, kernel, size=1003):
    """Rare lanes mixed among ordinary ones, then a run of ordinary ones alone, then a tail."""
    arrays = [mixed(type.dtype, size, seed) for seed, type in enumerate(graph.input_types)]
    for seed, x in enumerate(arrays):
        if graph.input_types[seed].kind == "float":
            x[300:800] = np.random.default_rng(seed).uniform(0.1, 1, 500)
    expected = interpret(graph, *arrays)
    assert_same_bits(kernel(*arrays), expected if len(expected) > 1 else expected[0])


def with_loop(graph, machine):
    module = array_module(graph, machine, "array")
    add_ufunc_loop(module, graph, machine, "array", "ufunc_loop")
    return str(module)


def emulate_permutes(text):
    """Define AVX-512's permutes in plain IR, after Intel's description, so that the rest runs on any x86."""

    def define(match):
        result, name, parameters = match.groups()
        lanes, element = re.fullmatch(r"<(\d+) x (\w+)>", result).groups()
        lanes, word, types = int(lanes), "i32" if lanes == "16" else "i64", parameters.split(", ")
        second = "%p2" if "vpermi2var" in name else "%p0"
        every = ", ".join(f"i32 {k}" for k in range(2 * lanes))
        lines = [f"%table = shufflevector {result} %p0, {result} {second}, <{2 * lanes} x i32> <{every}>"]
        for k in range(lanes):
            shift, size = (0, 4) if lanes == 16 else (1, 2)
            if "vpermilvar" not in name:
                shift, size = 0, lanes * (2 if "vpermi2var" in name else 1)
            lines += [
                f"%i{k} = extractelement {types[1]} %p1, i32 {k}",
                f"%s{k} = lshr {word} %i{k}, {shift}",
                f"%m{k} = and {word} %s{k}, {size - 1}",
                f"%j{k} = add {word} %m{k}, {k // size * size}",
                f"%e{k} = extractelement <{2 * lanes} x {element}> %table, {word} %j{k}",
                f"%r{k + 1} = insertelement {result} {f'%r{k}' if k else 'poison'}, {element} %e{k}, i32 {k}",
            ]
        header = f"define internal {result} @{name}({', '.join(f'{t} %p{k}' for k, t in enumerate(types))}) {{"
        return "\n".join([header, *lines, f"ret {result} %r{lanes}", "}"])

    text = text.replace("@llvm.x86.avx512.", "@emulated.")
    return re.sub(r"declare (<.*?>) @(emulated\S*)\((.*)\)", define, text)


def compile_as_avx512(graph, machine=AVX512):
    text = with_loop(graph, machine)
    compile_object(text, machine)  # the real thing compiles, and imports nothing
    code = Kernel.of_text(emulate_permutes(text), "ufunc_loop", host())
    dtypes = [type.dtype for type in (*graph.input_types, *graph.output_types)]
    return make_ufunc("emulated", code.address, dtypes, len(graph.input_types), code)


@pytest.mark.parametrize("ops", [STANDARD, OpSet.MINIMAL], ids=str)
@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.thinned
def test_every_function(function, ops):
    """In the minimal op set the formats take turns. A slow test runs the pinned hashes of both."""
    wide = ["float32", "float64"]
    wide = wide if ops == STANDARD else [wide[len(function) % 2]]
    for fmt in FORMATS if function in ("sin", "log2", "exp2") else wide:
        graphs = (nolibm.graph(function, fmt, ulp=ulp, ops=ops) for ulp in (None, FUNCTIONS[function].bound or 3.5))
        for graph in {graph.digest: graph for graph in graphs}.values():
            agree(graph, compile_graph(graph))


@pytest.mark.parametrize("fmt", ["float32", "float64"])
@pytest.mark.parametrize("function", ["sin", "exp", "log2"])
def test_nested_rare_paths(function, fmt):
    graph = nolibm.graph(function, fmt, ulp=0.5, ops=STANDARD)
    agree(graph, compile_graph(graph))


@on_x86
@pytest.mark.parametrize("fmt", ["float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize("function", ["sin", "log2", "exp2", "pow", "atan2", "erf"])
def test_other_widths(function, fmt):
    graph = nolibm.graph(function, fmt, ops=STANDARD)
    if "avx2" in host().features:
        agree(graph, compile_as_avx512(graph))
    unfused = nolibm.graph(function, fmt, ops=OpSet.STANDARD.without("fma"))
    agree(unfused, compile_graph(unfused, host().capped("sse2")))
    assert compile_object(with_loop(graph, NEON), NEON).startswith(b"\x7fELF")


@pytest.mark.parametrize("index", [INT32, UINT64], ids=str)
@pytest.mark.parametrize("entry", [FLOAT32, FLOAT64, INT32, UINT64], ids=str)
def test_lookups_of_every_size(entry, index):
    def body(n):
        tables = [np.arange(1 << bits) + 1000.0 * column for bits in range(1, 8) for column in range(bits % 3 + 1)]
        return [lookup(table.tolist(), n, entry) for table in tables]

    graph = trace("tables", body, [index])
    agree(graph, compile_graph(graph))
    if "avx2" in host().features:
        agree(graph, compile_as_avx512(graph))
        agree(graph, compile_as_avx512(graph, GATHERING))
        agree(graph, compile_graph(graph, host().capped("sse2")))


@on_x86
def test_a_kernel_that_would_import_a_symbol_is_refused():
    """The IR is written for a processor with FMA, and compiled for one without."""
    module = array_module(trace("fused", fma, [FLOAT32] * 3), NEON, "fused")
    with pytest.raises(ValueError, match="would import fmaf"):
        compile_object(str(module).replace(NEON.triple, host().triple), host().capped("sse2"))
