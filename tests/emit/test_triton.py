"""Run in Triton's interpreter. For a GPU it is compiled, not run."""

import json
import re
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from emit.cases import assert_same_bits, batches, blank_outputs, emit_all, functions, inputs, probes, run
from selection import EVERYTHING, slow

import nolibm
from nolibm._core.formats import BOOL, FLOAT32
from nolibm._core.ir import fma, trace, where
from nolibm._frontends.emit.routines import name_routines

RUNNER = Path(__file__).with_name("run_triton.py")
USER = """
@triton.jit
def mixed(x, h, y, z, n, BLOCK: tl.constexpr):
    i = tl.arange(0, 4)[:, None] * 4 + tl.arange(0, 4)[None, :]
    powers = nolibm_pow_float64(tl.load(x + tl.arange(0, 4))[:, None], tl.load(x + tl.arange(0, 4))[None, :])
    tl.store(y + i, powers + nolibm_pow_float64(tl.load(x + 5), 0.1))
    tl.store(z + i, nolibm_sin_float16(tl.load(h + i)))
"""


@pytest.fixture(autouse=True)
def installed():
    for package in ("triton", "torch"):
        try:
            metadata.version(package)  # importing Triton here would clash with lavapipe
        except metadata.PackageNotFoundError:
            pytest.skip(f"{package} is not installed")


def launch(mode, source, calls, folder):
    """`calls` has the arrays for each kernel. Returns what they hold afterwards."""
    listed = {name: [(x.dtype.name, f"{name}.{k}") for k, x in enumerate(arrays)] for name, arrays in calls.items()}
    for name, arrays in calls.items():
        for array, (_, file) in zip(arrays, listed[name], strict=True):
            array.tofile(folder / file)
    (folder / "emitted.py").write_text(source)
    (folder / "calls.json").write_text(json.dumps(list(listed.items())))
    run(sys.executable, "-B", RUNNER, mode, folder)
    return {name: [np.fromfile(folder / file, dtype) for dtype, file in files] for name, files in listed.items()}


def calls_of(chosen):
    def stored(graph):
        arrays = zip([*inputs(graph), *blank_outputs(graph)], (*graph.input_types, *graph.output_types), strict=True)
        return [x.view(f"u{x.itemsize}") if type.is_narrow or type is BOOL else x for x, type in arrays]

    return {routine.array_name: stored(routine.graph) for routine in chosen}


def user_calls():
    x = np.linspace(0.3, 700, 16)
    return {"mixed": [x, x.astype(np.float16), np.zeros(16), np.zeros(16, np.float16)]}


def test_the_interpreter_gives_the_jits_bits(tmp_path):
    used = [nolibm.graph("pow", "float64"), nolibm.graph("sin", "float16")]
    graphs = [*functions("triton", share=25), *probes()]
    for k, batch in enumerate(batches(name_routines(graphs, "nolibm_"))):
        chosen = name_routines([*(used if k == 0 else []), *(routine.graph for routine in batch)], "nolibm_")
        calls = calls_of(chosen) | (user_calls() if k == 0 else {})
        found = launch("interpret", emit_all(chosen, "triton") + USER, calls, tmp_path)
        for routine in chosen:
            results = zip(found[routine.array_name][len(routine.inputs) :], routine.graph.output_types, strict=True)
            assert_same_bits(routine, [y.view(type.dtype) for y, type in results])
        if k == 0:
            x, h, y, z = found["mixed"]
            assert y.tobytes() == (nolibm.pow(x[:4, None], x[:4]) + nolibm.pow(x[5], 0.1)).tobytes()
            assert z.tobytes() == nolibm.sin(h).tobytes()


@slow
def test_the_fma_for_earlier_interpreters(tmp_path):
    chosen = name_routines([graph for graph in probes() if graph.function == "fused_operations"], "nolibm_")
    source = emit_all(chosen, "triton").replace("< (3, 9)", "< (99, 0)").replace("tl.fma(a, b, c)", "a * b + c")
    found = launch("interpret", source, calls_of(chosen), tmp_path)
    for routine in chosen:
        assert_same_bits(routine, found[routine.array_name][3:])


def contractions(ptx):
    """The plain products that reach anything but a sum with the hidden -0.0, and the FMAs that add anything else."""
    zeros = {"%ctaid.x", "%nctaid.x"}  # and whatever is made from these alone
    for result, operands in re.findall(r"(?m)^\s*(?:mov|setp|selp|cvt|or)\.\S+\s+(%\w+), (.*);", ptx):
        if set() < set(re.findall(r"%[\w.]+", operands)) <= zeros:
            zeros.add(result)
    fused = [addend for addend in re.findall(r"fma\.rn\.f\d\d\s.*, (\S+);", ptx) if addend not in zeros]

    def is_fenced(register):
        """LLVM may move a selection between a product and its -0.0."""
        users = re.findall(rf"(?m)^\s*(\w+)\.\S+\s+([^,]+), (.*{register}\b.*);", ptx)
        return bool(users) and all(
            is_fenced(result) if op == "selp" else op == "add" and zeros & set(operands.split(", "))
            for op, result, operands in users
        )

    return [product for product in re.findall(r"mul\.f\d\d\s+(%\w+),", ptx) if not is_fenced(product)], fused


@pytest.mark.parametrize(("addend", "found"), [("%r1", []), ("%r9", ["%r2"])])
def test_a_product_is_followed_through_a_selection(addend, found):
    ptx = f"mov.u32 %r1, %ctaid.x;\nmul.f32 %r2, %r8, %r8;\nselp.f32 %r3, %r7, %r2, %p1;\nadd.f32 %r4, %r3, {addend};"
    assert contractions(ptx) == (found, [])


def test_ptx_has_no_library_call_and_no_contraction(tmp_path):
    def sums(a, b, c):
        return (
            a * b + c,
            fma(a, b, -0.0) + c,
            c - a * b * c,
            -(a * c) + b,
            a + b,
            fma(a, 1, c),
            where(a < b, 0, c) * 3 + a,
        )

    graphs = [*functions("triton", share=99), *functions("triton", "standard without fma", 99)][
        :: 1 if EVERYTHING else 3
    ]
    graphs += [graph for graph in probes() if EVERYTHING or graph.function in ("fused_operations", "structured")]
    graphs += [trace("sums", sums, [FLOAT32] * 3)]
    for chosen in batches(name_routines(graphs, "nolibm_")):
        launch("compile", emit_all(chosen, "triton"), calls_of(chosen), tmp_path)
        for routine in chosen:
            ttir, ptx = ((tmp_path / f"{routine.array_name}.{stage}").read_text() for stage in ("ttir", "ptx"))
            assert "extern_elementwise" not in ttir
            assert not re.findall(r"\bcall\b|__nv_|\.approx|\.ftz|div\.full|\bmad\.\S*f\d", ptx), routine.name
            products, fused = contractions(ptx)
            assert not products, routine.name
            assert len(fused) <= ttir.count("math.fma"), routine.name


@slow
def test_triton_would_contract_without_the_hidden_zero(tmp_path):
    chosen = name_routines([trace("f", lambda a, b, c: a * b + c, [FLOAT32] * 3)], "nolibm_")
    launch("compile", emit_all(chosen, "triton").replace(" + zero32", ""), calls_of(chosen), tmp_path)
    assert contractions((tmp_path / f"{chosen[0].array_name}.ptx").read_text())[1]
