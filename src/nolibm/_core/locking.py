"""Keeping a forked child from waiting on a lock whose owner, another thread, did not come with it."""

import os
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")

# Held around every use of LLVM, and around whatever imports a module late, since each import takes a lock of its own.
# A fork waits for it, so the child finds none of those half done.
COMPILE_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=COMPILE_LOCK.acquire, after_in_parent=COMPILE_LOCK.release, after_in_child=COMPILE_LOCK.release
    )


class cached_property(Generic[T]):
    """Python 3.12's decorator of this name. That of 3.11 holds one lock for all the instances of a class."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value: T = vars(instance).setdefault(self._compute.__name__, self._compute(instance))
        return value
