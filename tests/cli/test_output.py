"""Where the command's output goes, and what happens when it cannot."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import nolibm
from nolibm._core.files import write_atomically

pytestmark = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's devices")
EMIT = "emit exp2 float32 --to json"


def run(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE):
    return subprocess.run([sys.executable, "-m", "nolibm", *words.split()], stdout=stdout, stderr=stderr, text=True)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
def test_an_open_file_is_appended_to_under_any_of_its_names(name, tmp_path):
    (log := tmp_path / "log").write_text("kept\n")
    with log.open("a") as file:
        assert run(f"{EMIT} -o {name}", file).returncode == 0
    assert log.read_text() == "kept\n" + nolibm.emit("exp2", "float32", to="json")


def test_a_read_only_file_and_a_circle_of_links_are_left_alone(tmp_path):
    (path := tmp_path / "kept.c").write_text("kept")
    path.chmod(0o444)
    (circle := tmp_path / "circle").symlink_to(circle)
    for target, message in ((path, "read-only"), (circle, "symbolic links")):
        with pytest.raises(ValueError, match=message):
            write_atomically(target, b"new")
    assert path.read_text() == "kept" and circle.is_symlink()


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("check exp2 e5m2", 0),
        ("check exp float16 --of numpy:sin --json", 1),
        (f"{EMIT} -o /dev/stdout", 0),
        ("eval x 1", 2),
    ],
)
def test_a_closed_pipe_does_not_change_the_status(words, status):
    reading, writing = os.pipe()
    os.close(reading)
    try:
        assert run(words, writing, writing).returncode == status
    finally:
        os.close(writing)


@pytest.mark.parametrize("words", ["eval sin 1", "check exp2 e5m2", "emit exp2 f32 --to bin", f"{EMIT} -o /dev/full"])
def test_a_full_disk_is_one_line(words):
    with open("/dev/full", "w") as full:
        done = run(words, full)
    assert done.returncode == 2
    assert re.fullmatch("error: cannot write .*: No space left on device", done.stderr.strip())


def test_eval_warns_of_each_value_outside_the_domain():
    done = run("eval sin 500 0.1 nan --domain 0 0.1 --format float32")
    assert (done.returncode, done.stdout.split()[1]) == (0, "0.09983342")
    assert [line.split()[:3] for line in done.stderr.splitlines()] == [["warning:", x, "is"] for x in ("500", "nan")]
