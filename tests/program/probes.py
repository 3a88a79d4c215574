"""What a worker is asked, to learn which switches it has. Workers import this module by name."""

import os
import sys
import textwrap
from pathlib import Path

import numpy as np

X = np.linspace(0.01, 4, 2000)


def tanh(*_):
    return np.tanh(X).tobytes()


def put_tanh(queue):
    queue.put(tanh())


def nested_tanh():
    import multiprocessing

    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(tanh)


def expected():
    """The bits of NumPy's own tanh and of nolibm's at two bounds, which all differ."""
    import nolibm

    three = tanh(), nolibm.tanh(X).tobytes(), nolibm.tanh(X, ulp=3.5).tobytes()
    assert len(set(three)) == 3
    return three


def run_script(folder, code, *arguments, launcher=(sys.executable,), status=0, stdin="", **environment):
    """Run code as a file, from outside the checkout, where it can import this module."""
    import subprocess

    (folder / "script.py").write_text(textwrap.dedent(code))
    paths = [str(Path(__file__).parent), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    paths = environment.pop("paths", []) + [os.path.abspath(path) for path in paths if path]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))} | environment
    command = [*launcher, "script.py", *arguments]
    done = subprocess.run(
        command, cwd=folder, env=environment, input=stdin, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == status, done.stderr
    return done
