import ctypes
import platform
import re
import struct
import sys
from pathlib import Path

import pytest
from emit.cases import assert_same_bits, batches, emit_all, functions, inputs, probes, program, routines, run
from emit.loaders import Guest, check_blob, check_library

import nolibm
from nolibm._codegen.llvm import loops
from nolibm._codegen.llvm.flat import link_flat
from nolibm._codegen.llvm.loops import array_module
from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.objects import compile_object, imported_symbols
from nolibm._codegen.llvm.shapes import Interleaving, Shape
from nolibm._codegen.llvm.strided import add_ufunc_loop
from nolibm._codegen.native.processors import _PROCESSORS, choose_machine
from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import fma, lookup, trace
from nolibm._frontends.emit.routines import name_routines
from nolibm._runtime.kernels import compile_graph

EXAMPLES = Path(__file__).parents[2] / "examples"
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's mappings and ELF")
x86 = pytest.mark.skipif(platform.machine() != "x86_64" or sys.platform != "linux", reason="needs x86-64 Linux")


def require(cpu):
    if missing := choose_machine("x86-64", cpu).features - host().features:
        pytest.skip(f"this processor lacks {', '.join(sorted(missing))}")


@x86
@pytest.mark.parametrize(("cpu", "share"), [("x86-64", 5), ("x86-64-v2", 9), ("x86-64-v3", 2), ("x86-64-v4", 2)])
@pytest.mark.thinned(each_function=False)
def test_x86_blobs_run_from_a_fresh_mapping(cpu, share):
    require(cpu)
    for k, routine in enumerate(routines("bin", share=share, cpu=cpu)):
        check_blob(nolibm.emit(routine.graph, to="bin", cpu=cpu), routine, page=k % 3)


@x86
def test_a_cpu_without_fma_runs_the_standard_op_set(tmp_path):
    chosen = name_routines(functions("obj", "standard", 25), "nolibm_")
    assert "fmadd" not in nolibm.emit(chosen[0].graph, to="asm", cpu="x86-64")
    for batch in batches(chosen):
        name = tmp_path / f"{batch[0].graph.digest}.so"
        (tmp_path / "code.o").write_bytes(emit_all(batch, "obj", cpu="x86-64"))
        run(program("gcc"), "-shared", "-nostdlib", "-Wl,-z,defs", tmp_path / "code.o", "-o", name)
        check_library(name, batch)


@x86
def test_the_jit_gives_the_same_bits_with_avx2_and_avx512():
    require("x86-64-v4")
    assert host().capped("avx2").vector_bits == 256
    for routine in routines("bin", share=2):
        results = compile_graph(routine.graph, host().capped("avx2"))(*inputs(routine.graph))
        assert_same_bits(routine, results if isinstance(results, tuple) else [results])


def test_every_function_compiles_for_avx512_without_imports():
    machine = {"target": "x86-64", "cpu": "skylake-avx512"}
    assert imported_symbols(emit_all(routines("obj", **machine), "obj", **machine)) == []
    assert "%zmm" in nolibm.emit("exp2", "float32", to="asm", **machine)


@pytest.mark.parametrize("arch", ["aarch64", "riscv64"])
def test_blobs_run_under_qemu(arch, tmp_path):
    guest = Guest(arch)
    for routine in routines("bin", target=arch):
        guest.call_array(guest.place(nolibm.emit(routine.graph, to="bin", target=arch)), routine)
    guest.check(tmp_path)


def test_neon_reads_short_tables_by_bytes(tmp_path):
    def columns(x):
        return [lookup([k * 1.75 - size for k in range(size)], x.bits >> 3, x.type) for size in (2, 4, 8, 16)]

    guest, graphs = Guest("aarch64"), [trace(f"rows_{fmt}", columns, [fmt]) for fmt in (FLOAT32, FLOAT64)]
    for routine in name_routines(graphs, "nolibm_"):
        assert "\ttbl\t" in nolibm.emit(routine.graph, to="asm", target="aarch64")
        guest.call_array(guest.place(nolibm.emit(routine.graph, to="bin", target="aarch64")), routine)
    guest.check(tmp_path)


@pytest.mark.parametrize("function", ["sinh", "cosh"])
def test_aarch64_never_joins_comparisons_by_a_maximum(function):
    """Beside a signalling NaN, `fmaxnm` would hide a rare lane. These graphs test one condition in two places."""
    assert not re.search("fm(ax|in)nm", nolibm.emit(function, "float64", to="asm", target="aarch64"))


def test_scalar_code_for_aarch64_keeps_the_sign_of_a_negated_fma(tmp_path, monkeypatch):
    """Numba inlines scalar code. LLVM would make `fnmadd` of this, whose exact zero has the other sign."""
    monkeypatch.setattr(loops, "choose_shape", lambda graph, machine: Shape(0, 1, Interleaving(1), 1))
    (routine,) = name_routines([trace("negated", lambda x: -fma(x, 2.0, x * -2.0), [FLOAT64])], "nolibm_")
    guest = Guest("aarch64")
    guest.call_array(guest.place(nolibm.emit(routine.graph, to="bin", target="aarch64")), routine)
    guest.check(tmp_path)


def test_the_ufunc_loop_runs_on_aarch64(tmp_path):
    """Backwards, so that every array goes through the loop's buffers."""
    guest, machine = Guest("aarch64"), choose_machine("aarch64", None)
    for routine in name_routines([*functions("bin", share=9, target="aarch64"), *probes()[-2:]], "nolibm_"):
        module = array_module(routine.graph, machine, "array")
        add_ufunc_loop(module, routine.graph, machine, "array", "loop")
        image, offsets = link_flat(compile_object(str(module), machine))
        addresses, count = guest.operands(routine)
        sizes = [type.dtype.itemsize for type in (*routine.graph.input_types, *routine.graph.output_types)]
        ends = [address + (count - 1) * size for address, size in zip(addresses, sizes, strict=True)]
        lists = [guest.place(struct.pack(f"<{len(w)}q", *w)) for w in (ends, [count], [-size for size in sizes])]
        guest.calls.append((guest.place(image) + offsets["loop"], *lists, 0))
    guest.check(tmp_path)


@linux
@pytest.mark.parametrize(("to", "suffix"), [("obj", "o"), ("asm", "s")])
def test_objects_and_assembly_link_without_any_library(to, suffix, tmp_path):
    chosen = name_routines(functions(to, share=9, cpu="native"), "nolibm_")
    code, path = emit_all(chosen, to, cpu="native"), tmp_path / f"code.{suffix}"
    path.write_bytes(code if to == "obj" else code.encode())
    assert chosen[0].summary.encode() in path.read_bytes()
    run(program("gcc"), "-shared", "-nostdlib", "-Wl,-z,defs,--fatal-warnings", path, "-o", tmp_path / "code.so")
    check_library(tmp_path / "code.so", chosen)


@x86
def test_llvm_ir_carries_its_own_processor():
    require("x86-64-v3")
    (routine,) = name_routines([nolibm.graph("sin", "float64")], "nolibm_")
    image, _ = link_flat(compile_object(nolibm.emit("sin", "float64", to="llvm"), choose_machine("x86-64", "x86-64")))
    check_blob(image, routine)


def test_riscv_objects_have_linuxs_calling_convention():
    double_float_abi = 4
    (flags,) = struct.unpack_from("<I", nolibm.emit("exp2", "float32", to="obj", target="riscv64"), 0x30)
    assert flags & 6 == double_float_abi


def test_llvm_knows_every_listed_cpu(capfd):
    for arch, groups in _PROCESSORS.items():
        for cpu in " ".join(groups.values()).split():
            compile_object("define void @f() { ret void }", choose_machine(arch, cpu))
    assert capfd.readouterr().err == ""


@linux
def test_the_example_loader(tmp_path):
    blob = tmp_path / "sin.bin"
    blob.write_bytes(nolibm.emit("sin", "float32", to="bin", cpu="native"))
    run(program("gcc"), "-Wall", "-Wextra", "-Werror", EXAMPLES / "load_blob.c", "-o", tmp_path / "load")
    printed = [ctypes.c_float(float(word)).value for word in run(tmp_path / "load", blob, 0.5, 2.0**100).stdout.split()]
    assert printed == pytest.approx([0.479425538604203, -0.8721836054182673], rel=2**-23)
