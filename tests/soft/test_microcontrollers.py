"""Emitted C on a Cortex-M0, a Cortex-M4F and RV32IMC under qemu, linked with -nostdlib."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from emit.cases import assert_same_bits, blank_outputs, emit_all, inputs, probes, program, run
from selection import EVERYTHING

import nolibm
from nolibm._core.ir import parse_ops
from nolibm._core.legalize import missing_features
from nolibm._frontends.emit.routines import name_routines
from nolibm._math.functions import FUNCTIONS

example = runpy.run_path(str(Path(__file__).parents[2] / "examples/bare_metal/measure.py"))
CHIPS = example["CHIPS"]
LEVELS = ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"]


def driver(chip, compiler):
    if compiler == "clang":
        program("ld.lld")
    program(chip.qemu.split()[0])
    program(getattr(chip, compiler).split()[0])
    return f"{getattr(chip, compiler)} {chip.flags}"


def chosen_for(chip):
    """Every operation that the chip's option admits, and a few functions; or all of those in float32 and float64."""
    ops = parse_ops(chip.options.get("ops", "standard"))
    formats = ["float32", "float64"] if "float64" in ops else ["float32"]
    names = FUNCTIONS if EVERYTHING else ["sin"]
    graphs = [*(nolibm.graph(name, fmt, ops=ops) for name in names for fmt in formats), *probes()]
    kept = [graph for graph in graphs if not missing_features(graph, ops) and graph.function != "signalling"]
    return name_routines(
        [g for g in kept if EVERYTHING or g.function in ("sin", "fused_operations", "on_int64")], "nolibm_"
    )


def harness(chosen):
    """Receives each routine's inputs and sends its outputs. All share one pool of arrays."""
    count = max(len(inputs(routine.graph)[0]) for routine in chosen)
    lines = [f"unsigned long long pool[40][{count}];", "void work(long input, long output) {"]
    for routine in chosen:
        arrays = [*inputs(routine.graph), *blank_outputs(routine.graph)]
        views = [f"(*(char (*)[{array.nbytes}])pool[{k}])" for k, array in enumerate(arrays)]
        arity = len(routine.inputs)
        lines.insert(0, f"void {routine.array_name}({'void *, ' * len(arrays)}unsigned);")
        lines += [f"receive({view});" for view in views[:arity]]
        lines.append(f"{routine.array_name}({', '.join(views)}, {len(arrays[0])});")
        lines += [f"send({view});" for view in views[arity:]]
    return "\n".join([*lines, "}"])


@pytest.mark.parametrize("level", LEVELS if EVERYTHING else ["-Os"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("name", CHIPS)
def test_it_links_alone_and_gives_the_jits_bits(name, compiler, level, tmp_path):
    chip = CHIPS[name]
    command, chosen = driver(chip, compiler), chosen_for(chip)
    (tmp_path / "code.c").write_text(emit_all(chosen, "c", **chip.options))
    warnings = "-Wall -Wextra -Wpedantic -Wconversion -Werror"
    run(*f"{command} {level} {warnings} -ffreestanding -c code.c".split(), cwd=tmp_path)
    example["link"](chip, compiler, tmp_path, harness(chosen), "code.o")
    sent = example["run"](chip, tmp_path, [x for routine in chosen for x in inputs(routine.graph)])
    start = 0
    for routine in chosen:
        outputs = blank_outputs(routine.graph)
        for y in outputs:
            y[:], start = np.frombuffer(sent, y.dtype, len(y), start), start + y.nbytes
        assert_same_bits(routine, outputs)


@pytest.mark.parametrize("name", ["sin", "exp", "log"])
def test_the_m0_takes_no_more_instructions_than_newlib(name, tmp_path):
    chip = CHIPS["Cortex-M0"]
    if b"/" not in run(*driver(chip, "gcc").split(), "-print-file-name=libm.a").stdout:
        pytest.skip("newlib is not installed")
    (ours, _), (newlibs, _) = example["compare"](chip, tmp_path, name, "float32", calls=200 if EVERYTHING else 20)
    assert 500 < ours <= newlibs
