"""A kernel that takes a row at a time, such as softmax: a pass for each sum or maximum, and one for the results.

The row stays in the cache between passes. A sum has the order of fold.py's, with three of its levels in registers at
once. Missing partners are -0, which changes nothing that it is added to.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import product
from typing import NamedTuple, TypeAlias

from nolibm._codegen.llvm.fold import RUN
from nolibm._codegen.llvm.jit import load
from nolibm._codegen.llvm.loops import new_module
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.memory import Code
from nolibm._codegen.llvm.operations import Evaluator, prepare
from nolibm._codegen.llvm.strided import in_default_mode
from nolibm._codegen.llvm.text import Builder, Module, Register, element_type, splat, vector
from nolibm._core.ir import Graph
from nolibm._core.ir.schedule import ancestors, schedule

_LANES, _RADIX = 16, 8
_ON_STACK = 1 << 16  # bytes of scratch space
_LOWEST, _ABSENT = "0xFFF0000000000000", "-0.0"
_Copies: TypeAlias = list[tuple[str, dict[int, Register]]]  # each vector's place in the row, and its nodes' values


class RowProgram(NamedTuple):
    """The graph's inputs are the operands, the row's length, and each fold's result. Its outputs are the results, and
    then each fold's operand. Length and sums are float64. Where a row holds NaN, its maximum is not specified."""

    graph: Graph
    along: tuple[bool, ...]  # for each operand, whether it is a row rather than one number for each row
    folds: tuple[str, ...]  # "sum" or "max"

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
    """In bytes: a sum's terms and its runs' totals, each padded to a whole vector. 0 if the stack has room."""
    size = (length + length // RUN + 4 * _LANES) // _LANES * _LANES * 8
    return size if size > _ON_STACK else 0


def compile_rows(program: RowProgram, machine: Machine) -> Code:
    """A loop for team.py, whose elements are rows. None may be empty."""
    module = new_module(machine)
    _RowLoop(module, program._replace(graph=prepare(program.graph, machine)), machine).write()
    for element in ("float", "double"):
        _write_step(module, element, machine)
        _write_fold(module, element)
        _write_sum(module, element)
    return load(str(module), "rows", machine)


class _RowLoop:
    def __init__(self, module: Module, program: RowProgram, machine: Machine) -> None:
        self.code = module.function("void @rows(ptr %pointers, ptr %count, ptr %strides, ptr %data)")
        self.program, self.graph, self.machine, self.varying = program, program.graph, machine, program.varying()
        code = self.code
        self.highest, own = (code.let(f"alloca [{size} x i8], align 64") for size in (8 * _LANES, _ON_STACK))
        self.length, given = code.field("%data", 0, "i64"), code.field("%data", 8)
        self.scratch = code.let(f"select i1 {code.let(f'icmp eq ptr {given}, null')}, ptr {own}, ptr {given}")
        self.kept: int | None = None  # the node whose values are in the scratch space

    def write(self) -> None:
        code = self.code
        with in_default_mode(code, self.machine):
            code.loop(code.field("%count", 0, "i64"), self._row)
        code.do("ret void")

    def _row(self, row: str) -> int:
        code, graph, program = self.code, self.graph, self.program
        arity, count = len(program.along), program.result_count
        self.rows = [
            code.offset(code.field("%pointers", 8 * k), "i8", code.let(f"mul i64 {row}, {stride}"))
            for k, stride in enumerate(code.field("%strides", 8 * k, "i64") for k in range(arity + count))
        ]
        elements = map(element_type, graph.input_types)
        known = [Register(e, 0, code.field(at, 0, e)) for e, at in zip(elements, self.rows[:arity], strict=False)]
        known.append(code.convert("sitofp", Register("i64", 0, self.length), "double"))
        self.once = Evaluator(code, graph, self.machine, [known])
        for how, node in zip(program.folds, graph.outputs[count:], strict=True):
            known.append(self._sum(node) if how == "sum" else self._maximum(node))
        self._results(list(zip(graph.outputs, self.rows[arity:], strict=False)))
        return 1

    def _results(self, results: Sequence[tuple[int, str]]) -> None:
        rows = [(node, place) for node, place in results if node in self.varying]

        def store(copies: _Copies, mask: Register | None) -> None:
            for (i, values), (node, place) in product(copies, rows):
                self._store(values[node], place, i, mask)

        if rows:
            self._pass([node for node, _ in rows], store)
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
                terms = code.select(mask, values[node], splat(element, _LANES, _ABSENT)) if mask else values[node]
                self._store(terms, self.scratch, i, None)
                if not mask and self.machine.arch == "x86_64":
                    self._prefetch(i)

        if (source := self.graph.nodes[node]).op == "input":  # one run of whole vectors is summed where it lies
            odd = code.let(f"icmp ne i64 {code.let(f'and i64 {self.length}, {-RUN | _LANES - 1}')}, 0")
            with code.when(odd):
                self._pass([node], keep)
            terms, self.kept = code.let(f"select i1 {odd}, ptr {self.scratch}, ptr {self.rows[source.position]}"), None
        else:
            self._pass([node], keep)
            terms, self.kept = self.scratch, node
        return Register("double", 0, code.let(f"call double @sum.{element}(ptr {terms}, i64 {self.length})"))

    def _prefetch(self, i: str) -> None:
        """While a pass computes in the cache, memory brings the first operand's next row and the first result's."""
        code = self.code
        following = code.offset(self.rows[0], "i8", code.field("%strides", 0, "i64"))
        ends = (following, self.graph.input_types[0]), (self.rows[len(self.program.along)], self.graph.output_types[0])
        for row, type in ends[: 1 + (self.graph.outputs[0] in self.varying)]:
            code.prefetch(code.offset(row, element_type(type), i))

    def _maximum(self, node: int) -> Register:
        code, lowest = self.code, splat(element_type(self.graph.nodes[node].type), _LANES, _LOWEST)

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
        return _across(code, so_far(), larger)

    def _pass(self, roots: Sequence[int], use: Callable[[_Copies, Register | None], None]) -> None:
        """Evaluate the roots along the row, a few vectors at a time, and hand those to `use` with any mask."""
        code, nodes = self.code, self.graph.nodes
        fixed = {i for i, node in enumerate(nodes) if i not in self.varying and node.op != "const"}
        inputs = {i: self.rows[nodes[i].position] for i in self.varying if nodes[i].op == "input"}
        stored = ({} if self.kept is None else {self.kept: self.scratch}) | inputs
        known = frozenset(fixed | stored.keys())
        used = {*roots, *(arg for i in ancestors(self.graph, roots, known, repairs=True) for arg in nodes[i].args)}
        scalars = self._scalars(sorted(used & fixed))
        spread = {i: self._spread(scalars[i]) for i in sorted(used & fixed)}

        def evaluate(places: Sequence[str], mask: Register | None) -> None:
            evaluator = Evaluator(code, self.graph, self.machine, [[splat("i1", _LANES, 0)]] * len(places))
            for values, at in zip(evaluator.values, places, strict=True):
                values |= spread | {i: self._load(i, stored[i], at, mask) for i in sorted(used & stored.keys())}
            evaluator.run(schedule(self.graph, roots, known))
            use(list(zip(places, evaluator.values, strict=True)), mask)

        widest = max(nodes[i].type.bits for i in used & self.varying)
        block = max(4 * self.machine.vector_bits // max(widest, 32), _LANES)  # four registers
        whole = code.let(f"and i64 {self.length}, {-block}")

        def several(i: str) -> int:
            evaluate([code.let(f"add i64 {i}, {k}") for k in range(0, block, _LANES)], None)
            return block

        def last(i: str) -> int:
            at = code.let(f"add i64 {whole}, {i}")
            left = code.convert("trunc", Register("i64", 0, code.let(f"sub i64 {self.length}, {at}")), "i32")
            evaluate([at], code.binary("icmp slt", vector("i32", range(_LANES)), self._spread(left)))
            return _LANES

        code.loop(whole, several)
        code.loop(code.let(f"sub i64 {self.length}, {whole}"), last)

    def _spread(self, x: Register) -> Register:
        one = Register(x.element, 1, self.code.let(f"insertelement <1 x {x.element}> poison, {x}, i32 0"))
        return self.code.shuffle(one, one, [0] * _LANES)

    def _load(self, node: int, row: str, i: str, mask: Register | None) -> Register:
        code, zeros = self.code, Register(element_type(self.graph.nodes[node].type), _LANES, "zeroinitializer")
        at = Register("ptr", 0, code.offset(row, zeros.element, i))
        if not mask:
            return zeros._replace(name=code.let(f"load {zeros.type}, {at}, align 1"))
        return zeros._replace(name=code.intrinsic(_masked("load", zeros), zeros.type, at, _UNALIGNED, mask, zeros))

    def _store(self, value: Register, row: str, i: str, mask: Register | None) -> None:
        at = Register("ptr", 0, self.code.offset(row, value.element, i))
        if mask:
            self.code.intrinsic(_masked("store", value), "void", value, at, _UNALIGNED, mask)
        else:
            self.code.do(f"store {value}, {at}, align 1")


_UNALIGNED = Register("i32", 0, "1")


def _masked(access: str, x: Register) -> str:
    return f"llvm.masked.{access}.v{x.lanes}{ {'float': 'f32', 'double': 'f64'}.get(x.element, x.element) }.p0"


def _across(code: Builder, x: Register, join: Callable[[Register, Register], Register]) -> Register:
    """The lanes, joined by halves."""
    while x.lanes > 1:
        half = x.lanes // 2
        x = join(code.shuffle(x, x, range(half)), code.shuffle(x, x, range(half, x.lanes)))
    return Register(x.element, 0, code.let(f"extractelement {x}, i32 0"))


def _write_step(module: Module, element: str, machine: Machine) -> None:
    """Fold so many vectors to an eighth of the next power of two. Returns how many are left."""
    code = module.function(f"internal i64 @step.{element}(ptr %terms, i64 %count, ptr %sums)")
    absent, shape = module.table(element, [_ABSENT] * _LANES), Register(element, _LANES, "")
    ones = splat("double", _LANES, "1.0")
    ones = ones._replace(
        name=code.let(f"load volatile {ones.type}, ptr {module.table('double', ['1.0'] * _LANES)}, align 8")
    )
    last = Register("i64", 0, code.let(f"or i64 {code.let('sub i64 %count, 1')}, {_RADIX - 1}"))
    leading = code.intrinsic("llvm.ctlz.i64", "i64", last, Register("i1", 0, "false"))
    left = code.let(f"shl i64 1, {code.let(f'sub i64 {65 - _RADIX.bit_length()}, {leading}')}")

    def term(j: str, k: int) -> Register:
        index = code.let(f"add i64 {j}, {code.let(f'mul i64 {left}, {k}')}")
        inside = code.let(f"icmp ult i64 {index}, %count")
        at = code.let(f"select i1 {inside}, ptr {code.offset('%terms', shape.type, index)}, ptr {absent}")
        return code.convert("fpext", shape._replace(name=code.let(f"load {shape.type}, ptr {at}, align 1")), "double")

    def tree(j: str, k: int, distance: int) -> Register:
        if distance == _RADIX:
            return term(j, k)
        a, b = tree(j, k, 2 * distance), tree(j, k + distance, 2 * distance)
        if element == "float" and machine.has_fma:  # AMD's adders also convert, so its multipliers do the adding
            return a._replace(name=code.intrinsic(f"llvm.fma.v{_LANES}f64", a.type, a, ones, b))
        return code.binary("fadd", a, b)

    def fold(j: str) -> int:
        total = tree(j, 0, 1)
        code.do(f"store {total}, ptr {code.offset('%sums', total.type, j)}, align 1")
        return 1

    code.loop(left, fold)
    code.do(f"ret i64 {left}")


def _write_fold(module: Module, element: str) -> None:
    """The sum of one run, whose last vector is padded."""
    code = module.function(f"internal double @fold.{element}(ptr %terms, i64 %length, ptr %sums)")
    count = code.let(f"udiv i64 {code.let(f'add i64 %length, {_LANES - 1}')}, {_LANES}")
    first = code.let(f"call i64 @step.{element}(ptr %terms, i64 {count}, ptr %sums)")
    code.do("br label %test")
    code.start("test")
    left = code.let(f"phi i64 [{first}, %entry], [%fewer, %again]")
    code.do(f"br i1 {code.let(f'icmp ugt i64 {left}, 1')}, label %again, label %lanes")
    code.start("again")
    code.do(f"%fewer = call i64 @step.double(ptr %sums, i64 {left}, ptr %sums)")
    code.do("br label %test")
    code.start("lanes")
    last = Register("double", _LANES, code.let(f"load <{_LANES} x double>, ptr %sums, align 1"))
    code.do(f"ret {_across(code, last, lambda a, b: code.binary('fadd', a, b))}")


def _write_sum(module: Module, element: str) -> None:
    """The sum of a row in the scratch space, which it leaves as it is."""
    code = module.function(f"internal double @sum.{element}(ptr %terms, i64 %length)")
    sums = code.let(f"alloca [{RUN // _RADIX} x double], align 64")
    code.do(f"br i1 {code.let(f'icmp ule i64 %length, {RUN}')}, label %short, label %long")
    code.start("short")
    code.do(f"ret double {code.let(f'call double @fold.{element}(ptr %terms, i64 %length, ptr {sums})')}")
    code.start("long")
    totals = code.offset("%terms", "double", code.let(f"add i64 %length, {_LANES}"))
    runs = code.let(f"udiv i64 {code.let(f'add i64 %length, {RUN - 1}')}, {RUN}")
    code.do(f"store {splat('double', _LANES, _ABSENT)}, ptr {code.offset(totals, 'double', runs)}, align 1")

    def fold_run(k: str) -> int:
        start = code.let(f"mul i64 {k}, {RUN}")
        terms, length = code.offset("%terms", element, start), code.smaller(code.let(f"sub i64 %length, {start}"), RUN)
        total = code.let(f"call double @fold.{element}(ptr {terms}, i64 {length}, ptr {sums})")
        code.do(f"store double {total}, ptr {code.offset(totals, 'double', k)}")
        return 1

    code.loop(runs, fold_run)
    code.do(f"ret double {code.let(f'call double @fold.double(ptr {totals}, i64 {runs}, ptr {totals})')}")
