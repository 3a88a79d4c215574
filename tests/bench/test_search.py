"""The search over the shapes of a recipe, on the polynomial of float32 acosh."""

import json
import shutil

import pytest

import nolibm
from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT32
from nolibm._math.constants import Search, read
from nolibm._math.functions import FUNCTIONS, folder_of
from nolibm._math.functions.inverse_hyperbolic.kernels import Fits
from tools.refresh import constants
from tools.tuning import search

FOLDER, KEY = folder_of(FUNCTIONS["acosh"]), "Fits.narrower float32"


@pytest.fixture
def declare(monkeypatch, tmp_path):
    """Declares a search over the leading terms of the shipped polynomial, and catches the files that it writes."""
    record = Fits.narrower(FLOAT32)

    def fit(padding, terms):
        if terms == 0:
            raise ArithmeticError("there is no term")
        return record._replace(polynomial=record.polynomial[:terms] + (2.0**-40,) * padding)

    def declared(most_ulp=1, **axes):
        found = {KEY: Search(fit, axes, [("acosh", FLOAT32, 1)], most_ulp)}
        monkeypatch.setattr(search, "entries", lambda folder: found)
        return found

    write = search._write
    monkeypatch.setattr(constants, "OUTCOMES", tmp_path)
    monkeypatch.setattr(search, "_write", lambda path, text: write(tmp_path / "functions" / path.name, text))
    monkeypatch.setattr(search, "_SAMPLES", 1 << 10)
    monkeypatch.setattr(search, "_cycles", lambda kernels: {"operations": kernels[0].graph.operations})
    return declared


def test_the_cheapest_candidate_that_keeps_the_bound_is_stored_and_then_generated(declare, tmp_path):
    shipped, digest = read(FOLDER / "constants.json")[KEY], nolibm.graph("acosh", "float32").digest
    terms = len(shipped["polynomial"])
    found = declare(padding=(8, 0), terms=(0, 1, terms, terms + 1))
    assert constants.choice(FOLDER, KEY, found[KEY]) == {"padding": 8, "terms": 1}
    search.search("inverse_hyperbolic")
    outcome = read(constants.outcomes_file(FOLDER))[KEY]
    assert outcome["choice"] == {"padding": 0, "terms": terms}
    assert ["refused" in trial for trial in outcome["trials"]] == [True, True, False] * 2
    assert json.loads((tmp_path / "functions" / "constants.json").read_text()) == {KEY: shipped}
    assert nolibm.graph("acosh", "float32").digest == digest


def test_nothing_is_stored_if_no_candidate_leaves_room(declare, tmp_path):
    declare(most_ulp=0.5, padding=(0,), terms=(9,))
    with pytest.raises(RequestError, match="no candidate keeps the bound"):
        search.search("inverse_hyperbolic")
    assert not list(tmp_path.iterdir())


def test_a_request_that_names_no_search_is_refused(declare):
    declare(terms=(1,))
    with pytest.raises(RequestError, match=f"nothing to search.*{KEY}"):
        search.search("inverse_hyperbolic", only="float64")
    with pytest.raises(RequestError, match=r"no folder.*blocks/circle.*logarithm"):
        search.search("log")


@pytest.mark.parametrize(("rival", "winner"), [(0.99, "present"), (0.97, "rival")])
def test_bits_change_only_for_a_clear_gain(rival, winner):
    trials = [
        search.Trial({"shape": shape}, "", 0.9, {"core": cycles})
        for shape, cycles in (("rival", rival), ("present", 1))
    ]
    assert search._best(trials, {"shape": "present"}).point == {"shape": winner}


def test_no_gain_in_a_model_pays_for_a_clear_loss_that_was_timed():
    timed = next(iter(search.own_machines()))
    figures = {
        "even": {timed: 1, "model": 1},
        "uneven": {timed: 1.2, "model": 0.5},
        "best": {timed: 1.05, "model": 0.9},
    }
    trials = [search.Trial({"shape": shape}, "", 0.9, cycles) for shape, cycles in figures.items()]
    assert search._best(trials, None).point == {"shape": "best"}


@pytest.mark.skipif(not shutil.which("llvm-mca-19"), reason="needs llvm-mca-19, of Debian's llvm-19")
def test_a_score_has_this_processor_and_the_modelled_ones():
    cycles = search._cycles([search.Kernel("log2", FLOAT32, 3.5)])
    assert list(cycles) == [*search.own_machines(), "sapphirerapids (modelled)", "neoverse-v2 (modelled)"]
    assert min(cycles.values()) > 0
