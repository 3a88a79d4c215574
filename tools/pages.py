"""Markdown pages in which a tool rewrites one part."""

import re
from pathlib import Path

from nolibm._core.errors import RequestError
from nolibm._core.files import write_atomically


class Page:
    """A page whose generated part lies between a comment that ends in `marker` and one that starts with "end".

    A tool makes this before it measures, so that a wrong page is refused at once.
    """

    def __init__(self, path: Path, marker: str = "writes what follows") -> None:
        self.path, self.marker = path, marker
        self._split()

    def rewrite(self, *blocks: str) -> None:
        before, after = self._split()
        write_atomically(self.path, "\n\n".join([before, *blocks, after]).encode())

    def _split(self) -> tuple[str, str]:
        """Returns the text before the generated part and the text after it, each with its comment."""
        try:
            text = self.path.read_text(encoding="utf-8")
        except (OSError, UnicodeError) as error:
            raise RequestError(f"cannot read {self.path}: {getattr(error, 'strerror', 'it is not UTF-8')}") from None
        if not (found := re.fullmatch(rf"(?s)(.*?{re.escape(self.marker)} -->).*?(<!-- end.*)", text)):
            raise RequestError(f"{self.path} has no place for the figures; it needs <!-- {self.marker} --><!-- end -->")
        return found[1], found[2]
