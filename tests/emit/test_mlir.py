"""Lowered by MLIR's own passes, compiled by clang with no library, and run."""

import ctypes
import re
import shutil

import numpy as np
import pytest
from emit.cases import assert_same_bits, batches, blank_outputs, emit_all, in_both_op_sets, inputs, run
from emit.loaders import call, symbol

import nolibm
from nolibm._codegen.source.mlir import _element
from nolibm._core.formats import BOOL

LOWERING = "--canonicalize --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts"


def tool(name):
    return shutil.which(f"{name}-19") or pytest.skip(f"{name}-19 is not installed")


def loop(routine, lanes):
    """A function of pointers and a count, which calls the scalar or the vector form."""
    graph, suffix = routine.graph, "_vector" if lanes > 1 else ""
    form = f"vector<{lanes}x{{}}>" if lanes > 1 else "{}"
    operands = list(zip([*routine.inputs, *routine.outputs], (*graph.input_types, *graph.output_types), strict=True))
    before, after = [], []
    for name, type in operands:
        own, byte = form.format(_element(type)), form.format("i8")
        stored, suffixed = (byte, f"%{name}_byte") if type is BOOL else (own, f"%{name}")
        place = f"%{name}_at {{alignment = 1 : i64}}"
        before.append(f"%{name}_at = llvm.getelementptr %{name}_p[%i] : (!llvm.ptr, i64) -> !llvm.ptr, {stored}")
        if name in routine.inputs:
            before.append(f"{suffixed} = llvm.load {place} : !llvm.ptr -> {stored}")
            if type is BOOL:
                before.append(f"%{name} = arith.trunci {suffixed} : {byte} to {own}")
        else:
            if type is BOOL:
                after.append(f"{suffixed} = arith.extui %{name} : {own} to {byte}")
            after.append(f"llvm.store {suffixed}, {place} : {stored}, !llvm.ptr")
    xs, ys = (", ".join(f"%{name}" for name in names) for names in (routine.inputs, routine.outputs))
    takes, gives = (", ".join(form.format(_element(t)) for t in ts) for ts in (graph.input_types, graph.output_types))
    pointers = "".join(f"%{name}_p: !llvm.ptr, " for name, _ in operands)
    return "\n".join(
        [
            f"func.func @{routine.name}_{lanes}({pointers}%n: i64) {{",
            "%zero = arith.constant 0 : i64\n%one = arith.constant 1 : i64\nscf.for %i = %zero to %n step %one : i64 {",
            *before,
            f"{ys} = func.call @{routine.name}{suffix}({xs}) : ({takes}) -> ({gives})",
            *after,
            "}\nreturn\n}\n",
        ]
    )


def test_scalars_and_vectors_give_the_jits_bits(tmp_path):
    opt, translate, clang = map(tool, ("mlir-opt", "mlir-translate", "clang"))
    for k, chosen in enumerate(batches(in_both_op_sets("mlir"))):
        text = emit_all(chosen, "mlir")
        assert set(re.findall(r"\b([a-z]+)\.[a-z_]+ ", text.partition("\n!")[2])) == {"func", "arith", "scf"}
        text += "".join(loop(routine, lanes) for routine in chosen for lanes in (1, 8))
        lowered = run(opt, *LOWERING.split(), input=text.encode()).stdout
        code = run(translate, "--mlir-to-llvmir", input=lowered).stdout
        options = "-O1 -march=native -shared -fPIC -nostdlib -Wl,-z,defs -xir -"
        run(clang, *options.split(), "-o", tmp_path / f"{k}.so", input=code)
        library = ctypes.CDLL(tmp_path / f"{k}.so")
        for routine in chosen:
            for lanes in (1, 8):
                count = len(blank_outputs(routine.graph)[0])
                arrays = [np.resize(x, count + 8) for x in (*inputs(routine.graph), *blank_outputs(routine.graph))]
                call(symbol(library, f"{routine.name}_{lanes}"), *arrays, -(-count // lanes))
                assert_same_bits(routine, [y[:count] for y in arrays[len(routine.inputs) :]])


@pytest.mark.parametrize("shape", ["vector<3x", "tensor<2x5x"])
def test_the_aliases_take_another_shape(shape):
    text = nolibm.emit("sin", ["float16", "float64"], to="mlir", ops="standard").replace("vector<8x", shape)
    assert (
        f"@nolibm_sin_float64_vector(%arg0: {shape}f64>)".encode() in run(tool("mlir-opt"), input=text.encode()).stdout
    )
