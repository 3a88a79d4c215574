"""Kernels: all the machine code that nolibm runs, each compiled once and then found in memory or on disk.

A kernel lives while something uses it, or while it is among the latest asked for. Its code holds no address of this
process: any that it needs are passed in when it is mapped.
"""

from __future__ import annotations

import ctypes
import json
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from nolibm._codegen.llvm.jit import link
from nolibm._codegen.llvm.machine import Machine, host
from nolibm._codegen.llvm.memory import Code, Image
from nolibm._codegen.llvm.strided import LOOP, loop_module
from nolibm._core.formats import OPERAND_TYPES, Type
from nolibm._core.ir import Graph
from nolibm._core.locking import COMPILE_LOCK, cached_property
from nolibm._core.ufunc import make_ufunc
from nolibm._runtime import cache


class Signature(NamedTuple):
    """What a caller must know of a loop over operands. Other code has the empty signature."""

    inputs: tuple[Type, ...] = ()
    outputs: tuple[Type, ...] = ()
    cost: int = 0  # operations for each element
    per_row: tuple[int, ...] = ()  # in a kernel of rows, the inputs and outputs that have one number for each row


class Source(NamedTuple):
    """LLVM IR that imports nothing, and the name of the function in it that is to be called."""

    text: str
    entry: str
    signature: Signature = Signature()


class Kernel:
    """Compiled code, with its signature and the key that it is cached under."""

    def __init__(self, key: str, image: Image, signature: Signature) -> None:
        self.key, self.image, self.signature = key, image, signature

    @staticmethod
    def find(description: tuple[Any, ...], write: Callable[[], Source], machine: Machine | None = None) -> Kernel:
        """`write` is called only if no kernel is cached, so the description's `repr` must settle what it returns."""
        machine = machine or host()
        key = repr((*description, machine.triple, machine.cpu, machine.feature_string))
        with COMPILE_LOCK:
            kernel = _alive[key] = _alive.get(key) or _read(key) or _compile(key, write(), machine)
            if kernel in _latest:
                _latest.remove(kernel)
            _latest.append(kernel)
        return kernel

    @staticmethod
    def of_text(text: object, entry: str, machine: Machine | None = None) -> Kernel:
        """The kernel for a module that is quick to write, and whose text can therefore be its key."""
        source = Source(str(text), entry)
        return Kernel.find(source[:2], lambda: source, machine)

    @staticmethod
    def of_graph(graph: Graph, machine: Machine | None = None) -> Kernel:
        """The graph as the inner loop of a ufunc."""
        return Kernel.of_request(("graph", graph.digest, *graph.pairs), lambda: graph, machine)

    @staticmethod
    def of_request(description: tuple[Any, ...], build: Callable[[], Graph], machine: Machine | None = None) -> Kernel:
        """The inner loop for a graph that the description settles. The graph is traced only if no kernel is cached."""

        def write() -> Source:
            graph = build()
            signature = Signature(graph.operand_types, graph.result_types, graph.operations)
            return Source(str(loop_module(graph, machine or host())), LOOP, signature)

        return Kernel.find(description, write, machine)

    @cached_property
    def _code(self) -> Code:
        return self.place({})

    @property
    def address(self) -> int:
        """The address of the entry, which is valid for as long as the kernel lives."""
        return self._code.address

    def place(self, addresses: Mapping[str, int]) -> Code:
        """A copy in executable memory, with the addresses that the code asks for by name."""
        return Code(self.image, addresses)

    def function(self, result: Any, *parameters: Any) -> Callable[..., Any]:
        """A Python function with these ctypes, which keeps the kernel alive. A call releases the GIL."""
        function: Any = ctypes.CFUNCTYPE(result, *parameters)(self.address)
        function.kernel = self
        return function  # type: ignore[no-any-return]

    def ufunc(self, name: str, *, untyped: bool = False) -> np.ufunc:
        """A ufunc that keeps the kernel alive. The untyped one takes views of its operands as bytes."""
        inputs, outputs, *_ = self.signature
        dtypes = [np.dtype(f"V{type.dtype.itemsize}") if untyped else type.dtype for type in (*inputs, *outputs)]
        return make_ufunc(name, self.address, dtypes, len(inputs), self)


_alive: WeakValueDictionary[str, Kernel] = WeakValueDictionary()
_latest: deque[Kernel] = deque(maxlen=64)  # so that a function which is fused anew for each call is loaded only once


def compile_graph(graph: Graph, machine: Machine | None = None) -> np.ufunc:
    return Kernel.of_graph(graph, machine).ufunc(graph.function)


def _compile(key: str, source: Source, machine: Machine) -> Kernel:
    """On disk a kernel is a line of JSON, and then its code."""
    image = link(source.text, source.entry, machine)
    header = json.dumps([image.entry, image.slots, *source.signature], default=lambda type: type.name)
    cache.write(key, header.encode() + b"\n" + image.content)
    return Kernel(key, image, source.signature)


def _read(key: str) -> Kernel | None:
    if (stored := cache.read(key)) is None:
        return None
    header, _, content = stored.partition(b"\n")
    entry, slots, inputs, outputs, cost, per_row = json.loads(header)
    inputs, outputs = (tuple(OPERAND_TYPES[name] for name in names) for names in (inputs, outputs))
    signature = Signature(inputs, outputs, cost, tuple(per_row))
    return Kernel(key, Image(content, entry, slots), signature)
