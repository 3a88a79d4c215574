"""The fixed pieces of C from which a library is put together.

They are in the files of c/. A line `//: NAME...` opens a piece and says what it defines. A piece with `@` in
its name is made twice: `@` is C's suffix of the format, REAL and BITS are its types, and PICK(float, double) chooses.
"""

import re
from functools import cache
from pathlib import Path

from nolibm._codegen.source.definitions import Definitions
from nolibm._codegen.source.dialect import C_TYPES
from nolibm._core.formats import FLOAT32, FLOAT64, Format, Type

SUFFIXES = {FLOAT32: "f", FLOAT64: ""}
_FOLDER = Path(__file__).with_name("c")
_PICK = re.compile(r'PICK\(("[^"]*"|\w+), ("[^"]*"|\w+)\)')


def c_type(type: Type) -> str:
    return C_TYPES[type.name]


def read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8").strip()


def in_format(template: str, fmt: Format) -> str:
    picked = _PICK.sub(rf"\{1 if fmt is FLOAT32 else 2}", template)
    return picked.replace("@", SUFFIXES[fmt]).replace("REAL", c_type(fmt)).replace("BITS", c_type(fmt.unsigned))


@cache
def templates() -> list[tuple[list[str], str]]:
    """The names that each fixed piece defines, and its text."""
    parts = [part for path in sorted(_FOLDER.glob("*.h")) for part in f"\n{read(path.name)}".split("\n//: ")[1:]]
    return [(head.split(), text.strip()) for head, _, text in (part.partition("\n") for part in parts)]


def fixed_definitions() -> Definitions:
    definitions = Definitions()
    for names, text in templates():
        for fmt in SUFFIXES if "@" in names[0] else [FLOAT64]:
            definitions.add([in_format(name, fmt) for name in names], in_format(text, fmt))
    return definitions
