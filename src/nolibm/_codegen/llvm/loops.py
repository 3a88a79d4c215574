"""The array function `void name(const T *input..., T *output..., size_t n)`.

It has two loops. The usual loop takes a long stretch, whose few rare lanes are then mended. The general loop, which
branches to the repairs, does that mending, and takes the stretches in which many lanes are rare.
"""

from collections.abc import Sequence
from functools import partial, reduce
from itertools import product
from math import lcm

from nolibm._codegen.llvm.accesses import CACHE_LINE, Arrays, arguments, copy_elements
from nolibm._codegen.llvm.choices import with_class_tests, with_directed_casts
from nolibm._codegen.llvm.deferred import Marks
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import Evaluator, prepare, stored_size, stored_type
from nolibm._codegen.llvm.shapes import Interleaving, choose_shape, tuned
from nolibm._codegen.llvm.subnormals import avoiding_subnormals, finds_subnormals
from nolibm._codegen.llvm.text import Builder, Module, Register
from nolibm._codegen.llvm.usual import Options, UsualLoop, pass_size
from nolibm._codegen.llvm.words import Variable, Word, both, choose
from nolibm._core.ir import Graph
from nolibm._core.ir.schedule import usual_conditions, usual_nodes

PADDING = 64  # elements; the most that one pass of a padded loop takes in float32 or float64
_STREAMED = 1 << 24  # bytes of one result, from which it would leave the caches unread
_TRIAL, _STRETCH = 512, 4096  # lanes that show whether rare ones are few; vectors that the usual loop then takes
_SHORT = 8  # vectors, up to which the general loop is quicker to start
_DENSE = 16  # trials' lengths that the general loop takes if they are many
_SAVED = 1 << 14  # bytes of stack for inputs that the results overwrite, and that the mending will need


def new_module(machine: Machine) -> Module:
    attributes = 'nounwind "no-builtins"'
    if machine.vector_bits > 128:  # a spilled register that straddles two pages makes a loop twice as slow
        attributes += f" alignstack={machine.vector_bits // 8}"
    if machine.vector_bits == 512:
        attributes += ' "min-legal-vector-width"="512" "prefer-vector-width"="512"'
    return Module(machine.triple, attributes)


def array_module(graph: Graph, machine: Machine, name: str, how: Interleaving | None = None) -> Module:
    """A module whose first function is the array function. An output may be the same array as an input."""
    return Loops(graph, machine, name, how).write()


def usual_module(
    graph: Graph, machine: Machine, how: Interleaving | None = None, *, bare: bool = False
) -> tuple[Module, int]:
    """A module with the usual loop alone, to be timed or modelled, and the elements in one pass of it.

    A bare loop has no code to save its inputs or to stream its result, and may end at a rare lane.
    """
    loops = Loops(graph, machine, "array", how)
    loops.write_usual("", bare=bare)
    return loops.module, pass_size(loops.shape.usual, loops.arrays.width)


def padded_module(graph: Graph, machine: Machine, name: str) -> Module:
    """The array function for short buffers of one type, each of which has room for `PADDING` more elements.

    It defers nothing, and has no code for an array's ends, so it is quick to compile and to enter. It overwrites the
    padding, in the inputs too. After the count it takes two addresses, from which the caller has just read that many
    elements and to which it will write them. It prefetches what follows the first and what lies at the second.
    """
    loops = Loops(graph, machine, name, None)
    if len(loops.graph) > 2 * len(usual_nodes(loops.graph, loops.graph.outputs)):  # most of it is rare code
        loops.shape = loops.shape._replace(general=1)
    return loops.write_padded()


class Loops:
    def __init__(self, graph: Graph, machine: Machine, name: str, how: Interleaving | None) -> None:
        how, careful = how or tuned(graph, machine), avoiding_subnormals(graph, machine)
        graph = prepare(graph, machine)
        self.general_graph = graph if careful is None else prepare(careful, machine)
        shape = choose_shape(graph, machine)
        self.shape = shape._replace(usual=how) if how and shape.lanes else shape
        self.module, self.graph, self.machine, self.name = new_module(machine), graph, machine, name
        self.arrays = Arrays(graph, shape.lanes)
        self.marks = Marks(machine, shape.lanes) if shape.lanes and usual_conditions(graph) else None
        fills_registers = shape.lanes * self.arrays.types[-1].bits >= 128
        self.streams = machine.arch == "x86_64" and len(graph.result_types) == 1 and fills_registers

    def write(self) -> Module:
        arrays, size = self.arrays, "i32" if self.machine.arch == "wasm32" else "i64"
        code = self.module.function(
            f"void @{self.name}({', '.join(f'ptr {p}' for p in arrays.pointers)}, {size} %size)"
        )
        count = Word(code, code.convert("zext", Register(size, 0, "%size"), "i64").name)
        self._general(self._define("void", "general"))
        if not self.shape.lanes:  # scalar code branches for each element, at little cost
            self._call(code, "general", arrays.pointers, count)
            code.do("ret void")
            return self.module
        self._drive(code, count)
        self._few(self._define("void", "few"))
        self.write_usual("internal ")
        if self.marks:
            code = self._define("i1", "mend", "ptr %marks")
            self.marks.mend(code, arrays, arrays.width * self.shape.general, partial(self._call, code, "general"))
        return self.module

    def write_padded(self) -> Module:
        """The padding gets copies of the first element, so that what was there before cannot start a rare path."""
        arrays, copies = self.arrays, self.shape.copies
        code = self.module.function(f"void @{self.name}{arguments(arrays.pointers, '%n', 'ptr %read', 'ptr %write')}")
        block, element = arrays.width * copies, stored_type(arrays.types[0])
        for pointer, end in zip(arrays.pointers[: arrays.arity], arrays.at(code, "%n"), strict=False):
            code.do(
                f"store {code.spread(Register(element, 0, code.field(pointer, 0, element)), block)}, ptr {end}, align 1"
            )
        streams = code.offset("%read", element, "%n"), "%write"
        is_short = self.shape.general == copies  # if not, a block with a rare lane is done again, out of line
        with code.each("%n", block) as i:
            for stream, line in product(streams, range(0, block * stored_size(arrays.types[0]), CACHE_LINE)):
                code.prefetch(code.offset(code.offset(stream, element, i), "i8", line))
            pointers = arrays.at(code, i)
            evaluator = Evaluator(code, self.graph, self.machine, arrays.load(code, pointers, copies))
            outputs = evaluator.run_all() if is_short else evaluator.run_usual(partial(code.divert, rare="redo"))
            arrays.store(code, pointers, outputs)
            if not is_short:
                code.do("br label %stored")
                code.start("redo")
                self._call(code, "general", pointers, block)
                code.enter("stored")
                self._general(self._define("void", "general"))
        code.do("ret void")
        return self.module

    def write_usual(self, linkage: str, *, bare: bool = False) -> None:
        arrays, how, saved = self.arrays, self.shape.usual, [f"%saved{k}" for k in range(self.arrays.arity)]
        parameters = arguments(arrays.pointers, "%n", "ptr %marks", "i1 %stream", *(f"ptr {name}" for name in saved))
        # For AMD's cores LLVM would schedule once more, after it has allocated the registers.
        tuning = ' "tune-cpu"="x86-64-v4"' if how.passing == "pinned" and self.machine.is_amd else ""
        code = self.module.function(f"{linkage}void @{self.name}.usual{parameters}", f"noinline{tuning}")
        stream = "%stream" if self.streams and not bare else None
        options = Options(saved if self.marks and not bare else (), stream, is_model=bare)
        graph = with_class_tests(
            with_directed_casts(self.graph, self.machine, arrays.lanes), self.machine, arrays.lanes
        )
        UsualLoop(code, graph, self.machine, arrays, how, options).write()

    def write_general(self, module: Module, copies: int) -> int:
        """Write only the general loop, into a module. Returns the number of which its count must be a multiple."""
        self.module, self.shape = module, self.shape._replace(general=copies if self.shape.lanes else 1)
        self._general(self._define("void", "general"))
        return self.arrays.width * self.shape.general

    def _define(self, result: str, part: str, *more: str) -> Builder:
        parameters = arguments(self.arrays.pointers, "%n", *more)
        return self.module.function(f"internal {result} @{self.name}.{part}{parameters}", "noinline")

    def _call(self, code: Builder, part: str, pointers: Sequence[str], count: Word | int, *more: str) -> None:
        code.do(f"call void @{self.name}.{part}{arguments(pointers, count, *more)}")

    def _drive(self, code: Builder, count: Word) -> None:
        arrays, block = self.arrays, self.arrays.width * self.shape.general
        unit = lcm(block, pass_size(self.shape.usual, arrays.width))
        stream, first = self._start_streaming(code, count) if self.streams else ("false", Word(code, 0))
        whole = (count - first) & -block
        units = choose(code, whole > _SHORT * arrays.width, whole - whole % unit, 0)
        if self.marks or self.general_graph is not self.graph:
            self._alternate(code, arrays.at(code, first), units, unit, stream)
        else:
            self._usual(code, arrays.at(code, first), units, "null", stream, ["null"] * arrays.arity)
        self._call(code, "general", arrays.at(code, first + units), whole - units)
        end = first + whole
        self._call(code, "few", arrays.at(code, end), count - end)
        if self.streams:
            with code.when(stream):
                code.intrinsic("llvm.x86.sse.sfence", "void")
        code.do("ret void")

    def _alternate(self, code: Builder, pointers: list[str], count: Word, unit: int, stream: str) -> None:
        """A short trial of the usual loop decides which loop takes the long stretch after it."""
        arrays, inputs = self.arrays, self.arrays.types[: self.arrays.arity]
        lengths = _TRIAL, _STRETCH * arrays.width, _SAVED // sum(map(stored_size, inputs))
        trial, stretch, kept = (max(length // unit, 1) * unit for length in lengths)
        marks, saved, longest = "null", ["null"] * arrays.arity, Word(code, stretch)
        if self.marks:  # the last pass of a pipeline may mark and save one more unit
            marks, buffers = self.marks.allocate(code, stretch + unit), arrays.buffers(code, kept + unit, inputs)
            overwrites = self._overwrites(code, pointers, count)
            saved = [code.let(f"select i1 {overwrites}, ptr {buffer}, ptr null") for buffer in buffers]
            longest = choose(code, overwrites, min(kept, stretch), stretch)
        allowed = Variable(code)
        allowed.set(choose(code, count > 4 * trial, longest.at_most(trial), longest))  # a short array is its own trial
        with code.each(count.name, "%advance") as i:
            start, left = arrays.at(code, i, pointers), count - Word(code, i)
            done, is_dense = left.at_most(allowed.get()), "false"
            if self.general_graph is not self.graph:
                is_dense = finds_subnormals(code, arrays, start[0], left.at_most(longest))
                done = choose(code, is_dense, 0, done)
            self._usual(code, start, done, marks, stream, saved)
            if self.marks:
                either = zip(saved, start, strict=False)
                read = (code.let(f"select i1 {overwrites}, ptr {copy}, ptr {array}") for copy, array in either)
                operands = arguments([*read, *start[arrays.arity :]], done, f"ptr {marks}")
                is_dense = code.let(f"or i1 {is_dense}, {code.let(f'call i1 @{self.name}.mend{operands}')}")
            allowed.set(choose(code, is_dense, longest.at_most(trial), longest))
            rest = choose(code, is_dense, (left - done).at_most(_DENSE * trial), 0)
            self._call(code, "general", arrays.at(code, done, start), rest)
            code.let(f"add i64 {done}, {rest}", "%advance")

    def _usual(
        self, code: Builder, pointers: list[str], count: Word, marks: str, stream: str, saved: list[str]
    ) -> None:
        with code.when(count > 0):
            self._call(code, "usual", pointers, count, f"ptr {marks}", f"i1 {stream}", *(f"ptr {at}" for at in saved))

    def _overwrites(self, code: Builder, pointers: list[str], count: Word) -> str:
        """Whether any result shares memory with any input."""
        starts, ends = (
            [Word(code, code.let(f"ptrtoint ptr {pointer} to i64")) for pointer in places]
            for places in (pointers, self.arrays.at(code, count, pointers))
        )
        pairs = product(range(self.arrays.arity), range(self.arrays.arity, len(starts)))
        overlaps = (both(code, starts[i] < ends[j], starts[j] < ends[i]) for i, j in pairs)
        return reduce(lambda a, b: code.let(f"or i1 {a}, {b}"), overlaps)

    def _start_streaming(self, code: Builder, count: Word) -> tuple[str, Word]:
        """Whether the result is to pass by the caches, and if so, how many elements lead up to a cache line."""
        *inputs, result = self.arrays.pointers
        size, address = stored_size(self.arrays.types[-1]), Word(code, code.let(f"ptrtoint ptr {result} to i64"))
        apart = (code.let(f"icmp ne ptr {source}, {result}") for source in inputs)  # in place, it is cached already
        stream = both(code, count > _STREAMED // size - 1, (address & (size - 1)).equals(0), *apart)
        first = choose(code, stream, ((Word(code, 0) - address) & (CACHE_LINE - 1)) // size, 0)
        self._call(code, "few", self.arrays.pointers, first)
        return stream, first

    def _few(self, code: Builder) -> None:
        """Elements go through buffers, padded with a copy of one, so that no byte past an array is touched."""
        arrays, block = self.arrays, self.arrays.width * self.shape.general
        buffers = arrays.buffers(code, block)
        with code.each("%n", block) as i:
            count = code.smaller(code.let(f"sub i64 %n, {i}"), block)
            operands = list(zip(arrays.types, arrays.at(code, i), buffers, strict=True))
            for type, array, buffer in operands[: arrays.arity]:
                step, element = str(stored_size(type)), f"i{8 * stored_size(type)}"
                first = Register(element, 0, code.let(f"load {element}, ptr {array}, align 1"))
                code.do(f"store {code.spread(first, block)}, ptr {buffer}, align 1")
                copy_elements(code, type, count, (array, step), (buffer, step))
            self._call(code, "general", buffers, block)
            for type, array, buffer in operands[arrays.arity :]:
                step = str(stored_size(type))
                copy_elements(code, type, count, (buffer, step), (array, step))
        code.do("ret void")

    def _general(self, code: Builder) -> None:
        arrays, copies = self.arrays, self.shape.general
        with code.each("%n", arrays.width * copies) as i:
            pointers = arrays.at(code, i)
            evaluator = Evaluator(code, self.general_graph, self.machine, arrays.load(code, pointers, copies))
            arrays.store(code, pointers, evaluator.run_all())
        code.do("ret void")
