"""The named pieces of C from which a library is put together. Each brings along those that it mentions.

The files in c/ hold the fixed ones. A line `//: NAME...` opens a piece and says what it defines. A piece with `@` in
its name is made twice: `@` is C's suffix of the format, REAL and BITS are its types, and PICK(float, double) chooses.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from nolibm._core.formats import FLOAT32, FLOAT64, Format, Type

SUFFIXES = {FLOAT32: "f", FLOAT64: ""}
_FOLDER = Path(__file__).with_name("c")
_PICK = re.compile(r'PICK\(("[^"]*"|\w+), ("[^"]*"|\w+)\)')


def c_type(type: Type) -> str:
    """Every integer is held unsigned, where overflow is defined."""
    return {"bool": "bool", "float32": "float", "float64": "double"}.get(type.name) or f"uint{type.bits}_t"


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


class SourcePieces:
    def __init__(self) -> None:
        self._makers: dict[str, Callable[[], str]] = {}
        for names, text in templates():
            for fmt in SUFFIXES if "@" in names[0] else [FLOAT64]:
                self.add([in_format(name, fmt) for name in names], in_format(text, fmt))

    def add(self, names: Iterable[str], text: str | Callable[[], str]) -> None:
        """A function is called only if its piece is needed."""
        self._makers |= dict.fromkeys(names, text if callable(text) else lambda: text)

    def add_array(self, stem: str, declaration: str, rows: Sequence[str]) -> str:
        """A constant array, declared with `{}` for its name. Equal ones are shared."""
        text = "static const " + declaration + " = {\n" + "".join(f"    {row},\n" for row in rows) + "};"
        name = f"${stem}_{hashlib.sha256(text.encode()).hexdigest()[:8]}"
        self._makers.setdefault(name, lambda: text.replace("{}", name, 1))
        return name

    def gather(self, names: Iterable[str]) -> list[str]:
        """Those pieces, each after whatever it needs."""
        ordered: list[str] = []
        seen: set[Callable[[], str]] = set()

        def visit(maker: Callable[[], str]) -> None:
            if maker not in seen:
                seen.add(maker)
                text = maker()
                for name in dict.fromkeys(re.findall(r"\$\w+", text)):
                    if name in self._makers:
                        visit(self._makers[name])
                ordered.append(text)

        for name in names:
            visit(self._makers[name])
        return ordered
