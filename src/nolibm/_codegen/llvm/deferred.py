"""Rare lanes that are few and far between wait in a queue, so that one pass of the general loop serves many.

The usual loop notes a block's place, its rare lanes and its inputs, which an output may be about to overwrite. It then
goes on, and stores a wrong result in those lanes for the time being.
"""

from collections.abc import Callable, Sequence

from nolibm._codegen.llvm.operations import stored_size, stored_type
from nolibm._codegen.llvm.text import Builder, Register
from nolibm._core.formats import Type, parts_of

WIDEST = 64  # lanes in a block; a longer one is noted in parts
_ROOM, _MOST, _FEWEST = 1 << 14, 32, 4  # bytes of stack for the inputs; blocks


class Queue:
    """The blocks that have rare lanes.

    It lies in memory as a count, then each block's place, then each one's lanes as bits, then each one's inputs.
    """

    def __init__(self, inputs: Sequence[Type], outputs: Sequence[Type], block: int) -> None:
        self.inputs, self.outputs, self.block = inputs, outputs, block
        self.starts = [block * sum(map(stored_size, inputs[:k])) for k in range(len(inputs) + 1)]
        self.capacity = min(_ROOM // (block * sum(map(stored_size, (*inputs, *outputs[1:])))), _MOST)
        self.sparse = max(block // 8, 2)  # with more rare lanes than this, a block is quicker in the general loop

    def is_worthwhile(self) -> bool:
        return self.capacity >= _FEWEST and 2 * self.sparse <= self.block

    def allocate(self, code: Builder) -> str:
        queue = code.let(f"alloca [{8 + self.capacity * (16 + self.starts[-1])} x i8], align 64")
        code.do(f"store i64 0, ptr {queue}")
        return queue

    def is_full(self, code: Builder, queue: str) -> str:
        return code.let(f"icmp eq i64 {code.word(queue)}, {self.capacity}")

    def _entry(self, code: Builder, queue: str, k: str) -> tuple[str, str, list[str]]:
        place = code.offset(code.offset(queue, "i64", 1), "i64", k)
        kept = code.offset(code.offset(queue, "i64", 1 + 2 * self.capacity), f"[{self.starts[-1]} x i8]", k)
        return place, code.offset(place, "i64", self.capacity), [code.offset(kept, "i8", at) for at in self.starts[:-1]]

    def add(self, code: Builder, queue: str, i: str, rare: Register, arrays: Sequence[str], refused: str) -> None:
        """Note the block at `i`, or else go to the label `refused`."""
        lanes = code.convert("zext", code.convert("bitcast", rare, f"i{self.block}", 0), "i64")
        dense = code.let(f"icmp ugt i64 {code.intrinsic('llvm.ctpop.i64', 'i64', lanes)}, {self.sparse}")
        taken = code.fresh("taken")
        code.branch(code.let(f"or i1 {dense}, {self.is_full(code, queue)}"), refused, taken)
        code.start(taken)
        count = code.word(queue)
        place, bits, copies = self._entry(code, queue, count)
        for value, at in ((i, place), (lanes.name, bits), (code.let(f"add i64 {count}, 1"), queue)):
            code.do(f"store i64 {value}, ptr {at}")
        for type, array, copy in zip(self.inputs, arrays, copies, strict=False):
            parts = parts_of(type)  # the load is volatile, lest the inputs be kept in registers for this
            whole = f"<{self.block * len(parts)} x {stored_type(parts[0])}>"
            code.do(f"store {whole} {code.let(f'load volatile {whole}, ptr {array}, align 1')}, ptr {copy}, align 1")

    def empty(
        self,
        code: Builder,
        queue: str,
        results: Sequence[str],
        multiple: int,
        general: Callable[[list[str], str], None],
    ) -> None:
        """Write a function's body. `general` runs on arrays and a count, which must be a multiple of `multiple`."""
        room, types = self.capacity * self.sparse + multiple, (*self.inputs, *self.outputs)
        places, found, left = (code.let(f"alloca [{size} x i64]") for size in (room, 1, 1))
        buffers = [code.let(f"alloca [{room} x {stored_type(type)}], align 64") for type in types]
        code.do(f"store i64 0, ptr {found}")

        def move(type: Type, source: str, here: str, target: str, there: str) -> None:
            element = f"i{8 * stored_size(type)}"
            value = code.let(f"load {element}, ptr {code.offset(source, element, here)}, align 1")
            code.do(f"store {element} {value}, ptr {code.offset(target, element, there)}, align 1")

        with code.each(code.word(queue)) as k:  # gather each block's rare lanes into the buffers
            place, bits, copies = self._entry(code, queue, k)
            lanes, first = Register("i64", 0, code.word(bits)), code.word(found)
            count = code.intrinsic("llvm.ctpop.i64", "i64", lanes)
            code.do(f"store {lanes}, ptr {left}")
            code.do(f"store i64 {code.let(f'add i64 {first}, {count}')}, ptr {found}")
            with code.each(count) as j:
                rest, slot = Register("i64", 0, code.word(left)), code.let(f"add i64 {first}, {j}")
                lane = code.intrinsic("llvm.cttz.i64", "i64", rest, Register("i1", 0, "true"))
                code.do(f"store {code.binary('and', rest, code.binary('sub', rest, 1))}, ptr {left}")
                code.set_word(places, slot, code.let(f"add i64 {code.word(place)}, {lane}"))
                for type, copy, buffer in zip(self.inputs, copies, buffers, strict=False):
                    move(type, copy, lane, buffer, slot)
        code.do(f"store i64 0, ptr {queue}")
        total = code.word(found)
        padding = code.let(f"and i64 {code.let(f'sub i64 0, {total}')}, {multiple - 1}")
        with code.each(padding) as j:  # pad them with copies of the first lane
            for type, buffer in zip(self.inputs, buffers, strict=False):
                move(type, buffer, "0", buffer, code.let(f"add i64 {total}, {j}"))
        general(buffers, code.let(f"add i64 {total}, {padding}"))
        with code.each(total) as j:  # scatter the results to their places
            index = code.word(places, j)
            for type, buffer, result in zip(self.outputs, buffers[len(self.inputs) :], results, strict=True):
                move(type, buffer, j, result, index)
        code.do("ret void")
