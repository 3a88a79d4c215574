"""Standard output and error, made so that their failure cannot be taken for a command's verdict."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any

from nolibm._core.errors import RequestError


class _Stream:
    """A reader that has left is no error. Any other failure is one, if the stream has a name to report it under."""

    def __init__(self, stream: Any, name: str | None) -> None:
        self._stream, self._name = stream, name

    def __getattr__(self, attribute: str) -> Any:
        found = getattr(self._stream, attribute)
        return _Stream(found, self._name) if attribute == "buffer" else found

    def write(self, content: Any) -> int:
        self._attempt(lambda: self._stream.write(content))
        return len(content)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except OSError as error:
            # What is still buffered must go somewhere, or Python reports the failure again as it exits.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if self._name and not isinstance(error, BrokenPipeError):
                raise RequestError(f"cannot write {self._name}: {error.strerror}") from None


@contextmanager
def guarded(stream: str) -> Iterator[None]:
    """Guard "stdout" or "stderr" within the block, and flush it at the end."""
    redirect, name = (redirect_stdout, "standard output") if stream == "stdout" else (redirect_stderr, None)
    with open(os.devnull, "w") as nowhere:  # for a stream that was closed before the start
        guard: Any = _Stream(getattr(sys, stream) or nowhere, name)
        with redirect(guard):
            try:
                yield
            finally:
                guard.flush()
