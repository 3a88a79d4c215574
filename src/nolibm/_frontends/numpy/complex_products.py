"""The loop of `multiply` and `square` on complex numbers, which do too little to pay for a general loop's work.

It multiplies vectors whose parts stay in turn, for as long as every product is finite. Those have the bits of the
function's graph and signal nothing. The graph takes what is left: one element at a time for `prod`, `cumprod` and short
rows, and otherwise through the flagged loop.
"""

from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

from nolibm._codegen.llvm.control import in_default_mode
from nolibm._codegen.llvm.loops import new_module
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import Evaluator, prepare
from nolibm._codegen.llvm.strided import LOOP_PARAMETERS
from nolibm._codegen.llvm.text import Builder, Register, element_type, foreign_call
from nolibm._core.ir import Graph
from nolibm._frontends.numpy.flagged import raise_flags
from nolibm._runtime.kernels import Source

_COPIES = 8  # vectors whose products share one test
_AHEAD = 1024  # bytes, for prefetching


class _Operand(NamedTuple):
    pointer: str
    stride: str | int  # in bytes; an int if the code is written for that one


def product_loop(graph: Graph, machine: Machine) -> Source:
    """The graph's last result holds its exceptions. The address of its flagged loop is named `flagged`."""
    module = new_module(machine)
    _Writer(module.function(f"void @products({LOOP_PARAMETERS})"), graph, machine).write()
    return Source(str(module), "products")


class _Writer:
    def __init__(self, code: Builder, graph: Graph, machine: Machine) -> None:
        self.code, self.graph, self.machine = code, graph, machine
        self.element, self.size = element_type(graph.input_types[0]), graph.operand_types[0].bits // 8
        self.width = machine.vector_bits // (8 * self.size)  # complex numbers in a vector
        self.count = len(graph.operand_types) + 1
        self.done, self.seen, self.rest = (code.let(f"alloca [{size} x i64]") for size in (1, 1, self.count + 1))
        code.do("%sink = alloca double")
        self.pointers = [code.word("%pointers", k, "ptr") for k in range(self.count)]
        self.strides = [code.word("%strides", k) for k in range(self.count)]

    def _all(self, *tests: str, join: str = "and") -> str:
        return reduce(lambda a, b: self.code.let(f"{join} i1 {a}, {b}"), map(self.code.let, tests))

    def _at(self, i: str) -> list[str]:
        return [
            self.code.stepped(pointer, i, stride) for pointer, stride in zip(self.pointers, self.strides, strict=True)
        ]

    def write(self) -> None:
        code, n = self.code, self.code.word("%count")
        follows = f"icmp eq ptr {self.pointers[-1]}, {code.offset(self.pointers[0], 'i8', self.strides[0])}"
        is_chain = self._all(f"icmp eq i64 {self.strides[-1]}, 0", follows, join="or")
        code.set_word(self.done, 0, 0)
        code.do(f"store i8 0, ptr {self.seen}")
        with in_default_mode(code, self.machine):
            with code.when(self._all(f"xor i1 {is_chain}, true", f"icmp uge i64 {n}, {self.width}")):
                self._while_finite(n)
            done = code.word(self.done)
            starts, left = self._at(done), code.let(f"sub i64 {n}, {done}")
            is_serial = code.let(f"or i1 {is_chain}, {code.let(f'icmp ult i64 {left}, {_COPIES * self.width}')}")
            with code.when(is_serial), code.each(left) as i:
                self._one(self._at(code.let(f"add i64 {done}, {i}")))
        with code.either(is_serial) as otherwise:
            raise_flags(code, Register("i8", 1, code.let(f"load <1 x i8>, ptr {self.seen}")))
            otherwise()
            for k, start in enumerate(starts):
                code.set_word(self.rest, k, start, "ptr")
            code.set_word(self.rest, self.count, left)
            arguments = self.rest, code.offset(self.rest, "i64", self.count), "%strides", "null"
            foreign_call(code, code.address("flagged"), "void", *(f"ptr {each}" for each in arguments))
        code.do("ret void")

    def _while_finite(self, n: str) -> None:
        """The factors commute, so a scalar is taken as the second."""
        code, (*sources, target) = self.code, map(_Operand, self.pointers, self.strides)
        is_swapped = code.let(f"icmp eq i64 {sources[0].stride}, 0")
        z, w = (
            _Operand(
                code.let(f"select i1 {is_swapped}, ptr {other.pointer}, ptr {own.pointer}"),
                code.let(f"select i1 {is_swapped}, i64 {other.stride}, i64 {own.stride}"),
            )
            for own, other in ((sources[0], sources[-1]), (sources[-1], sources[0]))
        )
        choices = [(self.size, self.size, self.size), *([(self.size, 0, self.size)] if len(sources) > 1 else [])]
        operands, finished = (z, w, target), code.fresh("finished")
        for strides in choices:
            with code.when(
                self._all(*(f"icmp eq i64 {x.stride}, {s}" for x, s in zip(operands, strides, strict=True)))
            ):
                known = [x._replace(stride=s) for x, s in zip(operands, strides, strict=True)]
                for copies in (_COPIES, 1):
                    self._blocks(n, known if len(sources) > 1 else known[::2], copies, finished)
                code.do(f"br label %{finished}")
                code.start(code.fresh("unreached"))
        self._blocks(n, operands if len(sources) > 1 else operands[::2], 1, finished)
        code.enter(finished)

    def _blocks(self, n: str, operands: Sequence[_Operand], copies: int, stopped: str) -> None:
        """Go on in whole blocks of so many vectors. A block is stored only if all of it is finite."""
        code, block, first = self.code, copies * self.width, self.code.word(self.done)
        *sources, target = operands
        scalar = self._gather(sources[-1], "0") if sources[-1].stride == 0 else None
        with code.each(code.let(f"and i64 {code.let(f'sub i64 {n}, {first}')}, {-block}"), block) as j:
            start = code.let(f"add i64 {first}, {j}")
            *places, end = (code.let(f"add i64 {start}, {k * self.width}") for k in range(copies + 1))
            products = []
            for i in places:
                for x in operands:
                    if x.stride == self.size:
                        code.prefetch(code.offset(self._addresses(x, i)[0], "i8", _AHEAD))
                z = self._gather(sources[0], i)
                products.append(self._product(z, scalar or (self._gather(sources[1], i) if sources[1:] else z)))
            total = reduce(partial(code.binary, "fadd"), products)
            zeros = code.binary("fsub", total, total)
            code.require(code.let(f"xor i1 {code.any([code.binary('fcmp uno', zeros, zeros)])}, true"), stopped)
            for i, product in zip(places, products, strict=True):
                addresses = self._addresses(target, i)
                for k, address in enumerate(addresses):
                    lanes = product.lanes // len(addresses)
                    piece = code.shuffle(product, product, range(k * lanes, (k + 1) * lanes))
                    code.do(f"store {piece}, ptr {address}, align 1")
            code.set_word(self.done, 0, end)

    def _addresses(self, x: _Operand, i: str) -> list[str]:
        """The address of the vector at i, or of each of its numbers unless they are known to lie side by side."""
        start = self.code.stepped(x.pointer, i, str(x.stride))
        count = 1 if x.stride == self.size else self.width
        return [self.code.stepped(start, str(k), str(x.stride)) for k in range(count)]

    def _gather(self, x: _Operand, i: str) -> Register:
        addresses = self._addresses(x, i)
        piece = Register(self.element, 2 * self.width // len(addresses), "")
        loads = (self.code.let(f"load {piece.type}, ptr {address}, align 1") for address in addresses)
        return self.code.concatenate([piece._replace(name=name) for name in loads])

    def _product(self, z: Register, w: Register) -> Register:
        """(a, b) (c, c) -+ (b, a) (d, d)."""
        code, lanes = self.code, range(z.lanes)
        direct = code.binary("fmul", z, code.shuffle(w, w, [k & -2 for k in lanes]))
        swapped = code.shuffle(z, z, [k ^ 1 for k in lanes])
        crossed = code.binary("fmul", swapped, code.shuffle(w, w, [k | 1 for k in lanes]))
        real, imag = (code.binary(instruction, direct, crossed) for instruction in ("fsub", "fadd"))
        return code.shuffle(real, imag, [k + z.lanes * (k % 2) for k in lanes])

    def _one(self, starts: Sequence[str]) -> None:
        code = self.code
        *sources, real, imag = (code.offset(start, self.element, side) for start in starts for side in (0, 1))
        inputs = [Register(self.element, 0, code.let(f"load {self.element}, ptr {at}, align 1")) for at in sources]
        ((*parts, flags),) = Evaluator(code, prepare(self.graph, self.machine), self.machine, [inputs]).run_all()
        for part, place in zip(parts, (real, imag), strict=True):
            code.do(f"store {part}, ptr {place}, align 1")
        before = code.let(f"load i8, ptr {self.seen}")
        code.do(f"store i8 {code.let(f'or {flags}, {before}')}, ptr {self.seen}")
