"""Writing a folder of generated files without losing anything that a person or another program put there.

A manifest in the folder holds the hash of each file that nolibm wrote. Only a file that still has its hash is replaced
or removed, so build products stay, and an edit is never lost.
"""

import hashlib
import json
import os
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from nolibm._core.errors import RequestError

MANIFEST = ".nolibm-package.json"


def check_folder(folder: Path) -> list[str]:
    """Return the files that nolibm wrote into the folder, and refuse a folder that it may not write."""
    try:
        if not os.path.lexists(folder) or not any(folder.iterdir()):
            return []
        if not (folder / MANIFEST).is_file():
            raise RequestError(f"nolibm did not write {folder}, which is not empty; name a new or an empty folder")
        hashes = _read_manifest(folder)
        present = [name for name in hashes if os.path.lexists(folder / name)]
        for name in present:
            if (folder / name).is_symlink() or _hash((folder / name).read_bytes()) != hashes[name]:
                raise RequestError(f"{folder / name} has changed since nolibm wrote it; move it away or delete it")
    except OSError as error:
        raise RequestError(f"cannot write {folder}: {error.strerror}") from error
    return [*present, MANIFEST]


def write_folder(folder: Path, files: Mapping[str, str]) -> None:
    """Put these texts in the place of the files that nolibm wrote before. Any failure leaves what was there."""
    contents = {name: text.encode() for name, text in files.items()}
    contents[MANIFEST] = json.dumps({name: _hash(contents[name]) for name in sorted(files)}, indent=1).encode() + b"\n"
    earlier = check_folder(folder)
    for name in contents:
        if name not in earlier and os.path.lexists(folder / name):
            raise RequestError(f"nolibm did not write {folder / name}; move it away or delete it")
    try:
        _exchange(folder, earlier, contents)
    except OSError as error:
        raise RequestError(f"cannot write {folder}: {error.strerror}") from error


def _exchange(folder: Path, earlier: list[str], contents: Mapping[str, bytes]) -> None:
    """Write drafts, move the earlier files aside and move the drafts in. A failure undoes each step, the last first."""
    with ExitStack() as undo:
        for name in contents:
            for parent in reversed((folder / name).parents):
                if not parent.exists():
                    parent.mkdir()
                    undo.callback(parent.rmdir)
        scratch = tempfile.TemporaryDirectory(prefix=".nolibm-", dir=folder)
        undo.callback(scratch.cleanup)
        moves = [(folder / name, Path(scratch.name, f"old{k}")) for k, name in enumerate(earlier)]
        for k, (name, content) in enumerate(contents.items()):
            draft = Path(scratch.name, f"new{k}")
            draft.write_bytes(content)
            moves.append((draft, folder / name))
        for source, destination in moves:
            undo.callback(_move_back, source, destination)  # first, since an interrupt may come just after the move
            source.rename(destination)
        undo.pop_all()
    scratch.cleanup()


def _move_back(source: Path, destination: Path) -> None:
    if not source.exists():
        destination.rename(source)


def _read_manifest(folder: Path) -> dict[str, str]:
    try:
        hashes = json.loads((folder / MANIFEST).read_bytes())
    except ValueError:
        hashes = None
    if not isinstance(hashes, dict) or any(Path(name).anchor or ".." in Path(name).parts for name in hashes):
        raise RequestError(f"{folder / MANIFEST} is damaged; name a new or an empty folder")
    return hashes


def _hash(content: bytes) -> str:
    """Git may have changed the ends of the lines, which is no edit."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
