"""What the code generator needs to know about a processor."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from nolibm._codegen.llvm.memory import require_headroom
from nolibm._core.errors import RequestError

# For each value of NOLIBM_ISA, the prefixes of the x86 features that it switches off.
_ISA_CAPS = {
    "avx512": (),
    "avx2": ("avx512", "avx10", "amx"),
    "sse2": ("avx", "amx", "fma", "xop", "f16c", "sse3", "ssse3", "sse4", "vaes", "vpclmul", "sha512", "sm3", "sm4"),
}


@dataclass(frozen=True)
class Machine:
    """An LLVM target. `features` must list whatever code generation may rely on; `cpu` guides scheduling."""

    triple: str
    cpu: str
    features: frozenset[str]
    disabled: frozenset[str] = frozenset()

    @property
    def arch(self) -> str:
        name = self.triple.split("-")[0]
        return "aarch64" if name == "arm64" else name

    @property
    def is_amd(self) -> bool:
        return self.cpu.startswith("znver")

    @property
    def vector_bits(self) -> int:
        """The register width, or 0 where there is no SIMD."""
        if self.arch == "x86_64":
            return 512 if "avx512f" in self.features else 256 if "avx2" in self.features else 128
        return 128 if self.arch == "aarch64" or "simd128" in self.features else 0

    @property
    def kind(self) -> str:
        """The kind of processor whose first stages of correct rounding suit this one, or "" for the portable ones."""
        return {256: "avx2", 512: "avx512"}.get(self.vector_bits, "") if self.has_fma else ""

    @property
    def registers(self) -> int:
        return 16 if self.arch == "x86_64" and self.vector_bits < 512 else 32

    @property
    def gathers_well(self) -> bool:
        """Whether gathers are quick, as on Intel's processors from Sapphire Rapids on.

        On earlier ones a fix in microcode may have made them very slow.
        """
        return self.vector_bits == 512 and "avx512fp16" in self.features and not self.is_amd

    @property
    def slows_for_wide_vectors(self) -> bool:
        """Whether 512-bit arithmetic lowers the clock, also for the code that runs in the milliseconds after it."""
        return self.vector_bits == 512 and self.cpu in ("skylake-avx512", "cascadelake", "cooperlake")

    @property
    def has_four_wide_ports(self) -> bool:
        """Whether four operations of 512 bits can start in a cycle. Intel's cores and Zen 4 start two."""
        return self.vector_bits == 512 and self.is_amd and self.cpu != "znver4"

    @property
    def stalls_on_subnormals(self) -> bool:
        """Whether a product with a subnormal may take microcode, and some 150 cycles."""
        return self.arch == "x86_64" and not self.is_amd

    @property
    def has_fma(self) -> bool:
        return {"x86_64": "fma" in self.features, "wasm32": False}.get(self.arch, True)

    @property
    def has_rint(self) -> bool:
        return {"x86_64": "sse4.1" in self.features, "riscv64": False}.get(self.arch, True)

    @property
    def has_float16_casts(self) -> bool:
        return self.arch == "aarch64" or "f16c" in self.features

    @property
    def feature_string(self) -> str:
        return ",".join([*(f"+{name}" for name in sorted(self.features)), *(f"-{n}" for n in sorted(self.disabled))])

    def capped(self, isa: str) -> Machine:
        """This processor, using no x86 instruction set beyond `isa`."""
        if isa not in _ISA_CAPS:
            raise RequestError(f"unknown instruction set {isa!r} (NOLIBM_ISA); the choices are {', '.join(_ISA_CAPS)}")
        off = frozenset(name for name in self.features if name.startswith(_ISA_CAPS[isa]))
        return replace(self, features=self.features - off, disabled=self.disabled | off)

    def target_machine(self, **options: Any) -> Any:
        """llvmlite's code generator for this processor."""
        require_headroom()
        _initialise()
        target = llvm.Target.from_triple(self.triple)
        return target.create_target_machine(cpu=self.cpu, features=self.feature_string, opt=3, **options)


@cache
def _initialise() -> None:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    llvm.initialize_native_asmparser()


@cache
def host() -> Machine:
    """This processor, capped by the environment variable NOLIBM_ISA."""
    return native().capped(os.environ.get("NOLIBM_ISA", "").strip().lower() or "avx512")


def native() -> Machine:
    """This processor with all its features. The triple is Linux's on every system, since the JIT links ELF objects."""
    try:
        flags = llvm.get_host_cpu_features()
    except RuntimeError:  # some systems do not tell; the architecture's baseline serves
        flags = {}
    present = frozenset(name for name, on in flags.items() if on)
    machine = Machine(llvm.get_process_triple(), llvm.get_host_cpu_name(), present, frozenset(flags) - present)
    reserved = {"reserve-x18"} if machine.arch == "aarch64" and sys.platform != "linux" else set()  # Apple, Windows
    return replace(machine, triple=f"{machine.arch}-unknown-linux-gnu", features=present | reserved)
