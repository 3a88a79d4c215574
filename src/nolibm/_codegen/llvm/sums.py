"""The one order of summation: in float64, by halves, in runs of RUN whose totals are then summed likewise.

Each term's partner lies half the next power of two further on, so nothing depends on the vector width. Three levels are
added in registers at once. A missing partner is -0, which changes nothing that it is added to.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.text import Builder, Module, Register, splat

RUN = 1 << 15  # elements
LANES, _RADIX = 16, 8
_FEW = _RADIX // 2  # vectors that are added without a step
ABSENT = "-0.0"


def write_sums(module: Module, machine: Machine) -> None:
    """Define `sum.float` and `sum.double`. They leave the terms as they are; `totals` has room for a number a run."""
    for element in ("float", "double"):
        write_fold(module, element, machine)
        _write_sum(module, element)


def across(code: Builder, x: Register, join: Callable[[Register, Register], Register]) -> Register:
    """Join a vector's lanes by halves."""
    while x.lanes > 1:
        half = x.lanes // 2
        x = join(code.shuffle(x, x, range(half)), code.shuffle(x, x, range(half, x.lanes)))
    return Register(x.element, 0, code.let(f"extractelement {x}, i32 0"))


def load(code: Builder, array: str, k: str, mask: Register | None = None, element: str = "double") -> Register:
    """The vector that starts at element k. Lanes outside the mask are zero."""
    zeros, at = Register(element, LANES, "zeroinitializer"), code.offset(array, element, k)
    if mask:
        return code.load_masked(at, mask, zeros)
    return zeros._replace(name=code.let(f"load {zeros.type}, ptr {at}, align 1"))


def store(code: Builder, value: Register, array: str, k: str, mask: Register | None = None) -> None:
    at = code.offset(array, value.element, k)
    if mask:
        code.store_masked(value, at, mask)
    else:
        code.do(f"store {value}, ptr {at}, align 1")


def _write_sum(module: Module, element: str) -> None:
    code = module.function(f"internal double @sum.{element}(ptr %terms, i64 %length, ptr %totals)")
    sums = code.let(f"alloca [{RUN // _RADIX} x double], align 64")
    with code.when(code.let(f"icmp ule i64 %length, {RUN}")):
        code.give(f"double {code.let(f'call double @fold.{element}(ptr %terms, i64 %length, ptr {sums})')}")
    runs = code.let(f"udiv i64 {code.let(f'add i64 %length, {RUN - 1}')}, {RUN}")
    with code.each(runs) as k:
        start = code.let(f"mul i64 {k}, {RUN}")
        terms, length = code.offset("%terms", element, start), code.smaller(code.let(f"sub i64 %length, {start}"), RUN)
        total = code.let(f"call double @fold.{element}(ptr {terms}, i64 {length}, ptr {sums})")
        code.set_word("%totals", k, total, "double")
    code.do(f"ret double {code.let(f'call double @fold.double(ptr %totals, i64 {runs}, ptr %totals)')}")


def write_fold(module: Module, element: str, machine: Machine) -> None:
    """`fold.ELEMENT` sums one run. Its partial sums go to `sums`, which may be the terms if those are doubles."""
    _write_step(module, element, machine)
    code = module.function(f"internal double @fold.{element}(ptr %terms, i64 %length, ptr %sums)")
    absent, add = splat(element, LANES, ABSENT), partial(code.binary, "fadd")
    padded = code.let(f"alloca {absent.type}, align 64")
    last = code.let(f"udiv i64 {code.let('sub i64 %length, 1')}, {LANES}")
    mask = code.first_lanes(code.let(f"sub i64 %length, {code.let(f'mul i64 {last}, {LANES}')}"), LANES)
    tail = code.load_masked(code.offset("%terms", absent.type, last), mask, absent)
    with code.when(code.let(f"icmp eq i64 {last}, 0")):
        code.give(across(code, code.convert("fpext", tail, "double"), add))
    code.do(f"store {tail}, ptr {padded}")
    with code.when(code.let(f"icmp ult i64 {last}, {_FEW}")):
        code.give(across(code, _add_few(code, _Vectors(element, "%terms", last, padded)), add))
    first, before = code.let(f"call i64 @step.{element}(ptr %terms, i64 {last}, ptr {padded}, ptr %sums)"), code.block
    code.enter("test")
    left = code.let(f"phi i64 [{first}, %{before}], [%fewer, %again]")
    end = code.offset("%sums", f"<{LANES} x double>", left)
    code.branch(code.let(f"icmp uge i64 {left}, {_FEW}"), "again", "lanes")
    code.start("again")
    code.do(f"%fewer = call i64 @step.double(ptr %sums, i64 {left}, ptr {end}, ptr %sums)")
    code.do("br label %test")
    code.start("lanes")
    code.do(f"ret {across(code, _add_few(code, _Vectors('double', '%sums', left, end)), add)}")


class _Vectors(NamedTuple):
    """Vectors of terms. Those before the index `last` lie at `start`, and that one lies at `tail`."""

    element: str
    start: str
    last: str
    tail: str

    def load(self, code: Builder, index: str, *, is_before_last: bool = False) -> Register:
        shape = Register(self.element, LANES, "")
        at = code.offset(self.start, shape.type, index)
        if not is_before_last:
            absent = code.module.table(self.element, [ABSENT] * LANES)
            is_last, is_before = (code.let(f"icmp {test} i64 {index}, {self.last}") for test in ("eq", "ult"))
            beyond = code.let(f"select i1 {is_last}, ptr {self.tail}, ptr {absent}")
            at = code.let(f"select i1 {is_before}, ptr {at}, ptr {beyond}")
        return code.convert("fpext", shape._replace(name=code.let(f"load {shape.type}, ptr {at}, align 1")), "double")


def _add_few(code: Builder, vectors: _Vectors) -> Register:
    a, b, c, d = (vectors.load(code, str(k)) for k in range(_FEW))
    return code.binary("fadd", code.binary("fadd", a, c), code.binary("fadd", b, d))


def _write_step(module: Module, element: str, machine: Machine) -> None:
    """`step.ELEMENT` folds vectors to an eighth of the next power of two, and returns the index of the last one left.

    There must be more than _FEW of them, so that the first half of each sum's terms is sure to exist.
    """
    code = module.function(f"internal i64 @step.{element}(ptr %terms, i64 %last, ptr %tail, ptr %sums)")
    vectors, one = _Vectors(element, "%terms", "%last", "%tail"), module.table("double", ["1.0"] * LANES)
    ones = Register("double", LANES, code.let(f"load volatile <{LANES} x double>, ptr {one}, align 8"))
    leading = code.intrinsic("llvm.ctlz.i64", "i64", Register("i64", 0, "%last"), Register("i1", 0, "false"))
    left = code.let(f"shl i64 1, {code.let(f'sub i64 {65 - _RADIX.bit_length()}, {leading}')}")

    def tree(j: str, k: int, distance: int) -> Register:
        if distance == _RADIX:
            index = code.let(f"add i64 {j}, {code.let(f'mul i64 {left}, {k}')}")
            return vectors.load(code, index, is_before_last=k < _FEW)
        a, b = tree(j, k, 2 * distance), tree(j, k + distance, 2 * distance)
        if element == "float" and machine.has_fma:  # AMD's adders also convert, so its multipliers do the adding
            return code.math("fma", a, ones, b)
        return code.binary("fadd", a, b)

    with code.each(left) as j:
        total = tree(j, 0, 1)
        code.do(f"store {total}, ptr {code.offset('%sums', total.type, j)}, align 1")
    code.do(f"ret i64 {code.let(f'sub i64 {left}, 1')}")
