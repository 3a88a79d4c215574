"""Element-wise functions: anything that gives a program for each combination of operand types."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from nolibm._codegen.llvm.machine import host
from nolibm._core.errors import OperandError
from nolibm._core.formats import FLOAT64, INT64, UINT64, Complex, Format, Type
from nolibm._core.ir import Accuracy, Graph, OpSet
from nolibm._core.ir.graph import Pairs
from nolibm._math.catalog import best_ulp, build_for, suited
from nolibm._math.catalog.complex import build_complex, build_on_reals
from nolibm._math.emulation import legalize
from nolibm._math.functions import COMPLEX, FUNCTIONS
from nolibm._runtime.call import Call
from nolibm._runtime.dispatcher import Dispatcher
from nolibm._runtime.exact_integers import checking_feed
from nolibm._runtime.kernels import Kernel
from nolibm._runtime.operands import (
    Kind,
    holds,
    is_complex,
    is_rounded,
    likely_kind,
    promote,
    promote_to_complex,
    too_many_digits,
)
from nolibm._runtime.plan import Feed, Program, Runner

__all__ = [
    "CatalogFunction",
    "ComplexCatalogFunction",
    "Elementwise",
    "GraphFunction",
    "Program",
    "library_call",
    "library_function",
]


class Elementwise(Dispatcher):
    """An element-wise function of arrays. A subclass sets `name` and `arity`, and defines `specialise`."""

    name: str
    arity: int | None  # None where any number of operands will do
    result_count: int  # unless `count_results` is redefined
    integers: tuple[int, ...] = ()  # the operands that `dtype=` leaves as they are

    @abstractmethod
    def specialise(self, kinds: tuple[Kind, ...], ops: OpSet) -> Program:
        """The program for such operands. The caller converts them to the types of the graph's inputs."""

    def compile(self, kinds: tuple[Kind, ...], ops: OpSet) -> tuple[Kernel, Feed | None]:
        """The kernel for such operands, and what makes its inputs from them, if they are not its inputs already."""
        return self.specialise(kinds, ops).compiled()

    def operand_type(self, dtype: Type) -> Type:
        """The type to which `dtype=` converts the operands."""
        return dtype

    def in_stages(self, call: Call, kinds: Sequence[Kind]) -> Runner | None:
        """The runner of a function that reduces, and so is no single program. Any other function has none."""
        return None

    def _make_call(self, *options: Any) -> Call:
        return Call(self, *options)

    def variant(self) -> Elementwise:
        """The function that serves a call on arrays now. A fused function changes with what it reads."""
        return self

    def is_current(self) -> bool:
        """Whether it is sure that nothing has changed which the function that it was made from reads."""
        return True

    def is_still_true(self) -> bool:
        """Whether the function that it was made from would still compute the same."""
        return True

    def count_results(self, likely_kinds: tuple[Kind, ...]) -> int:
        return self.result_count

    def check_count(self, kinds: Sequence[Kind]) -> None:
        if len(kinds) != self.arity:
            noun = "operand" if self.arity == 1 else "operands"
            raise OperandError(f"{self.name} takes {self.arity} {noun}, not {len(kinds)}")


class CatalogFunction(Elementwise):
    """One of the library's functions, at one accuracy, which `fuse(ulp=...)` may change unless it was `stated`."""

    def __init__(self, name: str, accuracy: Accuracy, stated: bool = True) -> None:
        self.name, self.record, self.accuracy, self.stated = name, FUNCTIONS[name], accuracy, stated
        self.arity, self.result_count, self.integers = self.record.arity, len(self.record.outputs), self.record.integers

    def __reduce__(self) -> tuple[Any, ...]:
        return CatalogFunction, (self.name, self.accuracy, self.stated)

    def on_complex(self, kinds: Sequence[Kind]) -> ComplexCatalogFunction | None:
        """The complex function of this name, if any of these operands is complex."""
        if not any(map(is_complex, kinds)):
            return None
        if self.name not in COMPLEX:
            raise OperandError(
                f"{self.name} takes real numbers, not complex ones; these take both: {', '.join(COMPLEX)}"
            )
        return ComplexCatalogFunction(self.name, self.accuracy, self.stated)

    def format_for(self, kinds: Sequence[Kind]) -> Format:
        """The format in which such operands are computed. Those whose type is fixed have no say in it."""
        self.check_count(kinds)
        own = [kind for kind, x in zip(kinds, self.record.inputs, strict=True) if not x.type]
        only_integers = not any(isinstance(kind, Format) for kind in own)
        return FLOAT64 if only_integers and self.record.outgrows_integers else promote(own)

    def types_for(self, kinds: Sequence[Kind]) -> tuple[Sequence[Type], Sequence[Type]]:
        """The types of the graph's inputs and of its results, for such operands."""
        inputs, outputs = self.record.types(self.format_for(kinds))
        for k in self.integers:
            if (kind := kinds[k]) is float or isinstance(kind, Format):
                given = kind if isinstance(kind, Format) else "a Python float"
                raise OperandError(f"{self.name} takes integers as its operand x{k + 1}, not {given}")
            if isinstance(kind, Type) and not holds(inputs[k], kind):
                inputs[k] = kind
        if self.record.large_integers and not self.accuracy.rounding:  # the graph converts those that float64 rounds
            inputs = [kind if kind in (INT64, UINT64) else type for kind, type in zip(kinds, inputs, strict=True)]
        return inputs, outputs

    def keeping_integers(self, operands: Sequence[Any]) -> Sequence[Any]:
        """The operands, with each Python integer that the call's format would round made an integer of 64 bits.

        Beside an array of float32 or narrower it stays, and adopts that format as any Python number does.
        """
        kinds = [likely_kind(x) for x in operands]
        if any(is_complex(kind) or (isinstance(kind, Format) and kind is not FLOAT64) for kind in kinds):
            return operands
        fmt, kept = self.format_for(kinds), list(operands)
        for k, n in enumerate(operands):
            if type(n) is int and k not in self.integers and is_rounded(n, fmt):
                if -(1 << 63) <= n < 1 << 64:
                    kept[k] = np.int64(n) if n < 1 << 63 else np.uint64(n)
                elif k in self.record.needs_every_digit and n.bit_length() <= FLOAT64.emax + 1:
                    raise too_many_digits(self.name)
        return kept

    def specialise(self, kinds: tuple[Kind, ...], ops: OpSet) -> Program:
        if function := self.on_complex(kinds):
            return function.specialise(kinds, ops)
        fmt = self.format_for(kinds)
        return Program(build_for(self.record, fmt, self.types_for(kinds)[0], self._accuracy_in(fmt), ops))

    def _accuracy_in(self, fmt: Format) -> Accuracy:
        """Unless an accuracy was stated, a function with a bound of its own keeps that."""
        if self.stated or not self.record.bound:
            return self.accuracy
        return replace(self.accuracy, ulp=best_ulp(self.record, fmt, self.accuracy.ulp or 1.0))

    def compile(self, kinds: tuple[Kind, ...], ops: OpSet) -> tuple[Kernel, Feed | None]:
        """The request and the processor settle the graph, so a cached kernel needs no tracing."""
        if function := self.on_complex(kinds):
            return function.compile(kinds, ops)
        fmt, types = self.format_for(kinds), self.types_for(kinds)[0]
        request = "library", self.name, fmt, types, self._accuracy_in(fmt), ops
        is_sensitive = self.record.special and self.record.arity > 1 and not {INT64, UINT64}.isdisjoint(kinds)
        feed = checking_feed(self.name, kinds, types) if self.accuracy.rounding or is_sensitive else None

        def graph() -> Graph:
            return self.specialise(kinds, suited(self.record, fmt, self._accuracy_in(fmt), ops, host().kind)).graph

        return Kernel.of_request(request, graph), feed


class ComplexCatalogFunction(Elementwise):
    """One of the library's complex functions. Unless an accuracy was `stated`, it keeps at least its own bound."""

    def __init__(self, name: str, accuracy: Accuracy, stated: bool = True) -> None:
        self.name, self.record, self.accuracy, self.stated = name, COMPLEX[name], accuracy, stated
        self.arity, self.result_count = self.record.arity, 1

    def __reduce__(self) -> tuple[Any, ...]:
        return ComplexCatalogFunction, (self.name, self.accuracy, self.stated)

    def operand_type(self, dtype: Type) -> Type:
        return dtype.part if isinstance(dtype, Complex) and self.record.real == "argument" else dtype

    def type_for(self, kinds: Sequence[Kind]) -> Format | Complex:
        """The type in which such operands are computed. It is real if they are, and the result then is too."""
        self.check_count(kinds)
        takes_reals, has_complex = self.record.real == "argument", any(map(is_complex, kinds))
        if takes_reals and has_complex:
            raise OperandError(f"{self.name} takes real numbers, not complex ones; use exp(1j * z)")
        return promote_to_complex(kinds) if takes_reals or has_complex else promote(kinds)

    def specialise(self, kinds: tuple[Kind, ...], ops: OpSet) -> Program:
        if not isinstance(type := self.type_for(kinds), Complex):
            return Program(build_on_reals(self.record, type, self.accuracy, ops))
        own = Accuracy(self.record.bound) if self.record.bound and not self.stated else self.accuracy
        return Program(build_complex(self.record, type, own, ops))

    def compile(self, kinds: tuple[Kind, ...], ops: OpSet) -> tuple[Kernel, Feed | None]:
        type = self.type_for(kinds)
        request = "complex", self.name, type, self.accuracy, self.stated, ops
        feed = checking_feed(self.name, kinds, [type] * len(kinds)) if self.accuracy.rounding else None
        return Kernel.of_request(request, lambda: self.specialise(kinds, ops).graph), feed


def is_stated(name: str, accuracy: dict[str, Any]) -> bool:
    """Whether a call's options state an accuracy. A domain alone leaves a function the bound that is its own."""
    has_bound = name in FUNCTIONS and FUNCTIONS[name].bound
    return any(value is not None for option, value in accuracy.items() if not (has_bound and option == "domain"))


def library_function(name: str, accuracy: Accuracy, stated: bool = True) -> CatalogFunction | ComplexCatalogFunction:
    """The function behind a public name."""
    return (CatalogFunction if name in FUNCTIONS else ComplexCatalogFunction)(name, accuracy, stated)


@cache
def library_call(name: str, ulp: float) -> Call:
    """The call of one of the library's functions at a bound, with no other option."""
    return Call(CatalogFunction(name, Accuracy(ulp), stated=not FUNCTIONS[name].bound), "standard", None, None)


class GraphFunction(Elementwise):
    """One fixed graph. It refuses operands that its input types cannot hold."""

    def __init__(self, graph: Graph) -> None:
        self.name, self.fixed = graph.function, graph
        self.arity, self.result_count = len(graph.operand_types), len(graph.result_types)

    def graph_for(self, count: int) -> Graph:
        """A graph that is given the parts of its complex operands gives the parts of its results."""
        by_parts = self.fixed.pairs.inputs and count == len(self.fixed.input_types)
        return replace(self.fixed, pairs=Pairs()) if by_parts else self.fixed

    def count_results(self, likely_kinds: tuple[Kind, ...]) -> int:
        return len(self.graph_for(len(likely_kinds)).result_types)

    def types_for(self, kinds: Sequence[Kind]) -> tuple[Sequence[Type], Sequence[Type]]:
        if (graph := self.graph_for(len(kinds))) is self.fixed:
            self.check_count(kinds)
        for kind, type in zip(kinds, graph.operand_types, strict=True):
            adopts = kind is int or type.kind == "complex" or (kind is float and type.kind == "float")
            if not (holds(type, kind) if isinstance(kind, Type) else adopts):
                given = kind if isinstance(kind, Type) else f"a Python {kind.__name__}"
                raise OperandError(f"{self.name} was made for {type}, which cannot hold {given}; convert the operand")
        return graph.operand_types, graph.result_types

    def specialise(self, kinds: tuple[Kind, ...], ops: OpSet) -> Program:
        self.types_for(kinds)
        graph = self.graph_for(len(kinds))
        return Program(graph if ops == OpSet.STANDARD else legalize(graph, ops))
