"""The array function `void name(const T *input..., T *output..., size_t n)`.

It alternates between two loops. The usual loop holds no rare code at all, and defers a block's few lanes that need
some. It stops at a block with many. The general loop, which branches to the repairs, then takes a short stretch.
An array of complex numbers holds their parts in turn, which are separated as they are loaded.
"""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import product
from typing import NamedTuple

from nolibm._codegen.llvm.deferred import WIDEST, Queue
from nolibm._codegen.llvm.interleaving import tuned_copies
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import Copies, Evaluator, prepare, stored_size, stored_type
from nolibm._codegen.llvm.text import Builder, Module, Register, vector_type
from nolibm._core.formats import BOOL, Complex, Type, parts_of
from nolibm._core.ir import Graph
from nolibm._core.ir.nodes import LEAVES
from nolibm._core.ir.schedule import usual_nodes

PADDING = 64  # elements; the most that one pass of a padded loop takes in float32 or float64
_CACHE_LINE, _PREFETCH_DISTANCE = 64, 1536  # bytes
_GENERAL_STRETCH = 8  # blocks; long enough to hide the calls on an array of rare inputs
_STREAMED = 1 << 24  # bytes of one result, from which it would leave the caches unread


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
    # A complex function has little, since its steps in two words each wait for the one before.
    is_complex = any(any(each.pairs) for each in (graph, *graph.bodies))
    length = len(hot) - 8 if graph.accuracy and graph.accuracy.rounding else len(hot)  # a direction adds only a tail
    usual = 4 if length <= 96 else 2 if length <= 400 or is_complex else 1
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


def array_module(graph: Graph, machine: Machine, name: str, copies: int | None = None) -> Module:
    """A module whose first function is the array function. An output may be the same array as an input."""
    return Loops(graph, machine, name, copies).write()


def usual_module(graph: Graph, machine: Machine, copies: int | None = None) -> tuple[Module, int]:
    """A module for a model of the processor, and the elements in one pass of its loop `array.usual`.

    That loop has neither a queue nor streaming stores.
    """
    loops = Loops(graph, machine, "array", copies)
    loops.queue, loops.streams = None, False
    return loops.write(), loops.width * loops.shape.usual


def padded_module(graph: Graph, machine: Machine, name: str) -> Module:
    """The array function for short buffers of one type, each of which has room for `PADDING` more elements.

    It has no queue, and no code for an array's ends, so it is quick to compile and to enter. It overwrites the padding,
    in the inputs too. After the count it takes two addresses, from which the caller has just read that many elements
    and to which it will write them. It prefetches what follows the first and what lies at the second.
    """
    loops = Loops(graph, machine, name, choose_shape(graph, machine).usual)
    if len(loops.graph) > 2 * len(usual_nodes(loops.graph, loops.graph.outputs)):  # most of it is rare code
        loops.shape = loops.shape._replace(general=1)
    return loops.write_padded()


def copy_elements(code: Builder, type: Type, count: str | int, source: tuple[str, str], to: tuple[str, str]) -> None:
    """Copy one by one, between places given as pointer and stride in bytes."""
    element = f"i{8 * stored_size(type)}"
    with code.each(count) as i:
        here, there = (code.stepped(pointer, i, stride) for pointer, stride in (source, to))
        code.do(f"store {element} {code.let(f'load {element}, ptr {here}, align 1')}, ptr {there}, align 1")


def arguments(pointers: Sequence[str], count: str | int, *more: str) -> str:
    return f"({', '.join([*(f'ptr {pointer}' for pointer in pointers), f'i64 {count}', *more])})"


class Loops:
    def __init__(self, graph: Graph, machine: Machine, name: str, copies: int | None) -> None:
        copies, graph = copies or tuned_copies(graph, machine), prepare(graph, machine)
        shape = choose_shape(graph, machine)
        if copies:
            shape = Shape(shape.lanes, copies, min(copies, shape.general))
        self.module, self.graph, self.machine, self.name, self.shape = new_module(machine), graph, machine, name, shape
        self.types = (*graph.operand_types, *graph.result_types)
        self.arity = len(graph.operand_types)
        self.pointers = [f"%p{k}" for k in range(len(self.types))]
        self.width = max(shape.lanes, 1)
        queue = Queue(graph.operand_types, graph.result_types, min(self.width * shape.usual, WIDEST))
        defers = machine.arch in ("x86_64", "aarch64") and any(node.rare for node in graph.nodes)
        self.queue = queue if defers and queue.is_worthwhile() else None
        fills_registers = shape.lanes * self.types[-1].bits >= 128
        self.streams = machine.arch == "x86_64" and len(graph.result_types) == 1 and fills_registers

    def write(self) -> Module:
        size = "i32" if self.machine.arch == "wasm32" else "i64"
        entry = self.module.function(f"void @{self.name}({', '.join(f'ptr {p}' for p in self.pointers)}, {size} %size)")
        self._drive(entry, entry.convert("zext", Register(size, 0, "%size"), "i64").name)
        self._usual(self._define("i64", "usual", "ptr %queue", "i1 %stream"))
        self._general(self._define("void", "general"))
        self._few(self._define("void", "few"))
        if self.queue:
            code = self._define("void", "mend", "ptr %queue")
            general = partial(self._call, code, "general")
            self.queue.empty(code, "%queue", self.pointers[self.arity :], self.width * self.shape.general, general)
        return self.module

    def write_padded(self) -> Module:
        """The padding gets copies of the first element, so that what was there before cannot start a rare path."""
        code = self.module.function(f"void @{self.name}{arguments(self.pointers, '%n', 'ptr %read', 'ptr %write')}")
        block, element = self.width * self.shape.usual, stored_type(self.types[0])
        for pointer, end in zip(self.pointers[: self.arity], self.at(code, "%n"), strict=False):
            code.do(
                f"store {code.spread(Register(element, 0, code.field(pointer, 0, element)), block)}, ptr {end}, align 1"
            )
        streams = code.offset("%read", element, "%n"), "%write"
        is_short = self.shape.general == self.shape.usual  # if not, a block with a rare lane is done again, out of line
        with code.each("%n", block) as i:
            for stream, line in product(streams, range(0, block * stored_size(self.types[0]), _CACHE_LINE)):
                code.prefetch(code.offset(code.offset(stream, element, i), "i8", line))
            pointers = self.at(code, i)
            evaluator = self._load(code, pointers, self.shape.usual)
            outputs = (
                evaluator.run_all() if is_short else evaluator.run_usual(lambda test, _: code.divert(test, "redo"))
            )
            self._store(code, pointers, outputs)
            if not is_short:
                code.do("br label %stored")
                code.start("redo")
                self._call(code, "general", pointers, block)
                code.enter("stored")
                self._general(self._define("void", "general"))
        code.do("ret void")
        return self.module

    def write_general(self, module: Module, copies: int) -> int:
        """Write only the general loop, into a module. Returns the number of which its count must be a multiple."""
        self.module, self.shape = module, self.shape._replace(general=copies if self.shape.lanes else 1)
        self._general(self._define("void", "general"))
        return self.width * self.shape.general

    def _define(self, result: str, part: str, *more: str) -> Builder:
        parameters = arguments(self.pointers, "%n", *more)
        return self.module.function(f"internal {result} @{self.name}.{part}{parameters}", "noinline")

    def _call(self, code: Builder, part: str, pointers: Sequence[str], count: str | int, *more: str) -> None:
        code.do(f"call void @{self.name}.{part}{arguments(pointers, count, *more)}")

    def at(self, code: Builder, i: str) -> list[str]:
        return [code.offset(pointer, stored_type(t), i) for pointer, t in zip(self.pointers, self.types, strict=True)]

    def _drive(self, code: Builder, n: str) -> None:
        block, queue = self.width * self.shape.general, self.queue.allocate(code) if self.queue else "null"
        stream, first = self._start_streaming(code, n) if self.streams else ("false", "0")
        whole = code.let(f"and i64 {code.let(f'sub i64 {n}, {first}')}, {-block}")
        with code.each(whole, "%advance") as j:
            i, left = code.let(f"add i64 {first}, {j}"), code.let(f"sub i64 {whole}, {j}")
            start, most = self.at(code, i), str(_GENERAL_STRETCH * self.width * self.shape.usual)
            done = code.let(f"call i64 @{self.name}.usual{arguments(start, left, f'ptr {queue}', f'i1 {stream}')}")
            if self.queue:
                least = self.width * self.shape.usual
                most = code.let(f"select i1 {self.queue.is_full(code, queue)}, i64 {least}, i64 {most}")
            stretch = code.smaller(code.let(f"sub i64 {left}, {done}"), most)
            self._call(code, "general", self.at(code, code.let(f"add i64 {i}, {done}")), stretch)
            if self.queue:  # only now, since the block that the usual loop stopped in may be in the queue
                with code.when(code.let(f"icmp ne i64 {code.word(queue)}, 0")):
                    self._call(code, "mend", start, 0, f"ptr {queue}")
            code.let(f"add i64 {done}, {stretch}", "%advance")
        end = code.let(f"add i64 {first}, {whole}")
        self._call(code, "few", self.at(code, end), code.let(f"sub i64 {n}, {end}"))
        if self.streams:
            with code.when(stream):
                code.intrinsic("llvm.x86.sse.sfence", "void")
        code.do("ret void")

    def _start_streaming(self, code: Builder, n: str) -> tuple[str, str]:
        """Whether the result is to pass by the caches, and if so, how many elements lead up to a cache line."""
        size, address = stored_size(self.types[-1]), code.let(f"ptrtoint ptr {self.pointers[-1]} to i64")
        tests = [
            f"icmp uge i64 {n}, {_STREAMED // size}",
            f"icmp eq i64 {code.let(f'and i64 {address}, {size - 1}')}, 0",
            *(f"icmp ne ptr {source}, {self.pointers[-1]}" for source in self.pointers[:-1]),  # in place, it is cached
        ]
        stream = reduce(lambda a, b: code.let(f"and i1 {a}, {b}"), map(code.let, tests))
        gap = code.let(f"and i64 {code.let(f'sub i64 0, {address}')}, {_CACHE_LINE - 1}")
        first = code.let(f"select i1 {stream}, i64 {code.let(f'udiv i64 {gap}, {size}')}, i64 0")
        self._call(code, "few", self.pointers, first)
        return stream, first

    def _few(self, code: Builder) -> None:
        """Elements go through buffers, padded with a copy of one, so that no byte past an array is touched."""
        block = self.width * self.shape.general
        buffers = [code.let(f"alloca [{block} x {stored_type(t)}], align 16") for t in self.types]
        with code.each("%n", block) as i:
            count = code.smaller(code.let(f"sub i64 %n, {i}"), block)
            operands = list(zip(self.types, self.at(code, i), buffers, strict=True))
            for type, array, buffer in operands[: self.arity]:
                step = str(stored_size(type))
                copy_elements(code, type, block, (array, "0"), (buffer, step))
                copy_elements(code, type, count, (array, step), (buffer, step))
            self._call(code, "general", buffers, block)
            for type, array, buffer in operands[self.arity :]:
                step = str(stored_size(type))
                copy_elements(code, type, count, (buffer, step), (array, step))
        code.do("ret void")

    def _usual(self, code: Builder) -> None:
        """Write the usual loop, which returns how many elements it has finished or put in the queue."""
        block = self.width * self.shape.usual
        whole = code.let(f"and i64 %n, {-block}")
        with code.each(whole, block) as i:
            pointers = self.at(code, i)
            if self.machine.arch == "x86_64":
                self._prefetch(code, pointers, block)
            outputs = self._load(code, pointers, self.shape.usual).run_usual(partial(self._divert, code, i))
            if self.streams:
                with code.either("%stream") as otherwise:
                    self._store(code, pointers, outputs, streamed=True)
                    otherwise()
                    self._store(code, pointers, outputs)
            else:
                self._store(code, pointers, outputs)
        code.do(f"ret i64 {whole}")

    def _divert(self, code: Builder, i: str, suspect: str, lanes: list[Register]) -> None:
        """Where the block at `i` may have rare lanes, put it in the queue, or else stop the usual loop."""
        rare, stop, proceed = code.fresh("rare"), code.fresh("stop"), code.fresh("usual")
        code.branch(suspect, rare if self.queue else stop, proceed, unlikely=True)
        if self.queue:
            code.start(rare)
            count = self.queue.block // self.width
            for copy in range(0, len(lanes), count):
                at = code.let(f"add i64 {i}, {copy * self.width}")
                flags = code.concatenate(lanes[copy : copy + count])
                self.queue.add(code, "%queue", at, flags, self.at(code, at), stop)
            code.do(f"br label %{proceed}")
        code.start(stop)
        code.do(f"ret i64 {i}")
        code.start(proceed)

    def _general(self, code: Builder) -> None:
        with code.each("%n", self.width * self.shape.general) as i:
            pointers = self.at(code, i)
            self._store(code, pointers, self._load(code, pointers, self.shape.general).run_all())
        code.do("ret void")

    def _prefetch(self, code: Builder, pointers: list[str], block: int) -> None:
        """Worth about a tenth on arrays beyond the caches. A prefetch is only a hint, so it may pass an array's end."""
        for type, pointer in zip(self.graph.operand_types, pointers, strict=False):
            for line in range(0, block * stored_size(type), _CACHE_LINE):
                code.prefetch(code.offset(pointer, "i8", _PREFETCH_DISTANCE + line))

    def _load(self, code: Builder, pointers: list[str], copies: int) -> Evaluator:
        def load(type: Type, pointer: str, copy: int) -> list[Register]:
            part, address = parts_of(type)[0], code.offset(pointer, stored_type(type), copy * self.width)
            element, lanes = stored_type(part), 2 * self.width if isinstance(type, Complex) else self.shape.lanes
            name = code.let(f"load {vector_type(element, lanes)}, ptr {address}, align {stored_size(part)}")
            value = Register(element, lanes, name)
            if isinstance(type, Complex):
                return [code.shuffle(value, value, range(first, lanes, 2)) for first in (0, 1)]
            return [code.binary("icmp ne", value, 0) if type is BOOL else value]

        operands = list(zip(self.graph.operand_types, pointers, strict=False))
        inputs = [[part for x in operands for part in load(*x, copy)] for copy in range(copies)]
        return Evaluator(code, self.graph, self.machine, inputs)

    def _store(self, code: Builder, pointers: list[str], outputs: Copies, *, streamed: bool = False) -> None:
        in_turn = [lane + side for lane in range(self.width) for side in (0, self.width)]
        for copy, results in enumerate(map(iter, outputs)):
            for type, pointer in zip(self.graph.result_types, pointers[self.arity :], strict=True):
                if isinstance(type, Complex):
                    value = code.shuffle(next(results), next(results), in_turn)
                else:
                    value = code.convert("zext", next(results), stored_type(type))
                address = code.offset(pointer, stored_type(type), copy * self.width)
                if streamed:  # volatile, so that LLVM does not merge it with its plain twin
                    align = min(self.width * stored_size(type), _CACHE_LINE)
                    code.do(f"store volatile {value}, ptr {address}, align {align}, !nontemporal !{{i32 1}}")
                else:
                    code.do(f"store {value}, ptr {address}, align {stored_size(parts_of(type)[0])}")
