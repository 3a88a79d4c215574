import hashlib
import json

import numpy as np
import pytest
from selection import slow

from nolibm._analysis import hashes
from nolibm._analysis.hashes.inputs import pinned_inputs
from nolibm._cli import main
from nolibm._codegen.target import targets
from nolibm._core.formats import FLOAT32, FORMATS
from nolibm._math.functions import FUNCTIONS


def test_every_function_format_and_default_op_set_is_pinned():
    pins = hashes.read_pins()
    for name in FUNCTIONS:
        for fmt in FORMATS.values():
            able = [target for target in targets().values() if fmt.name not in target.lacking]
            wanted = {"minimal", *(str(target.default_ops(fmt)) for target in able)}
            if FUNCTIONS[name].special:
                wanted = {"standard"} if fmt.is_narrow else {"standard", "minimal"}
            assert wanted <= pins[f"{name} {fmt} ulp=1"].keys()


@pytest.mark.parametrize("fmt", FORMATS.values(), ids=str)
@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.thinned
def test_this_machine_gives_the_pinned_bits(function, fmt):
    """The slow test confirms those of the other op sets too. After a change of recipe, refresh them."""
    cases = list(hashes.cases([function], [fmt]))
    pinned = {
        (row, ops) for row, pins in hashes.read_pins().items() if row.startswith(f"{function} {fmt} ") for ops in pins
    }
    assert pinned <= {(hashes.row_of(case), str(case.ops)) for case in cases}
    outcomes = list(hashes.confirm(case for case in cases if str(case.ops) == "standard"))
    assert len(outcomes) == sum(ops == "standard" for _, ops in pinned)
    assert outcomes
    assert [outcome for outcome in outcomes if outcome.found != outcome.pinned] == []


@slow
@pytest.mark.thinned
@pytest.mark.parametrize(("function", "fmt"), sorted({tuple(row.split()[:2]) for row in hashes.read_pins()}))
def test_the_pins_of_every_op_set_hold(function, fmt, capsys):
    count = sum(len(pins) for row, pins in hashes.read_pins().items() if row.split()[:2] == [function, fmt])
    with pytest.raises(SystemExit) as stop:
        main(["hashes", function, "--format", fmt])
    assert (stop.value.code, capsys.readouterr().out) == (0, f"this machine gives {count} of {count} pinned hashes\n")


def test_the_inputs_never_change():
    columns = [column for fmt in FORMATS.values() for arity in (1, 2) for column in pinned_inputs(fmt, arity)]
    patterns = b"".join(x.view(f"u{x.itemsize}").astype("<u8").tobytes() for x in columns)
    assert hashlib.sha256(patterns).hexdigest()[:16] == "d63819243fe1d685"


def test_a_hash_sees_one_bit_but_no_nan_payload():
    def hashed(*patterns):
        return hashes.hash_results(FLOAT32, [np.array(patterns, np.uint32).view(np.float32)])

    assert hashed(0, 0x7FC00000) == hashed(0, 0xFF800001)
    assert len({hashed(0, 0x7FC00000), hashed(1 << 31, 0x7FC00000), hashed(1, 0x7FC00000), hashed(0, 0x7F800000)}) == 4


def test_the_command_reports_a_difference_and_refreshes(tmp_path, monkeypatch, capsys):
    def status(*words):
        with pytest.raises(SystemExit) as stop:
            main(["hashes", "exp2", "--format", "bf16", *words])
        return stop.value.code

    monkeypatch.setattr(hashes, "PINS", tmp_path / "pinned.json")
    hashes.PINS.write_text(json.dumps({"exp2 bfloat16 ulp=1": {"minimal": "0" * 16}}))
    assert status() == 1
    assert "exp2 bfloat16 ulp=1, minimal: pinned 0000" in capsys.readouterr().out
    assert (status("--refresh"), status()) == (0, 0)
