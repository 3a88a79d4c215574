"""`nolibm bench` and `python -m tools.speed` as a user calls them. No test depends on how long anything takes."""

import json

import pytest

from nolibm._analysis.bench.cases import Case
from nolibm._cli import main
from tools import command, speed
from tools.speed import targets
from tools.speed.judge import SpeedTarget, Startup, Versus


@pytest.fixture
def bench(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(line):
        with pytest.raises(SystemExit) as stop:
            if "--target" in line or "--report" in line:
                command.run(speed.main, arguments=["--seconds", "0", *line.split()])
            else:
                main(["bench", "--seconds", "0", *line.split()])
        return (stop.value.code or 0, *capsys.readouterr())

    return run


def test_json_has_a_row_for_each_library_and_case(bench):
    status, out, _ = bench("sin exp2 --format f32,half --size 1,1e2 --peers numpy,copy --json")
    rows = json.loads(out)
    assert status == 0
    assert len({(row["function"], row["format"], row["size"], row["library"]) for row in rows}) == len(rows) == 24
    ours, numpy, copy = rows[3:6]
    assert (ours["library"], ours["format"], ours["size"], ours["ratio"]) == ("nolibm", "float32", 100, 1)
    assert 0.3 < ours["max_ulp"] < 1
    assert numpy["ratio"] == numpy["ns_per_element"] / ours["ns_per_element"]
    assert copy["max_ulp"] is None


def test_the_table_names_what_varies(bench):
    status, out, _ = bench("log2 --format f64 --size 50 --arguments zeros,nan --offset 1 --ops minimal --peers numpy")
    assert status == 0
    assert "log2, float64, ulp=1, 50 elements, offset 1, 1 thread, minimal" in out
    assert [line.split()[1] for line in out.splitlines() if line.startswith("|")][::2] == ["arguments", "zeros"]


def test_inputs_come_from_a_file_or_a_folder(bench, tmp_path):
    (tmp_path / "exp2.txt").write_text("# exact cases\n0x1p+1\n-3\n")
    for path in ("exp2.txt", "."):
        (row,) = json.loads(bench(f"exp2 --format f64 --size 9 --inputs {path} --peers none --json")[1])
        assert (row["arguments"], row["max_ulp"]) == ("file", 0)


@pytest.mark.parametrize(("sizes", "name", "start"), [("8", "a.png", b"\x89PNG"), ("8,64", "a.svg", b"<?xml")])
def test_plot(bench, tmp_path, sizes, name, start):
    pytest.importorskip("matplotlib")
    assert bench(f"exp2 --format f32 --size {sizes} --peers numpy,copy --plot {name}")[0] == 0
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(("limit", "status", "verdict"), [(1e-9, 0, "met"), (1e9, 1, "missed")])
def test_a_missed_target_sets_the_status(bench, monkeypatch, limit, status, verdict):
    target = SpeedTarget("t", "", [Case("sin", "float32", size=8)], Versus(("numpy",)), limit)
    monkeypatch.setattr(targets, "targets", lambda *args, **settings: [target])
    found, out, _ = bench("--target t --json")
    assert (found, json.loads(out)[0]["verdict"]) == (status, verdict)


def test_startup_is_timed_in_a_new_process():
    assert Startup().figure(Case("exp2", "float32"), {}).value > 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sine", "unknown function 'sine'"),
        ("--format f128", "unknown format"),
        ("--ulp 0.1", "cannot be met"),
        ("--ulp nan", "--ulp takes numbers"),
        ("--size 0", "from 1 to 100,000,000"),
        ("--size 1e30", "from 1 to 100,000,000"),
        ("--size 1.5", "whole numbers"),
        ("--offset -1", "from 0 to 4095"),
        ("--threads 0", "at least 1"),
        ("--arguments big", "the kinds are ordinary"),
        ("--isa mmx", "this processor offers"),
        ("--ops few", "unknown op set"),
        ("--without add", "cannot do without"),
        ("--peers mkl", "the choices are mkl-ha"),
        ("--seconds nan", "--seconds must be"),
        ("--inputs none.txt", "none.txt"),
        ("--inputs none.txt --arguments nan", "not both"),
        ("--plot a.gif", ".png, .svg, .pdf"),
        ("--plot none/a.png", "no folder"),
        ("--target fast", "the targets are defaults"),
        ("--target ulp1 --size 8", "No such option"),
        ("exp2 --target huge", "no case of huge"),
        ("--report .", "has no folder named data"),
        ("sin --report .", "covers every target"),
        ("--size sweep --ulp 1,2,3,4,5,6,7 --threads 1,2,3,4,5,6", "at most 2,000"),
    ],
)
def test_wrong_calls(bench, tmp_path, line, message):
    status, out, err = bench(line)
    assert (status, out) == (2, "")
    assert message in " ".join(err.split())
    assert not list(tmp_path.iterdir())


def test_hard_cases_are_those_with_a_file(bench, monkeypatch, tmp_path):
    monkeypatch.setattr(targets, "ROUNDED", ("sqrt", "exp"))
    (tmp_path / "sqrt.txt").write_text("2\n3\n")
    (row,) = json.loads(bench("--target hard-cases --inputs . --json")[1])
    assert [case["case"] for case in row["cases"]] + row["absent"][-1:] == ["sqrt float64 ulp=0.5 from sqrt.txt"]
