"""The libraries that nolibm is timed beside, and how each one spells a function."""

import importlib.metadata
import importlib.util
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_void_p, memmove
from dataclasses import dataclass
from functools import partial
from itertools import product
from types import SimpleNamespace
from typing import ClassVar

import numpy as np

from nolibm._analysis.bench import libraries, loops
from nolibm._analysis.bench.arguments import Operands
from nolibm._analysis.bench.isa import AVX2, AVX512, NEON, Isa
from nolibm._analysis.bench.libraries import Library
from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT32, Format, parse_format
from nolibm._math.functions import Function


@dataclass(frozen=True)
class Contender:
    """A call that is ready to be timed, and the name of what it runs."""

    call: Callable[[], object]
    symbol: str


@dataclass(frozen=True)
class Peer(ABC):
    name: str
    title: str
    threads: ClassVar[int] = 1

    @abstractmethod
    def version(self) -> str | None:
        """Returns the release, "" if that is unknown, or None if the peer is not installed."""

    @abstractmethod
    def bind(self, function: Function, operands: Operands, isa: Isa) -> Contender | None:
        """Returns the installed peer's call, or None if it lacks this function or format."""


@dataclass(frozen=True)
class Native(Peer):
    """A shared library of functions that take and return one register."""

    load: Callable[[], Library | None]
    symbols: Callable[[str, loops.Signature, Isa], Iterable[str]]
    pair: loops.Returns
    scalar: bool = False

    def version(self) -> str | None:
        library = self.load()
        return library.version if library else None

    def bind(self, function: Function, operands: Operands, isa: Isa) -> Contender | None:
        fmt, library = parse_format(operands.inputs[0].dtype), self.load()
        lanes = 1 if self.scalar else isa.bits // fmt.bits
        if not library or fmt.is_narrow or not lanes:
            return None
        pair = "registers" if self.pair == "struct" and isa is NEON else self.pair
        returns = "value" if len(operands.outputs) == 1 else pair
        name = function.called.get(self.name.partition("-")[0], function.name_in("c"))
        if not name or function.integers or (returns != "value" and name != "sincos"):  # no loop has their signatures
            return None
        logistic = name == "1 / (1 + exp(-x))"  # a function that they lack, as their users write it
        signature = loops.Signature(fmt, lanes, len(operands.inputs), returns, logistic)
        for symbol in self.symbols("exp" if logistic else name, signature, isa):
            if address := library.address(symbol):
                call = loops.bind(signature, address, operands.inputs + operands.outputs)
                return Contender(call, f"1 / (1 + {symbol}(-x))" if logistic else symbol)
        return None


@dataclass(frozen=True)
class Mkl(Peer):
    """MKL's kernels hold their own loops. They are called by name, since its dispatcher favours Intel's processors."""

    accuracies: tuple[str, ...]  # where a function lacks the first, the next serves

    def version(self) -> str | None:
        library = libraries.mkl("avx2") if sys.platform == "linux" else None
        return library.version if library else None

    def bind(self, function: Function, operands: Operands, isa: Isa) -> Contender | None:
        fmt, name = parse_format(operands.inputs[0].dtype), function.called.get("mkl", function.name.capitalize())
        if isa not in (AVX2, AVX512) or fmt.is_narrow or not name or not (library := libraries.mkl(isa.name)):
            return None
        # A few functions have only kernels for an older instruction set.
        for accuracy, tag in product(self.accuracies, (isa.svml.upper(), "L9", "EX")):
            symbol = f"mkl_vml_kernel_{'s' if fmt is FLOAT32 else 'd'}{name}_{tag}{accuracy}ynn"
            if kernel := getattr(library.handle, symbol, None):
                arrays = operands.inputs + operands.outputs
                return Contender(partial(kernel, arrays[0].size, *(c_void_p(x.ctypes.data) for x in arrays)), symbol)
        return None


def _c_name(function: str, fmt: Format) -> str:
    return f"{function}f" if fmt is FLOAT32 else function


def _svml(accuracy: str, function: str, signature: loops.Signature, isa: Isa) -> list[str]:
    # The name ends in the instruction set. Without that, SVML's dispatcher would choose, and it favours Intel.
    return [f"__svml_{_c_name(function, signature.format)}{signature.lanes}{accuracy}_{isa.svml}"]


def _sleef(accuracies: tuple[str, ...], function: str, signature: loops.Signature, isa: Isa) -> list[str]:
    # Not every function comes in every accuracy, and then a stricter one serves. The bare sqrt is the instruction.
    letter = "f" if signature.format is FLOAT32 else "d"
    return [f"Sleef_{function}{letter}{signature.lanes}_{accuracy}{isa.sleef}" for accuracy in ("", *accuracies)]


def _libmvec(function: str, signature: loops.Signature, isa: Isa) -> list[str]:
    parameters = "vvv" if signature.results == 2 else "v" * signature.arity
    return [f"_ZGV{isa.vector_abi}N{signature.lanes}{parameters}_{_c_name(function, signature.format)}"]


def _libm(function: str, signature: loops.Signature, isa: Isa) -> list[str]:
    return [_c_name(function, signature.format)]


class NumPy(Peer):
    def version(self) -> str:
        return np.__version__

    def bind(self, function: Function, operands: Operands, isa: Isa) -> Contender | None:
        ufunc = function.find_in("numpy", np)
        if ufunc is None:
            return None
        return Contender(partial(ufunc, *operands.inputs, *operands.outputs), f"numpy.{ufunc.__name__}")


class PyTorch(Peer):
    def version(self) -> str | None:
        return importlib.metadata.version("torch") if importlib.util.find_spec("torch") else None

    def bind(self, function: Function, operands: Operands, isa: Isa) -> Contender | None:
        import torch

        # torch.nn.functional's own take no `out`, but the operators behind them do.
        x, operators = operands.inputs[0], SimpleNamespace(functional=torch._C._nn)
        run = function.find_in("torch", SimpleNamespace(nn=operators)) or function.find_in("torch", torch)
        if run is None or x.itemsize == 1 or not x.flags.aligned:
            return None
        inputs, outputs = (
            [torch.frombuffer(array.view(np.uint8), dtype=getattr(torch, array.dtype.name)) for array in arrays]
            for arrays in (operands.inputs, operands.outputs)
        )
        torch.set_num_threads(1)
        first, last, out = inputs[0], inputs[-1], outputs if len(outputs) > 1 else outputs[0]
        call = (lambda: run(first, out=out)) if len(inputs) == 1 else (lambda: run(first, last, out=out))
        return Contender(call, f"torch.{function.name_in('torch')}")


class Copy(Peer):
    """This peer only reads one array and writes another, which no function can beat by much."""

    def version(self) -> str:
        return ""

    def bind(self, function: Function, operands: Operands, isa: Isa) -> Contender:
        source, destination = (array.view(np.uint8).data for array in (operands.inputs[0], operands.outputs[0]))
        return Contender(partial(destination.__setitem__, slice(None), source), "memcpy")


class SharedCopy(Copy):
    """Each thread copies one half."""

    threads = 2

    def bind(self, function: Function, operands: Operands, isa: Isa) -> Contender:
        source, destination, helper = operands.inputs[0], operands.outputs[0], ThreadPoolExecutor(1)
        size = min(source.nbytes, destination.nbytes)

        def call() -> None:
            first = helper.submit(memmove, destination.ctypes.data, source.ctypes.data, size // 2)
            memmove(destination.ctypes.data + size // 2, source.ctypes.data + size // 2, size - size // 2)
            first.result()

        return Contender(call, "memcpy")


PEERS: dict[str, Peer] = {
    peer.name: peer
    for peer in (
        Mkl("mkl-ha", "MKL HA", ("HA",)),
        Mkl("mkl-la", "MKL LA", ("LA", "HA")),
        Native("svml-cr", "SVML CR", libraries.svml, partial(_svml, "_cr"), "registers"),
        Native("svml-ha", "SVML HA", libraries.svml, partial(_svml, "_ha"), "registers"),
        Native("svml", "SVML default", libraries.svml, partial(_svml, ""), "registers"),
        Native("sleef-u10", "SLEEF u10", libraries.sleef, partial(_sleef, ("u10", "u05")), "struct"),
        Native("sleef-u35", "SLEEF u35", libraries.sleef, partial(_sleef, ("u35", "u10", "u05")), "struct"),
        Native("libmvec", "libmvec", partial(libraries.glibc, "libmvec.so.1"), _libmvec, "pointers"),
        Native("glibc", "glibc scalar", partial(libraries.glibc, "libm.so.6"), _libm, "pointers", scalar=True),
        NumPy("numpy", "NumPy"),
        PyTorch("torch", "PyTorch"),
        Copy("copy", "copy"),
        SharedCopy("copy-2", "copy on two threads"),
    )
}
COPIES = {name for name, peer in PEERS.items() if isinstance(peer, Copy)}


def comparable(fmt: Format, ulp: float) -> tuple[str, ...]:
    """Returns the peers that claim about this accuracy, or are the usual way to compute in this format."""
    if fmt.is_narrow:
        return ("numpy", "torch")
    if ulp < 1:
        return ("glibc", "svml-cr", "sleef-u10")
    return ("mkl-ha", "svml-ha", "sleef-u10") if ulp < 3.5 else ("mkl-la", "svml", "sleef-u35", "libmvec")


def select(names: Iterable[str], fmt: Format, ulp: float) -> tuple[str, ...]:
    """Expand the names given to --peers. One that is named outright must be installed."""
    groups = {
        "default": (*comparable(fmt, ulp), "numpy", "torch", "copy"),
        "tier": comparable(fmt, ulp),
        "all": tuple(PEERS),
        "none": (),
    }
    chosen: set[str] = set()
    for name in names:
        if name not in groups and name not in PEERS:
            raise RequestError(f"unknown peer {name!r}; the choices are {', '.join([*PEERS, *groups])}")
        if name in PEERS and PEERS[name].version() is None:
            raise RequestError(f'the peer {name} is not installed; `pip install ".[bench]"` installs the peers')
        chosen.update(groups.get(name, (name,)))
    return tuple(name for name in PEERS if name in chosen)
