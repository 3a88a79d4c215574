"""The examples run as written. The Python blocks of one page share a namespace."""

import doctest
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from array_checks import run_python

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))) if BLOCK.search(page.read_text())]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_python_blocks(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(), {"__name__": "example"}
    try:
        for block in BLOCK.finditer(text):
            code, line = re.sub(f"(?m)^{block[1]}", "", block[2]), text.count("\n", 0, block.start(2))
            if code.startswith(">>>"):
                session = doctest.DocTestParser().get_doctest(code, namespace, page.name, str(page), line)
                assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(session, clear_globs=False).failed
                namespace = session.globs
            else:
                exec(compile("\n" * line + code, str(page), "exec"), namespace)
    except ModuleNotFoundError as error:
        if error.name.startswith("nolibm"):
            raise
        pytest.skip(f"needs {error.name}")
    finally:
        for plug_in in filter(None, map(sys.modules.get, ("nolibm.tinygrad", "nolibm.numpy"))):
            plug_in.uninstall()


def test_numba_docstrings():
    numba = pytest.importorskip("numba")
    import nolibm.numba

    failed, attempted = doctest.testmod(nolibm.numba, extraglobs={"nolibm": nolibm, "numba": numba, "np": np})
    assert attempted and not failed


@pytest.mark.parametrize(
    ("script", "needs", "words", "rows"),
    [("fuse_speed.py", "numexpr", "--peers numpy numexpr", 3), ("numba_speed.py", "numba", "", 4)],
)
def test_benchmarks_run(script, needs, words, rows):
    pytest.importorskip(needs)
    code = "import runpy, sys; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
    printed = run_python(code, ROOT / "examples" / script, "--size", 640, "--rounds", 1, *words.split())
    assert sum("x) |" in line for line in printed.splitlines()) == rows


def test_the_programs_agree_and_keep_their_bits_without_numpys_vector_code():
    pytest.importorskip("scipy")
    folder = ROOT / "examples" / "programs"
    code = "import sys; sys.path.append(sys.argv.pop(1)); import compare; compare.main()"
    tables = [
        run_python(code, folder, "--size", 5000, "--rounds", 1, "--digests", NPY_DISABLE_CPU_FEATURES=disabled)
        for disabled in ("", " ".join(np._core._multiarray_umath.__cpu_dispatch__))
    ]
    first, second = ([row.split("|")[3:5] for row in table.splitlines()[2:]] for table in tables)
    assert len(first) == 5
    assert first == second
