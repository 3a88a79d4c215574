"""Writing LLVM IR as text, which is several times quicker than building it through llvmlite.ir."""

from __future__ import annotations

import struct
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial, reduce
from typing import NamedTuple

from nolibm._core.formats import FLOAT32, Type

ADDRESS = "address."  # starts the symbol of a word that is filled in when the code is loaded
RARE_ODDS = 8  # against a rare path, which some arrays take all the time


class Register(NamedTuple):
    """An LLVM value of `lanes` elements. With no lanes it is a scalar."""

    element: str
    lanes: int
    name: str

    @property
    def type(self) -> str:
        return vector_type(self.element, self.lanes)

    @property
    def suffix(self) -> str:
        """The type as the name of an intrinsic spells it."""
        element = {"float": "f32", "double": "f64"}.get(self.element, self.element)
        return f"v{self.lanes}{element}" if self.lanes else element

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def vector_type(element: str, lanes: int) -> str:
    return f"<{lanes} x {element}>" if lanes else element


def element_type(type: Type) -> str:
    """Narrow floats are held as integers, since not every target can pass them around."""
    return {"float32": "float", "float64": "double"}.get(type.name, f"i{type.bits}")


def literal(type: Type, bits: int) -> str:
    if type.kind != "float" or type.is_narrow:
        return str(bits)
    if type is FLOAT32:  # LLVM spells a float as the double of the same value
        if bits & (type.sign_bit - 1) > FLOAT32.overflow_bits:
            bits = (bits >> 31) << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
        else:
            (bits,) = struct.unpack("Q", struct.pack("d", type.decode(bits)))
    return f"0x{bits:016X}"


def vector(element: str, literals: Sequence[object]) -> Register:
    return Register(element, len(literals), f"<{', '.join(f'{element} {item}' for item in literals)}>")


@lru_cache(1024, typed=True)
def splat(element: str, lanes: int, item: int | str) -> Register:
    return vector(element, [item] * lanes) if lanes else Register(element, 0, str(item))


class Module:
    """Functions, with the declarations and tables that they share."""

    def __init__(self, triple: str, attributes: str) -> None:
        self.triple = triple
        self.attributes = attributes
        self.functions: list[Builder] = []
        self.declarations: dict[str, str] = {}
        self.subroutines: set[str] = set()  # the names of those that are defined
        self._tables: dict[str, str] = {}

    def function(self, header: str, attributes: str = "") -> Builder:
        self.functions.append(Builder(self, f"define {header} {attributes} #0"))
        return self.functions[-1]

    def table(self, element: str, literals: Sequence[str]) -> str:
        content = f"[{len(literals)} x {element}] [{', '.join(f'{element} {item}' for item in literals)}]"
        return self._tables.setdefault(content, f"@table.{len(self._tables)}")

    def __str__(self) -> str:
        tables = (f"{name} = private unnamed_addr constant {text}, align 64" for text, name in self._tables.items())
        parts = [*map(str, self.functions), *tables, *self.declarations.values()]
        return "\n".join([f'target triple = "{self.triple}"', *parts, f"attributes #0 = {{ {self.attributes} }}", ""])


class Builder:
    """The body of one function, written from top to bottom."""

    def __init__(self, module: Module, header: str) -> None:
        self.module = module
        self.block = "entry"
        self._lines = [header + " {", "entry:"]
        self._count = 0

    def __str__(self) -> str:
        return "\n".join([*self._lines, "}", ""])

    def fresh(self, stem: str) -> str:
        self._count += 1
        return f"{stem}{self._count}"

    def do(self, instruction: str) -> None:
        self._lines.append("  " + instruction)

    def let(self, instruction: str, name: str = "") -> str:
        name = name or self.fresh("%v")
        self.do(f"{name} = {instruction}")
        return name

    def on_stack(self, type: str, align: int = 64) -> str:
        """Returns the address of room in the function's frame."""
        name = self.fresh("%room")
        self._lines.insert(2, f"  {name} = alloca {type}, align {align}")
        return name

    def use(self, value: object) -> None:
        """Pretends to use a value. LLVM's scheduler moves no instruction past this."""
        self.module.declarations["llvm.fake.use"] = "declare void @llvm.fake.use(...)"
        self.do(f"call void (...) @llvm.fake.use({value})")

    def start(self, block: str) -> None:
        self.block = block
        self._lines.append(f"{block}:")

    def branch(self, condition: str, then: str, otherwise: str, *, odds: int = 0) -> None:
        """The odds are those against the condition, if they are known."""
        weights = f', !prof !{{!"branch_weights", i32 1, i32 {odds}}}' if odds else ""
        self.do(f"br i1 {condition}, label %{then}, label %{otherwise}{weights}")

    def divert(self, condition: str, rare: str) -> None:
        """Go to the block `rare` if the condition holds, which it seldom does, and go on if not."""
        usual = self.fresh("usual")
        self.branch(condition, rare, usual, odds=RARE_ODDS)
        self.start(usual)

    def enter(self, block: str) -> None:
        """Start a block into which the current one falls."""
        self.do(f"br label %{block}")
        self.start(block)

    def require(self, condition: str, otherwise: str, *, odds: int = 0) -> None:
        """Go on if the condition holds, and to the block `otherwise` if not."""
        passed = self.fresh("passed")
        self.branch(condition, passed, otherwise, odds=odds)
        self.start(passed)

    def binary(self, instruction: str, a: Register, b: Register | int) -> Register:
        other = splat(a.element, a.lanes, b) if isinstance(b, int) else b
        element = "i1" if "cmp" in instruction else a.element
        return Register(element, a.lanes, self.let(f"{instruction} {a}, {other.name}"))

    def convert(self, instruction: str, a: Register, element: str, lanes: int | None = None) -> Register:
        result = Register(element, a.lanes if lanes is None else lanes, "")
        return a if result.type == a.type else result._replace(name=self.let(f"{instruction} {a} to {result.type}"))

    def select(self, condition: Register, a: Register, b: Register) -> Register:
        return a._replace(name=self.let(f"select {condition}, {a}, {b}"))

    def shuffle(self, a: Register, b: Register, picks: Sequence[int]) -> Register:
        return Register(a.element, len(picks), self.let(f"shufflevector {a}, {b}, {vector('i32', picks)}"))

    def concatenate(self, parts: Sequence[Register]) -> Register:
        """Join a power-of-two number of equal vectors."""
        if len(parts) == 1:
            return parts[0]
        low, high = self.concatenate(parts[: len(parts) // 2]), self.concatenate(parts[len(parts) // 2 :])
        return self.shuffle(low, high, range(2 * low.lanes))

    def intrinsic(self, name: str, result: str, *args: Register) -> str:
        self.module.declarations[name] = f"declare {result} @{name}({', '.join(arg.type for arg in args)})"
        return self.call(result, f"@{name}", *args)

    def math(self, name: str, *args: Register) -> Register:
        """Apply one of LLVM's element-wise intrinsics, such as `fma`, to arguments of one type."""
        return args[0]._replace(name=self.intrinsic(f"llvm.{name}.{args[0].suffix}", args[0].type, *args))

    def call(self, result: str, callee: str, *args: Register | str, convention: str = "") -> str:
        """Call a function, and return the name of its result, which is empty for void."""
        instruction = f"call {convention}{result} {callee}({', '.join(map(str, args))})"
        if result != "void":
            return self.let(instruction)
        self.do(instruction)
        return ""

    def any(self, masks: Sequence[Register]) -> str:
        """Whether any lane of any of them is set."""
        mask = reduce(partial(self.binary, "or"), masks)
        return self.intrinsic(f"llvm.vector.reduce.or.v{mask.lanes}i1", "i1", mask) if mask.lanes else mask.name

    def offset(self, pointer: str, element: str, index: str | int) -> str:
        return self.let(f"getelementptr {element}, ptr {pointer}, i64 {index}")

    def field(self, base: str, offset: int | str, element: str = "ptr") -> str:
        """What lies so many bytes into a structure."""
        return self.let(f"load {element}, ptr {self.offset(base, 'i8', offset)}")

    def word(self, array: str, k: int | str = 0, element: str = "i64") -> str:
        """Load word k of an array of 64-bit words."""
        return self.let(f"load {element}, ptr {self.offset(array, 'i64', k)}")

    def set_word(self, array: str, k: int | str, value: int | str, element: str = "i64") -> None:
        self.do(f"store {element} {value}, ptr {self.offset(array, 'i64', k)}")

    def stepped(self, pointer: str, i: str, stride: str) -> str:
        """The pointer, moved on by i strides of so many bytes."""
        return self.offset(pointer, "i8", self.let(f"mul i64 {i}, {stride}"))

    def store_product(self, place: str, array: str, count: str) -> None:
        """Store the product of an array's first words, such as the lengths of a shape."""
        self.set_word(place, 0, 1)
        with self.each(count) as k:
            self.set_word(place, 0, self.let(f"mul i64 {self.word(place)}, {self.word(array, k)}"))

    def address(self, name: str) -> str:
        """An address in this process, as an i64. It is given when the code is loaded, so the code can be reused."""
        self.module.declarations[ADDRESS + name] = f"@{ADDRESS}{name} = internal constant i64 0, align 8"
        return self.let(f"load volatile i64, ptr @{ADDRESS}{name}")

    def spread(self, x: Register, lanes: int) -> Register:
        one = Register(x.element, 1, self.let(f"insertelement <1 x {x.element}> poison, {x}, i32 0"))
        return self.shuffle(one, one, [0] * lanes)

    def first_lanes(self, count: str, lanes: int) -> Register:
        """A mask of the first `count` lanes, where that is an i64 below 2**31."""
        spread = self.spread(self.convert("trunc", Register("i64", 0, count), "i32"), lanes)
        return self.binary("icmp slt", vector("i32", range(lanes)), spread)

    def load_masked(self, pointer: str, mask: Register, others: Register) -> Register:
        """The memory under the other lanes is not touched."""
        operands = Register("ptr", 0, pointer), _UNALIGNED, mask, others
        return others._replace(name=self.intrinsic(f"llvm.masked.load.{others.suffix}.p0", others.type, *operands))

    def store_masked(self, value: Register, pointer: str, mask: Register) -> None:
        name = f"llvm.masked.store.{value.suffix}.p0"
        self.intrinsic(name, "void", value, Register("ptr", 0, pointer), _UNALIGNED, mask)

    def give(self, result: object) -> None:
        """Return from the middle of a function. What is written next is never reached."""
        self.do(f"ret {result}")
        self.start(self.fresh("unreached"))

    def prefetch(self, pointer: str) -> None:
        for_reading_data = (Register("i32", 0, flag) for flag in "031")
        self.intrinsic("llvm.prefetch.p0", "void", Register("ptr", 0, pointer), *for_reading_data)

    def smaller(self, a: str, b: str | int, name: str = "") -> str:
        return self.let(f"select i1 {self.let(f'icmp ult i64 {a}, {b}')}, i64 {a}, i64 {b}", name)

    @contextmanager
    def when(self, condition: str, *, odds: int = 0) -> Iterator[None]:
        """Run the block's code only if the condition holds."""
        after = self.fresh("after")
        self.require(condition, after, odds=odds)
        yield
        self.enter(after)

    @contextmanager
    def either(self, condition: str, *, odds: int = 0) -> Iterator[Callable[[], None]]:
        """The block's code runs if the condition holds, up to its call of what this yields; the rest runs if not."""
        otherwise, after = self.fresh("else"), self.fresh("after")

        def turn() -> None:
            self.do(f"br label %{after}")
            self.start(otherwise)

        self.require(condition, otherwise, odds=odds)
        yield turn
        self.enter(after)

    @contextmanager
    def each(self, count: str | int, step: str | int = 1) -> Iterator[str]:
        """Run the block's code for each i from 0 while i < count. The step may be a value that the block defines."""
        head, tail, after, i, following = (self.fresh(stem) for stem in ("loop", "next", "done", "%i", "%i"))
        before = self.block
        self.branch(self.let(f"icmp ne i64 {count}, 0"), head, after)
        self.start(head)
        self.do(f"{i} = phi i64 [0, %{before}], [{following}, %{tail}]")
        yield i
        self.enter(tail)
        self.do(f"{following} = add nuw i64 {i}, {step}")
        self.branch(self.let(f"icmp ult i64 {following}, {count}"), head, after)
        self.start(after)

    @contextmanager
    def chunks(self, count: str, most: str) -> Iterator[tuple[str, str]]:
        """Run the block's code for the start and size of each chunk of `count` elements."""
        size = self.fresh("%size")
        with self.each(count, size) as i:
            self.smaller(self.let(f"sub i64 {count}, {i}"), most, name=size)
            yield i, size


_UNALIGNED = Register("i32", 0, "1")


def foreign_call(code: Builder, address: str, result: str, *arguments: str) -> str:
    """Call a C function of this process, whose address is an i64 value."""
    convention = "win64cc " if sys.platform == "win32" and code.module.triple.startswith("x86_64") else ""
    return code.call(result, code.let(f"inttoptr i64 {address} to ptr"), *arguments, convention=convention)
