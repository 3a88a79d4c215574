"""The instruction sets that a run can be held to, and how to hold every library to one."""

import os
from dataclasses import dataclass
from functools import cache

import llvmlite.binding as llvm
import numpy as np

from nolibm._core.errors import RequestError


@dataclass(frozen=True)
class Isa:
    """An instruction set, with the tag that each library puts in its symbols for it."""

    name: str
    title: str
    bits: int
    features: tuple[str, ...]
    svml: str
    sleef: str
    vector_abi: str


AVX512 = Isa("avx512", "AVX-512", 512, ("avx512f", "avx512dq", "avx512vl", "avx512bw"), "z0", "avx512f", "e")
AVX2 = Isa("avx2", "AVX2", 256, ("avx2", "fma"), "l9", "avx2", "d")
NEON = Isa("neon", "NEON", 128, (), "", "advsimd", "n")
BASELINE = Isa("baseline", "baseline", 0, (), "", "", "")  # no vector peer is called
ISAS = {isa.name: isa for isa in (AVX512, AVX2, NEON, BASELINE)}


@cache
def supported() -> tuple[Isa, ...]:
    """Returns the instruction sets that this processor runs, widest first."""
    if llvm.get_process_triple().startswith(("aarch64", "arm64")):
        return (NEON,)
    features = llvm.get_host_cpu_features()
    return tuple(isa for isa in (AVX512, AVX2) if all(map(features.get, isa.features))) or (BASELINE,)


def choose(name: str | None = None) -> Isa:
    """Returns the instruction set asked for: by name, else by NOLIBM_ISA, else the widest."""
    name = name or os.environ.get("NOLIBM_ISA")
    if not name:
        return supported()[0]
    for isa in supported():
        if isa.name == name.strip().lower().replace("-", ""):
            return isa
    choices = ", ".join(isa.name for isa in supported())
    raise RequestError(f"cannot benchmark the instruction set {name!r}; this processor offers {choices}")


def is_current(isa: Isa) -> bool:
    """Returns whether every library in this process already uses `isa`."""
    return isa is supported()[0] and isa is choose()


def environment(isa: Isa) -> dict[str, str]:
    """Returns the variables that hold a new process to `isa`. NumPy and PyTorch read them once, as they load."""
    variables = {"NOLIBM_ISA": isa.name}
    if isa is AVX2:
        dispatched = np._core._multiarray_umath.__cpu_dispatch__  # type: ignore[attr-defined]
        variables |= {
            "NPY_DISABLE_CPU_FEATURES": " ".join(f for f in dispatched if f.startswith(("AVX512", "X86_V4"))),
            "ATEN_CPU_CAPABILITY": "avx2",
            "MKL_ENABLE_INSTRUCTIONS": "AVX2",  # PyTorch hands several functions to MKL
            "ONEDNN_MAX_CPU_ISA": "AVX2",
        }
    return variables
