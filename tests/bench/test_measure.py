"""The arguments, the clock, and the figures that go beside a time."""

import math
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from nolibm._analysis.bench import arguments, isa, timing
from nolibm._analysis.bench.cases import Case
from nolibm._analysis.bench.isolation import isolated
from nolibm._analysis.bench.measure import measure
from nolibm._analysis.bench.peers import PEERS, Contender, NumPy
from nolibm._analysis.bench.rare import rare_share
from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT32, FLOAT64, FORMATS
from nolibm._core.ir import rare, trace


@pytest.mark.parametrize("fmt", FORMATS.values())
def test_kinds_hold_what_they_say(fmt):
    x = {kind: arguments.draw("sin", fmt, kind, 2000)[0].astype(float) for kind in arguments.KINDS}
    assert 90 < abs(x["ordinary"]).max() <= 104
    assert np.isfinite(x["huge"]).all()
    assert x["huge"].min() < 2**-19 < fmt.largest / 8 < x["huge"].max()
    assert 0 < np.mean(x["mixed"] != x["ordinary"]) < 0.02
    assert np.isnan(x["nan"]).all()
    assert not x["zeros"].any()
    assert np.signbit(x["negatives"]).all()
    assert ((x["subnormals"] > 0) & (x["subnormals"] < fmt.smallest_normal)).all()


@pytest.mark.parametrize("offset", [0, 1, 8])
def test_arrays_lie_where_asked_and_repeat_their_values(offset):
    operands = arguments.Operands.place([np.array([1.0, 2.0, 3.0])], [FLOAT64] * 2, 1000, offset)
    starts = [array.ctypes.data for array in operands.inputs + operands.outputs]
    assert [start % 4096 for start in starts] == [offset] * 3
    assert min(np.diff(starts)) >= 8000 + 64
    assert operands.inputs[0].tolist() == ([1, 2, 3] * 334)[:1000]


def test_a_file_is_shuffled_by_rows_and_used_evenly():
    x, y = arguments.shuffle([np.arange(100), -np.arange(100)], 300)
    assert (x == -y).all()
    assert (np.bincount(x) == 3).all()
    assert x[:100].tolist() != list(range(100))


def test_calls_take_turns_and_noise_is_dropped(monkeypatch):
    now, order, ticks = [0.0], [], count()

    def work(name, seconds):
        order.append(name)
        now[0] += seconds + (0.004 if next(ticks) % 7 == 0 else 0)

    monkeypatch.setattr(timing, "perf_counter", lambda: now[0])
    assert timing.fastest([lambda: work("a", 1e-4), lambda: work("b", 3e-4)], 0.02) == pytest.approx([1e-4, 3e-4])
    assert "".join(order).count("ab") >= 3


def test_rare_share_counts_each_input_once_and_only_on_the_usual_path():
    def body(x):
        y = rare(x < 10, x, lambda: rare(x < 50, x + 1, lambda: x + 2))
        return rare(x < 5, rare(x > 96, y, lambda: y + 3), lambda: y + 4)

    x = np.arange(100, dtype=np.float32)
    assert rare_share(trace("f", body, [FLOAT32]), [x]) == 0.13
    assert rare_share(trace("f", lambda x: x + 1, [FLOAT32]), [x]) == 0


def test_huge_arguments_take_the_rare_path():
    case = Case("sin", "float64", size=64)
    ordinary, huge = measure({case: (), replace(case, arguments="huge"): ()}, 0).values()
    assert ordinary.rare_share < 0.01 < 0.9 < huge.rare_share


@pytest.mark.parametrize(
    ("spoil", "low", "high"),
    [
        (lambda y: y.view(np.int32).__iadd__(5), 4.5, 5.5),
        (lambda y: y.__setitem__(3, np.nan), math.inf, math.inf),
        (None, 1e30, math.inf),  # writes nothing, after nolibm has filled the array rightly
    ],
)
def test_the_error_is_that_of_the_call_timed(monkeypatch, spoil, low, high):
    class Spoilt(NumPy):
        def bind(self, function, operands, isa):
            (x,), (y,) = operands.inputs, operands.outputs
            return Contender(lambda: spoil and spoil(np.exp2(x, out=y, dtype=float)), "spoilt")

    monkeypatch.setitem(PEERS, "numpy", Spoilt("numpy", "NumPy"))
    (found,) = measure({Case("exp2", "float32", size=500): ("numpy",)}, 0).values()
    assert 0.4 < found.entries["nolibm"].max_ulp < 1
    assert low <= found.entries["numpy"].max_ulp <= high


def test_another_process_measures_the_same_errors():
    plan = {Case("log2", "float32", size=100): ("numpy", "copy")}
    (here,), (there,) = measure(plan, 0).values(), isolated(isa.environment(isa.choose()), measure, plan, 0).values()
    assert list(there.entries) == ["nolibm", "numpy", "copy"]
    assert (there.case, there.entries["nolibm"].max_ulp) == (here.case, here.entries["nolibm"].max_ulp)


def test_another_process_hands_back_its_refusal():
    with pytest.raises(RequestError, match="NOLIBM_SLEEF"):
        isolated({"NOLIBM_SLEEF": "no such file"}, measure, {Case("sin", "float32", size=1): ("sleef-u10",)}, 0)


def test_two_arguments_and_two_results():
    for found in measure({Case(name, "float32", size=200): () for name in ("atan2", "sincos")}, 0).values():
        assert 0.4 < found.entries["nolibm"].max_ulp < 1
