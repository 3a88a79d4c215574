"""Rare lanes are only marked by the usual loop, and mended after a long stretch of the array.

Lanes that are few and far between are gathered, so that one pass of the general loop serves many. No branch depends on
where they lie, so few are mispredicted.
"""

from collections.abc import Callable, Sequence
from functools import partial

from nolibm._codegen.llvm.accesses import Arrays, move_element
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import stored_size
from nolibm._codegen.llvm.text import Builder, Register
from nolibm._codegen.llvm.words import Variable, Word, carrying, chunks, each

_WORDS = 64  # of marks, in a page
_SPARSE = 8  # with more than one rare lane in this many, a page is quicker in the general loop
_BATCH = 64  # gathered lanes that are worth a call of the general loop
_ROOM = 1 << 13  # bytes of stack for the gathered lanes


class Marks:
    """This is a bit for each lane. Each vector's bits begin a new byte."""

    def __init__(self, machine: Machine, lanes: int) -> None:
        self.machine, self.lanes, self.bits = machine, lanes, max(lanes, 8)
        self.page = 64 * _WORDS * lanes // self.bits  # in lanes

    def allocate(self, code: Builder, count: int) -> str:
        return code.on_stack(f"[{(count + self.page) * self.bits // self.lanes // 8} x i8]")

    def _at(self, code: Builder, marks: str, index: Word) -> str:
        return code.offset(marks, "i8", (index // min(self.lanes, 8)).name)

    def set(self, code: Builder, marks: str, index: Word, rare: Sequence[Register]) -> None:
        first = self._at(code, marks, index)
        for k, lanes in enumerate(rare):  # volatile, so that LLVM does not spend operations on joining them
            bits = code.convert("zext", self._packed(code, lanes), f"i{self.bits}")
            code.do(f"store volatile {bits}, ptr {code.offset(first, bits.element, k)}, align 1")

    def _packed(self, code: Builder, rare: Register) -> Register:
        if (self.machine.vector_bits, self.lanes) != (256, 4):
            return code.convert("bitcast", rare, f"i{self.lanes}", 0)
        signs = code.convert("bitcast", code.convert("sext", rare, "i64"), "double")  # which LLVM would narrow first
        return code.convert(
            "trunc", Register("i32", 0, code.intrinsic("llvm.x86.avx.movmsk.pd.256", "i32", signs)), "i8"
        )

    def clear(self, code: Builder, marks: str, index: Word, vectors: int) -> None:
        code.do(f"store <{vectors} x i{self.bits}> zeroinitializer, ptr {self._at(code, marks, index)}, align 1")

    def mend(
        self, code: Builder, arrays: Arrays, multiple: int, general: Callable[[Sequence[str], Word], None]
    ) -> None:
        """Writes a function of the arrays, their count and `%marks`, which says whether the last page was dense.

        `general` runs on arrays and a count, which must be a multiple of `multiple`.
        """
        most = min(self.page // _SPARSE, max(_ROOM // sum(map(stored_size, arrays.types)), _BATCH))
        room, count = _BATCH + most + multiple, Word(code, "%n")
        buffers, places = arrays.buffers(code, room), code.on_stack(f"[{room} x i64]")
        pending = code.on_stack(f"[{2 * (max(most, _WORDS) + 1)} x i64]")
        gathered, dense = Variable(code), Variable(code)
        gathered.set(0)
        dense.set(0)
        self.clear(code, "%marks", count, self.page // self.lanes)
        with chunks(count, self.page) as (start, size):
            words = self._at(code, "%marks", start)
            page = Register("i64", _WORDS, code.let(f"load <{_WORDS} x i64>, ptr {words}, align 64"))
            dense.set(0)
            with code.when(Word(code, code.intrinsic(f"llvm.vector.reduce.or.{page.suffix}", "i64", page)).differs(0)):
                listed, total = _list_words(code, words, pending)
                with code.either(total > (size // _SPARSE).at_most(most)) as otherwise:
                    general(arrays.at(code, start), size)
                    dense.set(1)
                    otherwise()
                    first = gathered.get()
                    self._gather(code, pending, listed, total, partial(_take, arrays, buffers, places, start, first))
                    gathered.set(first + total)
            total, is_last = gathered.get(), (start + size).equals(count)
            with code.when(total > Word(code, code.let(f"select i1 {is_last}, i64 0, i64 {_BATCH}"))):
                _repair(arrays, buffers, places, total, multiple, general)
                gathered.set(0)
        code.do(f"ret i1 {dense.get().differs(0)}")

    def _gather(
        self, code: Builder, pending: str, listed: Word, total: Word, take: Callable[[Word, Word], None]
    ) -> None:
        """Takes one lane from each listed word in turn. A word that has more goes to the end of the list again."""
        carried = [Register("i64", 0, listed.name)]
        with carrying(total, 1, carried) as k:
            first, bits = (Word(code, code.word(pending, (k * 2 + part).name)) for part in (0, 1))
            zeros = code.intrinsic("llvm.cttz.i64", "i64", Register("i64", 0, bits.name), Register("i1", 0, "true"))
            bit = first + Word(code, zeros)
            take(k, bit if self.lanes == self.bits else bit // 8 * self.lanes + (bit & 7))
            carried[0] = _append(code, pending, carried[0], first, bits & (bits - 1))


def _append(code: Builder, pending: str, length: Register, first: Word, bits: Word) -> Register:
    """Lists a word of marks and the number of its first bit, unless it is zero. Returns the list's new length."""
    for part, value in enumerate((first, bits)):
        code.set_word(pending, (Word(code, length.name) * 2 + part).name, value.name)
    return code.binary("add", length, code.convert("zext", Register("i1", 0, bits.differs(0)), "i64"))


def _list_words(code: Builder, words: str, pending: str) -> tuple[Word, Word]:
    """Lists a page's words that have marks. Returns how many they are, and how many marks."""
    carried = [Register("i64", 0, "0")] * 2
    with carrying(Word(code, _WORDS), 1, carried) as k:
        bits, (length, total) = Register("i64", 0, code.word(words, k.name)), carried
        length = _append(code, pending, length, k * 64, Word(code, bits.name))
        carried[:] = length, code.binary("add", total, code.math("ctpop", bits))
    return Word(code, carried[0].name), Word(code, carried[1].name)


def _take(arrays: Arrays, buffers: Sequence[str], places: str, start: Word, first: Word, k: Word, lane: Word) -> None:
    """Gathers a page's k-th rare lane."""
    code, index, slot = k.code, start + lane, first + k
    code.set_word(places, slot.name, index.name)
    for type, array, buffer in zip(arrays.types[: arrays.arity], arrays.pointers, buffers, strict=False):
        move_element(code, type, array, index, buffer, slot)


def _repair(
    arrays: Arrays,
    buffers: Sequence[str],
    places: str,
    total: Word,
    multiple: int,
    general: Callable[[Sequence[str], Word], None],
) -> None:
    """Pads the gathered lanes with copies of the first, runs the general loop, and scatters the results."""
    code, operands = total.code, list(zip(arrays.types, buffers, arrays.pointers, strict=True))
    padded = (total + (multiple - 1)) & -multiple
    with each(padded - total) as k:
        for type, buffer, _ in operands[: arrays.arity]:
            move_element(code, type, buffer, 0, buffer, total + k)
    general(buffers, padded)
    with each(total) as k:
        index = code.word(places, k.name)
        for type, buffer, array in operands[arrays.arity :]:
            move_element(code, type, buffer, k, array, index)
