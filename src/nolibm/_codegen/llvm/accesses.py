"""Loading and storing blocks of vectors. An array of complex numbers holds their parts in turn."""

from collections.abc import Sequence

from nolibm._codegen.llvm.operations import Copies, stored_size, stored_type
from nolibm._codegen.llvm.text import Builder, Register, vector_type
from nolibm._core.formats import BOOL, Complex, Type, parts_of
from nolibm._core.ir import Graph

CACHE_LINE, _PREFETCH_DISTANCE = 64, 1536  # bytes


def arguments(pointers: Sequence[str], count: object, *more: str) -> str:
    return f"({', '.join([*(f'ptr {pointer}' for pointer in pointers), f'i64 {count}', *more])})"


def copy_elements(code: Builder, type: Type, count: str | int, source: tuple[str, str], to: tuple[str, str]) -> None:
    """Copy one by one, between places given as pointer and stride in bytes."""
    element = f"i{8 * stored_size(type)}"
    with code.each(count) as i:
        here, there = (code.stepped(pointer, i, stride) for pointer, stride in (source, to))
        code.do(f"store {element} {code.let(f'load {element}, ptr {here}, align 1')}, ptr {there}, align 1")


def move_element(code: Builder, type: Type, source: str, here: object, target: str, there: object) -> None:
    element = f"i{8 * stored_size(type)}"
    value = code.let(f"load {element}, ptr {code.offset(source, element, str(here))}, align 1")
    code.do(f"store {element} {value}, ptr {code.offset(target, element, str(there))}, align 1")


class Arrays:
    """A graph's operands and then its results, whose addresses are the parameters `pointers` of each function."""

    def __init__(self, graph: Graph, lanes: int) -> None:
        self.types, self.arity = (*graph.operand_types, *graph.result_types), len(graph.operand_types)
        self.lanes, self.width = lanes, max(lanes, 1)
        self.pointers = [f"%p{k}" for k in range(len(self.types))]

    def at(self, code: Builder, i: object, pointers: Sequence[str] | None = None) -> list[str]:
        places = zip(pointers or self.pointers, self.types, strict=False)
        return [code.offset(pointer, stored_type(type), str(i)) for pointer, type in places]

    def buffers(self, code: Builder, count: int, types: Sequence[Type] | None = None) -> list[str]:
        """Returns room on the stack for so many elements of each array, or of each of `types`."""
        return [code.on_stack(f"[{count} x {stored_type(type)}]") for type in types or self.types]

    def load(self, code: Builder, pointers: Sequence[str], copies: int) -> Copies:
        def load(type: Type, pointer: str, copy: int) -> list[Register]:
            part, address = parts_of(type)[0], code.offset(pointer, stored_type(type), copy * self.width)
            element, lanes = stored_type(part), 2 * self.width if isinstance(type, Complex) else self.lanes
            name = code.let(f"load {vector_type(element, lanes)}, ptr {address}, align {stored_size(part)}")
            value = Register(element, lanes, name)
            if isinstance(type, Complex):
                return [code.shuffle(value, value, range(first, lanes, 2)) for first in (0, 1)]
            return [code.binary("icmp ne", value, 0) if type is BOOL else value]

        operands = list(zip(self.types[: self.arity], pointers, strict=False))
        return [[part for x in operands for part in load(*x, copy)] for copy in range(copies)]

    def store(self, code: Builder, pointers: Sequence[str], outputs: Copies, *, streamed: bool = False) -> None:
        in_turn = [lane + side for lane in range(self.width) for side in (0, self.width)]
        for copy, results in enumerate(map(iter, outputs)):
            for type, pointer in zip(self.types[self.arity :], pointers[self.arity :], strict=True):
                if isinstance(type, Complex):
                    value = code.shuffle(next(results), next(results), in_turn)
                else:
                    value = code.convert("zext", next(results), stored_type(type))
                address = code.offset(pointer, stored_type(type), copy * self.width)
                if streamed:
                    self._stream(code, value, address)
                else:
                    code.do(f"store {value}, ptr {address}, align {stored_size(parts_of(type)[0])}")

    def stream(self, code: Builder, source: str, target: str, count: int) -> None:
        """Copies elements of the last result past the caches."""
        vector = Register(stored_type(self.types[-1]), self.lanes, "")
        for k in range(0, count, self.lanes):
            value = code.let(f"load {vector.type}, ptr {code.offset(source, vector.element, k)}, align 1")
            self._stream(code, vector._replace(name=value), code.offset(target, vector.element, k))

    def _stream(self, code: Builder, value: Register, address: str) -> None:
        """The store is volatile, so that LLVM does not merge it with its plain twin."""
        align = min(self.width * stored_size(self.types[-1]), CACHE_LINE)
        code.do(f"store volatile {value}, ptr {address}, align {align}, !nontemporal !{{i32 1}}")

    def copy_inputs(self, code: Builder, sources: Sequence[str], targets: Sequence[str], count: int) -> None:
        """The loads are volatile, lest the inputs be kept in registers for this.

        On Zen 5, a store of more than 32 bytes stops the multipliers for a cycle.
        """
        for type, source, target in zip(self.types[: self.arity], sources, targets, strict=False):
            size = count * stored_size(type)
            for start in range(0, size, 32):
                piece = f"<{min(32, size - start)} x i8>"
                value = code.let(f"load volatile {piece}, ptr {code.offset(source, 'i8', start)}, align 1")
                code.do(f"store volatile {piece} {value}, ptr {code.offset(target, 'i8', start)}, align 1")

    def prefetch(self, code: Builder, pointers: Sequence[str], count: int) -> None:
        """Worth about a tenth on arrays beyond the caches. A prefetch is only a hint, so it may pass an array's end."""
        for type, pointer in zip(self.types[: self.arity], pointers, strict=False):
            for line in range(0, count * stored_size(type), CACHE_LINE):
                code.prefetch(code.offset(pointer, "i8", _PREFETCH_DISTANCE + line))
