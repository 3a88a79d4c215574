"""Adding a graph's code to a library of Numba's.

Numba's code finds the kernels by name. Its cache on disk stores them with that code, so another process need not
compile them. Numba never frees code, so they are not freed either.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import llvmlite.binding as llvm

from nolibm._codegen.llvm.machine import Machine, host
from nolibm._codegen.llvm.memory import Code, Image
from nolibm._core.errors import RequestError
from nolibm._core.ir import Graph
from nolibm._frontends.numba import code
from nolibm._frontends.numba.code import Routine
from nolibm._frontends.numba.internals import extend
from nolibm._runtime.kernels import Kernel, Source
from nolibm._runtime.mode import default_mode

_kernels: dict[str, tuple[Image, Code]] = {}
kernel_callers: set[str] = set()  # the functions of Numba's that call a kernel, perhaps through others


class Entry(NamedTuple):
    """A function that Numba's code can call, and what writes its module for a given linkage."""

    name: str
    write: Callable[[str], str]

    def add_to(self, library: Any, linkage: str) -> None:
        """Unlike "weak_odr", "linkonce_odr" leaves no copy once it is inlined, but its callers must be added first."""
        with default_mode():
            module = llvm.parse_assembly(self.write(linkage))
        module.triple, module.data_layout = llvm.get_process_triple(), str(library.codegen.target_data)
        library.add_llvm_module(module)


def machine_of(codegen: Any) -> Machine:
    """The processor that Numba compiles for, with the triple that nolibm's JIT uses."""
    _, cpu, features, *_ = codegen.magic_tuple()
    on, off = (frozenset(flag[1:] for flag in features.split(",") if flag.startswith(sign)) for sign in "+-")
    return Machine(host().triple, cpu, on | (host().features & {"reserve-x18"}), off)


def inline_entry(graph: Graph, library: Any) -> Entry:
    name = f"nolibm.inline.{graph.digest}"
    return Entry(name, partial(code.inline_module, graph, machine_of(library.codegen), name))


def simd_entry(routine: Routine, library: Any, *, folds: bool = False) -> Entry:
    _extend_libraries()
    machine = machine_of(library.codegen)
    for lanes in (0, code.vector_widths(routine.graph, machine)[0]):
        if (symbol := f"{routine.name}.v{lanes}") not in _kernels:
            _publish(symbol, _compile(routine, machine, lanes))
    name = f"{routine.name}.folding" if folds else routine.name
    return Entry(name, partial(code.simd_module, routine, machine, name, folds=folds))


def _compile(routine: Routine, machine: Machine, lanes: int) -> Image:
    def write() -> Source:
        return Source(str(code.kernel_module(routine, machine, lanes)), code.KERNEL)

    with default_mode():
        return Kernel.find(("numba", routine.name, lanes), write, machine).image


def _publish(symbol: str, image: Image) -> None:
    placed = Code(image, {})
    _kernels[symbol] = image, placed
    llvm.add_symbol(symbol, placed.address)


class _Name(NamedTuple):
    """Stands for a library's name in Numba's pickle. Reading it back publishes the kernels, and gives the name."""

    name: str
    images: dict[str, tuple[Any, ...]]
    callers: set[str]

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, tuple(self)


def _restore(name: str, images: dict[str, tuple[Any, ...]], callers: set[str]) -> str:
    _extend_libraries()  # this library may be linked into one that is then stored
    for symbol in images.keys() - _kernels.keys():
        _publish(symbol, Image(*images[symbol]))
    kernel_callers.update(callers)
    return name


def _serialize(original: Callable[..., Any], library: Any) -> tuple[Any, ...]:
    name, *rest = original(library)
    symbols = {function.name for function in library._get_module_for_linking().functions}
    images = {symbol: tuple(_kernels[symbol][0]) for symbol in sorted(symbols & _kernels.keys())}
    return _Name(name, images, symbols & kernel_callers) if images else name, *rest


def _refuse_kernels(original: Callable[..., bytes], library: Any) -> bytes:
    """A module that pycc writes would refer to kernels that only this process has, and fail on import."""
    library._ensure_finalized()
    if any(function.name in _kernels for function in library._final_module.functions):
        raise RequestError("pycc cannot carry nolibm's vector kernels; compile this module without nolibm's switch")
    return original(library)


@cache
def _extend_libraries() -> None:
    library = "core.codegen:JITCodeLibrary"
    methods: dict[str, Callable[..., Any]] = {
        f"{library}.serialize_using_object_code": _serialize,
        "core.codegen:AOTCodeLibrary.emit_native_object": _refuse_kernels,
    }
    extend(methods, [f"{library}._get_module_for_linking", f"{library}._ensure_finalized"])
