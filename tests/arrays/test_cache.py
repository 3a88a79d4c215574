"""The cache of kernels on disk: a second process compiles nothing, and no state of the folder changes a result."""

import errno
import os
import shutil
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from array_checks import run_python

import nolibm
from nolibm._cli import main
from nolibm._runtime import cache

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX owners and modes")

COUNTING = """
import hashlib, numpy as np, nolibm
from nolibm._math import catalog
from nolibm._runtime import kernels

compiled, link, x = [], kernels.link, np.linspace(0.1, 9, 999, dtype="f4")
kernels.link = lambda *arguments: compiled.append(1) or link(*arguments)
{code}
bits = hashlib.sha256(b"".join(np.asarray(y).tobytes() for y in results)).hexdigest()
print(len(compiled), catalog.build.cache_info().misses, bits)
"""
EXP = "results = [nolibm.exp(x)]"


def run(code, folder, **environment):
    """How many kernels a fresh process compiled, how many of the library's graphs it traced, and its results' hash."""
    settings = {"NOLIBM_CACHE_DIR": str(folder), "NOLIBM_CACHE": "1", **environment}
    compiled, traced, bits = run_python(COUNTING.format(code=textwrap.dedent(code)), **settings).split()
    return int(compiled), int(traced), bits


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NOLIBM_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("NOLIBM_CACHE", raising=False)
    return tmp_path / "cache"


@pytest.mark.parametrize(
    ("needs", "code", "traces"),
    [
        ("numpy", "results = [nolibm.exp(x) for _ in range(9)] + [nolibm.log(x, ulp=0.5), *nolibm.frexp(x)]", False),
        ("numpy", "results = [nolibm.exp(x, atol=1e-3, domain=(0, 9)), nolibm.sin(np.arange(9))]", False),
        ("numpy", "nolibm.numpy.install(); results = [np.tanh(x), x**0.5]", False),
        ("numpy", "results = [nolibm.fuse(lambda a, k: (np.sin(a) * np.exp(k)).sum())(x, 2.0)]", True),
        (
            "torch",
            """
            import torch, nolibm.torch
            nolibm.torch.install()
            t = torch.from_numpy(x)
            results = [nolibm.erf(t), t.tanh(), t.softmax(0)]
            """,
            False,
        ),
    ],
    ids=["library", "options", "numpy", "fused", "torch"],
)
def test_a_second_process_compiles_nothing(needs, code, traces, folder):
    pytest.importorskip(needs)
    compiled, traced, bits = run(code, folder)
    assert compiled and traced
    assert run(code, folder) == (0, traced if traces else 0, bits)


def test_requests_that_differ_in_anything_get_their_own_kernels(folder):
    code = """
        options = [{}, {"ulp": 0.5}, {"ops": "minimal"}, {"ops": "standard without fma"}, {"dtype": "float64"}]
        options += [{"rtol": 0.1}, {"rtol": 0.1, "domain": (0, 9)}, {"atol": 0.1, "domain": (0, 9)}]
        results = [nolibm.exp2(x, **each) for each in options]
        graphs = [nolibm.graph("exp2", each.pop("dtype", "float32"), **each) for each in options]
        assert all(np.array_equal(y, graph(x)) for y, graph in zip(results, graphs))
    """
    assert run(code, folder)[2] == run(code, folder)[2]


def test_the_key_covers_the_processor_and_the_source(folder, tmp_path):
    copy = shutil.copytree(Path(nolibm.__file__).parent, tmp_path / "copy" / "nolibm")
    *_, bits = run(EXP, folder)
    assert run(EXP, folder, PYTHONPATH=str(copy.parent)) == (0, 0, bits)
    older = "from nolibm._codegen.llvm import machine; own = machine.native()\n"
    older += "machine.native = lambda: machine.replace(own, cpu='generic')\n"
    assert run(older + EXP, folder) == (1, 1, bits)
    with (copy / "_codegen" / "llvm" / "loops.py").open("a") as file:
        file.write("# edited\n")
    assert run(EXP, folder, PYTHONPATH=str(copy.parent)) == (1, 1, bits)


def test_the_key_covers_the_fitter(folder, tmp_path):
    """A formula's kernel is found by its text, and a fit in it may be made anew for the op set."""
    copy = shutil.copytree(Path(nolibm.__file__).parent, tmp_path / "copy" / "nolibm")
    run(EXP, folder)
    with (copy / "_analysis" / "fit" / "search.py").open("a") as file:
        file.write("# edited\n")
    assert run(EXP, folder, PYTHONPATH=str(copy.parent))[0] == 1


def test_a_process_whose_source_changes_while_it_is_imported_stores_nothing(folder, tmp_path):
    copy = shutil.copytree(Path(nolibm.__file__).parent, tmp_path / "copy" / "nolibm")
    code = f"""
        import sys, time

        def edit(event, arguments):
            if event == "import" and arguments[0] == "llvmlite":
                time.sleep(0.02)
                open({str(copy / "_core" / "formats.py")!r}, "a").write("# edited")

        sys.addaudithook(edit)
        import nolibm
        nolibm.exp2(1.0)
    """
    run_python(code, PYTHONPATH=str(copy.parent))
    assert (copy / "_core" / "formats.py").read_text().endswith("# edited") and not cache.entries()


def test_a_process_whose_source_has_changed_under_it_stores_nothing(folder, tmp_path):
    copy = shutil.copytree(Path(nolibm.__file__).parent, tmp_path / "copy" / "nolibm")
    edit = f"open({str(copy / '_core' / 'formats.py')!r}, 'a').write('# edited')"
    run(f"nolibm.log2(x)\nimport time; time.sleep(0.02)\n{edit}\n{EXP}", folder, PYTHONPATH=str(copy.parent))
    assert len(cache.entries()) == 1


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[-40] ^= 1
    path.write_bytes(content)


def put_another(path):
    cache.write("another", b"content")
    next(other for other, _ in cache.entries() if other != path).replace(path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        flip_a_bit,
        put_another,
        pytest.param(lambda path: path.chmod(0o666), marks=posix),
        pytest.param(lambda path: (path.unlink(), os.mkfifo(path)), marks=posix),
    ],
    ids=["empty", "torn", "flipped", "misplaced", "writable", "pipe"],
)
def test_a_bad_entry_is_ignored_and_replaced(damage, folder):
    cache.write("key", bytes(range(99)))
    ((path, _),) = cache.entries()
    damage(path)
    assert cache.read("key") is None
    cache.write("key", b"anew")
    assert cache.read("key") == b"anew"


@posix
def test_it_is_private(folder, monkeypatch):
    before = os.umask(0)
    try:
        cache.write("key", b"code")
    finally:
        os.umask(before)
    assert [path.stat().st_mode & 0o777 for path in (folder, *sorted(folder.rglob("*")))] == [0o700, 0o700, 0o600]
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert cache.read("key") is None


def test_a_folder_that_cannot_be_written_only_makes_it_slower(folder, tmp_path):
    (tmp_path / "file").write_text("kept")
    assert run(EXP, tmp_path / "file") == run(EXP, tmp_path / "file" / "below") == run(EXP, folder)
    assert (tmp_path / "file").read_text() == "kept"


@posix
def test_a_user_without_a_home_has_no_cache(tmp_path):
    homeless = f"""
        import os, pwd
        os.chdir({str(tmp_path)!r})
        pwd.getpwuid = lambda uid: {{}}[uid]
        os.environ.pop("HOME", None), os.environ.pop("XDG_CACHE_HOME", None)
        {EXP}
    """
    assert run(homeless, "")[0] == 1 and not any(tmp_path.iterdir())


def test_a_full_disk_leaves_no_draft(folder, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    cache.write("key", b"code")
    assert cache.read("key") is None and not cache.entries()


def test_it_is_bounded_and_keeps_what_is_used(folder, monkeypatch):
    monkeypatch.setattr(cache, "LIMIT", 16 * 4000)
    cache.write("used", bytes(1000))
    for k in range(200):
        for path, status in cache.entries():  # a file's times may be coarse, so each step ages them by a second
            os.utime(path, (status.st_mtime - 1,) * 2)
        assert cache.read("used")
        cache.write(str(k), bytes(1000))
    assert cache.LIMIT // 2 < sum(status.st_size for _, status in cache.entries()) <= cache.LIMIT


def test_processes_may_fill_it_at_once(folder):
    code = "results = [f(x) for f in (nolibm.exp, nolibm.log2, nolibm.cbrt)]"
    hashes = {bits for *_, bits in ThreadPoolExecutor(4).map(lambda _: run(code, folder), range(4))}
    assert {run(code, folder)} == {(0, 0, bits) for bits in hashes}
    assert len(cache.entries()) == 3


def test_it_can_be_switched_off(folder):
    assert run(EXP, folder, NOLIBM_CACHE="0")[0] == 1 and not folder.exists()
    run(EXP, folder)
    assert run(EXP, folder, NOLIBM_CACHE="0")[0] == 1


def test_the_command_shows_and_clears_only_kernels(folder, capsys):
    def command(action):
        with pytest.raises(SystemExit) as ended:
            main(["cache", action])
        assert ended.value.code == 0
        return capsys.readouterr().out

    assert "kernels  0 in" in command("info") and not folder.exists()
    cache.write("key", bytes(1 << 20))
    (folder / "notes.kernel").write_text("kept")
    assert f"{folder}\nkernels  1 in 1.0 MiB, of at most 256 MiB" in command("info")
    command("clear")
    assert not cache.entries() and (folder / "notes.kernel").read_text() == "kept"
