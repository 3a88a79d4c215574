"""The cache of compiled code on disk. Whatever goes wrong with it costs only the time to compile again.

An entry is a file named by its key. It starts with a checksum of that key and its content, so a torn or misplaced one
is seen for what it is. It appears by renaming, so processes need no lock. Entries hold code that will be run, so one
that another user owns or could have written is never read.
"""

import errno
import hashlib
import os
import stat
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm
import numpy as np
import platformdirs

from nolibm._core import IMPORTED_AT

LIMIT = 256 << 20  # bytes in all
_SHARDS = 16  # folders, by a key's first digit. Each keeps to its share of the limit, so trimming reads only one.
_ENTRIES = "*.kernel"
_READ_ONLY = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)  # a pipe must not hold it up
_PACKAGE = Path(__file__).parents[1]


def folder() -> Path:
    if given := os.environ.get("NOLIBM_CACHE_DIR"):
        return Path(os.path.expanduser(given))
    with suppress(RuntimeError):  # a container's user may have no home
        if (own := platformdirs.user_cache_path("nolibm", appauthor=False)).is_absolute():
            return own
    raise FileNotFoundError(errno.ENOENT, "this user has no home folder; set NOLIBM_CACHE_DIR", "~")


def is_on() -> bool:
    return os.environ.get("NOLIBM_CACHE", "").strip() != "0"


def entries(shard: str = "[0-9a-f]") -> list[tuple[Path, os.stat_result]]:
    """The files in the cache, or in one shard of it, with the least recently used first."""
    found = []
    for path in folder().glob(f"kernels-{shard}/{_ENTRIES}"):
        with suppress(FileNotFoundError):  # another process has just removed it
            found.append((path, path.lstat()))
    return sorted(found, key=lambda entry: entry[1].st_mtime_ns)


def read(description: str) -> bytes | None:
    """What `write` stored under this description, with this source, Python, NumPy and LLVM."""
    with suppress(OSError):
        if path := _path_of(description):
            with open(os.open(path, _READ_ONLY), "rb") as file:
                status = os.fstat(file.fileno())
                entry = file.read() if _is_private(status) and status.st_size <= LIMIT // _SHARDS else b""
            if entry[:32] == _checksum(path, entry[32:]):
                with suppress(OSError):  # a read-only cache still serves
                    os.utime(path)
                return entry[32:]
    return None


def write(description: str, content: bytes) -> None:
    with suppress(OSError):
        if len(content) > LIMIT // _SHARDS or not (path := _path_of(description)) or _changed_since_import():
            return
        for each in (path.parents[1], path.parent):
            each.mkdir(0o700, parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(".kernel", dir=path.parent)  # one that a crash leaves is trimmed in time
        try:
            with open(descriptor, "wb") as file:
                file.write(_checksum(path, content) + content)
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
        _trim(path.name[0])


def _trim(shard: str) -> None:
    room = LIMIT // _SHARDS
    for path, status in reversed(entries(shard)):
        if (room := room - status.st_size) < 0:
            path.unlink(missing_ok=True)


def _checksum(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.stem.encode() + content).digest()


def _is_private(status: os.stat_result) -> bool:
    """Windows has no such owner or mode; there the user's cache folder is itself private."""
    is_own = sys.platform == "win32" or (status.st_uid == os.geteuid() and not status.st_mode & 0o022)
    return is_own and stat.S_ISREG(status.st_mode)


def _path_of(description: str) -> Path | None:
    if not (is_on() and (fingerprint := source_fingerprint())):
        return None
    key = hashlib.sha256(f"{fingerprint} {description}".encode(errors="surrogatepass")).hexdigest()
    return folder() / f"kernels-{key[0]}" / f"{key}.kernel"


@cache
def _sources() -> list[str]:
    """The package's code and data. This one is always named, so an archive without sources has no cache."""
    found = [__file__]
    for parent, _, names in sorted(os.walk(_PACKAGE)):
        found += (os.path.join(parent, name) for name in sorted(names) if name.endswith((".py", ".json")))
    return found


def _changed_since_import() -> bool:
    """After an edit or an upgrade, the files no longer say what this process runs."""
    return any(max(status.st_mtime_ns, status.st_ctime_ns) >= IMPORTED_AT for status in map(os.stat, _sources()))


@cache
def source_fingerprint() -> str | None:
    """A hash of all that settles the generated code, or None if the source has changed since it was imported."""
    versions = sys.version, sys.platform, np.__version__, llvmlite.__version__, llvm.llvm_version_info
    fingerprint = hashlib.sha256(repr(versions).encode())
    for name in _sources():
        with open(name, "rb", buffering=0) as file:
            fingerprint.update(file.read())
    return None if _changed_since_import() else fingerprint.hexdigest()
