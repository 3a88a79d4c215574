"""Linking an ELF object into one flat image that runs at any page address.

LLVM's position-independent code refers to its constants by distance, or by distance in pages and offset in the page.
Both are known once the sections are laid end to end. The relocations are those of each architecture's ELF supplement.
"""

import struct
from collections.abc import Callable
from typing import NamedTuple

from nolibm._core.errors import RequestError

_PROGRAM, _SYMBOLS, _RELOCATIONS = 1, 2, 4  # section types
_ALLOCATED, _EXECUTABLE = 2, 4  # section flags
_X86_64, _AARCH64, _RISCV = 62, 183, 243
_RISCV_HIGH, _RISCV_LOW = 23, 24


class _Section(NamedTuple):
    kind: int
    flags: int
    offset: int
    size: int
    link: int
    info: int
    align: int


def _field(value: int, low: int, width: int, at: int) -> int:
    """`width` bits of the value, from bit `low`, moved to bit `at`."""
    return ((value >> low) & ((1 << width) - 1)) << at


def _page_distance(to: int, at: int) -> int:
    pages = (to >> 12) - (at >> 12)
    return _field(pages, 0, 2, 29) | _field(pages, 2, 19, 5)


def _page_offset(scale: int) -> Callable[[int, int], int]:
    return lambda to, at: _field(to, scale, 12 - scale, 10)


def _upper(distance: int) -> int:
    return _field(distance + 0x800, 12, 20, 12)  # rounded, since the lower part is signed


# By machine and relocation type: the bits to set at address `at`, so that it refers to address `to`.
_PATCHES: dict[tuple[int, int], Callable[[int, int], int]] = {
    (_X86_64, 2): lambda to, at: _field(to - at, 0, 32, 0),  # PC32
    (_X86_64, 4): lambda to, at: _field(to - at, 0, 32, 0),  # PLT32
    (_AARCH64, 275): _page_distance,  # ADR_PREL_PG_HI21
    (_AARCH64, 277): _page_offset(0),  # ADD_ABS_LO12_NC
    (_AARCH64, 278): _page_offset(0),  # LDST8_ABS_LO12_NC, and so on to LDST128
    (_AARCH64, 284): _page_offset(1),
    (_AARCH64, 285): _page_offset(2),
    (_AARCH64, 286): _page_offset(3),
    (_AARCH64, 299): _page_offset(4),
    (_AARCH64, 282): lambda to, at: _field(to - at, 2, 26, 0),  # JUMP26
    (_AARCH64, 283): lambda to, at: _field(to - at, 2, 26, 0),  # CALL26
    (_RISCV, 19): lambda to, at: _upper(to - at) | _field(to - at, 0, 12, 52),  # CALL_PLT: auipc, jalr
    (_RISCV, _RISCV_HIGH): lambda to, at: _upper(to - at),  # PCREL_HI20
    (_RISCV, _RISCV_LOW): lambda to, at: _field(to - at, 0, 12, 20),  # PCREL_LO12_I
}


class _Object:
    """A 64-bit little-endian ELF object. Each symbol has a name, its section's index (0 if undefined) and an offset."""

    def __init__(self, elf: bytes) -> None:
        self._elf = elf
        self.machine, start, size, count = struct.unpack_from("<18xH20xQ10xHH", elf)
        self.sections = [_Section(*struct.unpack_from("<4xIQ8xQQIIQ", elf, start + k * size)) for k in range(count)]
        table = next(section for section in self.sections if section.kind == _SYMBOLS)
        names = self.content(self.sections[table.link])
        self.symbols = [
            (names[name : names.index(0, name)].decode(), home, value)
            for name, home, value in struct.iter_unpack("<I2xHQ8x", self.content(table))
        ]

    def content(self, section: _Section) -> bytes:
        return self._elf[section.offset : section.offset + section.size]


def imported_symbols(elf: bytes) -> list[str]:
    return [name for name, home, _ in _Object(elf).symbols if name and not home]


def link_flat(elf: bytes) -> tuple[bytes, dict[str, int]]:
    """The code followed by its constants, and each symbol's offset in that."""
    parsed = _Object(elf)
    machine, sections, symbols, content = parsed.machine, parsed.sections, parsed.symbols, parsed.content
    image, bases = bytearray(), {}
    for k, section in sorted(enumerate(sections), key=lambda item: not item[1].flags & _EXECUTABLE):
        if section.kind == _PROGRAM and section.flags & _ALLOCATED:
            image += bytes(-len(image) % max(section.align, 1))
            bases[k] = len(image)
            image += content(section)

    addresses = {k: bases[home] + value for k, (_, home, value) in enumerate(symbols) if home in bases}

    relocations = [
        (kind, bases[section.info] + offset, addresses[symbol] + addend)
        for section in sections
        if section.kind == _RELOCATIONS and section.info in bases
        for offset, kind, symbol, addend in struct.iter_unpack("<QIIq", content(section))
    ]
    high_parts = {at: to for kind, at, to in relocations if kind == _RISCV_HIGH}
    for kind, at, to in relocations:
        if (machine, kind) not in _PATCHES:
            raise RequestError(f"this code has a relocation of type {kind}, which a flat image cannot; use --to obj")
        # RISC-V's low part names the instruction that holds the high part, and completes that one's distance.
        paired = (machine, kind) == (_RISCV, _RISCV_LOW)
        bits = _PATCHES[machine, kind](*((high_parts[to], to) if paired else (to, at)))
        for k, byte in enumerate(bits.to_bytes((bits.bit_length() + 7) // 8, "little")):
            image[at + k] |= byte
    return bytes(image), {symbols[k][0]: at for k, at in addresses.items()}
