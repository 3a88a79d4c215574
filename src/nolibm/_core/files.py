"""Writing output files without ever leaving half of one."""

import errno
import os
import secrets
import shutil
from pathlib import Path

from nolibm._core.errors import RequestError

_MAX_LINKS = 40  # symbolic ones in a row, as in Linux


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace the file in one step, so that a failure leaves what was there."""
    target = Path(path)
    try:
        if (descriptor := _descriptor_named(target)) is not None:
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(content)
        elif target.exists() and not target.is_file():
            target.write_bytes(content)  # a pipe or device cannot be replaced
        else:
            _replace(Path(os.path.realpath(target)), content)
    except BrokenPipeError:
        pass  # the reader has all that it wants
    except OSError as error:
        raise RequestError(f"cannot write {os.fspath(path)}: {error.strerror}") from error


def _descriptor_named(path: Path) -> int | None:
    """The open file that a name such as /dev/stdout stands for. Opened anew, it would lose its place or be emptied."""
    folders = {os.path.realpath(folder) for folder in ("/dev/fd", "/proc/thread-self/fd")}
    for _ in range(_MAX_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) in folders and path.exists():
            return int(path.name)
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))


def _replace(target: Path, content: bytes) -> None:
    # Renaming needs no right to the file itself, and root has every right, so the mode is asked too.
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise PermissionError(errno.EACCES, "it is read-only")
    draft = target.with_name(f".nolibm-{secrets.token_hex(6)}.tmp")
    try:
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
