"""The manual's examples run as written, and its lists agree with the code. The blocks of one page share a namespace."""

import doctest
import re
import shlex
import sys

import numpy as np
import pytest
from array_checks import run_python

import nolibm
from nolibm._analysis.check.offerings import MAIN_OP_SETS, Offering
from nolibm._analysis.check.records import Records
from nolibm._cli import main
from nolibm._codegen.target import targets
from nolibm._core.formats import FLOAT64
from nolibm._math.functions import FUNCTIONS
from tools.site import functions
from tools.site.tables import ROOT, measured, written_pages

MOST_WORDS = 26_000
COMMAND = re.compile(r"(?m)^\$ nolibm (.*)\n((?:(?!\$ |```).*\n)*)")
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in written_pages() if BLOCK.search(page.read_text(encoding="utf-8"))]
TEXT = "\n".join(page.read_text(encoding="utf-8") for page in written_pages())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_python_blocks(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "example"}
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
        for plug_in in filter(None, map(sys.modules.get, ("nolibm.tinygrad", "nolibm.numpy", "nolibm.scipy"))):
            plug_in.uninstall()


@pytest.mark.parametrize(("command", "shown"), COMMAND.findall(TEXT), ids=lambda text: text[:20])
def test_console_blocks(command, shown, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="0"):
        main(shlex.split(command))
    assert doctest.OutputChecker().check_output(shown, capsys.readouterr().out, doctest.ELLIPSIS)


def test_the_written_pages_stay_short():
    """Words are counted as `wc -w` counts them, with code and tables."""
    assert set(ROOT.glob("docs/**/*.md")) <= set(written_pages())
    assert len(TEXT.split()) <= MOST_WORDS


def test_every_environment_variable_is_listed():
    code = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("src/**/*.py"))
    read = set(re.findall(r'environ\.get\("(NOLIBM_\w+)"', code))
    listed = set(re.findall(r"NOLIBM_\w+", (ROOT / "docs/environment.md").read_text(encoding="utf-8")))
    assert "NOLIBM_THREADS" in read and read <= listed


def test_every_target_is_listed():
    section = (ROOT / "docs/emit.md").read_text(encoding="utf-8").split("## Targets")[1].split("\n## ")[0]
    assert set(targets()) <= set(re.findall(r"(\w+)`", section))


@pytest.mark.parametrize("ops", MAIN_OP_SETS, ids=str)
def test_the_counts_of_hard_cases_are_those_on_record(ops):
    stated = {row["Function"]: row["Hard cases"] for row in measured("hard-cases.csv")}
    del stated["exp"]  # its cases are CRlibm's, which the records do not include
    for name, count in stated.items():
        found = Records.load(name).find(Offering(name, FLOAT64, 0.5, ops))
        assert count == (f"{found['hard_cases']:,}" if "hard_cases" in found else "none tried"), name


def test_the_records_say_which_functions_pytorch_lacks():
    torch = pytest.importorskip("torch")
    assert not [name for name, f in FUNCTIONS.items() if bool(f.name_in("torch")) != bool(f.find_in("torch", torch))]


def test_a_function_page_holds_its_special_values_and_evidence():
    pytest.importorskip("scipy")
    page = functions.page(FUNCTIONS["log2"])
    assert "| log2(x) | nan | nan | -inf | -inf | -1 | 0 | inf | nan |" in page
    operations = nolibm.graph("log2", "float32", ops="minimal").operations
    assert re.search(rf"\| float32 \| 1 \| 0\.\d+ \| {operations} \| every input \|", page.split("In `minimal`")[1])
    assert re.search(r"\| float64 \| 1 \|.* a sample of .* a proof that the error is at most 0\.\d+ \|", page)


def test_numba_docstrings():
    numba = pytest.importorskip("numba")
    import nolibm.numba

    failed, attempted = doctest.testmod(nolibm.numba, extraglobs={"nolibm": nolibm, "numba": numba, "np": np})
    assert attempted and not failed


@pytest.mark.parametrize(
    ("script", "needs", "words", "rows"),
    [
        ("examples/fuse_speed.py", "numexpr", "--peers numpy numexpr", 3),
        ("benchmarks/numba_speed.py", "numba", "exp", 2),
    ],
)
def test_benchmarks_run(script, needs, words, rows):
    pytest.importorskip(needs)
    code = "import runpy, sys; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
    printed = run_python(code, ROOT / script, "--size", 640, "--rounds", 1, *words.split())
    assert sum("x)" in line for line in printed.splitlines()) == rows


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
