"""`nolibm run`."""

import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

import gmpy2
import pytest
from program.probes import run_script
from selection import EVERYTHING, slow

from _nolibm_start import c_library
from nolibm._cli import main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the C library is preloaded only on Linux")

RUN = sys.executable, "-c", "from _nolibm_start.command import main; main()", "run"
PLAIN = *RUN, "--exclude", "libm"
EXAMPLES = Path(__file__).parents[2] / "examples" / "reproducible"


def cache_with(functions, folder):
    """A cache whose C library has only these functions, since the whole takes minutes to build."""
    if not shutil.which("cc"):
        pytest.skip("cc is not installed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NOLIBM_CACHE_DIR", str(folder))
        return Path(c_library.find_or_build(functions))


def test_the_program_is_run_as_python_would_run_it(tmp_path):
    code = """
        import sys
        print(__name__, sys.argv, sys.path, input(), "numpy" in sys.modules, "sitecustomize" in sys.modules)
        raise KeyError(3)
    """
    words, options = ["--ulp", "--", "-m", "", "--help"], {"stdin": "hello", "status": 1}
    stock, ours = (run_script(tmp_path, code, *words, launcher=each, **options) for each in ([sys.executable], PLAIN))
    assert (ours.stdout, ours.stderr) == (stock.stdout, stock.stderr)
    assert "hello" in ours.stdout and "KeyError" in ours.stderr


def test_modules_signals_and_the_exit_status(tmp_path):
    code = "import signal, sys, time; signal.signal(signal.SIGINT, lambda *_: sys.exit(7))"
    (tmp_path / "waiter.py").write_text(f"{code}; print(sys.argv[1:], flush=True); time.sleep(200)")
    through_typer = sys.executable, "-m", "nolibm", "run", "--exclude=libm"
    for launcher, sent, status in ((PLAIN, signal.SIGTERM, -signal.SIGTERM), (through_typer, signal.SIGINT, 7)):
        with subprocess.Popen(
            [*launcher, "-m", "waiter", "--audit", "--"], cwd=tmp_path, stdout=subprocess.PIPE
        ) as child:
            assert child.stdout.readline() == b"['--audit', '--']\n"
            child.send_signal(sent)
            assert child.wait(200) == status


@pytest.mark.parametrize(
    ("words", "message"), [("", "name a script"), ("--ulp 0.1 x", "cannot be met"), ("--exclude nothing x", "exclude")]
)
def test_a_wrong_call_is_refused(words, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", *words.split()])
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("first", ["nolibm", "ml_dtypes"])
def test_the_switches_and_pins_hold_whatever_imports_numpy(first, tmp_path):
    code = f"""
        import {first}
        import os, nolibm, numpy as np, probes
        assert probes.tanh() == nolibm.tanh(probes.X, ulp=3.5).tobytes()
        assert np.lib.introspect.opt_func_info("^add$")["add"]["ddd"]["current"].startswith("baseline")
        assert os.environ["OPENBLAS_NUM_THREADS"] == "1" and "NPY_ENABLE_CPU_FEATURES" not in os.environ
    """
    run_script(
        tmp_path, code, launcher=(*PLAIN, "--ulp", "3.5"), NPY_DISABLE_CPU_FEATURES=",", OPENBLAS_NUM_THREADS="2"
    )


@slow
def test_numba_has_one_thread_unless_the_program_asks_for_more(tmp_path):
    pytest.importorskip("numba")
    code = "import numba; print(numba.get_num_threads()); numba.set_num_threads(2); print(numba.get_num_threads())"
    assert run_script(tmp_path, code, launcher=PLAIN, NUMBA_NUM_THREADS="3").stdout.split() == ["1", "2"]


def test_subprocesses_follow_unless_they_belong_to_another_installation(tmp_path):
    venv.create(tmp_path / "other", symlinks=True)
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "sitecustomize.py").write_text("import sys; sys.customised = True")
    code = """
        import subprocess, sys
        import nolibm, probes

        def tanh():
            return subprocess.check_output([sys.executable, "-c", "import os, probes; os.write(1, probes.tanh())"])

        assert sys.customised
        unrelated = "import sys; assert sys.customised and '_nolibm_start' not in str([sys.modules, sys.path])"
        subprocess.run(["other/bin/python", "-c", unrelated], check=True)
        ours = nolibm.tanh(probes.X).tobytes()
        assert tanh() == ours
        nolibm.uninstall()
        assert tanh() == probes.tanh() != ours
    """
    assert run_script(tmp_path, code, launcher=PLAIN, paths=[tmp_path / "own"]).stderr == ""


def test_the_c_library_is_preloaded_cached_and_repaired(tmp_path, monkeypatch, capsys):
    library = cache_with(["cbrt"], tmp_path / "cache")
    monkeypatch.setenv("NOLIBM_CACHE_DIR", str(tmp_path / "cache"))
    code = "import math; print([math.cbrt(k) for k in range(500)])"
    with gmpy2.context(gmpy2.ieee(64)):
        right = [float(gmpy2.cbrt(k)) for k in range(500)]
    done = run_script(tmp_path, code, launcher=RUN, PATH="")  # a second build would find no compiler
    assert (json.loads(done.stdout), done.stderr) == (right, "")
    maps = "print('/cache/libm/' in open('/proc/self/maps').read())"
    assert [run_script(tmp_path, maps, launcher=each).stdout for each in (RUN, PLAIN)] == ["True\n", "False\n"]

    whole = library.read_bytes()
    for content, mode in ((whole[:4096], 0o755), (whole, 0o777)):
        library.write_bytes(content)
        library.chmod(mode)
        done = run_script(tmp_path, maps, launcher=RUN, PATH="")
        assert done.stdout == "False\n" and "libm is not pinned: building nolibm's needs a C compiler" in done.stderr
    with pytest.raises(SystemExit, match="0"):
        main(["cache", "clear"])
    assert not library.exists()


def test_it_says_why_libm_is_not_pinned(tmp_path):
    (tmp_path / "cc").write_text("#!/bin/sh\necho 'fatal error: no errno.h' >&2; exit 1")
    (tmp_path / "cc").chmod(0o755)
    for environment, cause in [
        ({"NOLIBM_CACHE": "0"}, "NOLIBM_CACHE is 0"),
        ({"NOLIBM_CACHE_DIR": str(tmp_path / "a b")}, "space"),
        ({"NOLIBM_CACHE_DIR": str(tmp_path / "cc")}, "cache cannot be used"),
        ({"NOLIBM_CACHE_DIR": str(tmp_path / "cache"), "PATH": str(tmp_path)}, "no errno.h"),
    ]:
        done = run_script(tmp_path, "print(1)", launcher=RUN, **environment)
        assert done.stdout == "1\n" and "libm is not pinned" in done.stderr and cause in done.stderr


def test_the_audit_reports_from_the_program_and_its_workers(tmp_path):
    code = """\
        import multiprocessing, numpy as np
        def work():
            np.linalg.det(np.exp(np.eye(2)))
        np.fft.fft([1, 2])
        (process := multiprocessing.get_context("fork").Process(target=work)).start()
        process.join()
    """
    lines = run_script(tmp_path, code, launcher=(*PLAIN, "--audit")).stderr.splitlines()
    assert [line.partition("script.py:")[2] for line in lines[:-1]] == ["4: numpy: fft.fft", "3: numpy: linalg.det"]
    assert "cannot see" in lines[-1]


@pytest.fixture(scope="module")
def cache_for_examples(tmp_path_factory):
    functions = ["all"] if EVERYTHING else ["exp", "log", "log1p", "pow"]
    return cache_with(functions, tmp_path_factory.mktemp("cache")).parents[1]


# Each takes a quarter of a minute or more, so only a run of everything has them all.
NEEDS = {"monte_carlo": "numpy"}
if EVERYTHING:
    NEEDS |= {"gaussian_mixture": "sklearn", "logistic_regression": "sklearn", "poisson_glm": "statsmodels"}
    NEEDS |= {"p_values": "scipy", "numba_loop": "numba", "tinygrad_model": "tinygrad"}


@slow
@pytest.mark.parametrize("program", NEEDS)
def test_an_unedited_program_has_one_hash(program, cache_for_examples, monkeypatch, tmp_path):
    if not importlib.util.find_spec(NEEDS[program]):
        pytest.skip(f"{NEEDS[program]} is not installed")
    if os.uname().machine != "x86_64" or " fma " not in Path("/proc/cpuinfo").read_text():
        pytest.skip("the poorer machine is an x86-64 one without FMA")
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setenv("NOLIBM_CACHE_DIR", str(cache_for_examples))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    from compare import NOLIBM, POORER, STOCK, run

    assert run(STOCK, program, 1) != run(STOCK, program, 1, POORER)
    assert run(NOLIBM, program, 1) == run(NOLIBM, program, 2, POORER)
