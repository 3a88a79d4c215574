"""What an `install()` returns."""

from collections.abc import Callable
from contextlib import AbstractContextManager


class Restorer(AbstractContextManager[None]):
    """The change has been made already. The end of a `with` statement undoes it."""

    def __init__(self, undo: Callable[[], object]) -> None:
        self._undo = undo

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        self._undo()
