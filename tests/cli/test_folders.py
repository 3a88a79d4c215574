"""`--package` writes a folder, and never loses a file."""

import json
from pathlib import Path

import pytest

from nolibm._core.errors import RequestError
from nolibm._core.folders import MANIFEST, write_folder

FIRST = {"a.txt": "one\n", "src/b.txt": "two\n"}
SECOND = {"a.txt": "three\n", "lib/deep/c.txt": "four\n"}


def snapshot(folder):
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_text() for path in folder.rglob("*")}


def test_writing_again_replaces_our_files_and_keeps_the_others(tmp_path):
    folder = tmp_path / "new" / "package"
    write_folder(folder, FIRST)
    (folder / "src/mine.txt").write_text("mine")
    (folder / "a.txt").write_bytes(b"one\r\n")  # as git checks it out on Windows
    write_folder(folder, SECOND)
    files = {name: text for name, text in snapshot(folder).items() if text and name != MANIFEST}
    assert files == SECOND | {"src/mine.txt": "mine"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (MANIFEST, None, "did not write .* not empty"),
        (MANIFEST, "{", "damaged"),
        (MANIFEST, json.dumps({"../outside": ""}), "damaged"),
        ("a.txt", "edited", "a.txt has changed"),
        ("src/b.txt", "edited", "b.txt has changed"),
        ("lib/deep/c.txt", "mine", "did not write .*c.txt"),
        ("lib", "a file where a folder must go", "cannot write"),
    ],
)
def test_a_refusal_leaves_everything(tmp_path, name, text, message):
    write_folder(tmp_path, FIRST)
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    if text is None:
        (tmp_path / name).unlink()
    else:
        (tmp_path / name).write_text(text)
    before = snapshot(tmp_path)
    with pytest.raises(RequestError, match=message):
        write_folder(tmp_path, SECOND)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("is_new", [False, True])
def test_an_interrupt_after_any_move_leaves_everything(tmp_path, monkeypatch, is_new):
    if not is_new:
        write_folder(tmp_path / "package", FIRST)
    before, rename = snapshot(tmp_path), Path.rename
    for last in range(1, 4 if is_new else 7):
        moves = []

        def interrupted(source, destination, moves=moves, last=last):
            moves.append(rename(source, destination))
            if len(moves) == last:
                raise KeyboardInterrupt

        monkeypatch.setattr(Path, "rename", interrupted)
        with pytest.raises(KeyboardInterrupt):
            write_folder(tmp_path / "package", SECOND)
        assert snapshot(tmp_path) == before
