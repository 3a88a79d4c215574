"""Each package is written once for all tests, by the command."""

import tempfile
from functools import cache
from pathlib import Path

import pytest
from emit.cases import program, run
from selection import EVERYTHING

from nolibm._cli import main

everything = pytest.mark.skipif(not EVERYTHING, reason="NOLIBM_TEST_SLOW=all runs it")
_FOLDER = tempfile.TemporaryDirectory(prefix="nolibm-packages-")


def command(*words):
    """Run `nolibm emit`, and return its exit status."""
    with pytest.raises(SystemExit) as exit:
        main(["emit", *map(str, words)])
    return exit.value.code


@cache
def package(to, ulp=None):
    folder = Path(_FOLDER.name, f"{to}-{ulp}")
    assert command("all", "--to", to, "--package", folder, *(["--ulp", ulp] if ulp else [])) == 0
    return folder


@cache
def crate_library(*flags, ulp=None):
    """The crate, compiled without any warning."""
    folder = Path(tempfile.mkdtemp(dir=_FOLDER.name))
    options = "--edition=2021", "--crate-type=lib", "--crate-name=nolibm", "-Dwarnings"
    run(program("rustc"), *options, *flags, package("rust", ulp) / "src/lib.rs", cwd=folder)
    return folder / "libnolibm.rlib"
