"""Find the peers' shared libraries, and say which release each one is."""

import ctypes
import importlib.metadata
import importlib.util
import os
import platform
import re
import site
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from nolibm._core.errors import RequestError


@dataclass(frozen=True)
class Library:
    """A loaded shared library."""

    handle: ctypes.CDLL
    version: str

    def address(self, symbol: str) -> int | None:
        function = getattr(self.handle, symbol, None)
        return None if function is None else ctypes.cast(function, ctypes.c_void_p).value


@cache
def svml() -> Library | None:
    def load(path: str) -> Library:
        # libsvml needs libintlc, which lies beside it, and has no run path to say so.
        ctypes.CDLL(os.path.join(os.path.dirname(path), "libintlc.so.5"))
        handle = ctypes.CDLL(path)
        return Library(handle, _installed_version("intel-cmplr-lib-rt", _file_of(handle, "__svml_sin2")))

    return _first("NOLIBM_SVML", _places("libsvml.so"), load)


@cache
def mkl(kernels: str) -> Library | None:
    """Loads MKL's vector math for one instruction set, "avx2" or "avx512"."""

    def load(path: str) -> Library:
        # The core refers to parts that these kernels never call. Loaded globally, those would displace PyTorch's MKL.
        ctypes.CDLL(path, os.RTLD_LAZY)
        file = path.replace("libmkl_core", f"libmkl_vml_{kernels}")
        return Library(ctypes.CDLL(file), _installed_version("mkl", Path(file).resolve()))

    return _first("NOLIBM_MKL", (path for release in "32" for path in _places(f"libmkl_core.so.{release}")), load)


@cache
def sleef() -> Library | None:
    def load(path: str) -> Library:
        handle = ctypes.CDLL(path)
        file = _file_of(handle, "Sleef_sinf8_u10avx2" if platform.machine() == "x86_64" else "Sleef_sinf4_u10advsimd")
        if "torch" in file.name:
            return Library(handle, f"of PyTorch {_installed_version('torch', file)}")
        release = re.search(r"\d+\.\d+\.\d+", file.name)
        return Library(handle, release[0] if release else "")

    def places() -> Iterator[str]:
        yield from _places("libsleef.3.dylib" if sys.platform == "darwin" else "libsleef.so.3")
        # SLEEF is not on PyPI, but PyTorch links it in and exports its vector functions.
        if (torch := importlib.util.find_spec("torch")) and torch.origin:
            yield from map(str, Path(torch.origin).parent.glob("lib/libtorch_cpu.*"))

    return _first("NOLIBM_SLEEF", places(), load)


@cache
def glibc(name: str) -> Library | None:
    """Loads libm.so.6 or libmvec.so.1, if the system's C library is glibc."""
    flavour, version = platform.libc_ver()
    with suppress(OSError):
        return Library(ctypes.CDLL(name), version) if flavour == "glibc" else None
    return None


def _places(name: str) -> Iterator[str]:
    """Yields the paths where pip and conda put a library, and then the bare name for the loader to search."""
    for prefix in (sys.prefix, os.environ.get("CONDA_PREFIX"), site.getuserbase()):
        if prefix:
            yield os.path.join(prefix, "lib", name)
    yield name


def _first(variable: str, places: Iterator[str], load: Callable[[str], Library]) -> Library | None:
    if path := os.environ.get(variable):
        try:
            return load(path)
        except (OSError, AttributeError) as error:
            raise RequestError(f"{variable} must name the library's file, but loading it failed: {error}") from None
    for path in places:
        with suppress(OSError, AttributeError):
            return load(path)
    return None


def _file_of(handle: ctypes.CDLL, symbol: str) -> Path:
    """Returns the file in which the loader found a symbol. Raises AttributeError for a library without it."""
    info = (ctypes.c_char_p * 4)()  # Dl_info: the file's name comes first
    ctypes.CDLL(None).dladdr(getattr(handle, symbol), info)
    return Path(os.fsdecode(info[0] or b"")).resolve()


def _installed_version(distribution: str, file: Path) -> str:
    """Returns the version of a Python distribution, if the file came with it."""
    with suppress(importlib.metadata.PackageNotFoundError):
        installed = importlib.metadata.distribution(distribution)
        if any(own.name == file.name and Path(own.locate()).resolve() == file for own in installed.files or ()):
            return installed.version
    return ""
