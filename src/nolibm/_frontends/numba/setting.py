"""What the switch is set to, and what it was set to when each library of Numba's was made."""

import hashlib
import uuid
from typing import Any
from weakref import WeakKeyDictionary

from nolibm._frontends.setting import Setting
from nolibm._runtime.cache import source_fingerprint

_PROCESS = uuid.uuid4().hex  # stands for a source that has been edited since it was imported


def digest(setting: Setting) -> str:
    """A name that differs between any two settings, and between versions of nolibm."""
    described = source_fingerprint() or _PROCESS, setting.ulp, sorted(setting.excluded)
    return hashlib.sha256(repr(described).encode()).hexdigest()[:16]


current: Setting | None = None  # None stands for stock Numba. It changes only under Numba's compiler lock.
of_library: WeakKeyDictionary[Any, Setting | None] = WeakKeyDictionary()


def is_stale(library: Any) -> bool:
    """Whether the library was made under another setting. One from before the first `install` is stock Numba's."""
    return of_library.get(library) != current
