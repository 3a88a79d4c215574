"""The processors that `--target` and `--cpu` name.

They are listed here because LLVM cannot be asked what a processor has, and may end the process on a name it lacks.
"""

import platform
import re
from dataclasses import replace

from nolibm._codegen.llvm.machine import Machine, host
from nolibm._core.errors import RequestError

_V2 = "sse3 ssse3 sse4.1 sse4.2"
_V3 = f"{_V2} avx avx2 fma f16c"
_V4 = f"{_V3} avx512f avx512bw avx512cd avx512dq avx512vl"

# For each architecture: the features that code generation relies on, and the processors that have them. The first
# processor is the default. Apple and Windows reserve aarch64's register x18.
_PROCESSORS = {
    "x86_64": {
        _V3: "x86-64-v3 haswell broadwell skylake alderlake raptorlake meteorlake znver1 znver2 znver3",
        "": "x86-64",
        _V2: "x86-64-v2 nehalem westmere sandybridge ivybridge",
        _V4: "x86-64-v4 skylake-avx512 cascadelake icelake-client icelake-server tigerlake sapphirerapids "
        "emeraldrapids graniterapids znver4 znver5",
    },
    "aarch64": {
        "neon reserve-x18": "generic cortex-a53 cortex-a55 cortex-a57 cortex-a72 cortex-a76 cortex-a78 neoverse-n1 "
        "neoverse-n2 neoverse-v1 neoverse-v2 apple-m1 apple-m2 apple-m3 apple-m4",
    },
    "riscv64": {"m a f d c": "generic-rv64 sifive-u74"},
}
_ALIASES = {"amd64": "x86_64", "x64": "x86_64", "arm64": "aarch64", "rv64": "riscv64"}
_ELF_SYSTEM = re.compile(r"(-(unknown|pc|none|linux|gnu|musl|elf))+$")


def choose_machine(target: str | None, cpu: str | None) -> Machine:
    """The default is this machine's architecture, and a processor that nearly all of its kind can stand in for."""
    arch, name = _architecture(target or platform.machine()), (cpu or "").strip().lower()
    triple = f"{arch}-unknown-linux-gnu"
    if name == "native":
        if host().arch != arch or arch == "riscv64":
            raise RequestError(f"cpu 'native' is this {host().arch} machine, which cannot stand for the target {arch}")
        reserved = {"reserve-x18"} if arch == "aarch64" else set()
        return replace(host(), features=host().features | reserved)
    known = {each: features for features, names in _PROCESSORS[arch].items() for each in names.split()}
    name = name or next(iter(known))
    if name not in known:
        raise RequestError(f"unknown cpu {cpu!r} for {arch}; the choices are native, {', '.join(known)}")
    return Machine(triple, name, frozenset(known[name].split()))


def _architecture(target: str) -> str:
    name = _ELF_SYSTEM.sub("", target.strip().lower()).replace("-", "_")
    if (name := _ALIASES.get(name, name)) not in _PROCESSORS:
        raise RequestError(f"unknown target {target!r}; the targets are x86-64, aarch64, riscv64")
    return name
