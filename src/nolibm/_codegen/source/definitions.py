"""The named definitions from which a file is put together. Each brings along those that it mentions."""

import hashlib
import re
from collections.abc import Callable, Iterable


class Definitions:
    def __init__(self) -> None:
        self._makers: dict[str, Callable[[], str]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._makers

    def add(self, names: Iterable[str], text: str | Callable[[], str]) -> None:
        """Define names that have no definition yet. A function is called only if its text is needed."""
        maker = text if callable(text) else lambda: text
        for name in names:
            self._makers.setdefault(name, maker)

    def gather(self, names: Iterable[str], amend: Callable[[str, str], str] = lambda name, text: text) -> list[str]:
        """The definitions of those names that have one, each after whatever it needs once it is amended."""
        ordered: list[str] = []
        seen: set[Callable[[], str]] = set()

        def visit(names: Iterable[str]) -> None:
            for name in names:
                if (maker := self._makers.get(name)) and maker not in seen:
                    seen.add(maker)
                    text = amend(name, maker())
                    visit(mentioned(text))
                    ordered.append(text)

        visit(names)
        return ordered


def mentioned(text: str) -> list[str]:
    return re.findall(r"\$\w+", text)


def fingerprint(content: object) -> str:
    """The end of a name that is made from what it defines, so that equal definitions are shared and no others clash."""
    return hashlib.sha256(repr(content).encode()).hexdigest()[:12]
