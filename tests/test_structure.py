"""What import-linter cannot see."""

import re
import zipfile
from pathlib import Path

import pytest
from array_checks import run_python

from nolibm._math.functions import FAMILIES


def test_every_family_explains_its_method():
    for folder, family in FAMILIES.items():
        title = (folder / "README.md").read_text(encoding="utf-8").partition("\n")[0].replace(",", " ").split()
        assert {function.name for function in family.functions} <= set(title)


def test_the_wheel_needs_no_checkout_and_holds_no_tools_or_evidence(tmp_path, monkeypatch):
    builder = pytest.importorskip("hatchling.builders.wheel").WheelBuilder(str(Path(__file__).parents[1]))
    (built,) = builder.build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(built) as wheel:
        wheel.extractall(site := tmp_path / "site")
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"nolibm", "_nolibm_start"}
    for path in site.rglob("*.py"):
        assert not re.search(r"(?m)^\s*(from|import) (tools|benchmarks)\b", path.read_text(encoding="utf-8")), path
    assert not list((site / "nolibm" / "_analysis").rglob("sin.json")), "each function's records belong in evidence/"

    monkeypatch.chdir(tmp_path)
    code = "import sys, nolibm._cli; print(nolibm.__file__); nolibm._cli.main(sys.argv[1:])"
    for words, expected in (("list exp2", " CR "), ("hashes sqrt --format e5m2", "pinned hashes")):
        printed = run_python(code, *words.split(), PYTHONPATH=str(site))
        assert printed.startswith(str(site)) and expected in printed
