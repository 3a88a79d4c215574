"""The array function `void name(const T *input..., T *output..., size_t n)`.

It alternates between two loops. The usual loop holds no rare code at all, and stops at the first block in which any
lane needs some. The general loop, which branches to the repairs, then takes a short stretch.
"""

from collections.abc import Sequence
from typing import NamedTuple

from nolibm._backends.llvm.machine import Machine
from nolibm._backends.llvm.operations import Evaluator, prepare, stored_size, stored_type
from nolibm._backends.llvm.text import Builder, Module, Register, vector_type
from nolibm._formats import BOOL, Type
from nolibm._ir import Graph
from nolibm._ir.nodes import LEAVES
from nolibm._ir.schedule import schedule, usual_nodes

_CACHE_LINE, _PREFETCH_DISTANCE = 64, 1536  # bytes
_GENERAL_STRETCH = 4  # blocks; long enough to hide the calls on an array of rare inputs


class Shape(NamedTuple):
    """Lanes per vector (0 for scalar code), and the vectors per iteration of each loop. All are powers of two."""

    lanes: int
    usual: int
    general: int


def choose_shape(graph: Graph, machine: Machine) -> Shape:
    if not machine.vector_bits:
        return Shape(0, 1, 1)
    nodes = (graph.nodes[i] for i in usual_nodes(graph, graph.outputs))
    hot = [node for node in nodes if node.op not in LEAVES and node.op != "bitcast" and not node.rare]
    wide = any(node.type.bits == 64 for node in hot)
    # Where enough of the work is on 32-bit values, they fill a register, and each 64-bit value takes two.
    mixed = wide and sum(node.type.bits == 32 and node.op != "cast" for node in hot) >= 3
    # Four chains cover a multiply-add's latency; long graphs have parallelism of their own, and would only spill.
    usual = 4 if len(hot) <= 96 else 2 if len(hot) <= 400 else 1
    cost = graph.operations * (1 + mixed)  # the general loop's copies are limited by the time to compile them
    general = min(usual, 4 if cost <= 128 else 2 if cost <= 256 else 1)
    return Shape(machine.vector_bits // (64 if wide and not mixed else 32), usual, general)


def new_module(machine: Machine) -> Module:
    attributes = 'nounwind "no-builtins"'
    if machine.vector_bits > 128:  # a spilled register that straddles two pages makes a loop twice as slow
        attributes += f" alignstack={machine.vector_bits // 8}"
    if machine.vector_bits == 512:
        attributes += ' "min-legal-vector-width"="512" "prefer-vector-width"="512"'
    return Module(machine.triple, attributes)


def array_module(graph: Graph, machine: Machine, name: str) -> Module:
    """A module whose first function is the array function. An output may be the same array as an input."""
    module = new_module(machine)
    graph = prepare(graph, machine)
    _Loops(module, graph, machine, name, choose_shape(graph, machine)).write()
    return module


def copy_elements(code: Builder, type: Type, count: str | int, source: tuple[str, str], to: tuple[str, str]) -> None:
    """Copy one by one, between places given as pointer and stride in bytes."""

    def copy(i: str) -> int:
        here, there = (code.offset(pointer, "i8", code.let(f"mul i64 {i}, {step}")) for pointer, step in (source, to))
        element = f"i{8 * stored_size(type)}"
        code.do(f"store {element} {code.let(f'load {element}, ptr {here}, align 1')}, ptr {there}, align 1")
        return 1

    code.loop(count, copy)


def arguments(pointers: Sequence[str], count: str | int) -> str:
    return f"({', '.join(f'ptr {pointer}' for pointer in pointers)}, i64 {count})"


class _Loops:
    def __init__(self, module: Module, graph: Graph, machine: Machine, name: str, shape: Shape) -> None:
        self.module, self.graph, self.machine, self.name, self.shape = module, graph, machine, name, shape
        self.types = (*graph.input_types, *graph.output_types)
        self.arity = len(graph.input_types)
        self.pointers = [f"%p{k}" for k in range(len(self.types))]
        self.width = max(shape.lanes, 1)

    def write(self) -> None:
        size = "i32" if self.machine.arch == "wasm32" else "i64"
        entry = self.module.function(f"void @{self.name}({', '.join(f'ptr {p}' for p in self.pointers)}, {size} %size)")
        self._drive(entry, entry.convert("zext", Register(size, 0, "%size"), "i64").name)
        parameters = arguments(self.pointers, "%n")
        self._usual(self.module.function(f"internal i64 @{self.name}.usual{parameters}", "noinline"))
        self._general(self.module.function(f"internal void @{self.name}.general{parameters}", "noinline"))

    def _at(self, code: Builder, i: str) -> list[str]:
        return [code.offset(pointer, stored_type(t), i) for pointer, t in zip(self.pointers, self.types, strict=True)]

    def _drive(self, code: Builder, n: str) -> None:
        block = self.width * self.shape.general
        buffers = [code.let(f"alloca [{block} x {stored_type(t)}], align 16") for t in self.types]
        whole = code.let(f"and i64 {n}, {-block}")

        def advance(i: str) -> str:
            left = code.let(f"sub i64 {whole}, {i}")
            done = code.let(f"call i64 @{self.name}.usual{arguments(self._at(code, i), left)}")
            stretch = code.smaller(
                code.let(f"sub i64 {left}, {done}"), _GENERAL_STRETCH * self.width * self.shape.usual
            )
            stopped = self._at(code, code.let(f"add i64 {i}, {done}"))
            code.do(f"call void @{self.name}.general{arguments(stopped, stretch)}")
            return code.let(f"add i64 {done}, {stretch}")

        code.loop(whole, advance)
        # The last few elements go through buffers, padded with a copy of one, so no byte past an array is touched.
        rest = code.let(f"sub i64 {n}, {whole}")
        with code.when(code.let(f"icmp ne i64 {rest}, 0")):
            operands = list(zip(self.types, self._at(code, whole), buffers, strict=True))
            for type, array, buffer in operands[: self.arity]:
                step = str(stored_size(type))
                copy_elements(code, type, block, (array, "0"), (buffer, step))
                copy_elements(code, type, rest, (array, step), (buffer, step))
            code.do(f"call void @{self.name}.general{arguments(buffers, block)}")
            for type, array, buffer in operands[self.arity :]:
                step = str(stored_size(type))
                copy_elements(code, type, rest, (buffer, step), (array, step))
        code.do("ret void")

    def _usual(self, code: Builder) -> None:
        """Returns how many elements it finished."""
        block = self.width * self.shape.usual
        whole = code.let(f"and i64 %n, {-block}")

        def iterate(i: str) -> int:
            pointers = self._at(code, i)
            if self.machine.arch == "x86_64":
                self._prefetch(code, pointers, block)
            evaluator = self._load(code, pointers, self.shape.usual)

            def leave_if(test: str) -> None:
                stop, proceed = code.fresh("stop"), code.fresh("store")
                code.do(f"br i1 {test}, label %{stop}, label %{proceed}")
                code.start(stop)
                code.do(f"ret i64 {i}")
                code.start(proceed)

            evaluator.run_usual(leave_if)
            self._store(code, pointers, evaluator)
            return block

        code.loop(whole, iterate)
        code.do(f"ret i64 {whole}")

    def _general(self, code: Builder) -> None:
        def iterate(i: str) -> int:
            pointers = self._at(code, i)
            evaluator = self._load(code, pointers, self.shape.general)
            evaluator.run(schedule(self.graph))
            self._store(code, pointers, evaluator)
            return self.width * self.shape.general

        code.loop("%n", iterate)
        code.do("ret void")

    def _prefetch(self, code: Builder, pointers: list[str], block: int) -> None:
        """Worth about a tenth on arrays beyond the caches. A prefetch is only a hint, so it may pass an array's end."""
        for_reading_data = [Register("i32", 0, flag) for flag in "031"]
        for type, pointer in zip(self.graph.input_types, pointers, strict=False):
            for line in range(0, block * stored_size(type), _CACHE_LINE):
                ahead = Register("ptr", 0, code.offset(pointer, "i8", _PREFETCH_DISTANCE + line))
                code.intrinsic("llvm.prefetch.p0", "void", ahead, *for_reading_data)

    def _load(self, code: Builder, pointers: list[str], copies: int) -> Evaluator:
        def load(type: Type, pointer: str, copy: int) -> Register:
            element, lanes = stored_type(type), self.shape.lanes
            address = code.offset(pointer, element, copy * self.width)
            name = code.let(f"load {vector_type(element, lanes)}, ptr {address}, align {stored_size(type)}")
            value = Register(element, lanes, name)
            return code.binary("icmp ne", value, 0) if type is BOOL else value

        inputs = list(zip(self.graph.input_types, pointers, strict=False))
        return Evaluator(code, self.graph, self.machine, [[load(*x, copy) for x in inputs] for copy in range(copies)])

    def _store(self, code: Builder, pointers: list[str], evaluator: Evaluator) -> None:
        for copy, results in enumerate(evaluator.outputs()):
            for type, pointer, result in zip(self.graph.output_types, pointers[self.arity :], results, strict=True):
                value = code.convert("zext", result, stored_type(type))
                address = code.offset(pointer, value.element, copy * self.width)
                code.do(f"store {value}, ptr {address}, align {stored_size(type)}")
