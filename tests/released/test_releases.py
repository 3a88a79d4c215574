"""Each folder here has a program written against a release, files that the release saved, and what it saw there."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest
from array_checks import run_python

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/program.py"))
# What a later release took away on purpose. CHANGELOG.md must give the upgrade step.
REMOVED = {
    "/with_torch/audit": "`audit()`",
    "/commands/bench --help/--report": "--report",
    "/commands/bench --help/--target": "--target",
}


def lost(then, now, path=""):
    """A later release may add entries, but neither drop nor change one."""
    if not isinstance(then, dict):
        return [] if then == now else [(path, then, now)]
    return [loss for key in then for loss in lost(then[key], now.get(key, {"": "absent"}), f"{path}/{key}")]


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_its_program_runs_and_its_graphs_give_their_bits(release):
    code = "import runpy, sys; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
    now = json.loads(run_python(code, release / "program.py", COLUMNS="200", TERM="dumb"))
    then = json.loads((release / "seen.json").read_text())
    assert len(then["saved_graphs"]) == len(list(release.glob("graphs/*.json"))) > 0
    absent = [part for part in then if part.startswith("with_") and not find_spec(part.removeprefix("with_"))]
    losses = lost({part: seen for part, seen in then.items() if part not in absent}, now)
    changes = (Path(__file__).parents[2] / "CHANGELOG.md").read_text(encoding="utf-8")
    assert [loss for loss in losses if not (loss[0] in REMOVED and REMOVED[loss[0]] in changes)] == []
    if absent:
        pytest.skip(f"the rest has run, but not {', '.join(absent)}, whose libraries are not installed")
