"""A kernel that takes a row at a time, such as softmax: a pass for each sum or maximum, and one for the results.

The row stays in the cache between passes. A sum has the order of sums.py. A row may come in segments that lie apart, as
a channel does in a batch of images.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import product
from typing import NamedTuple, TypeAlias

from nolibm._codegen.llvm.control import in_default_mode
from nolibm._codegen.llvm.loops import new_module
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import Evaluator, prepare
from nolibm._codegen.llvm.strided import LOOP_PARAMETERS
from nolibm._codegen.llvm.sums import LANES, RUN, across, load, store, write_sums
from nolibm._codegen.llvm.text import Builder, Module, Register, element_type, splat
from nolibm._core.ir import Graph
from nolibm._core.ir.schedule import ancestors, schedule

_ON_STACK = 1 << 16  # bytes of scratch space
_LOWEST = "0xFFF0000000000000"
_Copies: TypeAlias = list[tuple[str, dict[int, Register]]]  # each vector's place in the row, and its nodes' values


class RowProgram(NamedTuple):
    """The graph's inputs are the operands, the row's length, and each fold's result. Its outputs are the results, and
    then each fold's operand. Length and sums are float64. Where a row holds NaN, its maximum is not specified."""

    graph: Graph
    along: tuple[bool, ...]  # for each operand, whether it is a row rather than one number for each row
    folds: tuple[str, ...]  # "sum" or "max"
    # If so, the job ends with two more operands, whose addresses are numbers of elements: a segment's length, and the
    # distance from its start to the next one's.
    is_segmented: bool = False

    @property
    def result_count(self) -> int:
        return len(self.graph.outputs) - len(self.folds)

    def varying(self) -> set[int]:
        """The nodes that change along a row."""
        found: set[int] = set()
        for i, node in enumerate(self.graph.nodes):
            is_row = node.op == "input" and node.position < len(self.along) and self.along[node.position]
            if is_row or not found.isdisjoint(node.args):
                found.add(i)
        return found


def scratch_size(length: int) -> int:
    """The bytes for a sum's terms, padded to a whole vector, and for its runs' totals; or 0 if the stack has room."""
    size = (length + length // RUN + 2 * LANES) // LANES * LANES * 8
    return size if size > _ON_STACK else 0


def scratch_space(code: Builder) -> str:
    """In a job's loop, the space that `scratch_size` asked for, or else some on the stack."""
    own, given = code.let(f"alloca [{_ON_STACK} x i8], align 64"), code.word("%data", 1, "ptr")
    return code.let(f"select i1 {code.let(f'icmp eq ptr {given}, null')}, ptr {own}, ptr {given}")


def rows_module(program: RowProgram, machine: Machine) -> Module:
    """A module whose function `rows` is a loop for jobs.py. Its elements are rows, none of which may be empty."""
    module = new_module(machine)
    _RowLoop(module, program._replace(graph=prepare(program.graph, machine)), machine).write()
    write_sums(module, machine)
    return module


class _RowLoop:
    def __init__(self, module: Module, program: RowProgram, machine: Machine) -> None:
        self.code = code = module.function(f"void @rows({LOOP_PARAMETERS})")
        self.program, self.graph, self.machine, self.varying = program, program.graph, machine, program.varying()
        self.highest = code.let(f"alloca [{8 * LANES} x i8], align 64")
        self.length, self.scratch = code.word("%data"), scratch_space(code)
        self.kept: int | None = None  # the node whose values are in the scratch space
        self.shift = ""  # in a pass over segments, how many elements of other rows lie before the current one

    def write(self) -> None:
        code = self.code
        with in_default_mode(code, self.machine), code.each(code.word("%count")) as row:
            self._row(row)
        code.do("ret void")

    def _row(self, row: str) -> None:
        code, graph, program = self.code, self.graph, self.program
        arity, count = len(program.along), program.result_count
        strides = (code.word("%strides", k) for k in range(arity + count))
        self.rows = [code.stepped(code.word("%pointers", k, "ptr"), row, stride) for k, stride in enumerate(strides)]
        elements = map(element_type, graph.input_types)
        known = [Register(e, 0, code.field(at, 0, e)) for e, at in zip(elements, self.rows[:arity], strict=False)]
        known.append(code.convert("sitofp", Register("i64", 0, self.length), "double"))
        self.once = Evaluator(code, graph, self.machine, [known])
        for how, node in zip(program.folds, graph.outputs[count:], strict=True):
            known.append(self._sum(node) if how == "sum" else self._maximum(node))
        self._results(list(zip(graph.outputs, self.rows[arity:], strict=False)))

    def _results(self, results: Sequence[tuple[int, str]]) -> None:
        rows = [(node, place) for node, place in results if node in self.varying]

        def write(copies: _Copies, mask: Register | None) -> None:
            for (i, values), (node, place) in product(copies, rows):
                store(self.code, values[node], self._in_memory(place, node), i, mask)

        if rows:
            self._pass([node for node, _ in rows], write)
        for node, place in results:
            if node not in self.varying:
                self.code.do(f"store {self._scalars([node])[node]}, ptr {place}")

    def _scalars(self, nodes: Iterable[int]) -> dict[int, Register]:
        self.once.run(schedule(self.graph, nodes, frozenset(self.once.values[0])))
        return self.once.values[0]

    def _sum(self, node: int) -> Register:
        code, element = self.code, element_type(self.graph.nodes[node].type)

        def keep(copies: _Copies, mask: Register | None) -> None:
            for i, values in copies:
                store(self.code, values[node], self.scratch, i, mask if self.shift else None)
                if not (mask or self.shift) and self.machine.arch == "x86_64":
                    self._prefetch(i)

        if (source := self.graph.nodes[node]).op == "input" and not self.program.is_segmented:
            terms = self.rows[source.position]
        else:
            if self.kept is not None and self.graph.nodes[self.kept].type.bits < source.type.bits:
                self.kept = None  # the wider terms would overwrite its values before they are read
            self._pass([node], keep)
            terms, self.kept = self.scratch, node
        totals = code.offset(self.scratch, "double", self.length)
        total = code.let(f"call double @sum.{element}(ptr {terms}, i64 {self.length}, ptr {totals})")
        return Register("double", 0, total)

    def _prefetch(self, i: str) -> None:
        """While a pass computes in the cache, memory brings the first operand's next row and the first result's."""
        code = self.code
        following = code.offset(self.rows[0], "i8", code.word("%strides"))
        ends = (following, self.graph.input_types[0]), (self.rows[len(self.program.along)], self.graph.output_types[0])
        for row, type in ends if self.graph.outputs[0] in self.varying else ends[:1]:
            code.prefetch(code.offset(row, element_type(type), i))

    def _maximum(self, node: int) -> Register:
        code, lowest = self.code, splat(element_type(self.graph.nodes[node].type), LANES, _LOWEST)

        def larger(a: Register, b: Register) -> Register:
            return code.select(code.binary("fcmp ogt", a, b), a, b)

        def so_far() -> Register:
            return lowest._replace(name=code.field(self.highest, 0, lowest.type))

        def update(copies: _Copies, mask: Register | None) -> None:
            value = reduce(larger, (values[node] for _, values in copies))
            value = code.select(mask, value, lowest) if mask else value
            code.do(f"store {larger(value, so_far())}, ptr {self.highest}")

        code.do(f"store {lowest}, ptr {self.highest}")
        self._pass([node], update)
        return across(code, so_far(), larger)

    def _pass(self, roots: Sequence[int], use: Callable[[_Copies, Register | None], None]) -> None:
        """Evaluate the roots along the row, a few vectors at a time, and hand those to `use` with any mask."""
        code, nodes = self.code, self.graph.nodes
        fixed = {i for i, node in enumerate(nodes) if i not in self.varying and node.op != "const"}
        inputs = {i: self.rows[nodes[i].position] for i in self.varying if nodes[i].op == "input"}
        stored = {*inputs} if self.kept is None else {*inputs, self.kept}
        known = frozenset(fixed | stored)
        used = {*roots, *(arg for i in ancestors(self.graph, roots, known, repairs=True) for arg in nodes[i].args)}
        scalars = self._scalars(sorted(used & fixed))
        spread = {i: code.spread(scalars[i], LANES) for i in sorted(used & fixed)}

        def evaluate(places: Sequence[str], mask: Register | None) -> None:
            evaluator = Evaluator(code, self.graph, self.machine, [[splat("i1", LANES, 0)]] * len(places))
            for values, at in zip(evaluator.values, places, strict=True):
                values |= spread
                for i in sorted(used & stored):
                    row = self._in_memory(inputs[i], i) if i in inputs else self.scratch
                    values[i] = load(code, row, at, mask, element_type(nodes[i].type))
            evaluator.run(schedule(self.graph, roots, known))
            use(list(zip(places, evaluator.values, strict=True)), mask)

        widest = max(nodes[i].type.bits for i in used & self.varying)
        block = max(4 * self.machine.vector_bits // max(widest, 32), LANES)  # four registers
        with self._each_segment() as (start, length):
            whole = code.let(f"and i64 {length}, {-block}")
            with code.each(whole, block) as i:
                first = code.let(f"add i64 {start}, {i}")
                evaluate([code.let(f"add i64 {first}, {k}") for k in range(0, block, LANES)], None)
            with code.each(code.let(f"sub i64 {length}, {whole}"), LANES) as i:
                at = code.let(f"add i64 {whole}, {i}")
                mask = code.first_lanes(code.let(f"sub i64 {length}, {at}"), LANES)
                evaluate([code.let(f"add i64 {start}, {at}")], mask)

    @contextmanager
    def _each_segment(self) -> Iterator[tuple[str, str]]:
        """Run the block's code for each segment's place in the row and its length."""
        code, program = self.code, self.program
        if not program.is_segmented:
            yield "0", self.length
            return
        length, distance = (code.word("%pointers", len(program.along) + program.result_count + k) for k in range(2))
        with code.each(code.let(f"udiv i64 {self.length}, {length}")) as k:
            self.shift = code.let(f"mul i64 {k}, {code.let(f'sub i64 {distance}, {length}')}")
            yield code.let(f"mul i64 {k}, {length}"), length

    def _in_memory(self, row: str, node: int) -> str:
        """The address from which the current segment's elements lie at their places in the row."""
        return self.code.offset(row, element_type(self.graph.nodes[node].type), self.shift) if self.shift else row
