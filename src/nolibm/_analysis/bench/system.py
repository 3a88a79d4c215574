"""The hardware and the releases behind a set of figures."""

import os
import platform
import re
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import llvmlite.binding as llvm

from nolibm._analysis.bench import isa
from nolibm._analysis.bench.peers import PEERS

_LIBRARIES = {
    "mkl-ha": "Intel MKL",
    "svml": "Intel SVML",
    "sleef-u10": "SLEEF",
    "glibc": "glibc",
    "numpy": "NumPy",
    "torch": "PyTorch",
}


def processor() -> str:
    """Returns the processor's name, with LLVM's name for the core, which a virtual machine cannot hide."""
    name = platform.machine()
    with suppress(OSError):
        if model := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            name = model[1].strip()
    return f"{name} ({llvm.get_host_cpu_name()})"


def describe() -> str:
    versions = {title: PEERS[name].version() for name, title in _LIBRARIES.items()}
    present = ", ".join(f"{title} {number}".strip() for title, number in versions.items() if number is not None)
    absent = ", ".join(title for title, number in versions.items() if number is None)
    load = f", load average {os.getloadavg()[0]:.1f}" if hasattr(os, "getloadavg") else ""
    return (
        f"{processor()}, {isa.supported()[0].title}, {os.cpu_count()} CPUs, {platform.system()}{load}. "
        f"nolibm {version('nolibm')}, Python {platform.python_version()}, LLVM {llvm.llvm_version_info[0]}.\n"
        f"Peers: {present}." + (f" Not installed: {absent}." if absent else "")
    )
