"""What `conftest.py` and `selection.py` do to a run, seen from a small suite of its own."""

import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from nolibm._math.functions import FUNCTIONS

SUITE = """
import os, pytest
from nolibm._math.functions import FUNCTIONS

@pytest.mark.thinned
@pytest.mark.parametrize("fmt", range(6))
@pytest.mark.parametrize("function", FUNCTIONS)
def test_six(function, fmt): pass

@pytest.mark.thinned
@pytest.mark.parametrize("name", FUNCTIONS)
def test_one(name): pass

@pytest.mark.parametrize("name", [name for name in FUNCTIONS if FUNCTIONS[name].special])
def test_special(name): pass

@pytest.mark.thinned
@pytest.mark.parametrize("flag", range(9))
def test_flags(flag): pass

@pytest.mark.parametrize("k", range(4))
def test_cache(k):
    assert os.path.isdir(os.environ["NOLIBM_CACHE_DIR"])
    with open("folders", "a") as file:
        print(os.environ["NOLIBM_CACHE_DIR"], file=file)
"""


@pytest.fixture
def run(tmp_path):
    for name in ("conftest.py", "selection.py"):
        shutil.copy(Path(__file__).with_name(name), tmp_path)
    (tmp_path / "test_suite.py").write_text(SUITE)
    (tmp_path / "pytest.ini").write_text("[pytest]\ntestpaths = .\nmarkers = thinned\n")

    def run(*words, **variables):
        command = [sys.executable, "-m", "pytest", "-q", *words]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | variables, text=True)

    return run


@pytest.mark.parametrize(("switch", "of_six", "flags", "one_in"), [("1", 2, 3, 5), ("all", 6, 9, 1)])
def test_a_thinned_run_keeps_every_elementary_function_in_every_thinned_test(run, switch, of_six, flags, one_in):
    lines = run("--collect-only", NOLIBM_TEST_SLOW=switch).splitlines()
    cases = Counter(line.partition("::")[2].rstrip("]").partition("-")[0] for line in lines)
    special = {name for name, function in FUNCTIONS.items() if function.special}
    assert {(cases[f"test_six[{name}"], cases[f"test_one[{name}"]) for name in {*FUNCTIONS} - special} == {(of_six, 1)}
    assert sum(cases[f"test_one[{name}"] for name in special) == len(special) // one_in
    assert all(cases[f"test_special[{name}"] for name in special)
    assert sum("test_flags" in line for line in lines) == flags


def test_all_workers_share_a_fresh_cache_folder(run, tmp_path):
    pytest.importorskip("xdist")
    run("--numprocesses=2", "--dist=each", "-k", "test_cache", NOLIBM_CACHE_DIR=str(tmp_path))
    (folder,) = set((tmp_path / "folders").read_text().splitlines())
    assert folder != str(tmp_path) and not os.path.exists(folder)
