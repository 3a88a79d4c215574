"""What only a new process can choose: which code the libraries below Python run, and on how many threads."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from _nolibm_start.imports import after_import, during_import

PINS = ("libm", "blas", "simd")

# For each architecture, the OpenBLAS kernels that every processor which NumPy supports can run.
_CORE_TYPES = {"x86_64": "Nehalem", "amd64": "Nehalem", "aarch64": "ARMV8", "arm64": "ARMV8"}
_THREAD_COUNTS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def admit(pin: str, reason: str) -> None:
    say(f"{pin} is not pinned: {reason}. --exclude {pin} silences this.")


def say(message: str) -> None:
    """Write past `sys.stderr`, which belongs to the program. A closed stream must not stop the program."""
    with suppress(OSError):
        os.write(2, f"nolibm: {message}\n".encode(errors="replace"))


def variables(pins: Collection[str]) -> dict[str, str]:
    """The environment variables that set these pins."""
    found: dict[str, str] = {}
    machine = (os.environ["PROCESSOR_ARCHITECTURE"] if sys.platform == "win32" else os.uname().machine).lower()
    if "blas" in pins:
        found |= dict.fromkeys(_THREAD_COUNTS, "1") | {"MKL_CBWR": "COMPATIBLE"}
        if machine in _CORE_TYPES:
            found["OPENBLAS_CORETYPE"] = _CORE_TYPES[machine]
        else:
            admit("blas", f"no common code path is known for {machine}, so linear algebra may differ by processor")
    if "simd" in pins:
        found["ATEN_CPU_CAPABILITY"] = "default"
        if machine in ("x86_64", "amd64"):
            found["ONEDNN_MAX_CPU_ISA"] = "SSE41"
    if "simd" in pins and sys.platform == "linux" and machine == "x86_64":
        # The functions that stay glibc's, such as the complex ones, have variants for FMA.
        tunables = os.environ.get("GLIBC_TUNABLES"), "glibc.cpu.hwcaps=-FMA,-FMA4"
        found["GLIBC_TUNABLES"] = ":".join(filter(None, tunables))
    return found


def set_on_import(pins: Collection[str], warns: bool) -> None:
    """Set the pins that act inside the program, on a library that it imports."""
    if "simd" in pins:
        during_import("numpy", _baseline_features)
        after_import("tinygrad.device", _pin_tinygrad)
    if "blas" in pins:
        after_import("numba.np.ufunc.parallel", _pin_numba)
        if warns:
            after_import("numpy", _check_blas)


@contextmanager
def _baseline_features() -> Iterator[None]:
    """NumPy is told to enable no optional features. It refuses to be told both that and which to disable."""
    names = "NPY_ENABLE_CPU_FEATURES", "NPY_DISABLE_CPU_FEATURES"
    before = {name: os.environ.pop(name) for name in names if name in os.environ}
    os.environ[names[0]] = ","
    try:
        yield
    finally:
        del os.environ[names[0]]
        os.environ.update(before)


def _pin_tinygrad() -> None:
    """Its C compiler fuses products with sums wherever the processor has FMA, so it is given one that has none."""
    compiled = sys.modules["tinygrad.device"].Compiled
    initialise = compiled.__init__

    def for_the_baseline(device: Any, *arguments: Any, **options: Any) -> None:
        initialise(device, *arguments, **options)
        if getattr(device, "arch", None) == "x86_64,native":
            device.arch = "x86_64,nehalem"

    compiled.__init__ = for_the_baseline


def _pin_numba() -> None:
    """A parallel sum depends on the number of threads. NUMBA_NUM_THREADS=1 would make `set_num_threads` an error."""
    parallel: Any = sys.modules["numba.np.ufunc.parallel"]
    load = parallel._load_threading_functions

    def with_one_by_default(library: Any) -> None:
        launched, parallel.NUM_THREADS = parallel.NUM_THREADS, 1
        try:
            load(library)
        finally:
            parallel.NUM_THREADS = launched

    parallel._load_threading_functions = with_one_by_default


def _check_blas() -> None:
    name = sys.modules["numpy"].__config__.CONFIG["Build Dependencies"]["blas"].get("name", "none")
    if not any(known in name.lower() for known in ("openblas", "mkl")):
        admit("blas", f"NumPy was built for {name!r}, and only OpenBLAS and MKL can be given one code path")
