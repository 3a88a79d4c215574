"""What is handed to an outside prover, kept so that anyone can run it again."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from nolibm._core.errors import RequestError
from nolibm._core.files import write_atomically


class Script(NamedTuple):
    name: str
    text: str


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RequestError(f"cannot make the folder {folder}: {error.strerror}") from error


def keep(scripts: Iterable[Script], folder: Path) -> None:
    make_folder(folder)
    for script in scripts:
        write_atomically(folder / script.name, script.text.encode())
