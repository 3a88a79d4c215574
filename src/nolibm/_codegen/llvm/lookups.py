"""Table lookups: permutes of registers where the table is small, and loads of whole rows otherwise.

Gather instructions are slower than both, except on Intel's latest servers.
"""

from collections.abc import Sequence

from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.text import Builder, Register, element_type, literal, splat, vector
from nolibm._core.formats import FLOAT32, FLOAT64, UINT32, Type
from nolibm._core.ir import Node

# By register width, the most table bits for which permutes and selects beat loads.
_PERMUTE_LIMIT = {256: 512, 512: 2048}
_BYTES_LIMIT = {32: 512, 64: 256}  # the same for NEON, by the bits of an entry, in llvm-mca's Neoverse V2
_SHORT_ROWS = 3  # columns of 32 bits, for which AVX2 gains by permuting tables twice that long
_GATHER_LIMIT = 4  # columns; longer rows are quicker by loads of pairs


class Columns:
    """Lookups that have one type, length and index. Each is read only when it is wanted, to spare registers."""

    def __init__(self, code: Builder, machine: Machine, nodes: Sequence[Node], index: Register) -> None:
        self.code, self.machine, self.nodes, self.index = code, machine, nodes, index
        self.type, length = nodes[0].type, len(nodes[0].table)
        short = machine.vector_bits == 256 and self.type.bits == 32 and len(nodes) <= _SHORT_ROWS
        limit = _PERMUTE_LIMIT.get(machine.vector_bits, 0) * (2 if short else 1)
        if machine.arch == "aarch64" and index.lanes * self.type.bits == 128:
            limit = _BYTES_LIMIT[self.type.bits]
        self.permuted = index.lanes and length * self.type.bits <= limit
        self.gathered = index.lanes and machine.gathers_well and self.type.bits >= 32 and len(nodes) <= _GATHER_LIMIT
        if not self.permuted:
            self.table, self.row_size = _lay_out(code, nodes)
            self.row = code.binary("and", index, length - 1)
            is_packed = machine.vector_bits == 512 and index.lanes >= 8
            self.rows = [] if self.gathered else self._unpacked_rows(length) if is_packed else self._extracted_rows()

    def read(self, column: int) -> dict[int, Register]:
        """Read one column of the tables, and its neighbour too if one load brings both."""
        code, type, lanes = self.code, self.type, self.index.lanes
        if self.permuted and self.machine.arch == "aarch64":
            return {column: _by_bytes(code, type, self.nodes[column].table, _resize(code, self.index, type.bits))}
        if self.permuted:
            index = _resize(code, self.index, type.bits)
            return {column: _permute(code, self.machine.vector_bits, type, self.nodes[column].table, index)}
        if not lanes:
            return {column: self._load(column, 0)[0]}
        if self.gathered:
            return {column: self._gather(column)}
        if column ^ 1 < len(self.nodes):
            first = column & -2
            return dict(enumerate(_transpose(code, self._load(first, 2), min(64 // type.bits, lanes // 2)), first))
        whole = splat(element_type(type), lanes, "poison")
        for k, entry in enumerate(self._load(column, 0)):
            whole = whole._replace(name=code.let(f"insertelement {whole}, {entry}, i32 {k}"))
        return {column: whole}

    def _extracted_rows(self) -> list[str]:
        code, starts = self.code, self.code.binary("mul", self.row, self.row_size)
        offsets = [
            Register(starts.element, 0, code.let(f"extractelement {starts}, i32 {k}")) for k in range(starts.lanes)
        ]
        return [
            code.offset(self.table, element_type(self.type), _resize(code, at, 64).name) for at in offsets or [starts]
        ]

    def _unpacked_rows(self, length: int) -> list[str]:
        """The indices leave the vector registers packed into words, and the idle scalar ports take them apart."""
        code, bits, rows = self.code, 8 if length <= 256 else 16, []
        words = code.convert("bitcast", _resize(code, self.row, bits), "i64", self.row.lanes * bits // 64)
        for k in range(words.lanes):  # the empty assembly stops LLVM from extracting each index after all
            word = code.let(f'call i64 asm "", "=r,0"(i64 {code.let(f"extractelement {words}, i32 {k}")})')
            for shift in range(0, 64, bits):
                row = code.let(f"and i64 {code.let(f'lshr i64 {word}, {shift}')}, {(1 << bits) - 1}")
                rows.append(code.offset(self.table, f"[{self.row_size} x {element_type(self.type)}]", row))
        return rows

    def _gather(self, column: int) -> Register:
        code, element, lanes = self.code, element_type(self.type), self.index.lanes
        first, entries = code.offset(self.table, element, column), splat(element, lanes, "poison")
        starts = code.binary("mul", self.row, self.row_size)
        places = Register("ptr", lanes, code.let(f"getelementptr {element}, ptr {first}, {starts}"))
        name = f"llvm.masked.gather.{entries.suffix}.v{lanes}p0"
        align, every = Register("i32", 0, str(self.type.bits // 8)), splat("i1", lanes, "true")
        return entries._replace(name=code.intrinsic(name, entries.type, places, align, every, entries))

    def _load(self, column: int, count: int) -> list[Register]:
        loaded, align = Register(element_type(self.type), count, ""), self.type.bits // 8
        addresses = (self.code.offset(row, loaded.element, column) for row in self.rows)
        return [loaded._replace(name=self.code.let(f"load {loaded.type}, ptr {at}, align {align}")) for at in addresses]


def is_read_in_pairs(width: int, type: Type, length: int) -> bool:
    """AVX2 permutes only 32-bit words by a variable index, so one register of indices serves two of 64-bit entries."""
    return width == 256 and type.bits == 64 and 128 < length * type.bits <= _PERMUTE_LIMIT[width]


def _resize(code: Builder, index: Register, bits: int) -> Register:
    return code.convert("trunc" if bits < int(index.element[1:]) else "zext", index, f"i{bits}")


def _permute(code: Builder, width: int, type: Type, table: tuple[int, ...], index: Register) -> Register:
    lanes = width // type.bits
    if is_read_in_pairs(width, type, len(table)):
        return _permute_words(code, type, table, index)
    if index.lanes != lanes:  # cut the index into whole registers, repeating lanes to fill one
        starts = range(0, index.lanes, lanes)
        parts = [code.shuffle(index, index, [(s + k) % index.lanes for k in range(lanes)]) for s in starts]
        whole = code.concatenate([_permute(code, width, type, table, part) for part in parts])
        return code.shuffle(whole, whole, range(index.lanes))
    if len(table) * type.bits <= 128:  # within each 128 bits a permute is cheaper; for doubles it reads bit 1
        fmt, suffix = (FLOAT32, "ps") if type.bits == 32 else (FLOAT64, "pd")  # integers too go through it as floats
        entries = vector(element_type(fmt), [literal(fmt, bits) for bits in table] * (lanes // len(table)))
        name = f"llvm.x86.{'avx512' if width == 512 else 'avx'}.vpermilvar.{suffix}.{width}"
        control = index if type.bits == 32 else code.binary("shl", index, 1)
        result = entries._replace(name=code.intrinsic(name, entries.type, entries, control))
        return code.convert("bitcast", result, element_type(type))
    reach = lanes * (2 if width == 512 else 1)
    if len(table) > reach:
        half = len(table) // 2
        upper = code.binary("icmp slt", code.binary("shl", index, type.bits - half.bit_length()), 0)
        return code.select(upper, *(_permute(code, width, type, part, index) for part in (table[half:], table[:half])))
    table *= reach // len(table)  # the instruction takes the index modulo its reach
    if width == 512 and table[:lanes] == table[lanes:]:  # one register, which is then not overwritten
        name = f"llvm.x86.avx512.permvar.{'si' if type.bits == 32 else 'di'}.512"
        operands = [vector(index.element, table[:lanes]), index]
    elif width == 512:
        name = f"llvm.x86.avx512.vpermi2var.{'d' if type.bits == 32 else 'q'}.512"
        operands = [vector(index.element, table[:lanes]), index, vector(index.element, table[lanes:])]
    else:
        name, operands = "llvm.x86.avx2.permd", [vector("i32", table), index]
    result = index._replace(name=code.intrinsic(name, index.type, *operands))
    return code.convert("bitcast", result, element_type(type), lanes)


def _by_bytes(code: Builder, type: Type, table: tuple[int, ...], index: Register) -> Register:
    """NEON's `tbl` picks bytes from up to four registers. LLVM shares the indices of the bytes among the columns."""
    size, lanes = type.bits // 8, index.lanes
    row = code.binary("and", index, len(table) - 1)
    if size == 8:  # there is no product of 64-bit lanes
        words = code.convert("bitcast", row, "i32", 4)
        row = code.shuffle(words, words, (0, 0, 2, 2))
    firsts = code.binary("mul", row, size * 0x01010101)
    picks = code.binary("or", code.convert("bitcast", firsts, "i8", 16), vector("i8", [*range(size)] * lanes))
    content = b"".join(entry.to_bytes(size, "little") for entry in table).ljust(16, b"\0")
    parts = [vector("i8", content[start : start + 16]) for start in range(0, len(content), 16)]
    found = picks._replace(name=code.intrinsic(f"llvm.aarch64.neon.tbl{len(parts)}.v16i8", picks.type, *parts, picks))
    return code.convert("bitcast", found, element_type(type), lanes)


def _permute_words(code: Builder, type: Type, table: tuple[int, ...], index: Register) -> Register:
    """The low words and the high words are tables of their own. No other shuffle crosses 128 bits."""
    words, order, parts = code.convert("bitcast", index, "i32", 2 * index.lanes), (0, 1, 4, 5, 2, 3, 6, 7), []
    for start in range(0, index.lanes, 8):
        packed = code.shuffle(words, words, [2 * ((start + k) % index.lanes) for k in order])
        low, high = (
            _permute(code, 256, UINT32, tuple(entry >> shift & 0xFFFFFFFF for entry in table), packed)
            for shift in (0, 32)
        )
        parts.append(code.shuffle(low, high, [k + half for k in order[: index.lanes] for half in (0, 8)]))
    return code.convert("bitcast", code.concatenate(parts), element_type(type), index.lanes)


def _lay_out(code: Builder, nodes: Sequence[Node]) -> tuple[str, int]:
    """The table of rows, and the entries in each."""
    type = nodes[0].type
    size = 1 << (len(nodes) - 1).bit_length()  # rows are padded, so that none straddles a cache line
    rows = zip(*(node.table for node in nodes), *[nodes[0].table] * (size - len(nodes)), strict=True)
    return code.module.table(element_type(type), [literal(type, bits) for row in rows for bits in row]), size


def _transpose(code: Builder, pairs: list[Register], run: int) -> list[Register]:
    """Two columns from each lane's pair. Runs of lanes go to two registers in turn, so no shuffle crosses 128 bits."""
    order = sorted(range(len(pairs)), key=lambda lane: lane // run % 2)
    half = len(pairs) // 2
    a, b = (code.concatenate([pairs[lane] for lane in part]) for part in (order[:half], order[half:]))
    return [code.shuffle(a, b, [2 * order.index(lane) + column for lane in range(len(pairs))]) for column in (0, 1)]
