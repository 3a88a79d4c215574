"""The shared library that `nolibm run` preloads. It is built once for each version of its source, and cached.

It is always correctly rounded, since only then do its bits not depend on whether the processor has FMA.
"""

import os
import stat
import sys
from collections.abc import Sequence
from importlib.util import source_hash
from pathlib import Path

import platformdirs

from _nolibm_start.pins import say

_PACKAGE = Path(__file__).parents[1] / "nolibm"
_SOURCES = ("_core", "_math", "_codegen")  # the packages that settle the library's text
_KEPT = 4  # libraries, since other versions of nolibm may share the cache


class UnavailableError(Exception):
    """The library cannot be had. The message says why."""


def folder() -> Path:
    if given := os.environ.get("NOLIBM_CACHE_DIR"):
        return Path(os.path.abspath(os.path.expanduser(given)), "libm")
    if not (own := platformdirs.user_cache_path("nolibm", appauthor=False)).is_absolute():
        raise FileNotFoundError("this user has no home folder")
    return own / "libm"


def libraries() -> list[Path]:
    """The cached libraries, oldest first."""
    return sorted(folder().glob("*.so"), key=os.path.getmtime)


def find_or_build(functions: Sequence[str] = ("all",)) -> str:
    """The library's path."""
    if sys.platform != "linux":
        raise UnavailableError("it can be replaced only on Linux")
    if os.environ.get("NOLIBM_CACHE", "").strip() == "0":
        raise UnavailableError("nolibm's is kept in the cache, and NOLIBM_CACHE is 0")
    try:
        path = folder() / f"{_fingerprint()}.so"
        if {" ", ":"} & set(str(path)):
            raise UnavailableError(f"the loader cannot read a space or colon in {path.parent}; set NOLIBM_CACHE_DIR")
        if not _is_sound(path):
            _build_once(functions, path)
        if os.statvfs(path).f_flag & os.ST_NOEXEC:
            raise UnavailableError(f"{path.parent} is mounted noexec; set NOLIBM_CACHE_DIR")
    except (OSError, RuntimeError) as error:  # the latter for a user who has no home folder
        raise UnavailableError(f"the cache cannot be used ({error}); set NOLIBM_CACHE_DIR") from error
    return str(path)


def _fingerprint() -> str:
    contents = [os.uname().machine.encode()]
    for package in _SOURCES:
        for parent, _, names in sorted(os.walk(_PACKAGE / package)):
            for name in sorted(names):
                if name.endswith((".py", ".json", ".c", ".h")):
                    with open(os.path.join(parent, name), "rb", buffering=0) as file:
                        contents.append(file.read())
    return source_hash(b"".join(contents)).hex()


def _is_sound(path: Path) -> bool:
    """Whether the file is whole, as the checksum at its end shows, and no other user could have written it."""
    if not path.exists():
        return False
    status = path.stat()
    if status.st_uid not in (0, os.geteuid()) or status.st_mode & 0o022 or not stat.S_ISREG(status.st_mode):
        return False
    content = path.read_bytes()
    return source_hash(content[:-8]) == content[-8:]


def _build_once(functions: Sequence[str], path: Path) -> None:
    """Of several runs that start together, one builds and the others wait."""
    import fcntl
    import shutil
    import tempfile

    if not (compiler := next(filter(None, map(shutil.which, ("cc", "gcc", "clang"))), None)):
        raise UnavailableError("building nolibm's needs a C compiler, and there is no cc, gcc or clang")
    for each in (path.parents[1], path.parent):
        each.mkdir(0o700, parents=True, exist_ok=True)
    with open(path.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _is_sound(path):
            return
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, "libnolibm.so")
            _compile(compiler, ["fabs"], draft)  # an unfit compiler fails here, and so does not cost minutes each run
            say("building the C library, which takes a minute or two and is done only once")
            _compile(compiler, functions, draft)
            content = draft.read_bytes()
            draft.write_bytes(content + source_hash(content))
            draft.chmod(0o755)
            draft.replace(path)
        for old in libraries()[:-_KEPT]:
            old.unlink()


def _compile(compiler: str, functions: Sequence[str], library: Path) -> None:
    import subprocess

    import nolibm

    source = library.with_suffix(".c")
    source.write_text(str(nolibm.emit(list(functions), to="libm")), encoding="utf-8")
    command = [compiler, "-O2", "-fPIC", "-shared", str(source), "-o", str(library)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = next((line for line in done.stderr.splitlines() if "error" in line), f"status {done.returncode}")
        raise UnavailableError(f"{compiler} could not build nolibm's ({cause})")
