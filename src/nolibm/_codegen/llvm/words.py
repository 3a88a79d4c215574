"""Integers and addresses of generated code, with Python's operators, for loops that are mostly index arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from nolibm._codegen.llvm.text import Builder, Module, Register


class Word:
    """An i64 value. Each operator writes its instruction at once, and a comparison gives the name of an i1.

    As an address it can be indexed, as an array of words.
    """

    def __init__(self, code: Builder, name: str | int) -> None:
        self.code, self.name = code, str(name)

    def __str__(self) -> str:
        return self.name

    def _apply(self, instruction: str, other: Word | int) -> Word:
        return Word(self.code, self.code.let(f"{instruction} i64 {self}, {other}"))

    def __add__(self, other: Word | int) -> Word:
        return self if other == 0 else self._apply("add", other)

    def __sub__(self, other: Word | int) -> Word:
        return self._apply("sub", other)

    def __mul__(self, other: Word | int) -> Word:
        return self._apply("mul", other)

    def __floordiv__(self, other: Word | int) -> Word:
        return self._apply("udiv", other)

    def __mod__(self, other: Word | int) -> Word:
        return self._apply("urem", other)

    def __and__(self, other: Word | int) -> Word:
        return self._apply("and", other)

    def __lt__(self, other: Word | int) -> str:
        return self._apply("icmp slt", other).name

    def __gt__(self, other: Word | int) -> str:
        return self._apply("icmp sgt", other).name

    def equals(self, other: Word | int) -> str:
        return self._apply("icmp eq", other).name

    def differs(self, other: Word | int) -> str:
        return self._apply("icmp ne", other).name

    def at_most(self, other: Word | int) -> Word:
        return choose(self.code, self < other, self, other)

    @property
    def pointer(self) -> str:
        return self.code.let(f"inttoptr i64 {self} to ptr")

    def __getitem__(self, k: Word | int) -> Word:
        return Word(self.code, self.code.word(self.pointer, str(k)))

    def reload(self, k: int) -> Word:
        """Word k, loaded each time. A loop would otherwise keep and step more addresses than it has registers."""
        return Word(self.code, self.code.let(f"load volatile i64, ptr {(self + 8 * k).pointer}"))

    def __setitem__(self, k: Word | int, value: Word | int) -> None:
        self.code.set_word(self.pointer, str(k), str(value))


class Variable:
    """A word on the stack, for a value that branches change."""

    def __init__(self, code: Builder) -> None:
        self.code, self.address = code, code.on_stack("i64", 8)

    def get(self) -> Word:
        return Word(self.code, self.code.word(self.address))

    def set(self, value: Word | int) -> None:
        self.code.set_word(self.address, 0, str(value))


def choose(code: Builder, condition: str, a: Word | int, b: Word | int) -> Word:
    return Word(code, code.let(f"select i1 {condition}, i64 {a}, i64 {b}"))


def both(code: Builder, first: str, *others: str) -> str:
    """Whether all the conditions hold."""
    for other in others:
        first = code.let(f"and i1 {first}, {other}")
    return first


def on_stack(code: Builder, size: int) -> Word:
    """The address of so many bytes."""
    return Word(code, code.let(f"ptrtoint ptr {code.on_stack(f'[{size} x i8]')} to i64"))


@contextmanager
def procedure(module: Module, name: str, parameters: str) -> Iterator[tuple[Builder, list[Word]]]:
    """Define a function without a result. `parameters` names its words, with spaces between."""
    names = [f"%{each}." for each in parameters.split()]
    code = module.function(f"internal void @{name}({', '.join(f'i64 {each}' for each in names)})")
    yield code, [Word(code, each) for each in names]
    code.do("ret void")


def invoke(code: Builder, name: str, *arguments: Word | int) -> None:
    code.call("void", f"@{name}", *(f"i64 {each}" for each in arguments))


@contextmanager
def each(count: Word, step: int = 1) -> Iterator[Word]:
    """Run the block's code for each i from 0 while i < count."""
    with count.code.each(count.name, step) as i:
        yield Word(count.code, i)


@contextmanager
def chunks(count: Word, most: Word | int) -> Iterator[tuple[Word, Word]]:
    """Run the block's code for the start and size of each chunk of `count` elements."""
    with count.code.chunks(count.name, str(most)) as (start, size):
        yield Word(count.code, start), Word(count.code, size)


@contextmanager
def stretches(count: Word, most: Callable[[Word], Word]) -> Iterator[tuple[Word, Word]]:
    """Like `chunks`, where the greatest size of each chunk is worked out from its start."""
    code, size = count.code, count.code.fresh("%size")
    with code.each(count.name, size) as i:
        start = Word(code, i)
        code.smaller((count - start).name, most(start).name, name=size)
        yield start, Word(code, size)


@contextmanager
def carrying(count: Word, step: int, values: list[Register]) -> Iterator[Word]:
    """Like `each`, with a list of registers that pass from one turn to the next.

    The block replaces the list's items, and after the loop it holds the last ones.
    """
    code, before = count.code, count.code.block
    head, tail, after = (code.fresh(stem) for stem in ("carry", "carried", "done"))
    firsts = [Register("i64", 0, "0"), *values]

    def joined(names: Sequence[str]) -> list[Register]:
        """Each value as the loop left it, or as it was before the loop."""
        return [
            first._replace(name=code.let(f"phi {first.type} [{first.name}, %{before}], [{name}, %{tail}]"))
            for first, name in zip(firsts, names, strict=True)
        ]

    following = [code.fresh("%following") for _ in firsts]
    code.branch(count > 0, head, after)
    code.start(head)
    i, *values[:] = joined(following)
    yield Word(code, i.name)
    code.enter(tail)
    code.do(f"{following[0]} = add nuw {i}, {step}")
    for name, value in zip(following[1:], values, strict=True):
        code.do(f"{name} = bitcast {value} to {value.type}")
    code.branch(Word(code, following[0]) < count, head, after)
    code.start(after)
    _, *values[:] = joined(following)
