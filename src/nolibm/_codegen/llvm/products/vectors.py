"""The vectors of a product: their width on a machine, and how they are loaded, multiplied and transposed."""

from collections.abc import Iterator, Sequence
from functools import cache

from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.operations import Evaluator, prepare
from nolibm._codegen.llvm.text import Builder, Register, element_type, splat
from nolibm._codegen.llvm.words import Word
from nolibm._core.formats import FLOAT32, Format
from nolibm._core.ir import Graph, fma, trace
from nolibm._core.locking import cached_property

CACHE_LINE = 64  # bytes
_GRANULE = 16  # the bytes within which shuffles are cheapest


class Vectors:
    """The operands have the `stored` format. A narrow one is widened to float32 as it is read."""

    def __init__(self, stored: Format, machine: Machine) -> None:
        self.stored, self.machine = stored, machine
        self.working = FLOAT32 if stored.is_narrow else stored
        self.element, self.size, self.stored_size = element_type(self.working), self.working.bits // 8, stored.bits // 8
        self.bytes = machine.vector_bits // 8
        self.lanes = self.bytes // self.size
        self.zero = splat(self.element, self.lanes, "0.0")

    @cached_property
    def _widening(self) -> Graph:
        return prepare(trace("widen", lambda x: x.cast(self.working), [self.stored]), self.machine)

    @cached_property
    def _fma(self) -> Graph:
        return prepare(trace("fma", fma, [self.working] * 3), self.machine)

    def _evaluate(self, code: Builder, graph: Graph, *inputs: Register) -> Register:
        return Evaluator(code, graph, self.machine, [inputs]).run_all()[0][0]

    def fma(self, code: Builder, a: Register, b: Register, c: Register) -> Register:
        """A fused multiply-add, which is emulated on a machine that has none."""
        return self._evaluate(code, self._fma, a, b, c)

    def load(self, at: Word, count: Word | None = None) -> Register:
        """A vector in the working format. With a count, the other lanes are 0 and their memory is not touched."""
        return _load(self.element, self.lanes, at, count)

    def load_number(self, at: Word) -> Register:
        return _load(self.element, 0, at, None)

    def broadcast(self, at: Word) -> Register:
        return at.code.spread(self.load_number(at), self.lanes)

    def read_number(self, at: Word) -> Register:
        """One of an operand's elements."""
        return self._widen(at.code, _load(element_type(self.stored), 0, at, None))

    def read(self, at: Word, count: Word | None = None) -> Register:
        """A vector of an operand's elements."""
        return self._widen(at.code, _load(element_type(self.stored), self.lanes, at, count))

    def read_several(self, places: Sequence[Word], count: Word) -> list[Register]:
        """A vector from each place. Whole ones are read without a mask, which only some machines have."""
        code, found = count.code, []
        with code.either(count.equals(self.lanes)) as otherwise:
            found.append(([self.read(at) for at in places], code.block))
            otherwise()
            found.append(([self.read(at, count) for at in places], code.block))
        (whole, first), (partial, second) = found
        phis = (
            f"phi {x.type} [{x.name}, %{first}], [{y.name}, %{second}]" for x, y in zip(whole, partial, strict=True)
        )
        return [self.zero._replace(name=code.let(phi)) for phi in phis]

    def _widen(self, code: Builder, x: Register) -> Register:
        return self._evaluate(code, self._widening, x) if self.stored.is_narrow else x

    def store(self, x: Register, at: Word, count: Word | None = None) -> None:
        if count is None:
            at.code.do(f"store {x}, ptr {at.pointer}, align 1")
        else:
            at.code.store_masked(x, at.pointer, at.code.first_lanes(count.name, self.lanes))

    def transpose(self, code: Builder, square: Sequence[Register]) -> Iterator[Register]:
        """Transpose a square of vectors: first its granules, and then the lanes within each.

        Each round parts the even items of two vectors from the odd ones, which moves one bit of an item's place into
        the number of its vector, and one bit of that number into its place. A shuffle is written only when a result
        needs it, so that the use of the first results overlaps the making of the later ones.
        """
        lanes, granule = self.lanes, _GRANULE // self.size
        distances = sorted((1 << bit for bit in range(lanes.bit_length() - 1)), key=lambda each: each < granule)

        @cache
        def after(rounds: int, k: int) -> Register:
            if not rounds:
                return square[k]
            distance = distances[rounds - 1]
            item, span = (1, granule) if distance < granule else (granule, lanes)
            picks = [
                source + start + place + lane
                for start in range(0, lanes, span)
                for source in (0, lanes)
                for place in range(item if k & distance else 0, span, 2 * item)
                for lane in range(item)
            ]
            return code.shuffle(after(rounds - 1, k & ~distance), after(rounds - 1, k | distance), picks)

        return (after(len(distances), k) for k in range(lanes))


def _load(element: str, lanes: int, at: Word, count: Word | None) -> Register:
    code, zeros = at.code, Register(element, lanes, "zeroinitializer")
    if count is not None:
        return code.load_masked(at.pointer, code.first_lanes(count.name, lanes), zeros)
    return zeros._replace(name=code.let(f"load {zeros.type}, ptr {at.pointer}, align 1"))


def prefetch(at: Word) -> None:
    """Ask for a line to be brought as far as the second-level cache."""
    for_reading_data = (Register("i32", 0, flag) for flag in "021")
    at.code.intrinsic("llvm.prefetch.p0", "void", Register("ptr", 0, at.pointer), *for_reading_data)
